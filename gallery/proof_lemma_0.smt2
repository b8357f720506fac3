; lemma
(set-info :status unsat)
(set-logic AUFLIRA)
(declare-fun query!0_0_n () Int)
(assert
 (let ((?x39 (to_real query!0_0_n)))
 (<= ?x39 (/ 3.0 2.0))))
(assert
 (let ((?x39 (to_real query!0_0_n)))
 (>= ?x39 (/ 3.0 2.0))))
(assert
 (not false))
(check-sat)
