use std::fs;
use std::path::PathBuf;

use crate::reports::stored::{command, read_if_there, report, store};
use crate::support::{Lab, yices};

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../gallery");

pub struct Trigger {
    pub path: PathBuf,
    pub text: String,
    kind: String,
    /// As the page names it, and as the tests can run it.
    listed_solver: String,
    pub solver: String,
}

/// Those that a release shows.
pub fn triggers() -> Vec<Trigger> {
    Vec::from_iter(all_triggers().into_iter().filter(|it| !needs_a_build(it)))
}

fn needs_a_build(trigger: &Trigger) -> bool {
    trigger.solver.contains('+')
}

fn all_triggers() -> Vec<Trigger> {
    let files = fs::read_dir(GALLERY)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let (kind, solver) = text.lines().next().unwrap()[2..]
            .split_once(" in ")
            .unwrap();
        Trigger {
            kind: kind.into(),
            listed_solver: solver.into(),
            solver: if solver == "yices-smt2" {
                yices()
            } else {
                solver
            }
            .into(),
            path,
            text,
        }
    };
    let scripts = files.filter(|file| file.extension().is_some_and(|it| it == "smt2"));
    scripts.map(read).collect()
}

/// Gives the tier.
fn assert_shown(trigger: &Trigger) -> String {
    let line = format!(
        "check '{}' --solver {} --json",
        trigger.path.display(),
        trigger.solver
    );
    let checked = Lab::new().run(&line).json();
    let finding = &checked["findings"][0];
    assert!(
        finding["kind"] == trigger.kind && finding["proved"] == true,
        "{checked}"
    );
    finding["tier"].as_str().unwrap().into()
}

/// The tier under whose heading the page has the trigger's command.
fn listed_tier(trigger: &Trigger) -> &'static str {
    let page = fs::read_to_string(format!("{GALLERY}/README.md")).unwrap();
    let name = trigger.path.file_name().unwrap().display();
    let command = format!("`smtquake check {name} --solver {}`", trigger.listed_solver);
    let section = page
        .split("\n## ")
        .skip(1)
        .position(|it| it.contains(&command));
    ["supported", "option", "experimental"][section.expect(&command)]
}

#[test]
fn each_trigger_of_the_gallery_is_listed_under_its_tier_and_shows_its_bug() {
    let page = fs::read_to_string(format!("{GALLERY}/README.md")).unwrap();
    let all = all_triggers();
    assert!(all.len() >= 10 && all.len() == page.matches(".smt2)").count());
    for trigger in all {
        let tier = listed_tier(&trigger);
        if !needs_a_build(&trigger) {
            assert_eq!(assert_shown(&trigger), tier, "{}", trigger.text);
        }
    }
}

#[test]
#[ignore = "needs `solvers install z3@5.5.0+assertions`, which takes an hour"]
fn each_trigger_of_a_build_with_assertions_shows_its_bug() {
    for trigger in all_triggers().iter().filter(|it| needs_a_build(it)) {
        assert_eq!(
            assert_shown(trigger),
            listed_tier(trigger),
            "{}",
            trigger.text
        );
    }
}

#[test]
fn solvers_read_each_asserted_script_and_none_rightly_contradicts_it() {
    let mut confirmed = 0;
    for Trigger {
        path,
        text,
        kind,
        solver,
        ..
    } in triggers()
    {
        if !["wrong-unsat", "invalid-model"].contains(&&*kind) {
            continue;
        }
        let lab = Lab::new();
        let flags =
            "--strategy identity --layer none --no-reduce --jobs 1 --time 10m --out out --json";
        let fuzzed = lab.run(&format!(
            "fuzz '{}' --solver {solver} {flags}",
            path.display()
        ));
        // A campaign drops a seed's queries, does not read its witness, and skips sorts that a solver seldom decides.
        if fuzzed.code != 1 {
            fs::remove_dir_all(lab.path("out")).unwrap();
            store(
                &lab,
                &solver,
                &text,
                fs::read_to_string(path.with_extension("model"))
                    .ok()
                    .as_deref(),
            );
        }
        let folder = report(&lab);
        let file = format!("{folder}/asserted.smt2");
        let Some(asserted) = read_if_there(&lab, &file) else {
            let page = lab.read(&format!("{folder}/report.md"));
            // cvc5 does not read back its own names for the members of a declared sort, and Yices 2.6.5 has no
            // constant arrays.
            let lacks_literals =
                text.contains("(declare-sort") || (solver == yices() && text.contains("(Array"));
            let is_rejected = lacks_literals && page.contains("rejects the model's values");
            assert!(text.contains("(get-value") || is_rejected, "{page}");
            continue;
        };
        let claim = asserted.strip_prefix("; Expected ").unwrap();
        let (expected, _) = claim.split_once(':').unwrap();

        let flag = if solver.starts_with("cvc5") {
            "--fp-exp"
        } else {
            ""
        };
        let guilty = lab.shell(&format!("{} {flag} {file}", command(&solver)));
        assert!(
            ["sat\n", "unsat\n", "unknown\n"].contains(&&*guilty.stdout),
            "{asserted}{guilty:?}"
        );
        let checked = lab
            .run(&format!(
                "check {file} --solver z3@5.5.0 --solver cvc5@1.4.2 --timeout 2s --json"
            ))
            .json();
        let answers = checked["answers"].as_object().unwrap();
        confirmed += usize::from(answers.values().any(|words| words[0] == expected));
        let opposite = if expected == "sat" { "unsat" } else { "sat" };
        for (name, _) in answers.iter().filter(|(_, words)| words[0] == opposite) {
            let mut findings = checked["findings"].as_array().unwrap().iter();
            assert!(
                findings.any(|it| it["solver"] == **name && it["proved"] == true),
                "{asserted}{checked}"
            );
        }
    }
    assert!(confirmed >= 10, "{confirmed}");
}
