//! What the solvers make of a grammar's productions and samples.

use anyhow::Result;
use serde::Serialize;
use smtquake_lang::{Rng, TermId};
use smtquake_oracle::Target;
use smtquake_solver::Limits;
use smtquake_strategy::grammar::{Grammar, Production};

use crate::reading::{refusal, refusals, tally};
use crate::{Complaint, Samples, Validators};

pub struct Sampling {
    pub count: u32,
    /// Whether each sample is solved too.
    pub solve: bool,
    pub rng_seed: u64,
}

#[derive(Serialize)]
pub struct Checked<'c> {
    pub rules: usize,
    pub productions: usize,
    /// How many productions use a sort or operator that we do not know.
    pub foreign: usize,
    pub unreachable: Vec<Remark<'c>>,
    pub refused: Vec<Remark<'c>>,
    pub solvers: Vec<Validity<'c>>,
}

#[derive(Serialize)]
pub struct Remark<'r> {
    pub line: usize,
    pub text: &'r str,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Validity<'v> {
    pub solver: &'v str,
    /// How many of them it reads. Its samples are made of those.
    pub productions: usize,
    pub samples: usize,
    pub valid: usize,
    pub errors: Vec<Complaint>,
}

pub fn check<'c>(
    grammar: &'c Grammar,
    Validators { targets, limits }: &'c Validators,
    sampling: &Sampling,
) -> Result<Checked<'c>> {
    let by_solver = targets
        .iter()
        .map(|target| production_refusals(grammar, target, limits));
    let by_solver = by_solver.collect::<Result<Vec<_>>>()?;
    let pairs = targets.iter().zip(&by_solver);
    let solvers = pairs.map(|(target, own)| validity(grammar, target, limits, own, sampling));
    let unreachable = grammar.unreachable().into_iter();
    Ok(Checked {
        rules: grammar.rules().len(),
        productions: grammar.productions().count(),
        foreign: grammar
            .productions()
            .filter(|production| production.features.foreign)
            .count(),
        unreachable: unreachable
            .map(|rule| Remark {
                line: rule.line,
                text: &rule.name,
                reason: "no formula can use it".into(),
            })
            .collect(),
        refused: refused_by_all(grammar, &by_solver),
        solvers: solvers.collect::<Result<_>>()?,
    })
}

/// Why the solver does not read each production.
fn production_refusals(
    grammar: &Grammar,
    target: &Target,
    limits: &Limits,
) -> Result<Vec<Option<String>>> {
    let lacks = |production: &Production| target.dialect().lacks(&production.features);
    let open: Vec<&Production> = grammar
        .productions()
        .filter(|one| lacks(one).is_none())
        .collect();
    let mut said = refusals(&open, |batch| {
        refusal(&grammar.probe(batch.iter().copied()), target, limits)
    })?
    .into_iter();
    let reason = |production| match lacks(production) {
        Some(missing) => Some(format!("{} does not have {missing}", target.name())),
        None => said
            .next()?
            .map(|reason| format!("{}: {reason}", target.name())),
    };
    Ok(grammar.productions().map(reason).collect())
}

/// The productions that no solver reads, in the words of the first.
fn refused_by_all<'g>(grammar: &'g Grammar, by_solver: &[Vec<Option<String>>]) -> Vec<Remark<'g>> {
    let remark = |(position, production): (usize, &'g Production)| {
        let by_each = by_solver.iter().map(|own| own[position].as_ref());
        let reasons: Vec<&String> = by_each.collect::<Option<_>>()?;
        Some(Remark {
            line: production.line,
            text: &production.text,
            reason: reasons.first()?.to_string(),
        })
    };
    let numbered = grammar.productions().enumerate();
    numbered.filter_map(remark).collect()
}

fn validity<'t>(
    grammar: &Grammar,
    target: &'t Target,
    limits: &Limits,
    refused: &[Option<String>],
    sampling: &Sampling,
) -> Result<Validity<'t>> {
    let samples = Samples::draw(
        grammar,
        sampling.count,
        target.dialect(),
        &mut Rng::new(sampling.rng_seed),
    );

    let ask =
        |formulas: &[TermId]| refusal(&samples.script(formulas, sampling.solve), target, limits);
    let reasons = match sampling.solve {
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
