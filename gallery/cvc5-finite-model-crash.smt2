; crash in cvc5@1.4.2
; COMMAND-LINE: --finite-model-find
(declare-datatype T ((C)))
(declare-sort U 0)
(declare-sort V 0)
(declare-datatype T1 ((D (m T) (n U) (m1 U))))
(declare-const a (Array V T1))
(declare-const x V)
(push)
(assert (= (m (select a x)) C))
(check-sat)
