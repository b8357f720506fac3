; wrong-unsat in bitwuzla@0.10.0
(declare-sort T 0)
(declare-const p Bool)
(assert (forall ((x T) (y T)) (and (= x y) p)))
(check-sat)
