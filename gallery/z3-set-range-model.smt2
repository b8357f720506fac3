; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-const x Int)
(assert (= (set.range 0 x) (set.singleton 0)))
(check-sat)
(get-model)
