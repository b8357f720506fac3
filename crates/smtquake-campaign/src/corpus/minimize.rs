//! Removes the kept cases whose edges smaller and quicker ones run too.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use smtquake_files::input::SeedFile;
use smtquake_lang::logic::Features;
use smtquake_oracle::{Execution, Invocation, Target};
use smtquake_solver::{Limits, Pace, interrupt};
use smtquake_triage::store::{KeptSeeds, Store};

use crate::reach::start_up_edges;
use crate::tuning;

#[derive(Serialize)]
pub struct Minimized {
    pub before: usize,
    pub after: usize,
    /// Those that the cases run, before and after alike.
    pub edges: usize,
    /// Cases that this solver does not read. They stay, since they may be another's.
    pub unread: usize,
}

/// For each edge it keeps the cheapest case that runs it. `on_case` hears how many cases have run, and of how many.
pub fn minimize(
    campaign: &Path,
    target: &Target,
    limits: &Limits,
    on_case: &dyn Fn(usize, usize),
) -> Result<Minimized> {
    let build = target.solver().covered_build().with_context(|| {
        format!(
            "{} counts no edges; build it with `smtquake instrument`",
            target.name()
        )
    })?;
    let _claim = Store::open(campaign).and_then(|_| Store::claim(campaign))?;
    target.allow_reuse();
    let (kept, is_start_up) = (
        KeptSeeds::new(campaign),
        start_up_edges(target, build, limits)?,
    );
    let entries = kept.list();
    let mut cheapest: Vec<Option<(f32, u32)>> = vec![None; build.edge_bound()];
    let mut unread = HashSet::new();
    for (number, file) in (0..).zip(&entries) {
        let execution = run(file, target, limits)?;
        ensure!(
            !interrupt::requested(),
            "interrupted; the corpus is as it was"
        );
        on_case(number as usize + 1, entries.len());
        let Some(execution) = execution else {
            unread.insert(number);
            continue;
        };
        let cost = execution.cost().max(tuning::QUICK_CASE).as_secs_f32()
            * execution.invocation.text.len() as f32;
        for &edge in execution
            .edges
            .iter()
            .filter(|&&edge| !is_start_up[edge as usize])
        {
            let best = &mut cheapest[edge as usize];
            if best.is_none_or(|(least, _)| cost < least) {
                *best = Some((cost, number));
            }
        }
    }
    let needed: HashSet<u32> = cheapest
        .iter()
        .flatten()
        .map(|&(_, number)| number)
        .collect();
    let others = (0..)
        .zip(&entries)
        .filter(|(number, _)| !needed.contains(number) && !unread.contains(number));
    others.for_each(|(_, file)| kept.remove(file));
    Ok(Minimized {
        before: entries.len(),
        after: kept.list().len(),
        edges: cheapest.iter().flatten().count(),
        unread: unread.len(),
    })
}

fn run(file: &SeedFile, target: &Target, limits: &Limits) -> Result<Option<Execution>> {
    let Ok((_, script)) = file.read() else {
        return Ok(None);
    };
    let invocation =
        Invocation::of_script(&script, &Features::of_script(&script), target, &[], true);
    let execution = invocation.execute_at(
        target,
        limits,
        Pace {
            edges: true,
            ..Pace::UNHURRIED
        },
    )?;
    Ok(Some(execution).filter(|it| !it.is_rejected()))
}
