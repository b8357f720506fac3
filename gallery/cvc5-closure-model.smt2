; invalid-model in cvc5@1.4.2
(set-option :produce-models true)
(set-option :dt-infer-as-lemmas true)
(declare-const x (Set (Tuple Int Int)))
(assert (set.member (tuple 0 0) (rel.tclosure x)))
(assert (not (set.subset x (set.singleton (tuple 0 0)))))
(check-sat)
(get-model)
