; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-fun f (Int) Bool)
(assert (= (set.filter f (set.singleton 2)) (set.range 1 0)))
(check-sat)
(get-model)
