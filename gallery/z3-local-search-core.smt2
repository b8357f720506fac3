; invalid-core in z3@5.5.0
(set-option :sat.local_search true)
(set-option :produce-unsat-cores true)
(set-logic QF_BV)
(assert (! false :named x))
(check-sat)
(get-unsat-core)
