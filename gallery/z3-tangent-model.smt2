; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-const x Real)
(assert (< (tan x) 0.0))
(check-sat)
(get-model)
