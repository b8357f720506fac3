//! `fuzz`: runs a campaign, and sums it up.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, FromArgMatches};
use serde::Serialize;
use smtquake_campaign::{Diff, Plan, Recipe, Shard, Steering, Summary};
use smtquake_files::count;
use smtquake_files::input::{ensure_present, find_seeds};
use smtquake_oracle::Target;
use smtquake_solver::Solver;
use smtquake_solver::secrets::Secrets;
use smtquake_triage::store::{Known, Listed, Store, Totals};

use super::recipe::RecipeFlags;
use super::shared::{
    FailFlag, SolverFlags, announce, cores, ensure_started, megabytes, report_damage,
};
use crate::config::{Config, ConfigFlags, Percent, fill};
use crate::console::{note, say_json};
use crate::parsers::duration;
use crate::progress::Progress;
use crate::summary::describe;
use crate::{Status, log};

pub const DEFAULT_FOLDER: &str = "smtquake-out";
const DEFAULT_MAX_DISK: u64 = 1 << 30;
const DEFAULT_REDUCE_SHARE: Percent = Percent(40);
const DEFAULT_SELF_CHECK: Percent = Percent(35);

#[derive(Args)]
#[command(
    after_help = "Examples:\n  smtquake fuzz --solver z3@4.8.7 --time 1m\n  \
                        smtquake fuzz seeds/ --solver ./build/z3 --solver cvc5 --theory strings --time 2h --out strings"
)]
pub struct Arguments {
    /// Scripts, or folders or archives of .smt2 files [default: the built-in seeds]
    #[arg(value_name = "SEED")]
    seeds: Vec<PathBuf>,
    #[command(flatten)]
    pub solvers: SolverFlags,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "T", value_parser = duration)]
    pub time: Option<Duration>,
    /// Stop after this many tests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub tests: Option<u64>,
    /// How many solver calls run at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The campaign's folder. The same folder resumes it. [default: smtquake-out, or smtquake-out-I for a shard]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Be one of N campaigns that share the work, each with its own random numbers; `merge` joins them
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// The size of the folder, in megabytes, past which all goes but each bug's smallest trigger [default: 1024]
    #[arg(long, value_name = "MB")]
    max_disk: Option<NonZeroU32>,
    #[command(flatten)]
    pub config: ConfigFlags,
    /// Keep triggers as they were found
    #[arg(long)]
    no_reduce: bool,
    /// The most of the campaign's time that goes to reducing new bugs [default: 40]
    #[arg(long, value_name = "PERCENT")]
    reduce_share: Option<Percent>,
    /// A list of known bugs, or a campaign whose bugs are known: exit with 1 only for a new one. May be repeated.
    #[arg(long, value_name = "LIST")]
    known: Vec<PathBuf>,
    /// The build before a change: exit with 1 only for a bug that this one does not have
    #[arg(long, value_name = "[NAME=]COMMAND")]
    base: Option<String>,
    #[command(flatten)]
    pub fail: FailFlag,
    /// The share of unsat cases that run again with the solver's own checks of proofs and cores [default: 35]
    #[arg(long, value_name = "PERCENT")]
    self_check: Option<Percent>,
    /// The share of turns whose cases run again so that the steps of their proofs are judged. It then follows what those find [default: 0]
    #[arg(long, value_name = "PERCENT")]
    proofs: Option<Percent>,
    /// Start a solver process for each test, and reuse none
    #[arg(long)]
    fresh: bool,
    /// Choose seeds and strategies evenly, and not by what they yield
    #[arg(long)]
    uniform: bool,
    /// Favour the cases that run the lines which the solver's checkout has changed since this revision, and say
    /// which were reached. The solver has to be instrumented.
    #[arg(long, value_name = "REV")]
    changed: Option<String>,
    /// What steers the campaign, to measure what it brings [default: the last of these that a solver allows]
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(Steering::NAMES).try_map(|name| name.parse::<Steering>()))]
    feedback: Option<Steering>,
    /// Say why each seed is skipped and each case rejected
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON summary at the end
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub recipe: RecipeFlags,
}

#[derive(Serialize)]
struct Fuzzed<'f> {
    #[serde(flatten)]
    summary: &'f Summary,
    rng_seed: u64,
    /// The findings of the whole folder that wait for a reduction.
    queued: usize,
    totals: &'f Totals,
    bugs: &'f [Listed],
}

impl Arguments {
    pub fn of_words(words: &[String]) -> Result<Arguments> {
        let command = Arguments::augment_args(clap::Command::new("smtquake fuzz"));
        let matches = command.no_binary_name(true).try_get_matches_from(words)?;
        Ok(Arguments::from_arg_matches(&matches)?)
    }

    pub fn configure(&mut self, config: &Config) {
        self.solvers.configure(config);
        self.recipe.configure(config);
        self.fail.configure(config);
        self.self_check = self.self_check.or(config.self_check.0);
        self.proofs = self.proofs.or(config.proofs.0);
        fill(&mut self.solvers.oracles, &config.oracle.0);
        fill(&mut self.seeds, &config.seeds.0);
        fill(&mut self.known, &config.known.0);
        self.base = self.base.take().or(config.base.0.clone());
        self.time = self.time.or(config.time.0.map(|it| it.0));
        self.tests = self.tests.or(config.tests.0.map(u64::from));
        self.jobs = self.jobs.or(config.jobs.0);
        self.out = self.out.take().or(config.out.0.clone());
        self.shard = self.shard.or(config.shard.0);
        self.max_disk = self.max_disk.or(config.max_disk.0);
        self.reduce_share = self.reduce_share.or(config.reduce_share.0);
        self.no_reduce |= config.no_reduce.0;
        self.fresh |= config.fresh.0;
        self.feedback = self.feedback.or(config.feedback.0);
        self.changed = self.changed.take().or(config.changed.0.clone());
        self.uniform |= config.uniform.0;
        self.verbose |= config.verbose.0;
        self.json |= config.json.0;
    }

    /// Fails where `plan` would, short of reading the seeds.
    pub fn check(&self) -> Result<()> {
        ensure_present(&self.seeds)?;
        let opened = self
            .recipe
            .recipe(true)
            .and_then(|recipe| self.targets(&recipe));
        opened.and(Known::read(&self.known)).map(drop)
    }

    fn targets(&self, recipe: &Recipe) -> Result<Vec<Target>> {
        let targets = self.solvers.open()?;
        ensure_started(&targets)?;
        for obstacle in recipe.check_aim(&targets)? {
            note(format_args!(
                "warning: {obstacle}, so no case is made for it"
            ));
        }
        for target in &targets {
            if let Some(doubt) = target.solver().doubt_about_arguments(&[]) {
                note(format_args!(
                    "warning: only the crashes of {} are judged: {doubt}",
                    target.name()
                ));
            }
        }
        Ok(targets)
    }

    fn open_base(&self, spec: &str, targets: &[Target]) -> Result<Target> {
        let mut solver = Solver::open(spec)?;
        solver.trusted_options = self.solvers.trusted_options.clone();
        if !spec.starts_with(&format!("{}=", solver.name))
            || targets.iter().any(|it| it.name() == solver.name)
        {
            solver.name = "base".into();
        }
        let other = targets
            .iter()
            .all(|it| it.solver().product() != solver.product());
        ensure!(
            !other,
            "--base is {}, and no --solver is a build of that",
            solver.product()
        );
        let base = [Target::new(solver)];
        announce(&base);
        ensure_started(&base)?;
        let [base] = base;
        Ok(base)
    }

    pub fn plan(&self, folder: PathBuf) -> Result<Plan> {
        let (recipe, shard) = (self.recipe.recipe(true)?, self.shard.unwrap_or(Shard::ONLY));
        let seeds = shard.seeds(find_seeds(&self.seeds)?, recipe.is_all_endless());
        let targets = self.targets(&recipe)?;
        Ok(Plan {
            seeds,
            limits: self.solvers.limits(&targets),
            diff: self
                .changed
                .as_ref()
                .map(|it| Diff::read(it, &targets))
                .transpose()?,
            steering: if self.uniform {
                Steering::None
            } else {
                self.feedback.unwrap_or_default()
            },
            base: self
                .base
                .as_ref()
                .map(|it| self.open_base(it, &targets))
                .transpose()?,
            targets,
            recipe,
            oracles: self.solvers.oracles(),
            time: self.time,
            tests: self.tests,
            jobs: self.jobs.unwrap_or_else(cores).get(),
            folder,
            max_disk: self.max_disk.map_or(DEFAULT_MAX_DISK, megabytes),
            shard,
            reduce_share: if self.no_reduce {
                0.0
            } else {
                self.reduce_share.unwrap_or(DEFAULT_REDUCE_SHARE).share()
            },
            is_uniform: self.uniform,
            is_fresh: self.fresh,
            known: Known::read(&self.known)?,
            reasoning_share: self.proofs.map_or(0.0, Percent::share),
            self_check_share: self.self_check.unwrap_or(DEFAULT_SELF_CHECK).share(),
        })
    }
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    arguments.configure(&arguments.config.read()?);
    run_as_given(&arguments)
}

pub fn run_as_given(arguments: &Arguments) -> Result<Status> {
    let default = arguments.shard.map_or(DEFAULT_FOLDER.into(), |shard| {
        format!("{DEFAULT_FOLDER}-{}", shard.number)
    });
    let mut plan = arguments.plan(arguments.out.clone().unwrap_or(default.into()))?;
    let store = Store::claim(&plan.folder)?;
    log::set_verbose(arguments.verbose);
    let commands: Vec<String> = plan
        .targets
        .iter()
        .chain(&plan.base)
        .flat_map(|target| target.solver().command.clone())
        .collect();
    log::keep_in(&plan.folder, Secrets::of(&commands));
    let progress = Progress::new(arguments.json);
    let (summary, store) = smtquake_campaign::run(&mut plan, store, &|event| progress.show(event))?;
    let bugs = plan.known.mark(store.list());
    if summary.seeds_skipped > 0 && !arguments.verbose {
        note(format_args!(
            "skipped {}; --verbose says why",
            count(summary.seeds_skipped, "seed")
        ));
    }
    let targets = plan.targets.iter();
    for target in
        targets.filter(|target| target.unanswered_probes() > 0 && !target.solver().is_replaced())
    {
        let (name, probes) = (target.name(), count(target.unanswered_probes(), "probe"));
        note(format_args!(
            "warning: {name} did not end on {probes} of what it reads, and got no test of those features"
        ));
    }
    if arguments.json {
        say_json(&Fuzzed {
            summary: &summary,
            rng_seed: plan.recipe.rng_seed,
            queued: store.queued_count(),
            totals: &store.totals,
            bugs: &bugs,
        });
    } else {
        describe(&summary, &bugs, &plan, &store);
    }
    // With known bugs only, a finding that no reduction has reached may be a new one.
    let new = bugs.iter().filter(|bug| !bug.known).map(|bug| &bug.finding);
    let has_new = arguments.fail.fails(new)
        || (plan.known.is_given && plan.base.is_none() && store.queued_count() > 0);
    if let Some(reason) = &summary.untested {
        let label = if has_new {
            "warning"
        } else {
            "error: not tested"
        };
        note(format_args!("{label}: {reason}"));
    }
    Ok(report_damage(&store).max(match summary.untested {
        _ if has_new => Status::Found,
        Some(_) => Status::Untested,
        None => Status::Clean,
    }))
}
