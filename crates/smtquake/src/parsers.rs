//! Reads the values that flags and settings take.

use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use smtquake_campaign::Rule;
use smtquake_lang::theory::Theory;
use smtquake_oracle::Kind;
use smtquake_solver::Family;
use smtquake_solver::tier::Tier;
use smtquake_strategy::{LAYERS, STRATEGIES};

pub const NO_LAYER: &str = "none";
pub const SKELETONS: &str = "skeletons";

pub fn theory_names() -> PossibleValuesParser {
    Theory::ALL.map(|(_, name)| name).into()
}

pub fn strategy_names() -> PossibleValuesParser {
    STRATEGIES
        .iter()
        .map(|strategy| PossibleValue::new(strategy.name()).help(strategy.about()))
        .into()
}

pub fn layer_names() -> PossibleValuesParser {
    let layers = LAYERS
        .iter()
        .map(|layer| PossibleValue::new(layer.name()).help(layer.about()));
    layers
        .chain([PossibleValue::new(NO_LAYER).help("turns all layers off")])
        .into()
}

pub fn part_names() -> PossibleValuesParser {
    let layers = LAYERS.iter().map(|layer| layer.name());
    let strategies = STRATEGIES.iter().map(|strategy| strategy.name());
    let rules = Rule::ALL.map(|(_, name)| name);
    strategies
        .chain(layers)
        .chain([SKELETONS])
        .chain(rules)
        .into()
}

/// `90s`, `10m`, `2h`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST)
        .ok_or_else(|| "expected a duration above zero, such as 90s, 10m or 2h".into())
}

pub fn installable_family() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::installable().map(Family::name))
        .map(|name| Family::named(&name))
}

pub fn kind() -> impl TypedValueParser<Value = Kind> {
    let named = |name: String| {
        let found = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or("no such kind")
    };
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(named)
}

pub fn tier() -> impl TypedValueParser<Value = Tier> {
    let helps = [
        "features that the solver's makers stand behind, under default options",
        "those, with one regular option or tactic",
        "anything else",
    ];
    let values = Tier::ALL
        .into_iter()
        .zip(helps)
        .map(|(tier, help)| PossibleValue::new(tier.name()).help(help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Tier>())
}

pub fn oracle_names() -> PossibleValuesParser {
    PossibleValuesParser::new([
        PossibleValue::new("incomplete").help("`unknown` in a decidable logic, with no limit hit"),
        PossibleValue::new("slow")
            .help("a second or more, and ten times what another release of the family takes"),
    ])
}
