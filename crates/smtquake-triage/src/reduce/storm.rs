//! The minimization of "Detecting Critical Bugs in SMT Solvers Using Blackbox Mutational Fuzzing":
//! STORM runs again on the trigger, bisecting its bound on assertions and then its bound on depth.

use std::sync::Arc;

use smtquake_lang::print::print_script;
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::{Command, Dialect, Rng, Script};
use smtquake_reduce::Stop;
use smtquake_strategy::storm::{Bounds, under_model};
use smtquake_strategy::{Context, NoSolvers, Seed, Settings};

use super::predicate::{FindingPredicate, Reproduction};

/// The cases tried under one pair of bounds. The paper tries hundreds, but it has no reducer to follow.
const CASES: usize = 8;

#[derive(Clone, Copy)]
enum Bound {
    Assertions,
    Depth,
}

impl Bound {
    fn of(self, bounds: &mut Bounds) -> &mut u32 {
        match self {
            Bound::Assertions => &mut bounds.assertions,
            Bound::Depth => &mut bounds.depth,
        }
    }
}

/// Tells `improved` of each smaller trigger. It needs a witness, and does nothing without one.
pub fn minimize(
    predicate: &FindingPredicate,
    mut text: String,
    mut shown: Reproduction,
    mut improved: impl FnMut(&str, &Reproduction) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let (dialect, mut rng) = (predicate.suspect.dialect(), Rng::new(0));
    let mut tried = std::collections::HashSet::new();
    for bound in [Bound::Assertions, Bound::Depth] {
        let mut least = 1;
        while let Some(script) = guilty_check(&text, &shown) {
            let mut bounds = tight_bounds(&script);
            let most = *bound.of(&mut bounds);
            if most <= least {
                break;
            }
            let middle = least.midpoint(most);
            *bound.of(&mut bounds) = middle;
            let mut cases = fuzz(&script, &shown, bounds, dialect, &mut rng).unwrap_or_default();
            cases.retain(|case| case.len() < text.len() && tried.insert(case.clone()));
            cases.sort_by_key(String::len);
            let mut results = cases
                .into_iter()
                .map(|case| Ok(predicate.test(&case, &shown)?.map(|it| (case, it))));
            match results.find_map(Result::transpose).transpose()? {
                Some(smaller) => (text, shown) = smaller,
                None => {
                    least = middle + 1;
                    continue;
                }
            }
            improved(&text, &shown)?;
        }
    }
    Ok(())
}

/// The check that was answered wrongly, as a script of its own.
fn guilty_check(text: &str, shown: &Reproduction) -> Option<Script> {
    shown.finding.witness.as_ref()?;
    let script = read_script(text).ok()?;
    let query = script.query(shown.finding.check);
    let check = match script
        .live()
        .filter(|command| command.is_check())
        .nth(shown.finding.check)?
    {
        Command::CheckUsing(tactic) => Command::CheckUsing(tactic.clone()),
        _ => Command::Check,
    };
    let preamble = script
        .live()
        .filter(|command| matches!(command, Command::SetOption(..) | Command::SetLogic(_)));
    let positions = query.declarations.iter();
    let declarations = positions.map(|&position| &script.commands[position]);
    let assertions = query.assertions.iter().copied().map(Command::Assert);
    let body = preamble.chain(declarations).cloned().chain(assertions);
    let commands = body.chain([check]).collect();
    Some(Script { commands, ..script })
}

fn tight_bounds(script: &Script) -> Bounds {
    let assertions = script.query(0).assertions;
    let depth = assertions
        .iter()
        .map(|&assertion| script.terms.node(assertion).depth)
        .max();
    Bounds {
        depth: depth.unwrap_or(0),
        assertions: assertions.len() as u32,
    }
}

/// New cases of the script's fragments, all true under its witness, and with its own check command.
fn fuzz(
    script: &Script,
    shown: &Reproduction,
    storm: Bounds,
    dialect: &Dialect,
    rng: &mut Rng,
) -> Option<Vec<String>> {
    let seed = Arc::new(Seed::new(script, dialect).ok()?);
    let plain = seed.script();
    let read = read_model(
        shown.finding.witness.as_ref()?,
        &plain,
        &plain.query(0),
        Escapes::Standard,
    )
    .ok()?;
    let settings = Settings {
        storm,
        ..Settings::default()
    };
    let mut context = Context {
        rng,
        dialect,
        settings: &settings,
        solvers: &NoSolvers,
    };
    let mut generator = under_model(&seed, read.terms, read.model, &mut context).ok()?;
    let cases = std::iter::from_fn(|| generator.next(&mut context))
        .take(CASES)
        .map(|mut case| {
            case.script.commands.pop();
            case.script.commands.extend(script.commands.last().cloned());
            print_script(&case.script, dialect)
        });
    Some(cases.collect())
}
