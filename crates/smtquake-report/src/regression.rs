//! A bug as a test in its solver's own regression suite. One is written only if it is known to fail on the bug.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smtquake_files::records::digest;
use smtquake_lang::Command;
use smtquake_solver::{Family, Run, Solver, options};
use smtquake_triage::store::Listed;

use super::build;
use super::candidates::{Case, Step, Test};
use super::dossier::{File, read_output};
use super::fault::Fault;
use super::suite::{Rendered, on_one_line, render};

/// How z3 words the failure of its own checks. cvc5 aborts.
const OWN_CHECK_FAILURES: [&str; 2] = ["an invalid model was generated", "could not be validated"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Regression {
    pub files: Vec<File>,
    /// Whether it was run on the buggy build. If not, it has the commands of the stored run.
    pub is_tried: bool,
    /// Whether an expected answer is only the solver's own.
    pub trusts_solver: bool,
}

/// The tests that have failed on their builds, by a digest of the bug's trigger. They outlast those builds.
pub type TriedTests = BTreeMap<String, Regression>;

/// The test, or why there is none.
pub fn of(
    bug: &Listed,
    input: &str,
    case: &Case,
    build: Option<&Solver>,
    tried: &mut TriedTests,
) -> Result<Regression, &'static str> {
    let (_, flags) = build::program_and_flags(bug);
    let settings = || {
        let bare = flags.iter().map(|flag| flag.trim_start_matches('-'));
        bare.map(|it| it.split_once('=').unwrap_or((it, "")))
    };
    match case.fault {
        Fault::FlakyCrash => return Err("a test would pass in the runs that do not crash"),
        Fault::Slow => return Err("a suite compares output, and the answer is only late"),
        Fault::Crash
            if bug
                .family
                .clause_log_option()
                .is_some_and(|it| input.contains(it)) =>
        {
            return Err("the input writes files");
        }
        _ if settings().any(|(name, value)| options::changes_meaning(name, value)) => {
            return Err(
                "a flag changes the input's meaning, so we do not know what a fixed build prints",
            );
        }
        _ => {}
    }
    let key = digest(
        &format!("{}\n{:?}\n{flags:?}\n{input}", bug.id, bug.release),
        32,
    );
    let stored = tried.get(&key);
    if let Some(regression) =
        stored.filter(|it| it.files.iter().all(|file| !file.name.contains('/')))
    {
        return Ok(regression.clone());
    }

    let (suite, name) = (bug.family.suite(), format!("smtquake-{}", bug.id));
    let tests = case.tests();
    let mut rendered = tests
        .iter()
        .filter_map(|test| Some((test, render(suite, test, &name, flags)?)))
        .peekable();
    if rendered.peek().is_none() {
        return Err(
            "we cannot prove the right answer, so we do not know what a fixed build prints",
        );
    }
    let regression = |(test, rendered): (&Test, Rendered), is_tried| Regression {
        files: rendered.files,
        is_tried,
        trusts_solver: test.trusts_solver,
    };
    // A build may have been fixed in place, or may show the bug only under its wrapper.
    if let Some(solver) = build.filter(|solver| shows_bug(solver, flags, input, case)) {
        let fails = |(test, rendered): &(&Test, Rendered)| {
            let run = build::run(solver, &rendered.flags, &rendered.files[0].text);
            run.is_some_and(|run| fails_by_bug(&run, test, rendered, case.fault))
        };
        let found = rendered
            .find(fails)
            .ok_or("no test that the suite can express failed on this build by this bug")?;
        let found = regression(found, true);
        tried.insert(key, found.clone());
        return Ok(found);
    }
    // An unsafe option may print more than we expect.
    let is_quiet = case
        .trigger
        .script
        .commands
        .iter()
        .all(|command| match command {
            Command::SetOption(name, value) => options::is_safe(name, value),
            _ => true,
        });
    let found =
        rendered.find(|(test, _)| test.is_as_stored && is_quiet && !case.stored.is_rejected);
    let found = found
        .ok_or("the build that shows the bug is not at hand, so no test could be tried on it")?;
    Ok(regression(found, false))
}

/// Whether the build still replies to the trigger as it did.
fn shows_bug(solver: &Solver, flags: &[String], input: &str, case: &Case) -> bool {
    build::run(solver, flags, input).is_some_and(|run| {
        let output = read_output(&run, input, solver.family);
        let [now, then] = [&output, case.stored].map(|output| {
            let reply = output.checks.get(case.check);
            reply.map(|it| (it.answer, &it.model, &it.lists))
        });
        if case.fault == Fault::Crash {
            output.has_crashed
        } else {
            now.is_some() && now == then
        }
    })
}

/// Whether the run fails the test, and by nothing that would fail a fixed build too, such as a warning.
fn fails_by_bug(run: &Run, test: &Test, rendered: &Rendered, fault: Fault) -> bool {
    // Bitwuzla adds a complaint to an answer that is not the stated status.
    let [stdout, stderr] = [&run.stdout, &run.stderr].map(|bytes| {
        let text = String::from_utf8_lossy(bytes);
        text.split_inclusive('\n')
            .filter(|line| !line.contains("' but status is '"))
            .collect::<String>()
    });
    let is_own_check = |line: &str| OWN_CHECK_FAILURES.iter().any(|words| line.contains(words));
    let mut lines = stdout.lines().chain(stderr.lines());
    if lines
        .any(|line| (line.starts_with("(error") && !is_own_check(line)) || line == "unsupported")
    {
        return false;
    }
    let is_of_answer = matches!(
        fault,
        Fault::WrongUnsat | Fault::WrongSat | Fault::Disagreement | Fault::Incomplete
    );
    if read_output(run, &rendered.files[0].text, Family::Other).has_crashed {
        return test.own_check.is_some()
            || matches!(
                fault,
                Fault::Crash | Fault::RejectedModel | Fault::RejectedValidModel
            );
    }
    if fault == Fault::Crash || !stderr.trim().is_empty() {
        return false;
    }
    if is_own_check(&stdout) && !is_of_answer {
        return true;
    }
    if !test.faulty_replies.is_empty() {
        let mut replies = test.faulty_replies.iter();
        return replies.all(|reply| on_one_line(&stdout).contains(&on_one_line(reply)));
    }
    // A release that lays a value out in another way would fail with the right one too.
    let layout = |text: &str| text.trim().replace("false", "true");
    if matches!(test.steps.last(), Some(Step::Truth(..)))
        && layout(&stdout) != layout(&rendered.expected)
    {
        return false;
    }
    let is_compared = |line: &&str| {
        !is_own_check(line)
            && (!rendered.compares_only_answers || matches!(*line, "sat" | "unsat" | "unknown"))
    };
    let printed: Vec<&str> = stdout.lines().filter(is_compared).flat_map(words).collect();
    let expected: Vec<&str> = words(&rendered.expected).collect();
    let is_decided = |word: &&str| {
        expected.contains(word)
            || matches!(*word, "sat" | "unsat" | "true" | "false")
            || (*word == "unknown" && fault == Fault::Incomplete)
    };
    !printed.is_empty() && printed != expected && printed.iter().all(is_decided)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "()".contains(it))
        .filter(|word| !word.is_empty())
}
