//! The flags that choose strategies and layers.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use smtquake_campaign::{Aim, Recipe, Rule, fresh_seed, load_grammar};
use smtquake_lang::theory::{self, Theory};
use smtquake_solver::tier::Tier;
use smtquake_strategy::storm::Bounds;
use smtquake_strategy::{Focus, LAYERS, Layer, STRATEGIES, Settings, Strategy};

use crate::config::{Config, fill};
use crate::parsers::{
    NO_LAYER, SKELETONS, layer_names, part_names, strategy_names, theory_names, tier,
};

#[derive(Args)]
#[command(next_help_heading = "Making cases")]
pub struct RecipeFlags {
    /// How cases are made [default: a mix]
    #[arg(long = "strategy", value_name = "S,…", value_delimiter = ',', value_parser = strategy_names())]
    pub strategies: Vec<String>,
    /// Changes that go on every case [default: in `fuzz`, each on a share of the cases]
    #[arg(long = "layer", value_name = "L,…", value_delimiter = ',', value_parser = layer_names())]
    layers: Vec<String>,
    /// Leave these out of the default mix, to measure what they bring
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = part_names())]
    without: Vec<String>,
    /// Aim at these theories
    #[arg(long = "theory", value_name = "T,…", value_delimiter = ',', value_parser = theory_names())]
    theories: Vec<String>,
    /// Aim at these operators, by any of their names
    #[arg(
        long = "operator",
        value_name = "OP,…",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    operators: Vec<String>,
    /// Every case is in this logic, and declares it
    #[arg(long, value_name = "L")]
    logic: Option<String>,
    /// Every check uses one of these tactics: a name, which goes before `smt`, or an expression
    #[arg(long = "tactic", value_name = "T,…", value_delimiter = ',')]
    tactics: Vec<String>,
    /// Every case sets an option that matches, one of these, such as 'nlsat.*'
    #[arg(
        long = "option",
        value_name = "PATTERN[=VALUE],…",
        value_delimiter = ','
    )]
    options: Vec<String>,
    /// Make nothing beyond this tier [default: in `fuzz`, at least 65% of the time is supported, and at most 15% experimental]
    #[arg(long, value_name = "T", value_parser = tier())]
    tier: Option<Tier>,
    /// A grammar file, or a theory's name, for once4all to fill its holes from. May be repeated.
    /// [default: the built-in generators]
    #[arg(long = "grammar", value_name = "FILE")]
    grammars: Vec<PathBuf>,
    /// The start of the random numbers [default: a fresh one, which is printed]
    #[arg(long, value_name = "K")]
    pub rng_seed: Option<u64>,
    /// STORM's bound on the depth of a formula [default: 64]
    #[arg(long, value_name = "N")]
    storm_depth: Option<NonZeroU32>,
    /// STORM's bound on the assertions of a case [default: 64]
    #[arg(long, value_name = "N")]
    storm_assertions: Option<NonZeroU32>,
}

impl RecipeFlags {
    pub fn configure(&mut self, config: &Config) {
        fill(&mut self.strategies, &config.strategy.0);
        fill(&mut self.layers, &config.layer.0);
        fill(&mut self.without, &config.without.0);
        fill(&mut self.theories, &config.theory.0);
        fill(&mut self.operators, &config.operator.0);
        fill(&mut self.grammars, &config.grammar.0);
        fill(&mut self.tactics, &config.tactic.0);
        fill(&mut self.options, &config.option.0);
        self.logic = self.logic.take().or(config.logic.0.clone());
        self.tier = self.tier.or(config.tier.0);
        self.rng_seed = self.rng_seed.or(config.rng_seed.0);
        self.storm_depth = self.storm_depth.or(config.storm_depth.0);
        self.storm_assertions = self.storm_assertions.or(config.storm_assertions.0);
    }

    /// In a campaign, layers that the user did not name go on a share of the cases.
    pub fn recipe(&self, is_campaign: bool) -> Result<Recipe> {
        let is_named = |names: &[String], name: &str| names.iter().any(|named| named == name);
        ensure!(
            !is_named(&self.layers, NO_LAYER) || self.layers.len() == 1,
            "`--layer {NO_LAYER}` cannot go with other layers"
        );
        let share = |strategy: &dyn Strategy| match self.strategies[..] {
            _ if is_named(&self.without, strategy.name()) => 0,
            // Files are to be cases of the user's seeds.
            [] if !is_campaign && strategy.takes_only_theories() => 0,
            [] => strategy.default_share(),
            _ => is_named(&self.strategies, strategy.name()).into(),
        };
        let chance = |layer: &dyn Layer| match self.layers[..] {
            _ if is_named(&self.without, layer.name()) => 0.0,
            [] if is_campaign => layer.default_chance(),
            _ => is_named(&self.layers, layer.name()).into(),
        };

        let theories = Theory::ALL
            .iter()
            .filter(|(_, name)| is_named(&self.theories, name));
        let mut focus = Focus {
            theories: theories.map(|(theory, _)| *theory).collect(),
            operators: Vec::new(),
        };
        for name in &self.operators {
            let rows = Some(theory::named(name)).filter(|rows| !rows.is_empty());
            focus
                .operators
                .extend(rows.with_context(|| format!("no theory has the operator `{name}`"))?);
        }
        let mut storm = Bounds::default();
        storm.depth = self.storm_depth.map_or(storm.depth, u32::from);
        storm.assertions = self.storm_assertions.map_or(storm.assertions, u32::from);
        ensure!(
            self.grammars.is_empty()
                || self.strategies.is_empty()
                || is_named(&self.strategies, "once4all"),
            "only the strategy once4all uses --grammar"
        );
        let loaded = self.grammars.iter().map(|path| load_grammar(path));
        let grammars = loaded.collect::<Result<_>>()?;
        ensure!(
            STRATEGIES.iter().any(|&strategy| share(strategy) > 0),
            "--without leaves no strategy"
        );
        let without_skeletons = is_named(&self.without, SKELETONS);
        Ok(Recipe {
            strategies: STRATEGIES
                .iter()
                .map(|&s| (s, share(s)))
                .filter(|(_, share)| *share > 0)
                .collect(),
            layers: LAYERS
                .iter()
                .map(|&l| (l, chance(l)))
                .filter(|(_, chance)| *chance > 0.0)
                .collect(),
            without_rules: Rule::ALL
                .into_iter()
                .filter(|(_, name)| is_named(&self.without, name))
                .map(|(rule, _)| rule)
                .collect(),
            settings: Settings {
                focus,
                grammars,
                storm,
                without_skeletons,
                ..Settings::default()
            },
            aim: Aim {
                tier: self.tier,
                logic: self.logic.clone(),
                tactics: self.tactics.clone(),
                options: self.options.clone(),
            },
            rng_seed: self.rng_seed.unwrap_or_else(fresh_seed),
        })
    }
}
