//! `generate`: writes cases to files, and tests no solver.

mod folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use folder::CaseFolder;
use serde::Serialize;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::{Command, Dialect, Rng, Script};
use smtquake_solver::{Limits, interrupt};
use smtquake_strategy::{Case, Context, Generator, NoSolvers, Seed, Solvers, Strategy};

use super::shared::open_targets;
use crate::Status;
use crate::advisers::{Advice, Advisers};
use crate::console::{count, note, say, say_json};
use crate::input::{SeedFile, find_seeds};
use crate::oracle::{Question, takes_option, without_settings};
use crate::recipe::{Recipe, RecipeFlags};
use crate::target::Target;

/// Long enough for a solver to refuse its options.
const TRIAL_TIME: Duration = Duration::from_millis(500);

#[derive(Args)]
#[command(
    after_help = "Example:\n  smtquake generate seeds/ --strategy storm --count 100 --rng-seed 1 --out cases"
)]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files [default: the built-in seeds]
    #[arg(value_name = "SEED")]
    seeds: Vec<PathBuf>,
    /// How many cases to write
    #[arg(long, value_name = "N", default_value_t = 100)]
    count: usize,
    /// Where N.smt2 and its witness N.model go. Only unedited cases of an earlier run are replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write in the first solver's dialect, and let the solvers supply seeds' models [default: standard
    /// SMT-LIB, and no solver runs]
    #[arg(long = "solver", value_name = "[NAME=]COMMAND")]
    solvers: Vec<String>,
    /// Say why each skipped seed was skipped
    #[arg(long, short)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
}

#[derive(Serialize)]
struct Generated {
    written: usize,
    seeds_skipped: usize,
    rng_seed: u64,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let recipe = arguments.recipe.recipe(false)?;
    let seeds = find_seeds(&arguments.seeds)?;
    let named = arguments.seeds.iter().map(PathBuf::as_path);
    let sources: Vec<&Path> = named.chain(seeds.iter().map(|seed| &*seed.path)).collect();
    let mut folder = CaseFolder::claim(&arguments.out, arguments.count, &sources)?;
    let targets = open_targets(&arguments.solvers)?;
    targets.iter().for_each(Target::allow_reuse);
    let advisers = Advisers::new(&targets, &Limits::default(), None);
    let advice = targets.first().map(|target| Advice::new(&advisers, target, Duration::MAX));
    let mut rng = Rng::new(recipe.rng_seed);
    let mut context = Context {
        rng: &mut rng,
        dialect: targets.first().map_or(Dialect::standard(), |target| target.dialect()),
        settings: &recipe.settings,
        solvers: advice.as_ref().map_or(&NoSolvers, |advice| advice as &dyn Solvers),
    };

    let (written, skipped) =
        write_cases(arguments, &recipe, &seeds, targets.first(), &mut context, &mut folder)?;
    folder.finish()?;
    if let (0, Some(reason)) = (written, skipped.first()) {
        bail!("no seed can be used; the first: {reason}");
    }
    if arguments.verbose {
        skipped.iter().for_each(|reason| note(format_args!("skipped {reason}")));
    } else if !skipped.is_empty() {
        note(format_args!("skipped {}; --verbose says why", count(skipped.len(), "seed")));
    }
    let Recipe { rng_seed, .. } = recipe;
    if arguments.json {
        say_json(&Generated { written, seeds_skipped: skipped.len(), rng_seed });
    } else {
        say(format_args!(
            "wrote {} to {} (--rng-seed {rng_seed})",
            count(written, "case"),
            arguments.out.display()
        ));
    }
    Ok(Status::Clean)
}

/// Goes round the seeds until there are enough cases. Gives their number, and why seeds were skipped.
fn write_cases(
    arguments: &Arguments,
    recipe: &Recipe,
    seeds: &[SeedFile],
    target: Option<&Target>,
    context: &mut Context,
    folder: &mut CaseFolder,
) -> Result<(usize, Vec<String>)> {
    let (mut written, mut skipped) = (0, Vec::new());
    let mut round: Vec<&SeedFile> = seeds.iter().collect();
    context.rng.shuffle(&mut round);
    let mut is_first = true;
    while !round.is_empty() && written < arguments.count {
        let each = (arguments.count - written).div_ceil(round.len());
        for file in std::mem::take(&mut round) {
            let (before, last) = (written, arguments.count.min(written + each));
            if before == last {
                break;
            }
            if interrupt::requested() {
                bail!("interrupted");
            }
            let (strategy, mut generator) = match start(file, seeds, recipe, is_first, context) {
                Ok(started) => started,
                Err(reason) => {
                    skipped.extend(is_first.then(|| format!("{reason:#}")));
                    continue;
                }
            };
            while written < last
                && let Some(mut case) = generator.next(context)
            {
                let layers = recipe.chosen_layers(strategy, |_| true);
                layers.iter().for_each(|layer| layer.apply(&mut case, context));
                settle_options(&mut case.script, target)?;
                write_case(folder, written, case, context.dialect)?;
                generator.hear(true);
                written += 1;
            }
            if written == before && is_first {
                skipped.push(format!("{}: {} makes no case of it", file.path.display(), strategy.name()));
            }
            round.extend((written > before).then_some(file));
        }
        is_first = false;
    }
    Ok((written, skipped))
}

/// Tries the strategies in a random order until one takes the seed.
fn start(
    file: &SeedFile,
    seeds: &[SeedFile],
    recipe: &Recipe,
    is_first_round: bool,
    context: &mut Context,
) -> Result<(&'static dyn Strategy, Box<dyn Generator>)> {
    let in_seed = |reason| anyhow!("{}: {reason}", file.path.display());
    let seed = Arc::new(Seed::new(&file.read()?.1, context.dialect).map_err(in_seed)?);
    let mut is_open: Vec<bool> = recipe
        .strategies
        .iter()
        .map(|(strategy, _)| is_first_round || recipe.is_endless(*strategy))
        .collect();
    let mut reason = String::new();
    while let Some(position) = recipe.draw_strategy(context.rng, |position| is_open[position]) {
        let strategy = recipe.strategies[position].0;
        match recipe.start(strategy, &seed, seeds, context) {
            Ok(generator) => return Ok((strategy, generator)),
            Err(refusal) => (is_open[position], reason) = (false, refusal),
        }
    }
    Err(in_seed(reason))
}

/// Keeps the options that the solver takes for this script, or with no solver those of the standard.
fn settle_options(script: &mut Script, target: Option<&Target>) -> Result<()> {
    script.commands.retain(|command| match (command, target) {
        (Command::SetOption(name, value), Some(target)) => takes_option(target.dialect(), name, value),
        (Command::SetOption(name, _), None) => {
            ["produce-models", "produce-unsat-cores"].contains(&name.as_str())
        }
        _ => true,
    });
    let has_options = script.commands.iter().any(|command| matches!(command, Command::SetOption(..)));
    if let Some(target) = target.filter(|_| has_options) {
        let question = Question::of_script(script, &Features::of_script(script), target, &[], false);
        if question.ask(target, &Limits { time: TRIAL_TIME, ..Limits::default() })?.is_rejected() {
            *script = without_settings(script);
        }
    }
    Ok(())
}

fn write_case(folder: &mut CaseFolder, number: usize, case: Case, dialect: &Dialect) -> Result<()> {
    let witnesses: Vec<_> = (0..case.expect.len()).map(|check| case.witness(check)).collect();
    let words: Vec<&str> = case.expect.iter().map(|expect| expect.word()).collect();
    let script = format!("; expect: {}\n{}", words.join(" "), print_script(&case.script, dialect));
    folder.write_case(number, &script, &witnesses)
}
