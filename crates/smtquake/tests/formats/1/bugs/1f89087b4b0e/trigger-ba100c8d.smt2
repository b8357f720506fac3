(assert (not (bvsmul_noovfl #x0f #xf7)))
(check-sat)
