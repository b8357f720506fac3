//! `compare`: what changes on a user's own files from one build of a solver to another, and which files are brittle.

mod class;
mod commands;
mod file;
mod folder;
mod page;
mod plot;
mod stability;
mod tables;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use parking_lot::Mutex;
use serde::Serialize;
use smtquake_files::count;
use smtquake_files::input::SeedFile;
use smtquake_oracle::{Slowdown, Target};
use smtquake_solver::Limits;

pub use class::Class;
pub use file::{CheckResult, FileResult};
use folder::Folder;

const VERSION: u32 = 1;

pub struct Plan {
    pub files: Vec<SeedFile>,
    /// The baseline and the candidate, or one solver alone.
    pub targets: Vec<Target>,
    /// Each as the user named it.
    pub specs: Vec<String>,
    /// The limit on time is in processor time.
    pub limits: Limits,
    pub slowdown: Slowdown,
    /// How many variations of a suspect are run.
    pub variations: u32,
    pub jobs: usize,
    pub folder: PathBuf,
}

#[derive(Serialize)]
pub struct Comparison {
    version: u32,
    pub solvers: Vec<Build>,
    pub timeout_seconds: f64,
    /// Checks by their class.
    pub classes: BTreeMap<Class, usize>,
    /// The checks that no solver decides, and those at which both are wrong.
    pub undecided: usize,
    pub wrong_in_both: usize,
    /// The answers `sat` whose model could not be evaluated.
    pub unjudged_models: usize,
    /// The files whose baseline had been run before.
    pub reused: usize,
    /// The worst first.
    pub files: Vec<FileResult>,
}

#[derive(Serialize)]
pub struct Build {
    pub name: String,
    pub identity: String,
    /// The checks that it decides, and its processor time, in the first run of each file.
    pub decided: usize,
    pub seconds: f64,
}

/// `progress` is told how many files are done, and how many of those are worse.
pub fn run(plan: &Plan, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Comparison> {
    let (folder, next, results) = (
        Folder::claim(plan)?,
        AtomicUsize::new(0),
        Mutex::new((Vec::new(), 0)),
    );
    let work = || -> Result<()> {
        while let Some(file) = plan.files.get(next.fetch_add(1, Ordering::Relaxed)) {
            // One job's failure ends the others.
            let result = file::compare(file, plan, &folder)
                .inspect_err(|_| next.store(plan.files.len(), Ordering::Relaxed))?;
            let (done, worse) = &mut *results.lock();
            *worse += usize::from(result.class.is_worse());
            done.push(result);
            progress(done.len(), *worse);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let jobs = Vec::from_iter((0..plan.jobs.min(plan.files.len())).map(|_| scope.spawn(work)));
        jobs.into_iter().try_for_each(|job| {
            job.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;
    let comparison = Comparison::of(results.into_inner().0, plan, folder.reused());
    folder.publish(
        "results.json",
        &(serde_json::to_string(&comparison)? + "\n"),
    )?;
    folder.publish("results.csv", &tables::csv(&comparison)?)?;
    folder.publish("junit.xml", &tables::junit(&comparison)?)?;
    folder.publish(folder::PAGE, &page::html(&comparison)?)?;
    Ok(comparison)
}

impl Plan {
    pub fn page(&self) -> PathBuf {
        self.folder.join(folder::PAGE)
    }
}

impl Comparison {
    fn of(mut files: Vec<FileResult>, plan: &Plan, reused: usize) -> Comparison {
        files.sort_by(|a, b| {
            a.class
                .cmp(&b.class)
                .then(b.seconds_lost().total_cmp(&a.seconds_lost()))
                .then(a.file.cmp(&b.file))
        });
        let (checks, mut classes) = (|| files.iter().flat_map(|it| &it.checks), BTreeMap::new());
        checks().for_each(|it| *classes.entry(it.class).or_default() += 1);
        let build = |(side, target): (usize, &Target)| {
            let firsts = || files.iter().filter_map(|it| it.first_run(side));
            Build {
                name: target.name().into(),
                identity: target.identity(),
                decided: files.iter().map(|it| it.decided(side)).sum(),
                seconds: firsts().map(|it| it.seconds).sum(),
            }
        };
        let undecided = |file: &FileResult| {
            (0..file.checks.len())
                .filter(|&check| file.runs.iter().flatten().all(|it| !it.decides(check)))
                .count()
        };
        Comparison {
            version: VERSION,
            solvers: plan.targets.iter().enumerate().map(build).collect(),
            timeout_seconds: plan.limits.time.as_secs_f64(),
            classes,
            undecided: files.iter().map(undecided).sum(),
            wrong_in_both: checks()
                .filter(|it| it.class == Class::Same && it.finding.is_some())
                .count(),
            unjudged_models: files.iter().map(|it| it.unjudged_models).sum(),
            reused,
            files,
        }
    }

    pub fn worse(&self) -> usize {
        self.classes
            .iter()
            .filter(|it| it.0.is_worse())
            .map(|it| it.1)
            .sum()
    }

    /// Why finding no change says nothing.
    pub fn untested(&self) -> Option<&'static str> {
        self.solvers
            .iter()
            .all(|it| it.decided == 0)
            .then_some("no solver answers sat or unsat to any check")
    }

    /// What the classes do not show.
    pub fn caveats(&self) -> Vec<String> {
        let all = [
            (self.undecided, "check", "with no sat or unsat in any run"),
            (self.wrong_in_both, "check", "wrong in both"),
            (self.unjudged_models, "model", "not judged"),
        ];
        all.into_iter()
            .filter(|it| it.0 > 0)
            .map(|(number, noun, what)| format!("{} {what}", count(number, noun)))
            .collect()
    }

    /// In one sentence.
    pub fn verdict(&self) -> String {
        let checks = |number| count(number, "check");
        match (&self.solvers[..], self.worse(), self.untested()) {
            (_, 0, Some(reason)) => format!("not tested: {reason}"),
            ([only], 0, _) => format!(
                "{} unstable in {}",
                checks(self.classes.get(&Class::Unstable).copied().unwrap_or(0)),
                only.name
            ),
            ([only], worse, _) => format!("{} wrong or crashing in {}", checks(worse), only.name),
            (both, 0, _) => format!(
                "no check is worse in {} than in {}",
                both[1].name, both[0].name
            ),
            (both, worse, _) => format!(
                "{} worse in {} than in {}",
                checks(worse),
                both[1].name,
                both[0].name
            ),
        }
    }
}
