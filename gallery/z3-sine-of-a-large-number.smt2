; wrong-sat in z3@5.5.0
(assert (= (sin 100000000000000.0) 0.0))
(check-sat)
