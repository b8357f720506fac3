//! Diver's accepted mutants for each second of CPU time, on the seeds under 5 KB of some folders.
//!
//!     cargo bench -p smtquake-strategy --bench diver -- FOLDER...

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use rustix::time::{ClockId, clock_gettime};
use smtquake_lang::print::print_script;
use smtquake_lang::read::read_script;
use smtquake_lang::{Dialect, Rng};
use smtquake_strategy::diver::Method;
use smtquake_strategy::{Context, NoSolvers, Seed, Settings};

const MAX_BYTES: usize = 5000;
const MAX_SEEDS: usize = 300;
const CASES_PER_SEED: usize = 200;

fn main() -> ExitCode {
    // Cargo runs a benchmark in its crate, and the folders are given from the workspace's root.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"));
    let seeds = seeds(folders.map(|folder| root.join(folder)).collect());
    if seeds.is_empty() {
        eprintln!("name a folder that has .smt2 files under {MAX_BYTES} bytes");
        return ExitCode::from(2);
    }
    println!(
        "{:<34} {:>6} {:>8} {:>9} {:>12}",
        "", "seeds", "mutants", "a second", "median seed"
    );
    measure("as shipped", Method::default(), false, &seeds);
    measure("as shipped, and printed", Method::default(), true, &seeds);
    let uniform = measure(
        "random terms, even choice",
        Method {
            weighted: false,
            aimed: false,
        },
        false,
        &seeds,
    );
    let weighted = measure(
        "random terms, weighted choice",
        Method {
            weighted: true,
            aimed: false,
        },
        false,
        &seeds,
    );
    println!("weighted choice gains {:.2} times", weighted / uniform);
    ExitCode::SUCCESS
}

/// An even sample of the files that can be seeds.
fn seeds(mut pending: Vec<PathBuf>) -> Vec<Arc<Seed>> {
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => files.push(path),
        }
    }
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "smt2")
    });
    files.sort();
    Rng::new(0).shuffle(&mut files);
    let texts = files
        .iter()
        .filter_map(|file| std::fs::read_to_string(file).ok());
    let scripts = texts
        .filter(|text| text.len() < MAX_BYTES)
        .filter_map(|text| read_script(&text).ok());
    let seeds = scripts.filter_map(|script| Seed::new(&script, Dialect::standard()).ok());
    seeds.take(MAX_SEEDS).map(Arc::new).collect()
}

/// Prints one row, and gives its rate. The time of refused seeds and failed tries counts too.
fn measure(name: &str, method: Method, prints: bool, seeds: &[Arc<Seed>]) -> f64 {
    let (mut rng, settings, dialect) = (Rng::new(1), Settings::default(), Dialect::standard());
    let context = &mut Context {
        rng: &mut rng,
        dialect,
        settings: &settings,
        solvers: &NoSolvers,
    };
    let (start, mut total, mut rates) = (cpu_seconds(), 0, Vec::new());
    for seed in seeds {
        let start = cpu_seconds();
        let Ok(mut generator) = method.start(seed, context) else {
            continue;
        };
        let cases = std::iter::from_fn(|| generator.next(context)).take(CASES_PER_SEED);
        let mut count = 0;
        for case in cases {
            black_box(prints.then(|| print_script(&case.script, dialect)));
            count += 1;
        }
        total += count;
        rates.push(count as f64 / (cpu_seconds() - start));
    }
    let rate = total as f64 / (cpu_seconds() - start);
    rates.sort_by(f64::total_cmp);
    let median = rates.get(rates.len() / 2).unwrap_or(&0.0);
    println!(
        "{name:<34} {:>6} {total:>8} {rate:>9.0} {median:>12.0}",
        rates.len()
    );
    rate
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
