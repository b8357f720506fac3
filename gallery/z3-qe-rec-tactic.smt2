; wrong-rewrite in z3@5.5.0
(declare-const x Int)
(assert (forall ((a (Array Int Int))) (= (select a 0) (select a x))))
(apply qe_rec)
