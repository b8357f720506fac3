use crate::support::Lab;

const DIVER: &str = "--strategy diver --layer none --no-reduce --jobs 1 --rng-seed 1 --json";

#[test]
fn real_solvers_read_divers_cases() {
    for solver in ["z3@4.8.7", "cvc5"] {
        let summary = Lab::new()
            .run(&format!("fuzz --solver {solver} --tests 150 {DIVER}"))
            .json();
        assert!(
            summary["tests"] == 150 && summary["rejected"].as_u64() <= Some(3),
            "{solver}: {summary}"
        );
    }
}

#[test]
fn both_wrong_answers_of_a_flipping_solver_are_proved() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(declare-const b Int)(assert (< a b a))(check-sat)",
    );
    lab.flipping_solver();
    let summary = lab
        .run(&format!(
            "fuzz seed.smt2 --solver ./flip --theory ints --tests 25 {DIVER}"
        ))
        .json();
    for kind in ["wrong-sat", "wrong-unsat"] {
        let bugs = summary["bugs"].as_array().unwrap();
        assert!(
            bugs.iter()
                .any(|bug| bug["kind"] == kind && bug["proved"] == true),
            "{kind}: {summary}"
        );
    }
}
