; crash in cvc5@1.4.2
(set-logic HO_ALL)
(assert
  (bag.all
    (lambda ((x (Tuple (_ BitVec 5) (_ BitVec 5)))) true)
    (as bag.empty (Bag (Tuple (_ BitVec 5) (_ BitVec 5))))))
(check-sat)
