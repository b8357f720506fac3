; crash in z3@5.5.0
(assert true)
(assert (= #b000 (bvadd #b000 #b000)))
(apply bv1-blast)
