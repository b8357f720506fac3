; crash in cvc5@1.4.2
; COMMAND-LINE: --safe-mode=safe
(set-option :check-proofs true)
(declare-const x Int)
(assert (set.is_empty (set.singleton x)))
(check-sat)
