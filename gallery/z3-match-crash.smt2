; crash in z3@5.5.0
(declare-datatype T ((C) (D)))
(declare-const x T)
(assert (str.in_re "a" (re.* (str.to_re (match x ((C "a") (D "") (y "")))))))
(check-sat)
