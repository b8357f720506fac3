; wrong-rewrite in z3@5.5.0
(assert
  (=
    ((as const (Array (_ BitVec 2) (_ BitVec 2))) #b00)
    ((as const (Array (_ BitVec 2) (_ BitVec 2))) #b01)))
(apply smtfd)
