(declare-const v4 (Seq Int))
(assert (not (= (seq.last_indexof (as seq.empty (Seq Int)) (seq.unit (- 6))) (- 1))))
(assert (= v4 (seq.unit (- 68))))
(check-sat)
