; crash in z3@5.5.0
(declare-const a (Array Int Bool))
(declare-const b (Array Bool Int))
(assert (select a (select b true)))
(apply smtfd)
