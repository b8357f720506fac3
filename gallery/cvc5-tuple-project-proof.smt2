; crash in cvc5@1.4.2
; COMMAND-LINE: --safe-mode=safe
(set-option :check-proofs true)
(declare-datatype T ((C) (D (m Int))))
(declare-const x (Tuple Int Bool))
(assert (= (D ((_ tuple.select 0) ((_ tuple.project 0 1) x))) C))
(check-sat)
