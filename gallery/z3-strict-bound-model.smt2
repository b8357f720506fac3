; invalid-model in z3@5.5.0
(declare-const x Real)
(assert (< x 3.0))
(assert (> x 2.0))
(maximize x)
(check-sat)
(get-model)
