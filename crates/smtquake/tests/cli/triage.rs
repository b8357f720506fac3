//! Grouping, `--known`, `replay` and `report`.

use serde_json::{Value, json};

use crate::support::Lab;

const FLAGS: &str = "--strategy storm --layer none --storm-assertions 3 --jobs 1 --json";
/// Output that would break out of HTML, Markdown, XML or a shell, if it were not kept as text.
const NASTY: &str =
    "</pre><script>document.title='taken'</script> ``` ]]> $(touch taken) @someone \x1b";

/// `./by-WORD` is z3, but calls scripts with that word unsat.
fn lab() -> Lab {
    let lab = Lab::new();
    let seed = |atom: &str| {
        format!("(set-logic ALL)(declare-const a Int)(declare-const b Int)(assert {atom})")
    };
    lab.write("mod.smt2", seed("(< (mod a 7) b)"));
    lab.write("abs.smt2", seed("(< (abs a) b)"));
    for (name, words) in [
        ("by-mod", "(mod "),
        ("by-abs", "(abs "),
        ("by-both", r"(mod \|(abs "),
    ] {
        let lie = r#"{ z3 "$@" | sed 's/^sat$/unsat/'; exit; }"#;
        lab.stand_in(
            name,
            &format!(r#"grep -qs '{words}' -- "$1" && {lie}; exec z3 "$@""#),
        );
    }
    lab
}

fn forms(summary: &Value) -> Vec<String> {
    let bugs = summary["bugs"].as_array().unwrap().iter();
    let mut forms: Vec<String> = bugs.map(|bug| bug["form"].to_string()).collect();
    forms.sort();
    forms
}

#[test]
fn triggers_that_look_alike_are_told_apart_by_reduction() {
    let lab = lab();
    // Both seeds have both operators. A marker decides which of them the solver gets wrong.
    for marker in [1111, 2222] {
        let atom = format!("(< (+ (abs a) (mod a 7)) {marker})");
        lab.write(
            &format!("alike/{marker}.smt2"),
            format!("(declare-const a Int)(assert {atom})"),
        );
    }
    let has = r#"file=$1; has() { grep -qsF -e "$1" -- "$file"; }"#;
    let is_wrong = "{ has '(abs ' && has 1111; } || { has '(mod ' && has 2222; }";
    lab.stand_in(
        "marked",
        &format!(r#"{has}; if {is_wrong}; then echo unsat; else exec z3 "$@"; fi"#),
    );
    let run = |rng: u8| {
        let flags = format!("--tests 8 --reduce-share 100 --rng-seed {rng} --out {rng} {FLAGS}");
        lab.run(&format!("fuzz alike --solver ./marked {flags}"))
            .json()
    };
    let (first, second) = (run(1), run(2));
    assert_eq!(forms(&first), [r#"["abs"]"#, r#"["mod"]"#], "{first}");
    for bug in first["bugs"].as_array().unwrap() {
        let others = second["bugs"].as_array().unwrap();
        assert!(
            others.iter().any(|other| other["id"] == bug["id"]),
            "{first}\n{second}"
        );
    }
}

#[test]
fn a_campaign_fails_only_on_bugs_that_are_new_and_replay_says_which_are_fixed() {
    let lab = lab();
    let run = |seeds: &str, out: &str, known: &str| {
        lab.run(&format!(
            "fuzz {seeds} --solver ./by-both --tests 5 --out {out} {known} {FLAGS}"
        ))
    };
    assert_eq!(run("mod.smt2", "old", "").code, 1);
    let again = run("mod.smt2", "again", "--known old");
    assert_eq!(
        (again.code, &again.json()["bugs"][0]["known"]),
        (0, &json!(true)),
        "{again:?}"
    );
    assert_eq!(run("mod.smt2 abs.smt2", "new", "--known old").code, 1);
    run("mod.smt2", "x", "--known gone").assert_error("gone is not a campaign");

    lab.run("report new --known old");
    let junit = lab.read("new/report/junit.xml");
    assert!(junit.contains(r#"tests="3" failures="1" errors="0" skipped="1""#));
    let markdown = lab.read("new/report/summary.md");
    assert!(markdown.starts_with("## smtquake: 1 new bug\n"));

    let replay = |solver: &str| {
        let output = lab.run(&format!("replay new --solver {solver} --json"));
        let mut lines: Vec<String> = output
            .json()
            .as_array()
            .unwrap()
            .iter()
            .map(|bug| format!("{} {}", bug["form"][0], bug["status"]))
            .collect();
        lines.sort();
        (output.code, lines.join(" ").replace('"', ""))
    };
    assert_eq!(replay("./by-abs"), (1, "abs open mod fixed".into()));
    assert_eq!(replay("z3"), (0, "abs fixed mod fixed".into()));
    lab.stand_in("refusing", r#"echo '(error "unsupported")'"#);
    assert_eq!(replay("./refusing"), (1, "abs open mod open".into()));
}

/// The first block of a language in a Markdown text.
fn block(markdown: &str, language: &str) -> String {
    let mut lines = markdown
        .lines()
        .skip_while(|line| !(line.starts_with("```") && line.ends_with(language)));
    let fence = lines.next().unwrap().trim_end_matches(language).to_owned();
    let inside = lines.take_while(|line| *line != fence).collect::<Vec<_>>();
    inside.join("\n")
}

#[test]
fn a_report_stands_alone_and_its_second_file_shows_the_contradiction() {
    let lab = lab();
    lab.write(
        "uf.smt2",
        "(set-logic ALL)(declare-sort U 0)(declare-const u U)(declare-fun f (U) Int)(declare-const a Int)
                          (assert (< (mod (f u) 7) a))",
    );
    let summary = lab
        .run(&format!(
            "fuzz uf.smt2 --solver ./by-mod --tests 1 --no-reduce --out out {FLAGS}"
        ))
        .json();
    let id = summary["bugs"][0]["id"].as_str().unwrap();
    assert_eq!(
        lab.run("report out --json").json()["reports"],
        json!([format!("out/report/bugs/{id}/report.md")])
    );
    let file = |name: &str| format!("out/report/bugs/{id}/{name}");
    let report = lab.read(&file("report.md"));
    assert!(
        report.starts_with("# Unsat on a satisfiable formula")
            && report.contains("### Expected Behavior\n\nsat")
    );
    lab.write("elsewhere/bug.smt2", block(&report, "smt2"));
    assert_eq!(block(&report, "sh").trim(), "z3 bug.smt2");
    assert!(
        lab.shell("cd elsewhere && ../by-mod bug.smt2")
            .stdout
            .starts_with("unsat")
    );

    assert!(lab.read(&file("asserted.smt2")).contains("(assert (= a "));
    for solver in ["z3", "cvc5 --finite-model-find"] {
        assert_eq!(
            lab.shell(&format!("{solver} {}", file("asserted.smt2")))
                .stdout,
            "sat\n",
            "{report}"
        );
    }
    let test = file(&format!("regression/smtquake-{id}"));
    assert_eq!(
        lab.shell(&format!("z3 {test}.smt2")).stdout,
        lab.read(&format!("{test}.expected.out"))
    );
}

/// The page after its script has run.
fn browse(lab: &Lab, page: &str) -> String {
    let as_root = if rustix::process::geteuid().is_root() {
        "--no-sandbox"
    } else {
        ""
    };
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=browser --dump-dom";
    let output = lab.shell(&format!(
        "chromium {as_root} {flags} 'file://{}'",
        lab.path(page).display()
    ));
    assert!(output.stdout.contains("</html>"), "{output:?}");
    output.stdout
}

#[test]
fn the_page_filters_and_what_solvers_print_stays_text() {
    let lab = lab();
    lab.run(&format!(
        "fuzz mod.smt2 --solver z3 --tests 2 --out out {FLAGS}"
    ));
    lab.run("report out");
    assert!(browse(&lab, "out/report/index.html").contains("<h1>No bug found</h1>"));

    lab.write("nasty", format!("x.c:1: f: Assertion `{NASTY}' failed.\n"));
    lab.stand_in(
        "brittle",
        &format!(
            r#"grep -qs '(abs ' -- "$1" && {{ cat {} >&2; kill -ABRT $$; }}; exec z3 "$@""#,
            lab.path("nasty").display()
        ),
    );
    lab.write("abs.smt2", "(declare-const |$(touch taken)\nEND_OF_INPUT\n<b>```| Int)(assert (> (abs |$(touch taken)\nEND_OF_INPUT\n<b>```|) 2))");
    lab.run(&format!(
        "fuzz abs.smt2 --solver ./brittle --tests 1 --no-reduce --out out {FLAGS}"
    ));
    lab.run(&format!(
        "fuzz mod.smt2 --solver ./by-mod --tests 1 --no-reduce --out out {FLAGS}"
    ));
    let reports = lab.run("report out --json").json()["reports"].clone();

    let crashes = browse(&lab, "out/report/index.html#kind=crash");
    assert!(
        crashes.contains(">1 of 2</output>") && crashes.contains("<title>smtquake: 2 bugs</title>")
    );
    assert_eq!(crashes.matches("<script>").count(), 1);
    let hidden = crashes
        .lines()
        .find(|line| line.starts_with("<details") && line.contains("hidden"))
        .unwrap();
    assert!(hidden.contains("wrong-unsat"));
    let filtered = browse(&lab, "out/report/index.html#theory=ints&text=no-such-word");
    assert!(filtered.contains(">0 of 2</output>"));

    let report = lab.read(reports[1].as_str().unwrap());
    assert!(
        !report.lines().next().unwrap().contains("<script")
            && block(&report, "text").contains("``` ]]>")
    );
    lab.write("bug.smt2", block(&report, "smt2"));
    assert!(
        lab.shell("./brittle bug.smt2").stderr.contains("Assertion") && !lab.path("taken").exists()
    );
    let failures = "import xml.dom.minidom as x; print(len(x.parse('out/report/junit.xml').getElementsByTagName('failure')))";
    assert_eq!(
        lab.shell(&format!("python3 -c \"{failures}\"")).stdout,
        "2\n"
    );
}

#[test]
fn bare_signals_of_different_forms_are_one_bug_if_they_have_one_stack() {
    let lab = Lab::new();
    let formulas = [
        "(assert (< 1 x))(assert (= (str.from_int (piand x x 1)) \"6\"))",
        "(assert (not (xor (= (div 1 x) 0) (= (piand (abs x) 1 x) 0) true)))",
        "(assert (> (int.pow2 (int.pow2 x)) 0))(assert (< 1000 x))",
    ];
    for (name, formula) in formulas.iter().enumerate() {
        lab.write(
            &format!("seeds/{name}.smt2"),
            format!("(declare-const x Int){formula}(check-sat)"),
        );
    }
    let summary = lab
        .run("fuzz seeds --solver cvc5@1.4.2 --strategy identity --jobs 1 --time 10m --json")
        .json();
    let bugs = summary["bugs"].as_array().unwrap().iter();
    let mut found: Vec<String> = bugs
        .map(|bug| format!("{} {}", bug["count"], bug["stack"][0]))
        .collect();
    found.sort();
    assert_eq!(
        found,
        [
            r#"1 "Pow2Solver::checkFullRefine""#,
            r#"2 "PIAndSolver::checkFullRefine""#
        ]
    );
    let listed = lab.run("bugs smtquake-out");
    assert!(
        listed
            .stdout
            .contains("stack:   Pow2Solver::checkFullRefine < ")
    );
}
