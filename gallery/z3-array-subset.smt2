; wrong-sat in z3@5.5.0
(assert
  (subset
    (store
      ((as const (Array (_ FiniteField 7) Bool)) true)
      (as ff1 (_ FiniteField 7))
      false)
    (store
      ((as const (Array (_ FiniteField 7) Bool)) false)
      (as ff2 (_ FiniteField 7))
      true)))
(check-sat)
