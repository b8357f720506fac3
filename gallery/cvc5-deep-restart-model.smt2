; invalid-model in cvc5@1.4.2
(set-option :produce-models true)
(set-option :deep-restart all)
(declare-const x Int)
(assert (distinct ((_ int_to_bv 5) x) #b00000))
(check-sat)
(get-model)
