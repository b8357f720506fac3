; invalid-model in bitwuzla@0.10.0
(set-option :produce-models true)
(declare-sort T 0)
(declare-fun f ((_ BitVec 12)) T)
(declare-const x T)
(assert (= (f #x000) x))
(check-sat)
(get-model)
