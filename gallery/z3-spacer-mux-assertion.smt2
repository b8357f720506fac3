; crash in z3@5.5.0+assertions
(set-logic HORN)
(declare-fun f (Int) Bool)
(declare-const p Bool)
(assert (=> (f 1) false))
(assert (=> p (f 1)))
(assert (forall ((x Int)) (=> (f x) p)))
(assert (forall ((y Int)) (f (* y (- 2)))))
(check-sat)
