; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-const x (_ BitVec 4))
(declare-const y (_ BitVec 4))
(declare-const z (_ FiniteField 3))
(assert (bvslt x #x0))
(assert (distinct (ff.neg (ite (bvslt (bvsub y x) #x0) z (ff.mul z z))) z))
(check-sat)
(get-model)
