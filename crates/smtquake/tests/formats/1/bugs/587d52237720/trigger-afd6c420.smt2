(declare-const v4 (Seq Int))
(assert (= v4 (seq.++ (seq.unit 0) (seq.unit 0))))
(assert (not (not (= (- 1) (+ (seq.last_indexof (as seq.empty (Seq Int)) v4) 1)))))
(check-sat)
