; crash in cvc5@1.4.2
(set-option :bv-rw-extend-eq true)
(declare-fun f (Int) (_ BitVec 4))
(assert (= (f 0) #x0))
(check-sat)
