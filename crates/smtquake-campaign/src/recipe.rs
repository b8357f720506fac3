//! Which strategies and layers make the cases.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use smtquake_files::input::{SeedFile, in_file, read_grammar_text};
use smtquake_lang::Rng;
use smtquake_lang::theory::Theory;
use smtquake_oracle::Target;
use smtquake_strategy::grammar::{Grammar, built_in};
use smtquake_strategy::{Case, Context, Generator, Layer, Seed, Settings, Strategy};

use crate::{Aim, Rule};

/// Partners are drawn by the dozen, so large ones are not worth reading.
const LARGEST_PARTNER: u64 = 4 << 20;
const REPEATS: usize = 100;

#[derive(Clone)]
pub struct Recipe {
    /// Each with its share, which is above zero.
    pub strategies: Vec<(&'static dyn Strategy, u32)>,
    /// Each with its chance.
    pub layers: Vec<(&'static dyn Layer, f64)>,
    pub without_rules: Vec<Rule>,
    pub settings: Settings,
    pub aim: Aim,
    pub rng_seed: u64,
}

/// Small enough to type, and for JSON readers that have only doubles.
pub fn fresh_seed() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    RandomState::new().hash_one(0) >> 32
}

impl Recipe {
    /// The position of a strategy among those that `allowed` accepts, drawn by share.
    pub fn draw_strategy(&self, rng: &mut Rng, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let numbered = self.strategies.iter().enumerate();
        let shares = numbered.filter(|(position, _)| allowed(*position));
        let tickets: Vec<usize> = shares
            .flat_map(|(position, (_, share))| std::iter::repeat_n(position, *share as usize))
            .collect();
        rng.pick(&tickets).copied()
    }

    /// Fails unless some solver can be tested as the user asks. Says why each of the others cannot.
    pub fn check_aim(&self, targets: &[Target]) -> Result<Vec<anyhow::Error>> {
        let mut obstacles = Vec::from_iter(
            targets
                .iter()
                .filter_map(|target| self.aim.on(Some(target), &self.settings).err()),
        );
        if obstacles.len() == targets.len() && !obstacles.is_empty() {
            return Err(obstacles.swap_remove(0));
        }
        Ok(obstacles)
    }

    pub fn follows(&self, rule: Rule) -> bool {
        !self.without_rules.contains(&rule)
    }

    /// With a layer that the user named, even the seed itself gives ever new cases.
    pub fn is_endless(&self, strategy: &dyn Strategy) -> bool {
        strategy.is_endless() || self.layers.iter().any(|(_, chance)| *chance >= 1.0)
    }

    pub fn is_named(&self, layer: &dyn Layer) -> bool {
        self.layers
            .iter()
            .any(|(own, chance)| own.name() == layer.name() && *chance >= 1.0)
    }

    pub fn is_all_endless(&self) -> bool {
        self.strategies
            .iter()
            .all(|(strategy, _)| self.is_endless(*strategy))
    }

    pub fn start(
        &self,
        strategy: &dyn Strategy,
        seed: &Arc<Seed>,
        all: &[SeedFile],

        context: &mut Context,
    ) -> Result<Box<dyn Generator>, String> {
        let dialect = context.dialect;
        let partners = |rng: &mut Rng| {
            Seed::new(
                &rng.pick(all)?.read_within(LARGEST_PARTNER).ok()?.1,
                dialect,
            )
            .ok()
        };
        let mut generator = strategy.start_among(seed, &partners, context)?;

        if !strategy.is_endless() && self.is_endless(strategy) {
            generator = Box::new(Repeat {
                case: generator.next(context),
                left: REPEATS,
            });
        }
        Ok(generator)
    }

    /// The layers at the positions that `is_on` accepts. A seed that is tested as it is gets none.
    pub fn chosen_layers(
        &self,
        strategy: &dyn Strategy,
        is_on: impl Fn(usize) -> bool,
    ) -> Vec<&'static dyn Layer> {
        let positions =
            (0..self.layers.len()).filter(|&position| self.is_endless(strategy) && is_on(position));
        positions.map(|position| self.layers[position].0).collect()
    }
}

/// One case many times, for the layers to vary.
struct Repeat {
    case: Option<Case>,
    left: usize,
}

impl Generator for Repeat {
    fn next(&mut self, _: &mut Context) -> Option<Case> {
        self.left = self.left.checked_sub(1)?;
        self.case.clone()
    }
}

/// A grammar file or, where there is no such file, the built-in generator of the theory of this name.
pub fn load_grammar(path: &Path) -> Result<Arc<Grammar>> {
    let mut theories = Theory::ALL.iter();
    match theories.find(|(_, name)| path == Path::new(name) && !path.is_file()) {
        Some(&(theory, _)) => Ok(built_in(theory).clone()),
        None => Ok(Arc::new(
            Grammar::read(&read_grammar_text(path)?).map_err(|error| in_file(path, &error))?,
        )),
    }
}
