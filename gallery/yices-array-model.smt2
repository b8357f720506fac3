; invalid-model in yices-smt2
(set-logic QF_ANIA)
(declare-const a (Array Int Int))
(assert (= (store (store a 1 0) 0 1) (store a 1 0)))
(check-sat)
(get-model)
