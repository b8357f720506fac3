; crash in z3@5.5.0+assertions
(set-option :proof true)
(set-option :smt.clause_proof true)
(declare-datatype T ((C) (D (m Int))))
(declare-const x T)
(declare-const p Bool)
(assert (distinct (D (m x)) (ite p x C)))
(check-sat)
