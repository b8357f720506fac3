; wrong-sat in z3@5.5.0
(declare-const x (FiniteSet Int))
(declare-const y (FiniteSet Int))
(assert (set.subset x y))
(push)
(assert (= (set.singleton 0) x))
(assert (= y (as set.empty (FiniteSet Int))))
(check-sat)
