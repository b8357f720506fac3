; crash in z3@5.5.0+assertions
(declare-const x Int)
(assert (= x 0))
(apply fold-unfold)
