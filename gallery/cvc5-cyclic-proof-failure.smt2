; crash in cvc5@1.4.2
(set-option :check-proofs true)
(declare-const x (Seq Int))
(assert (< (seq.len (seq.++ x x (seq.unit 0) (seq.unit 0))) 0))
(check-sat)
(check-sat)
