//! Reading and printing the corpus.

use std::time::Duration;

use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::{read_script, read_source};
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Dialect, Script};
use smtquake_solver::{Answer, Needs, Plan};

use crate::same::same_terms;
use crate::support::corpus::{self, File};
use crate::support::peer::{NEWEST_Z3, Peer};
use crate::support::quiet::for_solver;

fn sorted(folder: &str) -> impl Iterator<Item = (File, Script)> {
    corpus::files(folder)
        .into_iter()
        .filter_map(|file| read_script(&file.text).ok().map(|script| (file, script)))
}

fn answers(peer: &Peer, text: &str) -> Option<Vec<Answer>> {
    let (text, checks) = for_solver(&Forest::read(text).unwrap(), false);
    let reply = peer.ask(
        &Needs::default(),
        &text,
        Plan {
            checks,
            models: false,
        },
        Duration::from_millis(300),
    );
    let is_read = reply.rejection.is_none();
    is_read.then(|| reply.checks.iter().map(|check| check.answer).collect())
}

#[test]
#[ignore = "reads ../shared"]
fn shared_files_that_we_cannot_read_are_refused_by_z3_too() {
    let z3 = Peer::open(NEWEST_Z3);
    for file in corpus::files("")
        .iter()
        .filter(|file| Forest::read(&file.text).is_err())
    {
        let plan = Plan {
            checks: file.text.matches("(check-sat").count(),
            models: false,
        };
        let reply = z3.ask(&Needs::default(), &file.text, plan, Duration::from_secs(10));
        assert!(reply.rejection.is_some(), "z3 reads {}", file.name);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_files_sort_check() {
    // The regression suites hold files that are wrong on purpose.
    for (folder, percent) in [("smtlib", 99), ("cvc5", 97), ("z3", 95)] {
        let files = corpus::files(folder);
        let fault = |file: &File| {
            let error = Forest::read(&file.text)
                .and_then(|forest| read_source(&forest))
                .err()?;
            Some(format!("{}:{error}", file.name))
        };
        let faults: Vec<String> = files.iter().filter_map(fault).collect();
        println!(
            "{}\n{folder}: {} of {} do not sort-check",
            faults.join("\n"),
            faults.len(),
            files.len()
        );
        assert!(faults.len() * 100 <= files.len() * (100 - percent));
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_files_print_and_read_back_as_the_same_terms() {
    let fault = |(file, script): (File, Script)| match read_script(&print_script(
        &script,
        Dialect::standard(),
    )) {
        Ok(again) => same_terms(&script, &again)
            .err()
            .map(|fault| format!("{}: {fault}", file.name)),
        Err(error) => Some(format!("{}: as printed, {error}", file.name)),
    };
    let faults: Vec<String> = sorted("").filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// One file in `$SMTQUAKE_STRIDE` is tried, by default one in eight.
#[test]
#[ignore = "reads ../shared"]
fn shared_files_get_the_same_answer_from_z3_when_printed() {
    let z3 = Peer::open(NEWEST_Z3);
    let stride = std::env::var("SMTQUAKE_STRIDE").map_or(8, |stride| stride.parse().unwrap());
    let (mut compared, mut faults) = (0, Vec::new());
    for (file, script) in sorted("").step_by(stride) {
        let Some(before) = answers(&z3, &file.text).filter(|before| !before.is_empty()) else {
            continue;
        };
        let printed = print_script(&script, &z3.dialect);
        let Some(after) = answers(&z3, &printed) else {
            // z3 has functions that give functions, but not the currying that we read them as.
            let features = Features::of_script(&script);
            if features.syntax.contains(&Syntax::Currying) {
                println!("{} is never sent to z3", file.name);
                assert!(z3.dialect.lacks(&Features::of_script(&script)).is_some());
            } else {
                faults.push(format!("{}: refused as\n{printed:.2000}", file.name));
            }
            continue;
        };
        let pairs = before.iter().zip(&after);
        let decided = pairs.filter(|(a, b)| ![**a, **b].contains(&Answer::Unknown));
        compared += decided.clone().count();
        faults.extend(
            decided
                .filter(|(a, b)| a != b)
                .map(|pair| format!("{}: {pair:?}", file.name)),
        );
    }
    println!("{compared} answers compared");
    assert!(compared > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
