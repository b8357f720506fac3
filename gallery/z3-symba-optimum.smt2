; wrong-optimum in z3@5.5.0
(set-option :opt.optsmt_engine symba)
(declare-const x Int)
(assert (< x 2))
(maximize x)
(check-sat-assuming (true))
(get-model)
(get-objectives)
