; wrong-optimum in z3@5.5.0
(set-logic ALL)
(declare-datatype T (par (T) ((C))))
(declare-const x (T Bool))
(declare-const y (T Bool))
(assert-soft (= x y) :weight -1 :id g2)
(check-sat)
(get-objectives)
