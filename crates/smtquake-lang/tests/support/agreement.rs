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

const LARGEST_BATCH: usize = 512;
/// An operator is given up once this many more of its applications go unanswered than answered.
const PATIENCE: usize = 5;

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

/// Tries `count` applications, fewer if the solver does not decide the operator. `None` if it lacks it.
pub fn compare(peer: &Peer, op: OpRef, count: usize) -> Option<Agreement> {
    peer.dialect.op(op)?;
    let mut ground = Ground::new(&peer.dialect, Rng::stream(1, op.index as u64));
    let denials: Vec<TermId> = (0..count * 40).filter_map(|_| ground.denial(op)).take(count).collect();
    let terms = Arc::new(ground.terms);
    let (mut agreement, mut rest, mut size) = (Agreement::default(), &denials[..], 8);
    while !rest.is_empty()
        && agreement.undecided + agreement.failures.len() < PATIENCE + agreement.agreed / 20
    {
        let batch = &rest[..size.min(rest.len())];
        rest = &rest[run_batch(peer, &terms, batch, &mut agreement)..];
        size = (size * 8).min(LARGEST_BATCH);
    }
    Some(agreement)
}

/// Gives how many of the formulas were dealt with.
fn run_batch(peer: &Peer, terms: &Arc<Terms>, batch: &[TermId], agreement: &mut Agreement) -> usize {
    let features = Features::of_terms(terms, batch);
    let limit = if peer.solver.family == Family::Z3 { "timeout" } else { "tlimit-per" };
    let mut commands = vec![
        Command::SetOption(limit.into(), "300".into()),
        Command::SetLogic(features.widest_logic().into()),
    ];
    for &denial in batch {
        commands.extend([Command::Push(1), Command::Assert(denial), Command::Check, Command::Pop(1)]);
    }
    let text = print_script(&Script { terms: terms.clone(), commands, doubt: None }, &peer.dialect);
    let needs =
        Needs { incremental: true, higher_order: needs_of(&features, true).higher_order, ..all_needs() };
    let reply = peer.ask(&needs, &text, Plan { checks: batch.len(), models: false }, Duration::from_secs(5));

    let claim = |denial: TermId| print_term(terms, terms.node(denial).args[0]);
    let answers: Vec<Answer> =
        reply.checks.iter().take_while(|check| check.trusted).map(|check| check.answer).collect();
    for (answer, &denial) in answers.iter().zip(batch) {
        match answer {
            Answer::Unsat => agreement.agreed += 1,
            Answer::Sat => agreement.differences.push(claim(denial)),
            Answer::Unknown => agreement.undecided += 1,
        }
    }
    let Some(&stopper) = batch.get(answers.len()) else { return batch.len() };
    match reply.crash.map(|crash| format!("crash: {}", crash.summary)).or(reply.rejection) {
        Some(words) => agreement.failures.push(format!("{} ; {words}", claim(stopper))),
        // The whole batch's time ran out, which is this formula's doing only if it was the first.
        None if !answers.is_empty() => return answers.len(),
        None => agreement.undecided += 1,
    }
    answers.len() + 1
}
