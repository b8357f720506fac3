; wrong-unsat in cvc5@1.4.2
(declare-const x (_ BitVec 3))
(assert (= ((_ to_fp 2 6) RNE x) (_ -oo 2 6)))
(check-sat)
