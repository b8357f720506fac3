; invalid-model in z3@5.5.0
(set-option :produce-models true)
(declare-const a (Array (_ BitVec 2) Bool))
(assert
  (=
    (union (store ((as const (Array (_ BitVec 2) Bool)) false) #b00 true) a)
    ((as const (Array (_ BitVec 2) Bool)) true)))
(check-sat)
(get-model)
