use crate::support::Lab;

#[test]
fn the_same_random_seed_makes_the_same_cases() {
    let lab = Lab::new();
    for (folder, seed) in [("a", 1), ("b", 1), ("c", 2)] {
        let output = lab.run(&format!(
            "generate --count 150 --rng-seed {seed} --out {folder} --json"
        ));
        assert_eq!(output.json()["written"], 150);
    }
    assert_eq!(
        (lab.shell("diff -r a b").code, lab.shell("diff -r a c").code),
        (0, 1)
    );
}

#[test]
fn each_storm_check_has_a_witness_that_is_true() {
    let lab = Lab::new();
    lab.run("generate --strategy storm --layer incremental --count 40 --rng-seed 3 --out .");
    for number in 0..40 {
        let case = lab.read(&format!("{number}.smt2"));
        let expected_line = case.lines().next().unwrap().strip_prefix("; expect: ");
        let words: Vec<&str> = expected_line.unwrap().split(' ').collect();
        assert!(
            words.len() > 1
                && words.len() == case.matches("(check-sat").count()
                && case.contains("(push 1)")
        );
        for (check, word) in words.into_iter().enumerate() {
            let model = if check == 0 {
                format!("{number}.model")
            } else {
                format!("{number}.{check}.model")
            };
            let output = lab.run(&format!("eval {number}.smt2 --model {model} --json"));
            assert_eq!(
                (word, output.json()["value"].as_str()),
                ("sat", Some("true")),
                "{case}{output:?}"
            );
        }
    }
}

#[test]
fn writes_a_solver_s_dialect_and_tactics_only_for_it() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const s String)(assert (str.in_re s (re.* (str.to_re \"\\u{e9}\"))))",
    );
    lab.run(
        "generate seed.smt2 --strategy storm --count 30 --rng-seed 1 --out old --solver z3@4.8.7",
    );
    lab.run("generate seed.smt2 --strategy storm --count 30 --rng-seed 1 --out standard");
    let old = lab.shell("cat old/*.smt2").stdout;
    let standard = lab.shell("cat standard/*.smt2").stdout;
    assert!(old.contains("str.in.re") && old.contains("check-sat-using") && !old.contains('\\'));
    assert!(
        standard.contains("str.in_re")
            && !standard.contains("check-sat-using")
            && standard.contains("\\u{e9}")
    );
}

#[test]
fn aims_at_a_theory_or_an_operator() {
    let lab = Lab::new();
    lab.run("generate --strategy storm --theory bags --count 10 --out bags");
    assert_eq!(
        lab.shell("grep -l Bag bags/*.smt2").stdout.lines().count(),
        10
    );
    lab.run("generate --operator no.such --out x")
        .assert_error("no theory has the operator `no.such`");
    lab.run("generate --strategy gale --out x")
        .assert_error("storm");
}

#[test]
fn leaves_no_stale_witness() {
    let lab = Lab::new();
    lab.run("generate --strategy storm --count 3 --out cases");
    assert!(lab.path("cases/2.model").exists());
    lab.run("generate --strategy identity --count 3 --out cases");
    assert!(
        !lab.path("cases/2.model").exists()
            && lab.read("cases/2.smt2").starts_with("; expect: unknown\n")
    );
}
