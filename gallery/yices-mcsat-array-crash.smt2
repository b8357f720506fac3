; crash in yices-smt2
; COMMAND-LINE: --mcsat
(set-logic ALL)
(declare-const a (Array (_ BitVec 32) (_ BitVec 8)))
(declare-const b (Array (_ BitVec 32) (_ BitVec 8)))
(declare-const x (_ BitVec 1))
(assert (bvsgt (bvnot (ite (= a b) #b1 #b0)) x))
(check-sat)
