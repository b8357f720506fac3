; crash in z3@5.5.0+assertions
(assert (< 0.0 (/ 0.0 0.0)))
(apply qfidl)
