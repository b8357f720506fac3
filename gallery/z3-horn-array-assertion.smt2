; crash in z3@5.5.0+assertions
(set-logic HORN)
(declare-fun f (Int (Array Int Int)) Bool)
(assert (forall ((a (Array Int Int))) (f 0 a)))
(assert (forall ((b (Array Int Int))) (=> (f 1 b) false)))
(assert
  (forall ((x Int) (c (Array Int Int)))
    (=> (f x c) (f (select (store c x 0) 0) c))))
(check-sat)
