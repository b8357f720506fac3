; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-const x (FiniteSet Int))
(declare-const y (FiniteSet Int))
(assert (= (set.intersect x y) (set.singleton 0)))
(check-sat)
(get-model)
