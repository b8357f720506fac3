; invalid-model in cvc5@1.4.2
(set-option :produce-models true)
(set-option :dt-binary-split true)
(declare-datatype T ((C) (D)))
(declare-const x T)
(assert (distinct x C))
(check-sat)
(get-model)
