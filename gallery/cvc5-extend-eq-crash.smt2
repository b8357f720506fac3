; crash in cvc5@1.4.2
(set-option :bv-rw-extend-eq true)
(set-option :check-unsat-cores true)
(declare-const x (_ BitVec 1))
(assert (= (bvsdiv #b0 x) #b0))
(check-sat)
