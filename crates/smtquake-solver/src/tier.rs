//! How far a solver's makers stand behind what a script needs. Each family's module has its own part of the rule.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smtquake_lang::logic::{Features, Logic};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Script};

use crate::Family;
use crate::options::{self, canonical_name};

/// Asking for models, cores, proofs or incremental mode counts as default, and so does naming the language.
const DEFAULT_OPTIONS: &str = "produce-models produce-proofs produce-unsat-cores produce-unsat-assumptions \
    produce-assignments produce-interpolants produce-abducts \
    produce-assertions incremental global-declarations print-success interactive-mode lang";

/// The best comes first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Features that the makers stand behind, under default options.
    Supported,
    /// Those features, with one regular option or tactic.
    Option,
    #[default]
    Experimental,
}

impl Tier {
    pub const ALL: [Tier; 3] = [Tier::Supported, Tier::Option, Tier::Experimental];

    pub fn name(self) -> &'static str {
        ["supported", "option", "experimental"][self as usize]
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Tier {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Tier, Self::Err> {
        Tier::ALL
            .into_iter()
            .find(|tier| tier.name() == name)
            .ok_or("expected supported, option or experimental")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rating {
    pub tier: Tier,
    /// A sentence. It is empty until the script has been rated.
    pub tier_reason: String,
    /// What keeps it from being supported. Bugs that share this may well share a cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
}

/// An option or a tactic that takes a solver off its defaults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice {
    pub name: String,
    pub is_tactic: bool,
    pub is_expert: bool,
}

impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.is_tactic { "tactic" } else { "option" };
        write!(formatter, "the {kind} {}", self.name)
    }
}

/// A family's part of the rule.
pub(crate) struct Support {
    /// Names one of these features that its makers do not stand behind.
    pub experimental: fn(&Features) -> Option<&'static str>,
    /// What sets those features apart, to follow "which".
    pub verdict: &'static str,
    /// Options that count as default besides the standard's and its own checks.
    pub default_options: &'static str,
    /// Options that are experimental though its help does not say so.
    pub experimental_options: &'static str,
    /// The flags under which it refuses what its makers do not stand behind, strictest first. The last one
    /// decides the tier.
    pub modes: &'static [&'static str],
    /// The one of those in which its check of a proof also demands that no step is taken on trust.
    pub complete_proof_mode: Option<&'static str>,
    /// One of its own checks that its makers offer only for debugging.
    pub debugging_check: Option<&'static str>,
}

impl Support {
    /// For a solver whose makers have said nothing.
    pub(crate) const STANDARD: Support = Support {
        experimental: beyond_standard,
        verdict: "SMT-LIB does not define",
        default_options: "",
        experimental_options: "",
        modes: &[],
        complete_proof_mode: None,
        debugging_check: None,
    };
}

fn beyond_standard(features: &Features) -> Option<&'static str> {
    use Theory::*;
    let theory = first_theory(
        features,
        &[
            Sets,
            Relations,
            Bags,
            FiniteFields,
            Sequences,
            Transcendentals,
            HigherOrder,
        ],
    );
    theory.or_else(|| {
        features
            .ops
            .iter()
            .filter(|op| !op.standard)
            .map(|op| op.name())
            .min()
    })
}

/// The first of these theories that the features have, in words.
pub(crate) fn first_theory(features: &Features, theories: &[Theory]) -> Option<&'static str> {
    Some(
        match theories.iter().find(|theory| features.has(**theory))? {
            Theory::Sets => "finite sets",
            Theory::FiniteFields => "finite fields",
            Theory::Floats => "floating point",
            Theory::Sequences => "sequences",
            Theory::HigherOrder => "higher-order logic",
            theory => theory.name(),
        },
    )
}

/// The first of these operators, apart by spaces, that the features have.
pub(crate) fn first_operator(features: &Features, names: &'static str) -> Option<&'static str> {
    let mut extensions = features.ops.iter().filter(|op| !op.standard).peekable();
    extensions.peek()?;
    names
        .split_whitespace()
        .find(|name| extensions.clone().any(|op| op.name() == *name))
}

/// The names of all that some commands and flags set, and of the tactics that they use.
fn options_and_tactics<'c>(
    commands: impl IntoIterator<Item = &'c Command>,
    flags: &[String],
) -> (Vec<String>, Vec<String>) {
    let mut names: Vec<String> = options::settings(flags)
        .into_iter()
        .map(|it| it.name.trim_start_matches("no-").to_owned())
        .collect();
    let mut tactics = Vec::new();
    for command in commands {
        match command {
            Command::SetOption(name, _) => names.push(name.clone()),
            _ => {
                let Some(tactic) = command.tactic() else {
                    continue;
                };
                let parts = options::tactic::Parts::of(tactic.text());
                tactics.extend(parts.tactics);
                names.extend(parts.parameters.into_iter().map(|(name, _)| name));
            }
        }
    }
    (names, tactics)
}

impl Family {
    pub fn experimental_feature(self, features: &Features) -> Option<&'static str> {
        (self.quirks().support.experimental)(features)
            .or(features.foreign.then_some("an unknown operator"))
    }

    /// The flags of its safe modes, strictest first. A build may lack them.
    pub fn modes(self) -> &'static [&'static str] {
        self.quirks().support.modes
    }

    pub fn complete_proof_mode(self) -> Option<&'static str> {
        self.quirks().support.complete_proof_mode
    }

    /// A choice for its check that is only for debugging, if the commands or flags turn that on.
    pub fn debugging_choice(self, commands: &[Command], flags: &[String]) -> Option<Choice> {
        let check = self.quirks().support.debugging_check?;
        let is_check = |name: &String| canonical_name(name) == canonical_name(check);
        let (names, _) = options_and_tactics(commands, flags);
        names.iter().any(is_check).then(|| Choice {
            name: check.into(),
            is_tactic: false,
            is_expert: true,
        })
    }

    /// Whether setting the option leaves a script in its tier.
    pub fn is_default_option(self, name: &str) -> bool {
        let (name, checks) = (canonical_name(name), self.self_checks());
        let listed = [DEFAULT_OPTIONS, self.quirks().support.default_options]
            .into_iter()
            .flat_map(str::split_whitespace);
        listed.into_iter().any(|it| it == name)
            || [checks.model, checks.core, checks.proof]
                .into_iter()
                .flatten()
                .any(|it| canonical_name(it) == name)
    }

    /// Those of some commands and flags, each once. `is_expert` says what the solver's help calls an option.
    pub fn choices<'c>(
        self,
        commands: impl IntoIterator<Item = &'c Command>,
        flags: &[String],
        is_expert: &dyn Fn(&str) -> bool,
    ) -> BTreeSet<Choice> {
        let (mut names, tactics) = options_and_tactics(commands, flags);
        let experimental = self.quirks().support.experimental_options;
        let option = |name: String| Choice {
            is_expert: experimental
                .split_whitespace()
                .any(|it| it == canonical_name(&name))
                || is_expert(&name),
            name,
            is_tactic: false,
        };
        let tactic = |name| Choice {
            name,
            is_tactic: true,
            is_expert: false,
        };
        names.retain(|name| !self.is_default_option(name));
        names
            .into_iter()
            .map(option)
            .chain(tactics.into_iter().map(tactic))
            .collect()
    }

    /// Our own rule, which runs no solver.
    pub fn rate(self, script: &Script, features: &Features, choices: &BTreeSet<Choice>) -> Rating {
        // A solver may refuse the logic, or choose its procedure by it, whatever the script goes on to use.
        let of_logic = || {
            let name = script.logic()?;
            let theory = match name {
                logic if logic.starts_with("HO_") => Theory::HigherOrder,
                "ALL" => return None,
                _ => Theory::FiniteFields,
            };
            let named = Features::of_theory(theory);
            self.experimental_feature(&named)
                .filter(|_| Logic::named(name).is_some_and(|it| it.allows(&named)))
        };
        match self.experimental_feature(features).or_else(of_logic) {
            Some(feature) => Rating {
                tier: Tier::Experimental,
                tier_reason: format!(
                    "It uses {feature}, which {}.",
                    self.quirks().support.verdict
                ),
                feature: Some(feature.into()),
            },
            None => Rating::of_choices(choices),
        }
    }
}

impl Rating {
    /// For a script whose features are supported.
    pub fn of_choices(choices: &BTreeSet<Choice>) -> Rating {
        let all = || Vec::from_iter(choices.iter().map(Choice::to_string)).join(" and ");
        let (tier, tier_reason, feature) =
            match (choices.iter().find(|it| it.is_expert), choices.len()) {
                (Some(expert), _) => (
                    Tier::Experimental,
                    format!("It has {expert}, which is for experts or experimental."),
                    Some(expert.to_string()),
                ),
                (None, 0) => (
                    Tier::Supported,
                    "It has only supported features, under default options.".into(),
                    None,
                ),
                (None, 1) => (
                    Tier::Option,
                    format!("It has only supported features, under {}.", all()),
                    Some(all()),
                ),
                (None, _) => (
                    Tier::Experimental,
                    format!("It has several options or tactics: {}.", all()),
                    Some(all()),
                ),
            };
        Rating {
            tier,
            tier_reason,
            feature,
        }
    }

    pub fn of_unreadable() -> Rating {
        Rating {
            tier_reason: "It is no script that smtquake can sort-check.".into(),
            ..Rating::default()
        }
    }
}

#[test]
fn each_family_has_its_own_rule() {
    use Tier::*;
    let float = "(declare-const f Float32)(assert (fp.isNaN f))";
    let set = "(declare-const s (Set Int))(assert (set.member 1 s))";
    for (family, text, flag, tier, feature) in [
        (Family::Z3, float, "model_validate=true", Supported, ""),
        (Family::Cvc5, float, "", Experimental, "floating point"),
        (
            Family::Z3,
            "(set-logic QF_FF)",
            "",
            Experimental,
            "finite fields",
        ),
        (Family::Z3, "(set-logic QF_UFFP)", "", Supported, ""),
        (Family::Z3, set, "", Experimental, "finite sets"),
        (Family::Cvc5, set, "--safe-mode=safe", Supported, ""),
        (Family::Other, set, "", Experimental, "finite sets"),
        (
            Family::Cvc5,
            "(set-logic HO_ALL)",
            "",
            Experimental,
            "higher-order logic",
        ),
        (
            Family::Cvc5,
            "(set-option :check-proofs true)",
            "--no-cbqi",
            Option,
            "the option cbqi",
        ),
        (
            Family::Cvc5,
            "",
            "--for-experts",
            Experimental,
            "the option for-experts",
        ),
        (
            Family::Z3,
            "(set-option :sat.euf true)",
            "",
            Experimental,
            "the option sat.euf",
        ),
        (
            Family::Z3,
            "(check-sat-using (then qe smt))(check-sat-using qe)",
            "",
            Option,
            "the tactic qe",
        ),
        (
            Family::Z3,
            "(check-sat-using (! qe :a 1))",
            "",
            Experimental,
            "the option a and the tactic qe",
        ),
    ] {
        let script = smtquake_lang::read::read_script(text).unwrap();
        let choices = family.choices(&script.commands, &[flag.into()], &|name| {
            name == "for-experts"
        });
        let rating = family.rate(&script, &Features::of_script(&script), &choices);
        assert_eq!(
            (rating.tier, &*rating.feature.unwrap_or_default()),
            (tier, feature),
            "{text}"
        );
    }
}
