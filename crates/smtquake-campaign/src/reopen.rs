//! Going on after a solver's program has been rebuilt or swapped.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use smtquake_oracle::Target;
use tracing::info;

const PAUSE: Duration = Duration::from_millis(200);
/// Time for a build that starts by removing the program.
const LONGEST_ABSENCE: Duration = Duration::from_secs(3600);

/// Waits until each replaced solver works again, and opens it anew. Says whether there is more to do.
pub fn replaced_solvers(targets: &mut [Target], is_over: impl Fn() -> bool) -> Result<bool> {
    let mut has_reopened = false;
    for target in targets
        .iter_mut()
        .filter(|target| target.solver().is_replaced() && !is_over())
    {
        let (name, since) = (target.name().to_owned(), Instant::now());
        info!("the program of {name} has changed; going on as soon as it answers");
        let solver = loop {
            let reopened = target.solver().reopen().ok();
            let solver = reopened.filter(|solver| solver.works());
            std::thread::sleep(PAUSE);
            match solver {
                _ if is_over() => return Ok(false),
                Some(solver) if !solver.is_replaced() => break solver,
                _ => ensure!(
                    since.elapsed() < LONGEST_ABSENCE,
                    "the solver `{name}` has not answered for an hour"
                ),
            }
        };
        (*target, has_reopened) = (Target::new(solver), true);
    }
    Ok(has_reopened)
}
