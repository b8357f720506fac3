; crash in cvc5@1.4.2
; COMMAND-LINE: --safe-mode=safe
(set-option :check-proofs true)
(declare-const x Int)
(assert (not (is_int x)))
(check-sat)
