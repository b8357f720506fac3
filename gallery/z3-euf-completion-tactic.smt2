; wrong-rewrite in z3@5.5.0
(declare-const p Bool)
(assert p)
(assert (or (not true) (not p)))
(apply euf-completion)
