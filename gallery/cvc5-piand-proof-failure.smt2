; crash in cvc5@1.4.2
(set-option :check-proofs true)
(assert (< (piand 1 1 1) 0))
(check-sat)
