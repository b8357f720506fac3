; crash in z3@5.5.0+assertions
(get-interpolant false true)
(reset)
