//! `generate`: writes cases to files, and tests no solver.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use smtquake_campaign::Recipe;
use smtquake_campaign::generate::{CaseFolder, generate};
use smtquake_files::count;
use smtquake_files::input::find_seeds;

use super::recipe::RecipeFlags;
use super::shared::open_targets;
use crate::Status;
use crate::config::{ConfigFlags, fill};
use crate::console::{note, say, say_json};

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
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Serialize)]
struct Generated {
    written: usize,
    seeds_skipped: usize,
    rng_seed: u64,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    fill(&mut arguments.solvers, &arguments.config.read()?.solver.0);
    let mut recipe = arguments.recipe.recipe(false)?;
    // Cases for no solver in particular have only the standard's commands, unless others are asked for.
    if arguments.solvers.is_empty() && arguments.recipe.strategies.is_empty() {
        recipe
            .strategies
            .retain(|(strategy, _)| strategy.extensions().is_empty());
    }
    let seeds = find_seeds(&arguments.seeds)?;
    let named = arguments.seeds.iter().map(PathBuf::as_path);
    let sources: Vec<&Path> = named.chain(seeds.iter().map(|seed| &*seed.path)).collect();
    let folder = CaseFolder::claim(&arguments.out, arguments.count, &sources)?;
    let targets = open_targets(&arguments.solvers)?;
    let (written, skipped) = generate(&recipe, &seeds, &targets, arguments.count, folder)?;

    if arguments.verbose {
        skipped
            .iter()
            .for_each(|reason| note(format_args!("skipped {reason}")));
    } else if !skipped.is_empty() {
        note(format_args!(
            "skipped {}; --verbose says why",
            count(skipped.len(), "seed")
        ));
    }
    let Recipe { rng_seed, .. } = recipe;
    if arguments.json {
        say_json(&Generated {
            written,
            seeds_skipped: skipped.len(),
            rng_seed,
        });
    } else {
        say(format_args!(
            "wrote {} to {} (--rng-seed {rng_seed})",
            count(written, "case"),
            arguments.out.display()
        ));
    }
    Ok(Status::Clean)
}
