; crash in cvc5@1.4.2
(set-option :check-proofs true)
(assert (distinct (ite (str.in_re "" ((_ re.loop 1 0) re.all)) "" "") ""))
(check-sat)
