; crash in z3@5.5.0+assertions
(set-logic HORN)
(assert (forall ((x Int)) (distinct x 1.5)))
(check-sat)
