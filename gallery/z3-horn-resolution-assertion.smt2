; crash in z3@5.5.0+assertions
(set-logic HORN)
(declare-fun f ((_ BitVec 4) (_ BitVec 4)) Bool)
(declare-fun g ((_ BitVec 4)) Bool)
(declare-fun h (Bool) Bool)
(assert (f #x1 #x0))
(assert (not (g #x0)))
(assert (forall ((p Bool)) (h p)))
(assert (forall ((x (_ BitVec 4))) (=> (f x #x0) (g (bvadd x x)))))
(assert
  (forall ((y (_ BitVec 4)) (z (_ BitVec 4)) (w (_ BitVec 4)))
    (=> (f y z) (f (bvsub y z) w))))
(check-sat)
