; invalid-model in z3@5.5.0
(set-option :fp.xform.bit_blast true)
(set-logic HORN)
(declare-fun f ((_ BitVec 3)) Bool)
(declare-const p Bool)
(assert (f #b000))
(assert (not (and (f #b000) p)))
(check-sat)
(get-model)
