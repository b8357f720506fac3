//! Turns seeds and random numbers into test cases. Nothing here runs a process or opens a file.

mod batch;
mod case;
mod classic;
pub mod diver;
pub mod enumerate;
pub mod grammar;
mod horn;
mod identity;
mod independent;
mod interpolate;
mod layer;
pub mod linear;
mod once4all;
mod optimize;
mod rewrite;
mod seed;
pub mod storm;
pub mod terms;
mod witness;

use std::sync::Arc;

pub use batch::{Batch, Outcome};
pub use case::{Case, Expect};
pub use identity::Identity;
pub use layer::{LAYERS, Layer, with_self_checks};
pub use seed::Seed;
use smtquake_lang::logic::Features;
use smtquake_lang::question::Extension;
use smtquake_lang::read::ReadModel;
use smtquake_lang::theory::{OpRef, Theory};
use smtquake_lang::{Dialect, Rng, Script};

/// Every strategy. Flags and help come from this list.
pub const STRATEGIES: &[&dyn Strategy] = &[
    &storm::Storm,
    &diver::Diver,
    &once4all::Once4All,
    &classic::OpFuzz,
    &classic::TypeFuzz,
    &classic::Fusion,
    &enumerate::Enumerate,
    &optimize::Optimize,
    &rewrite::Rewrite,
    &horn::Horn,
    &interpolate::Interpolate,
    &identity::Identity,
];

pub trait Strategy: Sync {
    fn name(&self) -> &'static str;

    fn about(&self) -> &'static str;

    /// Its share of the time in a campaign that names no strategy.
    fn default_share(&self) -> u32;

    /// Whether a seed that it has had before gives new cases.
    fn is_endless(&self) -> bool {
        true
    }

    /// The commands that it tests, of which a solver must have one.
    fn extensions(&self) -> &'static [Extension] {
        &[]
    }

    /// Whether its formulas are small ones of its own, of which a seed only chooses the theories.
    fn takes_only_theories(&self) -> bool {
        false
    }

    fn mutates_seeds(&self) -> bool {
        self.extensions().is_empty() && !self.takes_only_theories()
    }

    /// Whether those of its cases that have the form of a `Batch` are to be tested as one.
    fn makes_batches(&self) -> bool {
        false
    }

    /// Prepares to make cases of a seed, or says why this seed is of no use to it.
    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String>;

    /// As `start`, for a strategy that combines seeds.
    fn start_among(
        &self,
        seed: &Arc<Seed>,
        _: Partners,
        context: &mut Context,
    ) -> Result<Box<dyn Generator>, String> {
        self.start(seed, context)
    }
}

/// Draws one of the user's seeds. It gives nothing for one that cannot be used.
pub type Partners<'p> = &'p dyn Fn(&mut Rng) -> Option<Seed>;

/// The cases of one seed.
pub trait Generator {
    /// `None` once it has made all its cases.
    fn next(&mut self, context: &mut Context) -> Option<Case>;

    /// Tells it whether the solvers answered the last case in time and with no finding.
    fn observe(&mut self, _went_well: bool) {}

    /// Tells it what became of each part of the last case, once all have been tested.
    fn learn(&mut self, _: &[Outcome], _: &mut Context) {}

    /// Whether none of its cases may be passed over.
    fn is_exhaustive(&self) -> bool {
        false
    }
}

pub struct Context<'c> {
    pub rng: &'c mut Rng,
    /// What the solver that the cases are for can read.
    pub dialect: &'c Dialect,
    pub settings: &'c Settings,
    pub solvers: &'c dyn Solvers,
}

impl Context<'_> {
    /// One of some options or tactics. Those that have led the solver to new code come more often.
    fn pick_named<'i, T>(&mut self, items: &'i [T], name: impl Fn(&T) -> &str) -> Option<&'i T> {
        loop {
            let item = self.rng.pick(items)?;
            if self
                .solvers
                .acceptance(name(item))
                .is_none_or(|chance| self.rng.chance(chance))
            {
                return Some(item);
            }
        }
    }

    fn with<'w>(&'w mut self, settings: &'w Settings) -> Context<'w> {
        Context {
            rng: self.rng,
            dialect: self.dialect,
            settings,
            solvers: self.solvers,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub focus: Focus,
    pub storm: storm::Bounds,
    /// Once4All's generators, if the user chose them.
    pub grammars: Vec<Arc<grammar::Grammar>>,
    /// Whether Once4All asserts its formulas alone, in place of the seed.
    pub without_skeletons: bool,
    /// Whether a case with a tactic would be beyond its tier.
    pub is_without_tactics: bool,
    /// Whether cases are tested, and not written to files, and whether they may be large batches.
    pub is_campaign: bool,
    pub takes_batches: bool,
    /// Whether the dialect is cut down to the logic of the seed, and not by the user's aim alone.
    pub is_in_seed_logic: bool,
    pub enumeration: Arc<enumerate::Enumeration>,
}

/// What the user aims the cases at. Empty lists leave everything open.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    pub theories: Vec<Theory>,
    pub operators: Vec<OpRef>,
}

impl Focus {
    pub fn has_theory_of(&self, features: &Features) -> bool {
        self.theories.is_empty()
            || self
                .theories
                .iter()
                .any(|&theory| theory == Theory::Core || features.has(theory))
    }

    pub fn has_operator_of(&self, features: &Features) -> bool {
        self.operators.is_empty() || self.operators.iter().any(|op| features.ops.contains(op))
    }

    /// For a strategy that only rearranges what a seed has.
    fn require(&self, features: &Features) -> Result<(), String> {
        match self.has_theory_of(features) && self.has_operator_of(features) {
            true => Ok(()),
            false => Err("it does not use the chosen theories or operators".into()),
        }
    }
}

/// Models from real solvers, for a script with one check. They come unchecked.
pub trait Solvers {
    /// From any solver at hand.
    fn model(&self, script: &Script) -> Option<ReadModel>;

    /// From a solver other than the one under test.
    fn independent_model(&self, script: &Script) -> Option<ReadModel>;

    /// What the solver under test says in a short time. It is evidence, never proof.
    fn solve(&self, _: &Script) -> Solved {
        Solved::Unknown
    }

    /// The options that the solver under test lists.
    fn options(&self) -> &[SolverOption] {
        &[]
    }

    /// The chance, above zero, that a drawn option or tactic of this name is used. `None` if all are alike.
    fn acceptance(&self, _name: &str) -> Option<f64> {
        None
    }

    /// Whether the solver under test has these commands. With no solver, those of z3 and cvc5 may be written.
    fn has(&self, _: Extension) -> bool {
        true
    }

    /// The names that the solver under test lists for `Apply` or for `Simplifier`.
    fn transformations(&self, _: Extension) -> &[String] {
        &[]
    }

    /// The option that makes the solver under test check such a claim of its own.
    fn self_check(&self, _: Claim) -> Option<&'static str> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum Claim {
    Model,
    Core,
    Proof,
}

pub enum Solved {
    Sat(Box<ReadModel>),
    Unsat,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct SolverOption {
    pub name: String,
    /// Those that are safe to set at random.
    pub values: Vec<String>,
}

/// For making cases with no solver at hand.
pub struct NoSolvers;

impl Solvers for NoSolvers {
    fn model(&self, _: &Script) -> Option<ReadModel> {
        None
    }

    fn independent_model(&self, _: &Script) -> Option<ReadModel> {
        None
    }
}
