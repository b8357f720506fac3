; wrong-rewrite in z3@5.5.0
(assert (forall ((x Int)) (not (>= (* 0 x) 1))))
(apply qe-light)
