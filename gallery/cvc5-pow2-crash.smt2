; crash in cvc5@1.4.2
(declare-const x Int)
(assert (> (int.pow2 (int.pow2 x)) 0))
(assert (< 0 (+ x (- 1000))))
(check-sat)
