//! Asks solvers whether they read scripts, and boils down what they say.

use anyhow::{Result, ensure};
use smtquake_lang::Script;
use smtquake_lang::logic::Features;
use smtquake_oracle::{Execution, Invocation, Target};
use smtquake_solver::{Ending, Limits, Needs, Plan, interrupt};

/// So many formulas share one solver process, until one of them is refused.
const BATCH: usize = 250;
const LONGEST_REASON: usize = 160;

/// The solvers that say what is valid.
pub struct Validators {
    pub targets: Vec<Target>,
    pub limits: Limits,
}

/// Why the solver does not read the script.
pub fn refusal(script: &Script, target: &Target, limits: &Limits) -> Result<Option<String>> {
    reason(
        &Invocation::of_script(script, &Features::of_script(script), target, &[], false)
            .execute(target, limits)?,
    )
}

/// The same for a text, with all the solver's theories turned on, as we cannot tell which it needs.
pub fn refusal_of_text(text: &str, target: &Target, limits: &Limits) -> Result<Option<String>> {
    let needs = Needs {
        strings: true,
        odd_floats: true,
        extended_sets: true,
        extended_arrays: true,
        ..Needs::default()
    };
    let plan = Plan {
        checks: text.matches("(check-sat)").count(),
        models: false,
    };
    let invocation = Invocation {
        text: text.into(),
        arguments: target.solver().arguments(&needs),
        plan,
        doubt: None,
    };
    reason(&invocation.execute(target, limits)?)
}

fn reason(execution: &Execution) -> Result<Option<String>> {
    ensure!(!interrupt::requested(), "interrupted");
    Ok(
        match (
            &execution.reply.rejection,
            &execution.reply.crash,
            execution.run.ending,
        ) {
            (Some(message), ..) => Some(distil(message)),
            // It got as far as solving, and what happens there is for a campaign to judge.
            _ if execution.invocation.plan.checks > 0 => None,
            (_, Some(crash), _) => Some(format!("it crashed: {}", distil(&crash.summary))),
            (.., Ending::Exit(0)) => None,
            (.., Ending::Exit(status)) => Some(format!("exit status {status}")),
            _ => Some("it did not finish reading".into()),
        },
    )
}

/// Why none of the solvers reads something, in the words of the first.
pub fn refusal_by_all(
    targets: &[Target],
    mut ask: impl FnMut(&Target) -> Result<Option<String>>,
) -> Result<Option<String>> {
    let mut first = None;
    for target in targets {
        let Some(reason) = ask(target)? else {
            return Ok(None);
        };
        first.get_or_insert(reason);
    }
    Ok(first)
}

/// The refusal of each item. `ask` gets many at once, and halves of those that it refuses.
pub fn refusals<T>(
    items: &[T],
    mut ask: impl FnMut(&[T]) -> Result<Option<String>>,
) -> Result<Vec<Option<String>>> {
    let mut pending: Vec<&[T]> = items.chunks(BATCH).rev().collect();
    let mut refusals = Vec::new();
    while let Some(batch) = pending.pop() {
        match (ask(batch)?, batch.split_at(batch.len() / 2)) {
            (Some(_), (first @ [_, ..], second)) => pending.extend([second, first]),
            (reason, _) => refusals.extend(batch.iter().map(|_| reason.clone())),
        }
    }
    Ok(refusals)
}

/// A solver's message on one short line, without its wrapping and its position, so that equal causes read alike.
fn distil(message: &str) -> String {
    let unwrapped = message.trim().trim_start_matches("(error");
    let message = unwrapped.trim_start_matches([' ', '"']);
    let message = message.strip_suffix("\")").unwrap_or(message);
    let words: Vec<&str> = message.split_whitespace().collect();
    let is_position = |word: &&str| {
        word.strip_suffix(':')
            .is_some_and(|rest| rest.ends_with(|last: char| last.is_ascii_digit()))
    };
    let place = words.iter().take(4).position(is_position);
    let start = place.map_or(0, |position| position + 1);
    let reason = words[start..].join(" ");
    reason.chars().take(LONGEST_REASON).collect()
}

/// Each different reason with its count, the commonest first.
pub fn tally<'r>(reasons: impl IntoIterator<Item = &'r String>) -> Vec<Complaint> {
    let mut counts = std::collections::BTreeMap::new();
    reasons
        .into_iter()
        .for_each(|reason| *counts.entry(reason).or_insert(0) += 1);
    let mut complaints: Vec<_> = counts
        .into_iter()
        .map(|(reason, count)| Complaint {
            reason: reason.clone(),
            count,
        })
        .collect();
    complaints.sort_by_key(|complaint| std::cmp::Reverse(complaint.count));
    complaints
}

#[derive(Clone, serde::Serialize)]
pub struct Complaint {
    pub reason: String,
    pub count: usize,
}
