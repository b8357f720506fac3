; crash in z3@5.5.0
(declare-fun f (Int) Int)
(assert (forall ((x Int)) (= (f x) 1)))
(apply smtfd)
