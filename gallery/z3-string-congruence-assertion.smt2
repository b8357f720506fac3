; crash in z3@5.5.0+assertions
(declare-const l.s String)
(declare-const fused0 String)
(assert (= "a" (str.substr fused0 0 (str.len (str.substr fused0 0 (str.len l.s))))))
(assert (str.< "a" fused0))
(check-sat)
