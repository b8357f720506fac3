; invalid-model in cvc5@1.4.2
(set-option :produce-models true)
(set-logic HO_ALL)
(declare-const x Int)
(assert
  (distinct
    (distinct (= (lambda ((y Int)) (+ y y)) (lambda ((z Int)) 0)) true)
    (= x 0)))
(declare-const p Bool)
(declare-const q Bool)
(assert (or p q))
(check-sat)
(get-model)
