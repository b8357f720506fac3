; wrong-unsat in z3@5.5.0
(declare-const x (FiniteSet Bool))
(assert
  (= (set.size (set.union (set.singleton 0) (set.singleton 1))) (set.size x)))
(check-sat)
