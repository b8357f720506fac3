; invalid-model in yices-smt2
(set-logic QF_NIA)
(declare-const x Int)
(push 1)
(assert (= (div x 0) 0))
(pop 1)
(assert (= x 1))
(check-sat)
(get-model)
