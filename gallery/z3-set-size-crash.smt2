; crash in z3@5.5.0
(push)
(declare-const v2 Bool)
(declare-const v3 Int)
(declare-const v0 Bool)
(assert (or v0 v2))
(assert (distinct 0 (set.size (ite v2 (set.singleton (distinct 0 v3)) (set.singleton true)))))
(check-sat)
