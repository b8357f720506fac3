; crash in z3@5.5.0+assertions
(assert (= (bvsub #b00 #b00) #b00))
(apply bv1-blast)
