//! `grammar check`: what the solvers make of a grammar's productions and samples.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use smtquake_lang::{Rng, TermId};
use smtquake_solver::Limits;
use smtquake_strategy::grammar::{Grammar, Production};

use super::reading::{Complaint, ReaderFlags, refusal, refusals, tally};
use super::sample::{MOST_SAMPLES, Samples};
use crate::Status;
use crate::console::{count, say, say_json};
use crate::target::Target;

const MOST_COMPLAINTS_SHOWN: usize = 5;

#[derive(Args)]
#[command(after_help = "Exit status: 1 if a sample is refused, or a production by every solver.")]
pub struct Arguments {
    /// A grammar file, or a theory's name
    #[arg(value_name = "FILE")]
    grammar: PathBuf,
    /// How many samples each solver gets, made of the productions that it has
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=MOST_SAMPLES))]
    count: u32,
    /// Solve each sample too, which is slower: some solvers refuse a term only then
    #[arg(long)]
    solve: bool,
    /// The start of the random numbers
    #[arg(long, value_name = "K", default_value_t = 0)]
    rng_seed: u64,
    #[command(flatten)]
    solvers: ReaderFlags,
}

#[derive(Serialize)]
struct Checked<'c> {
    rules: usize,
    productions: usize,
    /// How many productions use a sort or operator that we do not know.
    foreign: usize,
    unreachable: Vec<Remark<'c>>,
    refused: Vec<Remark<'c>>,
    solvers: Vec<Validity<'c>>,
}

#[derive(Serialize)]
struct Remark<'r> {
    line: usize,
    text: &'r str,
    reason: String,
}

#[derive(Serialize)]
struct Validity<'v> {
    solver: &'v str,
    /// How many of them it reads. Its samples are made of those.
    productions: usize,
    samples: usize,
    valid: usize,
    errors: Vec<Complaint>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let grammar = super::load(&arguments.grammar)?;
    let (targets, limits) = (arguments.solvers.open()?, arguments.solvers.limits());
    let by_solver = targets.iter().map(|target| production_refusals(&grammar, target, &limits));
    let by_solver = by_solver.collect::<Result<Vec<_>>>()?;
    let solvers =
        targets.iter().zip(&by_solver).map(|(target, own)| validity(&grammar, target, own, arguments));
    let unreachable = grammar.unreachable().into_iter();
    let checked = Checked {
        rules: grammar.rules().len(),
        productions: grammar.productions().count(),
        foreign: grammar.productions().filter(|production| production.features.foreign).count(),
        unreachable: unreachable
            .map(|rule| Remark { line: rule.line, text: &rule.name, reason: "no formula can use it".into() })
            .collect(),
        refused: refused_by_all(&grammar, &by_solver),
        solvers: solvers.collect::<Result<_>>()?,
    };
    if json {
        say_json(&checked)
    } else {
        describe(&checked, arguments)
    }
    let is_clean = checked.refused.is_empty() && checked.solvers.iter().all(|one| one.errors.is_empty());
    let has_samples = checked.solvers.iter().any(|one| one.samples > 0);
    Ok(if is_clean && has_samples { Status::Clean } else { Status::Found })
}

/// Why the solver does not read each production.
fn production_refusals(grammar: &Grammar, target: &Target, limits: &Limits) -> Result<Vec<Option<String>>> {
    let lacks = |production: &Production| target.dialect().lacks(&production.features);
    let open: Vec<&Production> = grammar.productions().filter(|one| lacks(one).is_none()).collect();
    let mut said =
        refusals(&open, |batch| refusal(&grammar.probe(batch.iter().copied()), target, limits))?.into_iter();
    let reason = |production| match lacks(production) {
        Some(missing) => Some(format!("{} does not have {missing}", target.name())),
        None => said.next()?.map(|reason| format!("{}: {reason}", target.name())),
    };
    Ok(grammar.productions().map(reason).collect())
}

/// The productions that no solver reads, in the words of the first.
fn refused_by_all<'g>(grammar: &'g Grammar, by_solver: &[Vec<Option<String>>]) -> Vec<Remark<'g>> {
    let remark = |(position, production): (usize, &'g Production)| {
        let reasons: Vec<&String> =
            by_solver.iter().map(|own| own[position].as_ref()).collect::<Option<_>>()?;
        Some(Remark { line: production.line, text: &production.text, reason: reasons.first()?.to_string() })
    };
    grammar.productions().enumerate().filter_map(remark).collect()
}

fn validity<'t>(
    grammar: &Grammar,
    target: &'t Target,
    refused: &[Option<String>],
    arguments: &Arguments,
) -> Result<Validity<'t>> {
    let samples =
        Samples::draw(grammar, arguments.count, target.dialect(), &mut Rng::new(arguments.rng_seed));
    let limits = arguments.solvers.limits();
    let ask = |formulas: &[TermId]| refusal(&samples.script(formulas, arguments.solve), target, &limits);
    let reasons = match arguments.solve {
        true => samples.formulas.chunks(1).map(ask).collect::<Result<_>>()?,
        false => refusals(&samples.formulas, ask)?,
    };
    let valid = reasons.iter().filter(|reason| reason.is_none()).count();
    Ok(Validity {
        solver: target.name(),
        productions: refused.iter().filter(|reason| reason.is_none()).count(),
        samples: reasons.len(),
        valid,
        errors: tally(reasons.iter().flatten()),
    })
}

fn describe(checked: &Checked, arguments: &Arguments) {
    let path = arguments.grammar.display();
    let (rules, productions) = (count(checked.rules, "rule"), count(checked.productions, "production"));
    say(format_args!("{path}: {rules}, {productions}, {} of them foreign", checked.foreign));
    for Remark { line, text, reason } in checked.unreachable.iter().chain(&checked.refused) {
        say(format_args!("{path}:{line}: {text}: {reason}"));
    }
    for Validity { solver, productions, samples, valid, errors } in &checked.solvers {
        match samples {
            0 => say(format_args!("{solver} has too little of the grammar for any sample")),
            _ => say(format_args!(
                "{solver} has {}, and reads {valid} of {}",
                count(*productions, "production"),
                count(*samples, "sample")
            )),
        }
        for Complaint { reason, count } in errors.iter().take(MOST_COMPLAINTS_SHOWN) {
            say(format_args!("  {count} × {reason}"));
        }
    }
}
