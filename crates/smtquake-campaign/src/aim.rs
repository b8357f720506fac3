//! What the user aims a campaign at, and what that comes to for one solver.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use glob::Pattern;
use smtquake_files::input::SeedFile;
use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::{Features, Logic};
use smtquake_lang::sexpr::Forest;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Rng, Script, Tactic};
use smtquake_oracle::{Target, can_set, is_thought_to_take};
use smtquake_solver::Family;
use smtquake_solver::options::{Listed, canonical_name, tactic};
use smtquake_solver::tier::{Choice, Rating, Tier};
use smtquake_strategy::{Seed, Settings};

/// How many of the options that the user named are drawn before one that the solver takes is given up on.
const OPTION_DRAWS: usize = 50;

/// It holds for every case.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub tier: Option<Tier>,
    pub logic: Option<String>,
    /// Names or expressions. Each case has one of them.
    pub tactics: Vec<String>,
    /// `PATTERN` or `PATTERN=VALUE`. Each case sets an option that one of them matches.
    pub options: Vec<String>,
}

/// Rates cases for a solver, or with none by the standard.
#[derive(Clone, Copy)]
pub struct Rater<'t>(pub Option<&'t Target>);

impl<'t> Rater<'t> {
    pub fn family(self) -> Family {
        self.0
            .map_or(Family::Other, |target| target.solver().family)
    }

    pub fn dialect(self) -> &'t Dialect {
        self.0
            .map_or(Dialect::standard(), |target| target.dialect())
    }

    /// Only those that reach the solver.
    pub fn choices<'c>(
        self,
        commands: impl IntoIterator<Item = &'c Command>,
        flags: &[String],
    ) -> BTreeSet<Choice> {
        let is_sent = |command: &&Command| match (command, self.0) {
            (Command::SetOption(name, value), Some(target)) => {
                !target.solver().user_has_set(name) && is_thought_to_take(target, name, value)
            }
            _ => true,
        };
        let is_expert = |name: &str| {
            self.0
                .is_some_and(|target| target.solver().is_expert_option(name))
        };
        self.family()
            .choices(commands.into_iter().filter(is_sent), flags, &is_expert)
    }

    pub fn tier_of_choices<'c>(self, commands: impl IntoIterator<Item = &'c Command>) -> Tier {
        Rating::of_choices(&self.choices(commands, &[])).tier
    }

    pub fn tier(self, script: &Script, features: &Features, flags: &[String]) -> Tier {
        self.family()
            .rate(script, features, &self.choices(&script.commands, flags))
            .tier
    }
}

pub struct SolverAim<'t> {
    pub rater: Rater<'t>,
    /// The tier that what the user named cannot do without, and the worst that a case may have.
    pub least: Tier,
    pub most: Tier,
    pub logic: Option<String>,
    tactics: Vec<Command>,
    /// For each option, a command for each of its values.
    options: Vec<Vec<Command>>,
}

impl Aim {
    /// Fails, with the reason, if this solver cannot be tested in that way.
    pub fn on<'t>(&self, target: Option<&'t Target>, settings: &Settings) -> Result<SolverAim<'t>> {
        let rater = Rater(target);
        let name = target.map_or("SMT-LIB", Target::name);
        let is_in_safe_mode = target.is_some_and(|it| it.solver().is_in_safe_mode());
        let most = self
            .tier
            .unwrap_or(Tier::Experimental)
            .min(if is_in_safe_mode {
                Tier::Option
            } else {
                Tier::Experimental
            });
        let logic = self
            .logic
            .as_deref()
            .map(|logic| {
                let known = Logic::named(logic).with_context(|| {
                    format!("`{logic}` is no logic that smtquake knows, such as QF_NRA")
                })?;
                ensure!(
                    rater.dialect().has_logic(logic),
                    "{name} does not have the logic {logic}"
                );
                Ok(known)
            })
            .transpose()?;

        let focus = &settings.focus;
        let theories = focus
            .theories
            .iter()
            .map(|&it| (it.name(), Features::of_theory(it)));
        // An operator's name can stand for several rows, of which one has to do.
        let operators = focus
            .operators
            .iter()
            .map(|op| (op.name(), Features::of_operator(op)));
        let mut named: Vec<(&str, Features)> = theories.chain(operators).collect();
        for (wanted, _) in &named {
            let is_allowed = |(other, features): &(&str, Features)| {
                other == wanted && logic.is_none_or(|logic| logic.allows(features))
            };
            ensure!(
                named.iter().any(is_allowed),
                "the logic {} does not have `{wanted}`",
                self.logic.as_deref().unwrap_or_default()
            );
        }
        let of_logic = Theory::ALL
            .iter()
            .filter(|(theory, _)| logic.is_some_and(|it| it.names(*theory)));
        named.extend(of_logic.map(|&(theory, name)| (name, Features::of_theory(theory))));
        let experimental = named
            .iter()
            .find_map(|(_, features)| rater.family().experimental_feature(features));
        if let Some(feature) = experimental.filter(|_| most < Tier::Experimental) {
            bail!("for {name}, {feature} is experimental, which is beyond the tier `{most}`");
        }
        let least = if experimental.is_some() || !settings.grammars.is_empty() {
            most
        } else {
            Tier::Supported
        };

        let tactics: Vec<Command> = self
            .tactics
            .iter()
            .map(|text| read_tactic(text, target))
            .collect::<Result<_>>()?;
        let mut options = Vec::new();
        for pattern in &self.options {
            let target = target.context("--option needs --solver, whose help lists the options")?;
            let mut matching = matching_options(pattern, target)?;
            matching.retain(|values| {
                rater.tier_of_choices(tactics.first().into_iter().chain(values.first())) <= most
            });
            ensure!(
                !matching.is_empty(),
                "--option {pattern} takes every case beyond the tier `{most}`"
            );
            options.extend(matching);
        }
        for (text, tactic) in self.tactics.iter().zip(&tactics) {
            let option = options.first().and_then(|values| values.first());
            ensure!(
                rater.tier_of_choices([tactic].into_iter().chain(option)) <= most,
                "--tactic {text} takes every case beyond the tier `{most}`"
            );
        }
        Ok(SolverAim {
            rater,
            least,
            most,
            logic: self.logic.clone(),
            tactics,
            options,
        })
    }
}

/// A bare name goes before the solver's core, since most tactics only simplify.
fn read_tactic(text: &str, target: Option<&Target>) -> Result<Command> {
    let forest = Forest::read(text)
        .ok()
        .filter(|forest| forest.roots().count() == 1);
    let root = forest.as_ref().and_then(|forest| forest.roots().next());
    let root =
        root.with_context(|| format!("--tactic `{text}` is neither a name nor one expression"))?;
    let tactic = if root.is_list() {
        Tactic::as_written(root.text().into())
    } else {
        Tactic::before_core(&[root.text()])
    };
    if let Some(target) = target {
        let (name, solver) = (target.name(), target.solver());
        ensure!(
            target.dialect().syntax(Syntax::Tactic).is_some(),
            "{name} has no tactics"
        );
        ensure!(
            takes_tactic(target.dialect(), &tactic),
            "{name} does not have the tactic `{text}`"
        );
        ensure!(
            !solver.user_has_set_any_of(tactic.text()),
            "the tactic `{text}` would override an option of --solver"
        );
        if let Some(doubt) = solver.doubt_about_tactic(tactic.text()) {
            bail!("no answer under --tactic {text} could be judged: {doubt}");
        }
    }
    Ok(Command::CheckUsing(tactic))
}

fn takes_tactic(dialect: &Dialect, tactic: &Tactic) -> bool {
    dialect.syntax(Syntax::Tactic).is_some()
        && dialect.accepts(&format!("(check-sat-using {tactic})"))
}

fn matching_options(wanted: &str, target: &Target) -> Result<Vec<Vec<Command>>> {
    let (names, value) = wanted
        .split_once('=')
        .map_or((wanted, None), |(names, value)| (names, Some(value)));
    let pattern = Pattern::new(&canonical_name(names))
        .with_context(|| format!("--option `{wanted}` is no pattern"))?;
    let (solver, checks) = (target.solver(), target.solver().family.self_checks());
    let matching = Vec::from_iter(
        solver
            .options()
            .iter()
            .filter(|it| pattern.matches(&canonical_name(&it.name))),
    );
    let first = matching
        .first()
        .with_context(|| format!("{} lists no option that matches `{names}`", target.name()))?;
    let is_negated = names.trim_start_matches('-').starts_with("no-");
    let values = |option: &Listed| match value.or(is_negated.then_some("false")) {
        Some(value) => {
            let as_listed = option
                .values
                .iter()
                .find(|it| it.trim_matches('"') == value);
            vec![as_listed.map_or(value, String::as_str).to_owned()]
        }
        None if [checks.model, checks.core, checks.proof].contains(&Some(&option.name)) => {
            vec!["true".into()]
        }
        None => option.values.clone(),
    };
    let obstacle = |name: &str, value: &str| {
        let is_refused = || !is_thought_to_take(target, name, value);
        let own = solver
            .user_has_set(name)
            .then(|| format!("--solver sets `{name}`"));
        own.or_else(|| solver.doubt_about_option(name, value))
            .or_else(|| is_refused().then(|| format!("it refuses the value {value} for `{name}`")))
    };
    let commands = |option: &&Listed| {
        let usable = values(option)
            .into_iter()
            .filter(|value| obstacle(&option.name, value).is_none());
        Vec::from_iter(usable.map(|value| Command::SetOption(option.name.clone(), value)))
    };
    let all = Vec::from_iter(
        matching
            .iter()
            .map(commands)
            .filter(|commands| !commands.is_empty()),
    );
    if all.is_empty() {
        let name = &first.name;
        let cause = match values(first).first() {
            Some(value) => obstacle(name, value),
            None => solver
                .user_has_set(name)
                .then(|| format!("--solver sets `{name}`")),
        };
        let cause = cause.unwrap_or_else(|| format!("smtquake knows no value that is safe to draw; name one, as in `--option {name}=VALUE`"));
        bail!(
            "no option of {} that matches `{names}` can be set: {cause}",
            target.name()
        );
    }
    Ok(all)
}

impl SolverAim<'_> {
    /// The solver's, as far as the tier and the logic allow.
    pub fn dialect(&self, tier: Tier, logic: Option<&str>) -> Dialect {
        let (mut dialect, family) = (self.rater.dialect().clone(), self.rater.family());
        if tier < Tier::Experimental {
            dialect = dialect
                .without(move |features| family.experimental_feature(features).map(String::from));
        }
        if let Some(logic) = logic.and_then(Logic::named) {
            dialect = dialect.without(move |features| {
                (!logic.allows(features)).then(|| "more than its logic allows".into())
            });
        }
        dialect
    }

    /// The tier whose share pays for a case of this one. What the user aims at does not count against the shares.
    pub fn share_of(&self, tier: Tier) -> Tier {
        if tier <= self.least {
            Tier::Supported
        } else {
            tier
        }
    }

    /// The tactic and the option for one case. `None` if the solver refuses every option drawn.
    pub fn draw_choices(&self, rng: &mut Rng) -> Option<Vec<Command>> {
        let mut choices = Vec::from_iter(
            (!self.tactics.is_empty())
                .then(|| rng.pick(&self.tactics).cloned())
                .flatten(),
        );
        if !self.options.is_empty() {
            let is_taken = |command: &&Command| matches!(command, Command::SetOption(name, value) if self.rater.0.is_some_and(|it| can_set(it, name, value)));
            let mut drawn = (0..OPTION_DRAWS).filter_map(|_| {
                let values = rng.pick(&self.options)?;
                rng.pick(values)
            });
            choices.push(drawn.find(is_taken)?.clone());
        }
        Some(choices)
    }

    /// The file's script as a seed for this solver, or why it cannot be one. A part of a built-in seed will do, so
    /// that there are seeds for the smallest solver and the narrowest logic.
    pub fn seed(&self, file: &SeedFile, script: &Script) -> Result<Seed, String> {
        let part = || {
            Seed::of_readable_parts(script, &self.dialect(self.most, self.logic.as_deref()))
                .and_then(|it| self.fit(it))
        };
        let whole = Seed::new(script, self.rater.dialect()).and_then(|it| self.fit(it));
        whole.or_else(|reason| {
            let has_theory = |part: &Seed| {
                part.features.theories.iter().any(|it| *it != Theory::Core)
                    || Features::of_script(script).theories.len() == 1
            };
            file.is_built_in()
                .then(part)
                .and_then(Result::ok)
                .filter(has_theory)
                .ok_or(reason)
        })
    }

    fn fit(&self, mut seed: Seed) -> Result<Seed, String> {
        if let Some(logic) = &self.logic {
            if !seed.features.fits(logic) {
                return Err(format!("it is not in the logic {logic}"));
            }
            seed.logic = Some(logic.clone());
        } else if !seed.features.has(Theory::HigherOrder)
            && seed.logic.as_deref() == Some("HO_ALL")
            && self.most < Tier::Experimental
        {
            seed.logic = Some("ALL".into());
        }
        if let Some(feature) = self
            .rater
            .family()
            .experimental_feature(&seed.features)
            .filter(|_| self.most < Tier::Experimental)
        {
            return Err(format!(
                "it uses {feature}, which is beyond the tier `{}`",
                self.most
            ));
        }
        let solver = self.rater.0.map(Target::solver);
        seed.options.retain(|it| !matches!(it, Command::SetOption(name, _) if solver.is_some_and(|solver| solver.user_has_set(name))));
        seed.tactic.take_if(|it| {
            !tactic::is_safe(it.text())
                || !takes_tactic(self.rater.dialect(), it)
                || solver.is_some_and(|solver| solver.user_has_set_any_of(it.text()))
        });
        Ok(seed)
    }

    /// The tier that its cases have if they keep its options, its tactic and these flags, as far as they may.
    pub fn tier_of_seed(&self, seed: &Seed, flags: &[String]) -> Tier {
        let mut script = seed.script();
        script
            .commands
            .extend(seed.tactic.clone().map(Command::CheckUsing));
        self.rater
            .tier(&script, &seed.features, flags)
            .min(self.most)
    }
}
