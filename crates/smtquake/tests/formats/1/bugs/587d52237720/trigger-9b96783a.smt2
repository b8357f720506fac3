(assert (= (seq.last_indexof (as seq.empty (Seq Int)) (seq.unit 0)) 0))
(check-sat)
