//! Which lines and functions have run, by a campaign's record of an instrumented build's edges.

use std::path::Path;

use anyhow::{Result, anyhow};
use smtquake_oracle::Target;
use smtquake_solver::instrument::{Build, Edge};
use smtquake_solver::{Limits, Solver};
use smtquake_triage::store::EdgeRecord;

use super::Covered;
use crate::reach::start_up_edges;

/// As under gcov, lines and functions include those of the solver's start.
pub fn covered(
    campaign: &Path,
    build: &Build,
    solver: &Solver,
    limits: &Limits,
) -> Result<Covered> {
    let map = build
        .source_map()
        .map_err(|cause| anyhow!("cannot find the lines of {}: {cause}", solver.name))?;
    let record = EdgeRecord::read_all(campaign)
        .into_iter()
        .find(|it| it.build == build.id);
    let mut hits = record.map(|it| it.hits()).unwrap_or_default();
    hits.resize(build.edge_bound(), 0);
    let target = Target::new(solver.clone());
    target.allow_reuse();
    let is_start_up = start_up_edges(&target, build, limits)?;
    let has_run = |edge: Edge| hits[edge as usize] > 0 || is_start_up[edge as usize];
    let place = |file: u32, line: u32| u64::from(file) << 32 | u64::from(line);
    Ok(Covered {
        lines: map
            .lines(has_run)
            .map(|((file, line), has_run)| (place(file, line), has_run))
            .collect(),
        functions: map
            .functions
            .iter()
            .map(|it| (place(it.file, it.line), map.has_run(it, has_run)))
            .collect(),
        edges: Some(
            (0..)
                .zip(&hits)
                .filter(|(_, hits)| **hits > 0)
                .map(|(edge, _)| edge)
                .collect(),
        ),
    })
}
