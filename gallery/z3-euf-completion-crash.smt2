; crash in z3@5.5.0
(assert (= 0 0))
(check-sat-using euf-completion)
