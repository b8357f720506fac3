//! Which lines and functions have run, by a campaign's record of an instrumented build's edges.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use smtquake_oracle::Target;
use smtquake_solver::instrument::{Build, Edge};
use smtquake_solver::{Limits, Solver};
use smtquake_triage::store::EdgeRecord;

use super::Covered;
use crate::reach::Reach;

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
    let target = Target::new(solver.clone());
    target.allow_reuse();
    let reach = Reach::open(&target, limits, &EdgeRecord::read_all(campaign), None)?;
    let reach = reach.with_context(|| format!("{} counts no edges", solver.name))?;
    let has_run = |edge: Edge| reach.has_run(edge);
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
            (0..build.edge_bound() as Edge)
                .filter(|&edge| reach.hits(edge) > 0)
                .collect(),
        ),
    })
}
