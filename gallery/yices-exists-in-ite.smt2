; wrong-unsat in yices-smt2
(set-logic UF)
(declare-sort T 0)
(declare-const x T)
(declare-const y T)
(assert (distinct (ite (exists ((p Bool)) p) x y) y))
(check-sat)
