//! The oracles that are off unless asked for: `incomplete` and `slow`. Neither can prove anything.

use std::time::Duration;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory::{self, *};
use smtquake_lang::{Command, Script};
use smtquake_solver::{Answer, Ending, Family};

use crate::{Execution, Finding, Kind, Subject};

/// A run is slow if it takes this long, and this many times what another release takes.
pub(crate) const SLOW_TIME: Duration = Duration::from_secs(1);
const SLOW_FACTOR: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optional {
    /// `unknown` in a decidable logic, with no limit hit
    Incomplete,
    /// a second or more, and ten times what another release of the family takes
    Slow,
    /// As `Slow`, beside a solver of any family.
    SlowerThanAny,
}

/// From this time on a run is slow, beside one that took `other`.
pub fn slow_from(other: Duration) -> Duration {
    SLOW_TIME.max(other * SLOW_FACTOR)
}

pub(crate) fn judge(
    &Subject {
        oracles, script, ..
    }: &Subject,
    executions: &[Execution],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for at in 0..executions.len() {
        if oracles.contains(&Optional::Incomplete) {
            findings.extend(script.and_then(|script| incomplete(script, executions, at)));
        }
        let any_family = oracles.contains(&Optional::SlowerThanAny);
        if any_family || oracles.contains(&Optional::Slow) {
            findings.extend(slow(executions, at, any_family));
        }
    }
    findings
}

fn incomplete(script: &Script, executions: &[Execution], at: usize) -> Option<Finding> {
    let execution = &executions[at];
    let check =
        (0..execution.reply.checks.len()).find(|&check| execution.said(check, Answer::Unknown))?;
    // An option or a tactic may set a limit, or choose a procedure that is known to be incomplete.
    let is_setting = |command: &Command| match command {
        Command::SetOption(name, _) => !name.starts_with("produce-"),
        other => other.tactic().is_some() || other.extension().is_some(),
    };
    let is_limit = |word: &String| {
        ["limit", "time", "memory", "max"]
            .iter()
            .any(|part| word.contains(part))
            || word.to_lowercase().starts_with("-t")
    };
    let is_default = !script.commands.iter().any(is_setting)
        && !execution.invocation.text.contains("COMMAND-LINE:")
        && !execution.solver.command[1..].iter().any(is_limit);
    (is_default && is_decidable(&Features::of_script(script))).then(|| {
        let evidence = "It answered unknown in a decidable logic, with no limit set.".into();
        Finding {
            proved: false,
            ..Finding::new(executions, at, check, Kind::Incomplete, evidence)
        }
    })
}

/// In doubt, no.
fn is_decidable(features: &Features) -> bool {
    let within = |allowed: &[Theory]| {
        let mut theories = features.theories.iter();
        theories.all(|theory| *theory == Core || allowed.contains(theory))
    };
    let is_standard = features.ops.iter().all(|op| op.standard && !op.disputed);
    let mixes_kinds = features.has(Ints) && features.has(BitVectors);
    let divides = features.ops.iter().any(|op| op.name() == "/");
    is_standard
        && match features.nonlinear {
            true => within(&[Reals]) && !divides,
            false if features.has(Quantifiers) => [Ints, Reals, BitVectors]
                .into_iter()
                .any(|theory| within(&[Quantifiers, theory])),
            false => {
                (within(&[Ints, Reals, BitVectors, Arrays, Uninterpreted, Datatypes])
                    && !mixes_kinds)
                    || within(&[Floats, BitVectors, Uninterpreted])
            }
        }
}

/// An instrumented build is slow by its making.
fn slow(executions: &[Execution], at: usize, any_family: bool) -> Option<Finding> {
    let (execution, family) = (&executions[at], executions[at].solver.family);
    execution.solver.instrumentation.is_none().then_some(())?;
    let last = execution.invocation.plan.checks.checked_sub(1)?;
    let is_release =
        |other: &&Execution| any_family || other.solver.family == family || family == Family::Other;
    let releases = executions.iter().filter(is_release);
    let answered = releases.filter(|other| matches!(other.word(last), "sat" | "unsat"));
    let fastest = answered.min_by_key(|other| other.run.wall)?;
    let (time, least) = (execution.run.wall, fastest.run.wall);
    (time >= slow_from(least)).then(|| {
        let bound = if execution.run.ending == Ending::TimeLimit {
            "over "
        } else {
            ""
        };
        let evidence = format!(
            "It took {bound}{:.2} s, and {} took {:.3} s.",
            time.as_secs_f64(),
            fastest.solver.name.as_str(),
            least.as_secs_f64()
        );
        Finding {
            proved: false,
            ..Finding::new(executions, at, last, Kind::Slow, evidence)
        }
    })
}

/// Whether a second run bears a slow one out.
pub(crate) fn is_slow_again(first: &Execution, second: &Execution) -> bool {
    second.run.wall >= SLOW_TIME.max(first.run.wall / 2)
}
