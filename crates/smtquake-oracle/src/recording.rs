//! With `SMTQUAKE_RECORD=DIR`, each script of a test or a probe is kept there with its output, for benchmarks to replay.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use smtquake_solver::Run;

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("SMTQUAKE_RECORD").map(PathBuf::from));
static CALLS: AtomicU64 = AtomicU64::new(0);

pub fn record(arguments: &[String], script: &str, run: &Run) -> Result<()> {
    let Some(folder) = &*FOLDER else {
        return Ok(());
    };
    let stem = folder.join(format!("{:08}", CALLS.fetch_add(1, Ordering::Relaxed)));
    let facts = serde_json::json!({ "arguments": arguments, "ending": format!("{:?}", run.ending), "seconds": run.wall.as_secs_f64() });
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(stem.with_extension("smt2"), format!("; {facts}\n{script}")))
        .and_then(|()| fs::write(stem.with_extension("out"), &run.stdout))
        .with_context(|| format!("cannot record in {}", folder.display()))
}
