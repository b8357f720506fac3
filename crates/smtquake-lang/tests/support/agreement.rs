//! Asks a solver whether it gives ground applications the values that we do.

use std::sync::Arc;
use std::time::Duration;

use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_script, print_term};
use smtquake_lang::theory::OpRef;
use smtquake_lang::{Command, Rng, Script, TermId, Terms};
use smtquake_solver::{Answer, Family, Needs, Plan};

use super::ground::Ground;
use super::peer::{Peer, all_needs, needs_of};

const LARGEST_BATCH: usize = 1024;

#[derive(Debug, Default)]
pub struct Agreement {
    pub agreed: usize,
    /// Our claims that the solver denies.
    pub differences: Vec<String>,
    /// Claims that it refused or crashed on, with its words.
    pub failures: Vec<String>,
    /// It said `unknown` or ran out of time.
    pub undecided: usize,
}

impl Agreement {
    /// Each failure costs a process and each undecided claim a time limit, so few of them are borne.
    fn is_hopeless(&self) -> bool {
        self.failures.len() > 4 + self.agreed / 8 || self.undecided > 4 + self.agreed / 40
    }
}

/// Tries `count` applications of each operator that the solver has, fewer if it does not decide them.
pub fn compare(peer: &Peer, ops: &[OpRef], count: usize) -> Agreement {
    let (mut ground, mut denials) = (Ground::new(&peer.dialect, Rng::new(1)), Vec::new());
    for op in ops.iter().filter(|op| peer.dialect.op(op).is_some()) {
        ground.rng = Rng::new(1);
        denials.extend(
            (0..count * 40)
                .filter_map(|_| ground.denial(op))
                .take(count),
        );
    }
    let terms = Arc::new(ground.terms);
    let (mut agreement, mut rest, mut size) = (Agreement::default(), &denials[..], 8);
    while !rest.is_empty() && !agreement.is_hopeless() {
        let batch = &rest[..size.min(rest.len())];
        rest = &rest[run_batch(peer, &terms, batch, &mut agreement)..];
        size = (size * 8).min(LARGEST_BATCH);
    }
    agreement
}

/// Gives how many of the formulas were dealt with.
fn run_batch(
    peer: &Peer,
    terms: &Arc<Terms>,
    batch: &[TermId],
    agreement: &mut Agreement,
) -> usize {
    let features = Features::of_terms(terms, batch);
    let limit = match peer.solver.family {
        Family::Z3 => "timeout",
        Family::Bitwuzla => "time-limit-per",
        _ => "tlimit-per",
    };
    let mut commands = vec![
        Command::SetOption(limit.into(), "200".into()),
        Command::SetLogic(features.widest_logic().into()),
    ];
    for &denial in batch {
        commands.extend([
            Command::Push(1),
            Command::Assert(denial),
            Command::Check,
            Command::Pop(1),
        ]);
    }
    let text = print_script(
        &Script {
            terms: terms.clone(),
            commands,
            doubt: None,
        },
        &peer.dialect,
    );
    let needs = Needs {
        incremental: true,
        higher_order: needs_of(&features, true).higher_order,
        ..all_needs()
    };
    let reply = peer.ask(
        &needs,
        &text,
        Plan {
            checks: batch.len(),
            models: false,
        },
        Duration::from_secs(5),
    );

    let claim = |denial: TermId| print_term(terms, terms.node(denial).args[0]);
    let trusted = reply.checks.iter().take_while(|check| check.trusted);
    let answers: Vec<Answer> = trusted.map(|check| check.answer).collect();
    for (answer, &denial) in answers.iter().zip(batch) {
        match answer {
            Answer::Unsat => agreement.agreed += 1,
            Answer::Sat => agreement.differences.push(claim(denial)),
            Answer::Unknown | Answer::DeltaSat => agreement.undecided += 1,
        }
    }
    let Some(&stopper) = batch.get(answers.len()) else {
        return batch.len();
    };
    match reply
        .crash
        .map(|crash| format!("crash: {}", crash.summary))
        .or(reply.rejection)
    {
        Some(words) => agreement
            .failures
            .push(format!("{} ; {words}", claim(stopper))),
        // The whole batch's time ran out, which is this formula's doing only if it was the first.
        None if !answers.is_empty() => return answers.len(),
        None => agreement.undecided += 1,
    }
    answers.len() + 1
}
