; crash in z3@5.5.0
(declare-const x Int)
(declare-const p Bool)
(assert (and (> x 0) (> (mod x 2) x) (=> p true)))
(apply euf-completion)
