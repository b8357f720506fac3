; crash in z3@5.5.0
(set-option :proof true)
(declare-const x (_ FiniteField 7))
(declare-const y (_ FiniteField 7))
(assert (= x y))
(check-sat-assuming (true))
(get-model)
