//! Runs each script of a folder in a reused process and in a fresh one, and compares answers and times.
//!
//! cargo bench -p smtquake-solver --bench reuse -- SOLVER FOLDER

use std::error::Error;
use std::time::{Duration, Instant};

use smtquake_solver::{Ending, Limits, Needs, Pace, Plan, Run, Solver};

const TIME: Duration = Duration::from_millis(100);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let [solver, folder] = &arguments[..] else {
        return Err("expected a solver and a folder".into());
    };
    let solver = Solver::open(solver)?;
    let mut session = solver.session()?;
    let entries = std::fs::read_dir(folder)?.flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "smt2")
    });
    files.sort();

    let (mut same, mut different, mut unfinished) = (0, 0, 0);
    let (mut reused_time, mut fresh_time) = (Duration::ZERO, Duration::ZERO);
    for file in files {
        let script = std::fs::read_to_string(&file)?;
        let plan = Plan {
            checks: script.matches("(check-sat").count(),
            models: false,
        };
        let incremental = plan.checks > 1 || script.contains("(push");
        let extra = solver.arguments(&Needs {
            incremental,
            strings: true,
            odd_floats: true,
            ..Needs::default()
        });
        let answers = |run: &Run| {
            let reply = solver.read(run, &plan);
            let answers: Vec<_> = reply
                .checks
                .iter()
                .map(|check| (check.answer, check.trusted))
                .collect();
            (answers, reply.crash.map(|crash| crash.signature))
        };
        let started = Instant::now();
        let reused = session
            .serve(
                &extra,
                &script,
                &Limits::default(),
                Pace {
                    soft_limit: TIME,
                    statistics: true,
                    edges: false,
                    is_batch: false,
                },
            )?
            .run;
        if reused.ending == Ending::TimeLimit {
            unfinished += 1;
            continue;
        }
        let between = Instant::now();
        let fresh = solver.run_file(&extra, &file, &Limits::default().with_time(20 * TIME))?;
        reused_time += between - started;
        fresh_time += between.elapsed();
        if answers(&reused) == answers(&fresh) {
            same += 1;
        } else {
            different += 1;
            println!(
                "{}: reused {:?}, fresh {:?} ({:?})",
                file.display(),
                answers(&reused),
                answers(&fresh),
                fresh.ending
            );
        }
    }
    let each = |time: Duration| time.as_secs_f64() * 1000.0 / f64::from(same + different);
    println!("{same} the same, {different} different, {unfinished} over {TIME:?} and not compared");
    println!(
        "a script takes {:.2} ms reused and {:.2} ms fresh",
        each(reused_time),
        each(fresh_time)
    );
    Ok(())
}
