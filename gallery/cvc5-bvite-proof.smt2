; crash in cvc5@1.4.2
; COMMAND-LINE: --safe-mode=safe
(set-option :check-proofs true)
(assert (bvnego (bvite #b1 #b00 #b01)))
(check-sat)
