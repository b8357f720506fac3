; wrong-rewrite in z3@5.5.0
(declare-const x Int)
(assert (and (not (= x 0)) (= x 0)))
(apply elim-uncnstr2)
