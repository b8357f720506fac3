(declare-const v2 (Seq (_ BitVec 65)))
(assert (= v2 (seq.unit #b11110001110111110100100011111000000000101101100110101101110010100)))
(assert (< (seq.last_indexof v2 v2) 0))
(check-sat)
