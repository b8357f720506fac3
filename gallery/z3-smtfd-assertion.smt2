; crash in z3@5.5.0+assertions
(assert (str.prefixof "a" ""))
(apply smtfd)
