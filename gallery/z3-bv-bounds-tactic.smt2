; wrong-unsat in z3@5.5.0
(declare-const x (_ BitVec 2))
(assert (bvsle x #b00))
(assert (not (and (not (bvsle x #b01)) true)))
(check-sat-using propagate-bv-bounds)
