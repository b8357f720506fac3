; crash in cvc5@1.4.2
(declare-fun f (Int Int) Int)
(declare-const x Int)
(declare-const y Int)
(assert (< 0 (f x (piand y y y))))
(assert (= (f (int.pow2 (piand x x 1)) 0) 0))
(check-sat)
