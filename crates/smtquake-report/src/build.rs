//! The builds that a report's scripts are tried on.
//!
//! A campaign's folder may come from anywhere, so its command is never run as it stands. Only the solver in it
//! is, if that lies outside the folder and says that it is the release which had the bug.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use smtquake_lang::sexpr::Forest;
use smtquake_solver::{Ending, Limits, Run, Solver};
use smtquake_triage::store::Listed;

/// A bug's solver and that solver's own flags, without the words of a wrapper such as `env` or `nice`.
pub fn program_and_flags(bug: &Listed) -> (&str, &[String]) {
    let (_, program, flags) = bug.family.split_command(&bug.command);
    (program, flags)
}

pub struct Builds {
    campaign: PathBuf,
    opened: RefCell<HashMap<String, Option<Solver>>>,
    references: OnceCell<Vec<Solver>>,
}

impl Builds {
    pub fn outside(campaign: &Path) -> Builds {
        let campaign = campaign
            .canonicalize()
            .unwrap_or_else(|_| campaign.to_owned());
        Builds {
            campaign,
            opened: RefCell::default(),
            references: OnceCell::new(),
        }
    }

    /// The build in which the bug was found, if it is still there.
    pub fn of(&self, bug: &Listed) -> Option<Solver> {
        let (program, _) = program_and_flags(bug);
        let mut opened = self.opened.borrow_mut();
        let solver = opened
            .entry(program.to_owned())
            .or_insert_with(|| self.open(program))
            .clone()?;
        (solver.family == bug.family && solver.version.is_some() && solver.version == bug.release)
            .then_some(solver)
    }

    fn open(&self, program: &str) -> Option<Solver> {
        let path = Path::new(program);
        // A relative path, or one through `/proc`, could name a program that came with the folder.
        let is_elsewhere = path.is_absolute()
            && !program.contains("..")
            && !["/proc", "/dev"].iter().any(|root| path.starts_with(root))
            && path
                .canonicalize()
                .is_ok_and(|path| !path.starts_with(&self.campaign));
        (is_elsewhere || !program.contains('/')).then_some(())?;
        Solver::open(&format!("solver={}", shlex::try_quote(program).ok()?)).ok()
    }

    /// The solvers on PATH, which may suggest witnesses.
    pub fn references(&self) -> &[Solver] {
        self.references.get_or_init(smtquake_solver::on_path)
    }
}

/// Whether running this could make a solver open a file outside its working folder.
pub fn names_a_path(flags: &[String], script: &str) -> bool {
    const HOLD_TERMS: [&str; 7] = [
        "assert",
        "define-",
        "check-sat-assuming",
        "get-value",
        "eval",
        "simplify",
        "set-info",
    ];
    let Ok(forest) = Forest::read(script) else {
        return true;
    };
    let holds_terms = |head: &str| {
        head.starts_with("declare-") || HOLD_TERMS.iter().any(|it| head.starts_with(it))
    };
    let settings = forest
        .roots()
        .filter(|command| !command.head().is_some_and(holds_terms));
    settings
        .map(|command| command.text())
        .chain(flags.iter().map(String::as_str))
        .any(|text| text.contains('/'))
}

/// Runs a script in an empty folder. `None` if the run did not come to its own end.
pub fn run(solver: &Solver, flags: &[String], script: &str) -> Option<Run> {
    let folder = tempfile::tempdir().ok()?;
    fs::write(folder.path().join("test.smt2"), script).ok()?;
    let enter = [
        "sh",
        "-c",
        r#"cd "$0" && exec "$@" test.smt2"#,
        folder.path().to_str()?,
    ]
    .map(str::to_owned);
    let run = smtquake_solver::run(
        &[&enter[..], &solver.command, flags].concat(),
        &Limits::default(),
    )
    .ok()?;
    matches!(run.ending, Ending::Exit(_) | Ending::Signal(_)).then_some(run)
}

/// Old releases take `\u{41}` for six characters, and do not complain.
pub fn reads_standard_escapes(solver: &Solver) -> bool {
    let probe = r#"(set-logic ALL)(assert (= "\u{41}" "A"))(check-sat)"#;
    run(solver, &[], probe).is_some_and(|run| run.stdout.trim_ascii() == b"sat")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrappers_words_are_not_the_solvers_flags() {
        for (family, command, expected) in [
            (
                "z3",
                "/bin/z3 smt.arith.solver=2",
                "/bin/z3 smt.arith.solver=2",
            ),
            ("z3", "/bin/env KEY=$KEY z3 proof=true", "z3 proof=true"),
            ("z3", "/bin/env KEY=/tmp/z3 ./solver", "./solver"),
            ("z3", "/bin/nice -n 5 ./solver -st", "./solver -st"),
            ("z3", "/bin/z3-wrapper z3", "z3"),
            (
                "cvc5",
                "/bin/timeout 9 /opt/cvc5 --seed 3 --incremental",
                "/opt/cvc5 --seed 3 --incremental",
            ),
            (
                "cvc5",
                "/bin/valgrind -q cvc5 --err cvc5.log",
                "cvc5 --err cvc5.log",
            ),
            ("cvc5", "/opt/solver --seed 3", "/opt/solver --seed 3"),
            (
                "yices2",
                "/bin/nice yices-smt2 --mcsat",
                "yices-smt2 --mcsat",
            ),
        ] {
            let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
            let (_, program, flags) = smtquake_solver::Family::named(family).split_command(&words);
            assert_eq!(
                format!("{program} {}", flags.join(" ")).trim_end(),
                expected
            );
        }
    }

    #[test]
    fn a_division_is_no_path() {
        assert!(!names_a_path(
            &["--seed=1".into()],
            "(assert (< (/ 1 2) 1))(check-sat)"
        ));
        assert!(names_a_path(
            &[],
            "(set-option :regular-output-channel \"../notes\")"
        ));
        assert!(names_a_path(&["--out=/notes".into()], "(check-sat)"));
    }
}
