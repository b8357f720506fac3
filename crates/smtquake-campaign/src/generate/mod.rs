//! Writes cases to files, and tests no solver.

mod folder;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use smtquake_files::input::SeedFile;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::{Command, Dialect, Rng, Script};
use smtquake_oracle::{Invocation, ReferenceSolvers, Target, takes_option, without_settings};
use smtquake_solver::{Limits, interrupt};
use smtquake_strategy::{Case, Context, Generator, NoSolvers, Seed, Solvers, Strategy};

use crate::Recipe;
use crate::helper_solvers::{CaseHelpers, HelperSolvers};

pub use folder::CaseFolder;

/// Long enough for a solver to refuse its options.
const TRIAL_TIME: Duration = Duration::from_millis(500);

/// For each strategy's name, how far its generator has got.
type Cursors = HashMap<&'static str, u64>;

/// Writes in the first solver's dialect. Gives the number of cases, and why seeds were skipped.
pub fn generate(
    recipe: &Recipe,
    seeds: &[SeedFile],
    targets: &[Target],
    count: usize,
    mut folder: CaseFolder,
) -> Result<(usize, Vec<String>)> {
    let references = ReferenceSolvers::new(targets);
    targets.iter().for_each(Target::allow_reuse);
    let helpers = HelperSolvers::new(&references, &Limits::default(), None);
    let case_helpers = targets
        .first()
        .map(|target| CaseHelpers::new(&helpers, target, Duration::MAX));
    let mut rng = Rng::new(recipe.rng_seed);
    let mut context = Context {
        rng: &mut rng,
        dialect: targets
            .first()
            .map_or(Dialect::standard(), |target| target.dialect()),
        settings: &recipe.settings,
        solvers: case_helpers
            .as_ref()
            .map_or(&NoSolvers, |case_helpers| case_helpers as &dyn Solvers),
    };

    let (written, skipped) = write_cases(
        count,
        recipe,
        seeds,
        targets.first(),
        &mut context,
        &mut folder,
    )?;
    folder.finish()?;
    if let (0, Some(reason)) = (written, skipped.first()) {
        bail!("no seed can be used; the first: {reason}");
    }
    Ok((written, skipped))
}

/// Goes round the seeds until there are enough cases. Gives their number, and why seeds were skipped.
fn write_cases(
    count: usize,
    recipe: &Recipe,
    seeds: &[SeedFile],
    target: Option<&Target>,
    context: &mut Context,
    folder: &mut CaseFolder,
) -> Result<(usize, Vec<String>)> {
    let (mut written, mut skipped) = (0, Vec::new());
    let mut round: Vec<&SeedFile> = seeds.iter().collect();
    context.rng.shuffle(&mut round);
    let (mut is_first, mut cursors) = (true, Cursors::new());
    while !round.is_empty() && written < count {
        let each = (count - written).div_ceil(round.len());
        for file in std::mem::take(&mut round) {
            let (before, last) = (written, count.min(written + each));
            if before == last {
                break;
            }
            if interrupt::requested() {
                bail!("interrupted");
            }
            let (strategy, mut generator) =
                match start(file, seeds, recipe, is_first, &cursors, context) {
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
                layers
                    .iter()
                    .for_each(|layer| layer.apply(&mut case, context));
                settle_options(&mut case.script, target)?;
                write_case(folder, written, case, context.dialect)?;
                generator.observe(true);
                written += 1;
            }
            cursors.insert(strategy.name(), generator.cursor());
            if written == before && is_first && strategy.needs_seed() {
                skipped.push(format!(
                    "{}: {} makes no case of it",
                    file.path.display(),
                    strategy.name()
                ));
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
    cursors: &Cursors,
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
        let cursor = cursors.get(strategy.name()).copied().unwrap_or(0);
        let seed = if strategy.needs_seed() {
            seed.clone()
        } else {
            Seed::empty().into()
        };
        match recipe.start(strategy, &seed, seeds, cursor, context) {
            Ok(generator) => return Ok((strategy, generator)),
            Err(refusal) => (is_open[position], reason) = (false, refusal),
        }
    }
    Err(in_seed(reason))
}

/// Keeps the options that the solver takes for this script, or with no solver those of the standard.
fn settle_options(script: &mut Script, target: Option<&Target>) -> Result<()> {
    script.commands.retain(|command| match (command, target) {
        (Command::SetOption(name, value), Some(target)) => {
            takes_option(target.dialect(), name, value)
        }
        (Command::SetOption(name, _), None) => {
            ["produce-models", "produce-unsat-cores"].contains(&name.as_str())
        }
        _ => true,
    });
    let mut commands = script.commands.iter();
    let has_options = commands.any(|command| matches!(command, Command::SetOption(..)));
    if let Some(target) = target.filter(|_| has_options) {
        let invocation =
            Invocation::of_script(script, &Features::of_script(script), target, &[], false);
        let trial = invocation.execute(target, &Limits::default().with_time(TRIAL_TIME))?;
        if trial.is_rejected() {
            *script = without_settings(script);
        }
    }
    Ok(())
}

fn write_case(folder: &mut CaseFolder, number: usize, case: Case, dialect: &Dialect) -> Result<()> {
    let queries = case.script.queries().enumerate();
    let witnesses = Vec::from_iter(queries.map(|(check, query)| case.witness_for(check, &query)));
    let words: Vec<&str> = case.expect.iter().map(|expect| expect.word()).collect();
    let script = format!(
        "; expect: {}\n{}",
        words.join(" "),
        print_script(&case.script, dialect)
    );
    folder.write_case(number, &script, &witnesses)
}
