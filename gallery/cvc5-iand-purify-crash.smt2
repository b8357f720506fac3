; crash in cvc5@1.4.2
(set-option :nl-ext-purify true)
(declare-const x Int)
(assert (> x ((_ iand 2) 1 (+ x 1))))
(check-sat)
