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

#[test]
fn regular_expressions_are_compared_and_declared_only_for_a_solver_that_decides_that() {
    let forms = |flags: &str| {
        let lab = Lab::new();
        lab.write(
            "a.smt2",
            "(declare-const s String)(assert (str.in_re s (re.* (str.to_re \"a\"))))",
        );
        let line = format!("a.smt2 --strategy diver --count 200 {flags}");
        let cases = lab.generated(&line).concat();
        ["(= (re.", "RegLan)"].map(|form| cases.contains(form))
    };
    assert_eq!(forms("--solver z3@5.5.0"), [true, true]);
    assert_eq!(forms("--solver z3@5.5.0 --tier supported"), [true, false]);
    assert_eq!(forms("--solver cvc5"), [false, false]);
}
