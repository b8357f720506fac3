; invalid-model in cvc5@1.4.2
(set-option :produce-models true)
(set-logic UF)
(declare-const p Bool)
(declare-const q Bool)
(assert (xor (not p) true (or (not p) q)))
(assert
  (exists ((r Bool) (p1 Bool))
    (and (distinct (=> q (not r)) q) (not (and q p1 r)))))
(check-sat)
(get-model)
(get-value (p))
