; crash in z3@5.5.0
(declare-fun f (Int) Bool)
(declare-fun g (Int) Int)
(assert (f 0))
(assert (f (ite true 0 (g 0))))
(apply reduce-args2)
