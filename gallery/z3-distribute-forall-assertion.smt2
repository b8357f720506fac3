; crash in z3@5.5.0+assertions
(set-option :smt.distribute_forall true)
(declare-fun f (Int) Int)
(assert (= (lambda ((x Int)) x) f))
(check-sat)
