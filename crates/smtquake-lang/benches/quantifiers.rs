//! Compares our decisions of random closed formulas with solvers', and prints each that differs.
//!
//! `cargo bench -p smtquake-lang --bench quantifiers -- [COUNT [SOLVER,…]]`

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Duration;

use smtquake_lang::Rng;
use smtquake_solver::{Answer, Family, Needs, Plan};
use support::peer::{NEWEST_CVC5, NEWEST_Z3, Peer};
use support::quantified::{Kind, formula, truth};

const BATCH: usize = 250;
const STEPS: u64 = 1_000_000;
/// Each kind with its logic, and how many of ten batches it gets.
const KINDS: [(Kind, &str, usize); 4] = [
    (Kind::Integers, "LIA", 4),
    (Kind::Reals, "LRA", 4),
    (Kind::Mixed, "ALL", 1),
    (Kind::Polynomial, "ALL", 1),
];

/// A solver that crashes or hangs is started again after that formula.
fn answers(peer: &Peer, logic: &str, formulas: &[String]) -> Vec<Option<bool>> {
    let (limit, check) = match peer.solver.family {
        Family::Z3 => ("", "(check-sat-using (try-for default 40))"),
        _ => ("(set-option :tlimit-per 40)", "(check-sat)"),
    };
    let mut answers = Vec::new();
    while answers.len() < formulas.len() {
        let rest = &formulas[answers.len()..];
        let checks = String::from_iter(
            rest.iter()
                .map(|it| format!("(push 1)(assert {it}){check}(pop 1)\n")),
        );
        let (needs, plan) = (
            Needs {
                incremental: true,
                ..Needs::default()
            },
            Plan {
                checks: rest.len(),
                models: false,
            },
        );
        let reply = peer.ask(
            &needs,
            &format!("{limit}(set-logic {logic})\n{checks}"),
            plan,
            Duration::from_secs(8),
        );
        let decided = reply.checks.iter().map(|it| {
            (it.trusted && it.answer != Answer::Unknown).then_some(it.answer == Answer::Sat)
        });
        answers.extend(decided.chain((reply.checks.len() < rest.len()).then_some(None)));
    }
    answers
}

fn main() {
    let words = Vec::from_iter(
        std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with("--")),
    );
    let count: usize = words
        .first()
        .map_or(100_000, |count| count.parse().expect("COUNT is a number"));
    let solvers = words.get(1).map_or(vec![NEWEST_Z3, NEWEST_CVC5], |list| {
        list.split(',').collect()
    });
    let peers = Vec::from_iter(solvers.into_iter().map(Peer::open));
    for (stream, (kind, logic, share)) in (0..).zip(KINDS) {
        let (mut rng, mut decided, mut tallies) =
            (Rng::stream(1, stream), 0, vec![[0; 2]; peers.len()]);
        let batches = count * share / 10 / BATCH;
        for _ in 0..batches {
            let formulas = (0..BATCH).map(|_| formula(kind, &mut rng).0);
            let (truths, formulas): (Vec<_>, Vec<_>) = formulas
                .filter_map(|it| Some((truth(&it, STEPS)?, it)))
                .unzip();
            decided += formulas.len();
            for (peer, tally) in peers.iter().zip(&mut tallies) {
                for ((theirs, &ours), formula) in answers(peer, logic, &formulas)
                    .into_iter()
                    .zip(&truths)
                    .zip(&formulas)
                {
                    theirs
                        .into_iter()
                        .for_each(|theirs| tally[usize::from(theirs != ours)] += 1);
                    if theirs == Some(!ours) {
                        println!("{} differs from our {ours}: {formula}", peer.name);
                    }
                }
            }
        }
        let each = peers.iter().zip(tallies).map(|(peer, [same, other])| {
            format!("; {} agrees on {same} and differs on {other}", peer.name)
        });
        println!(
            "{kind:?}: we decide {decided} of {}{}",
            batches * BATCH,
            String::from_iter(each)
        );
    }
}
