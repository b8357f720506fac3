; crash in z3@5.5.0+assertions
(set-option :produce-unsat-cores true)
(declare-const x (Seq Int))
(declare-const y (Seq Int))
(declare-const z (Seq Int))
(declare-const w Int)
(declare-const a (Array Int Int))
(declare-fun f (Int) Bool)
(declare-const b (Array Int Int))
(declare-const p Bool)
(assert
  (!
    (=>
      (distinct x y)
      (=
        z
        (seq.extract
          (seq.replace_all (seq.unit 0) (seq.unit w) (seq.map a (seq.unit 0)))
          0
          w)))
    :named
    x1))
(assert (forall ((x2 Int)) (f x2)))
(assert (= (store b 0 243) b))
(assert p)
(check-sat)
