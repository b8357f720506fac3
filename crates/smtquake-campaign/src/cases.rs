//! The cases of one turn: a strategy's, under some layers, and kept within the user's aim, a tier and a logic.

use std::collections::BTreeMap;
use std::sync::Arc;

use smtquake_files::input::SeedFile;
use smtquake_lang::logic::Features;
use smtquake_lang::question::{Extension, Question};
use smtquake_lang::{Command, Dialect, Rng, Script};
use smtquake_solver::options::tactic::Parts;
use smtquake_solver::tier::Tier;
use smtquake_strategy::enumerate::Enumeration;
use smtquake_strategy::{
    Batch, Case, Context, Generator, Layer, Outcome, Seed, Settings, Solvers, Strategy,
};
use tracing::info;

use crate::aim::SolverAim;
use crate::{Aim, Recipe, tuning};

/// How many cases declare their seed's logic, and how many have left it.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogicCount {
    pub kept: u64,
    pub left: u64,
}

impl LogicCount {
    pub fn add(&mut self, more: LogicCount) {
        (self.kept, self.left) = (self.kept + more.kept, self.left + more.left);
    }

    /// How many cases of the next turn may leave their seed's logic. It is mostly none.
    pub fn draw_allowance(self, rng: &mut Rng) -> u64 {
        let allowance = (1 + self.kept / tuning::KEPT_FOR_EACH_LEFT).saturating_sub(self.left);
        allowance * u64::from(rng.chance(tuning::FREE_TURN_CHANCE))
    }
}

/// For each strategy's name: why it has refused every seed so far, or `None` once it has made a case.
#[derive(Default)]
pub struct Refusals(BTreeMap<&'static str, Option<String>>);

impl Refusals {
    pub fn record(&mut self, strategy: &dyn Strategy, refusal: Option<&str>) {
        let known = self
            .0
            .entry(strategy.name())
            .or_insert_with(|| refusal.map(String::from));
        known.take_if(|_| refusal.is_none());
    }

    /// Names the strategies that could not serve the user's aim, where others could.
    pub fn warn(&self, aim: &Aim) {
        let is_aimed = aim.tier.is_some()
            || aim.logic.is_some()
            || !aim.tactics.is_empty()
            || !aim.options.is_empty();
        let refused = self
            .0
            .iter()
            .filter_map(|(name, refusal)| Some((name, refusal.as_ref()?)));
        for (name, refusal) in refused.filter(|_| is_aimed && self.0.values().any(Option::is_none))
        {
            info!("warning: {name} made no case with this aim; for one seed: {refusal}");
        }
    }
}

/// What the cases of a turn are made of.
pub struct Order<'o> {
    pub recipe: &'o Recipe,
    pub aim: &'o SolverAim<'o>,
    pub solvers: &'o dyn Solvers,
    pub seed: Arc<Seed>,
    /// The seeds that a strategy may combine it with.
    pub partners: &'o [SeedFile],
    pub strategy: &'static dyn Strategy,
    pub enumeration: Arc<Enumeration>,
    /// `None` if the cases go to files, and else whether the solvers take batches.
    pub solvers_take_batches: Option<bool>,
    pub layers: Vec<&'static dyn Layer>,
    pub tier: Tier,
    /// How many cases may leave the seed's logic.
    pub allowance: u64,
}

pub struct Made {
    pub case: Case,
    pub features: Features,
    /// The names of those that changed it.
    pub layers: Vec<String>,
    /// The tactic and the option that the user named.
    pub named: Vec<Command>,
    /// Its tier apart from what the user named.
    pub own_tier: Tier,
}

pub struct Cases<'c> {
    order: &'c Order<'c>,
    /// The logic that every case declares.
    logic: Option<&'c str>,
    dialect: Dialect,
    settings: Settings,
    generator: Box<dyn Generator>,
    first: Option<Made>,
    pub logic_count: LogicCount,
}

impl Order<'_> {
    /// The seed's, if its cases can keep to that and the user has aimed at nothing else. That of a built-in seed does
    /// not hold back the strategies that take little from their seeds, and no seed's holds back an enumeration alone.
    fn own_logic(&self) -> Option<&str> {
        let Settings {
            focus, grammars, ..
        } = &self.recipe.settings;
        let is_aimed =
            !focus.theories.is_empty() || !focus.operators.is_empty() || !grammars.is_empty();
        self.seed.logic.as_deref().filter(|logic| {
            !is_aimed
                && (self.strategy.mutates_seeds()
                    || !(self.partners.iter().all(SeedFile::is_built_in)
                        || (self.strategy.takes_only_theories()
                            && self.recipe.strategies.len() == 1)))
                && !logic.ends_with("ALL")
                && self.seed.features.fits(logic)
                && self.aim.rater.dialect().has_logic(logic)
        })
    }

    /// Whether the user has put a layer of options on every case.
    fn has_named_layer(&self) -> bool {
        self.recipe
            .layers
            .iter()
            .any(|(layer, chance)| layer.sets_options() && *chance >= 1.0)
    }

    /// Fails, with the reason, unless there is a first case.
    pub fn start(&self, rng: &mut Rng) -> Result<Cases<'_>, String> {
        lacking_commands(self.strategy, self.solvers).map_or(Ok(()), Err)?;
        if let Some(logic) = &self.aim.logic {
            return self.start_in(Some(logic), rng);
        }
        let kept = self
            .own_logic()
            .filter(|_| self.allowance == 0)
            .and_then(|logic| self.start_in(Some(logic), rng).ok());
        kept.map_or_else(|| self.start_in(None, rng), Ok)
    }

    fn start_in<'c>(&'c self, logic: Option<&'c str>, rng: &mut Rng) -> Result<Cases<'c>, String> {
        if let Some(logic) = logic.filter(|_| self.strategy.extensions().contains(&Extension::Horn))
        {
            return Err(format!("Horn clauses are not in the logic {logic}"));
        }
        let dialect = self.aim.dialect(self.tier, logic);
        let mut settings = self.recipe.settings.clone();
        settings.is_without_tactics = self.tier == Tier::Supported;
        settings.is_campaign = self.solvers_take_batches.is_some();
        settings.takes_batches = self.solvers_take_batches == Some(true);
        settings.is_in_seed_logic = logic != self.aim.logic.as_deref();
        settings.enumeration = self.enumeration.clone();
        let mut context = Context {
            rng,
            dialect: &dialect,
            settings: &settings,
            solvers: self.solvers,
        };
        let generator =
            self.recipe
                .start(self.strategy, &self.seed, self.partners, &mut context)?;
        let mut cases = Cases {
            order: self,
            logic,
            dialect,
            settings,
            generator,
            first: None,
            logic_count: LogicCount::default(),
        };
        cases.first = Some(cases.make(rng).ok_or_else(|| {
            let within = logic
                .map(|logic| format!(" in the logic {logic}"))
                .unwrap_or_default();
            format!("{} makes no case of it{within}", self.strategy.name())
        })?);
        Ok(cases)
    }
}

impl Cases<'_> {
    pub fn next(&mut self, rng: &mut Rng) -> Option<Made> {
        let has_allowance =
            self.order.allowance == 0 || self.logic_count.left < self.order.allowance;
        let made = self
            .first
            .take()
            .or_else(|| has_allowance.then(|| self.make(rng))?)?;
        if let Some(own) = self.order.own_logic() {
            let is_kept = made.case.script.logic() == Some(own);
            self.logic_count.add(LogicCount {
                kept: is_kept.into(),
                left: (!is_kept).into(),
            });
        }
        Some(made)
    }

    pub fn observe(&mut self, went_well: bool) {
        self.generator.observe(went_well);
    }

    pub fn learn(&mut self, outcomes: &[Outcome], rng: &mut Rng) {
        let mut context = Context {
            rng,
            dialect: &self.dialect,
            settings: &self.settings,
            solvers: self.order.solvers,
        };
        self.generator.learn(outcomes, &mut context);
    }

    pub fn is_exhaustive(&self) -> bool {
        self.generator.is_exhaustive()
    }

    pub fn as_batch<'m>(&self, case: &'m Case) -> Option<Batch<'m>> {
        self.settings.takes_batches.then(|| Batch::of(case))?
    }

    fn make(&mut self, rng: &mut Rng) -> Option<Made> {
        let order = self.order;
        let has_named_layer = order.has_named_layer();
        let mut context = Context {
            rng,
            dialect: &self.dialect,
            settings: &self.settings,
            solvers: order.solvers,
        };
        for _ in 0..tuning::TRIES_FOR_A_CASE {
            let mut case = self.generator.next(&mut context)?;
            let named = order.aim.draw_choices(context.rng)?;
            let own_tactic = order.seed.tactic.clone().map(Command::CheckUsing);
            let own_tactic = own_tactic.filter(|_| {
                !order.strategy.is_endless() || context.rng.chance(tuning::OWN_TACTIC_CHANCE)
            });
            own_tactic
                .iter()
                .chain(&named)
                .for_each(|choice| put(&mut case.script, choice));
            let has_tactic = || {
                case.script.commands.iter().any(|it| {
                    it.tactic().is_some() && it.extension() != Some(Extension::Simplifier)
                })
            };
            let has_extensions = case.script.extensions().next().is_some();
            if has_extensions && named.iter().any(Command::is_check) && !has_tactic() {
                continue;
            }
            order.keep_within_tier(&mut case.script, &named);
            let (mut layers, is_batch) = (
                Vec::new(),
                self.settings.takes_batches && Batch::of(&case).is_some(),
            );
            for layer in order
                .layers
                .iter()
                .filter(|it| !(has_extensions || is_batch) || it.takes_extensions())
                // What is said to have been tested has been so under the solver's defaults.
                .filter(|it| !self.generator.is_exhaustive() || order.recipe.is_named(**it))
            {
                let before = case.script.commands.clone();
                layer.apply(&mut case, &mut context);
                order.keep_within_tier(&mut case.script, &named);
                layers.extend((case.script.commands != before).then(|| layer.name().to_owned()));
            }
            let features = Features::of_script(&case.script);
            self.logic
                .into_iter()
                .for_each(|logic| case.script.set_logic(logic));
            let is_in_logic = self
                .logic
                .is_none_or(|logic| self.dialect.takes_in(logic, &features));
            let unnamed = case
                .script
                .commands
                .iter()
                .filter(|it| !has_named_layer && !named.contains(it));
            let rater = order.aim.rater;
            let own_tier = rater
                .family()
                .rate(&case.script, &features, &rater.choices(unnamed, &[]))
                .tier;
            if is_in_logic && own_tier <= order.tier && self.dialect.lacks(&features).is_none() {
                return Some(Made {
                    case,
                    features,
                    layers,
                    named,
                    own_tier,
                });
            }
        }
        None
    }
}

/// The names in the script's first tactic.
pub fn tactic_names(script: &Script) -> Vec<String> {
    let tactic = script.commands.iter().find_map(Command::tactic);
    tactic.map_or_else(Vec::new, |it| Parts::of(it.text()).tactics)
}

/// Why the strategy is not for this solver at all.
pub fn lacking_commands(strategy: &dyn Strategy, solvers: &dyn Solvers) -> Option<String> {
    let extensions = strategy.extensions();
    (!extensions.is_empty() && !extensions.iter().any(|&it| solvers.has(it))).then(|| {
        format!(
            "the solver has none of the commands that {} tests",
            strategy.name()
        )
    })
}

/// Gives every check or `apply` the tactic, or sets the option in the place of any other value for it.
fn put(script: &mut Script, choice: &Command) {
    if let Command::SetOption(name, _) = choice {
        script
            .commands
            .retain(|it| !matches!(it, Command::SetOption(other, _) if other == name));
        script.commands.insert(0, choice.clone());
    } else if let Some(tactic) = choice
        .tactic()
        .filter(|_| script.extensions().next().is_some())
    {
        // A check with a tactic would pass over objectives and the procedure for Horn clauses.
        let applied = script
            .commands
            .iter_mut()
            .filter(|it| it.extension() == Some(Extension::Apply));
        applied.for_each(|it| *it = Command::Ask(Question::Apply(tactic.without_core())));
    } else {
        let checks = script
            .commands
            .iter_mut()
            .filter(|it| matches!(it, Command::Check | Command::CheckUsing(_)));
        checks.for_each(|check| *check = choice.clone());
    }
}

impl Order<'_> {
    /// Drops the options and tactics that would take the script beyond the tier: drawn ones before the seed's.
    fn keep_within_tier(&self, script: &mut Script, named: &[Command]) {
        let is_choice =
            |it: &Command| matches!(it, Command::SetOption(..) | Command::CheckUsing(_));
        let mut others = Vec::from_iter(
            script
                .commands
                .iter()
                .filter(|it| is_choice(it) && !named.contains(it))
                .cloned(),
        );
        if others.is_empty() {
            return;
        }
        others.sort_by_key(|it| {
            !self.seed.options.contains(it)
                && (it.tactic().is_none() || it.tactic() != self.seed.tactic.as_ref())
        });
        let (rater, mut kept) = (self.aim.rater, named.to_vec());
        kept.extend(
            script
                .commands
                .iter()
                .filter(|it| it.tactic().is_some() && !it.is_check())
                .cloned(),
        );
        let tier = if self.has_named_layer() {
            self.aim.most
        } else {
            self.tier
        };
        for choice in others {
            let is_default = rater.choices([&choice], &[]).is_empty();
            if is_default || rater.tier_of_choices(kept.iter().chain([&choice])) <= tier {
                kept.push(choice);
            }
        }
        script
            .commands
            .retain(|it| !matches!(it, Command::SetOption(..)) || kept.contains(it));
        let dropped = script
            .commands
            .iter_mut()
            .filter(|it| it.tactic().is_some() && !kept.contains(it));
        dropped.for_each(|check| *check = Command::Check);
    }
}
