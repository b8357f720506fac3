//! A few of the solver's own options on a case, its own checks, and queries whose replies we check.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::Features;
use smtquake_lang::question::Extension;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Script};

use super::Layer;
use super::queries::{self, ask_for_cores, ask_for_values};
use crate::storm::tactic;
use crate::{Case, Claim, Context, SolverOption};

const MAX_OPTIONS: u32 = 4;

const ASKS_FOR_VALUE: &str = "(set-option :produce-models true)(set-logic ALL)(declare-fun p () Bool)(assert p)(check-sat)(get-value (p))";
const ASKS_FOR_CORE: &str = "(set-option :produce-unsat-cores true)(set-logic ALL)(assert (! false :named a))(check-sat)(get-unsat-core)";

const ASKS_FOR_ASSUMPTIONS: &str = "(set-option :produce-unsat-assumptions true)(set-logic ALL)(declare-fun p () Bool)(assert p)(check-sat-assuming ((not p)))(get-unsat-assumptions)";
const ASKS_FOR_ASSIGNMENT: &str = "(set-option :produce-assignments true)(set-logic ALL)(declare-fun p () Bool)(assert (! p :named a))(check-sat)(get-assignment)";

/// The options that govern some commands.
struct Module {
    prefix: &'static str,
    commands: &'static [Extension],
    bears_on_checks: bool,
}

const MODULES: [Module; 4] = [
    Module {
        prefix: "opt.",
        commands: &[Extension::Objectives],
        bears_on_checks: false,
    },
    Module {
        prefix: "fp.",
        commands: &[Extension::Horn, Extension::Rules],
        bears_on_checks: false,
    },
    Module {
        prefix: "interpolants-",
        commands: &[Extension::Interpolant, Extension::InterpolantsOfParts],
        bears_on_checks: false,
    },
    Module {
        prefix: "rewriter.",
        commands: &[Extension::Simplify],
        bears_on_checks: true,
    },
];
/// The share of the cases with a module's commands that get only its options. They are few among all.
const OWN_MODULE_CHANCE: f64 = 0.8;

/// Words by which an option's name shows what it is for.
const SUBJECTS: [(&[Theory], &str); 8] = [
    (
        &[Theory::Strings, Theory::Sequences],
        "str string strings seq re regexp",
    ),
    (
        &[Theory::BitVectors, Theory::Floats],
        "bv bitblast bitwise bit2bool sat",
    ),
    (
        &[Theory::Ints, Theory::Reals, Theory::Strings],
        "arith nl nlsat lp simplex algebraic dio miplib som pb",
    ),
    (&[Theory::Floats], "fp fpa"),
    (&[Theory::Arrays], "array arrays store select"),
    (&[Theory::Datatypes], "dt cdt datatypes"),
    (
        &[Theory::Sets, Theory::Bags, Theory::Relations],
        "sets bags",
    ),
    (
        &[Theory::Quantifiers],
        "qi pi nnf quant quantifiers mbqi cegqi cbqi qcf fmf inst trigger triggers macros conjecture",
    ),
];

pub struct Options;

impl Layer for Options {
    fn name(&self) -> &'static str {
        "options"
    }

    fn about(&self) -> &'static str {
        "sets some of the solver's options and own checks, and asks for values, cores and consequences"
    }

    fn default_chance(&self) -> f64 {
        0.15
    }

    fn sets_options(&self) -> bool {
        true
    }

    fn takes_extensions(&self) -> bool {
        true
    }

    fn apply(&self, case: &mut Case, context: &mut Context) {
        let (catalogue, features) = (context.solvers.options(), Features::of_script(&case.script));
        let mut settings = random_settings(catalogue, &case.script, &features, context);
        let may_be = |word| {
            case.expect
                .iter()
                .any(|expect| [word, "unknown"].contains(&expect.word()))
        };
        let (may_be_sat, may_be_unsat) = (may_be("sat"), may_be("unsat"));
        let solvers = context.solvers;
        let mut turn_on = |claim| {
            let name = solvers.self_check(claim);
            let listed = name.filter(|name| catalogue.iter().any(|option| option.name == *name));
            settings.extend(listed.map(|name| (name.to_owned(), "true".to_owned())));
        };

        let mut asks_for_core = false;
        let is_simple = queries::ends_with_its_check(case);
        match context.rng.below(11) {
            _ if case.script.extensions().next().is_some() => {}
            0 | 1 if may_be_sat => turn_on(Claim::Model),
            2 | 3 if may_be_sat && context.dialect.accepts(ASKS_FOR_VALUE) => {
                ask_for_values(case, context)
            }
            4 if may_be_unsat => turn_on(Claim::Proof),
            5 | 6
                if may_be_unsat
                    && !features.syntax.contains(&Syntax::Tactic)
                    && has_cores(context.dialect) =>
            {
                asks_for_core = true;
                turn_on(Claim::Core);
                ask_for_cores(case);
            }
            7 if may_be_unsat && is_simple && context.dialect.accepts(ASKS_FOR_ASSUMPTIONS) => {
                queries::ask_for_unsat_assumptions(case, context)
            }
            8 if may_be_sat && is_simple && context.dialect.accepts(ASKS_FOR_ASSIGNMENT) => {
                queries::ask_for_assignment(case, context)
            }
            9 if may_be_sat
                && is_simple
                && context.dialect.is_probed()
                && solvers.has(Extension::Consequences) =>
            {
                queries::ask_for_consequences(case, context)
            }
            _ => use_tactic(&mut case.script, &features, context),
        }
        settings.extend(asks_for_core.then(|| ("produce-unsat-cores".into(), "true".into())));
        let is_new = |name: &str| {
            !case
                .script
                .commands
                .iter()
                .any(|c| matches!(c, Command::SetOption(old, _) if old == name))
        };
        settings.retain(|(name, _)| is_new(name));
        case.script.commands.splice(
            0..0,
            settings
                .into_iter()
                .map(|(name, value)| Command::SetOption(name, value)),
        );
    }
}

fn has_cores(dialect: &Dialect) -> bool {
    dialect.accepts(ASKS_FOR_CORE)
}

/// The case with the solver's own checks of its proofs and unsat cores turned on. `None` if the solver has none
/// that the case lacks.
pub fn with_self_checks(case: &Case, context: &Context) -> Option<Case> {
    case.script.extensions().next().is_none().then_some(())?;
    let commands = &case.script.commands;
    let is_set = |name: &str| {
        commands
            .iter()
            .any(|it| matches!(it, Command::SetOption(set, _) if set == name))
    };
    let is_listed = |name: &&str| {
        context
            .solvers
            .options()
            .iter()
            .any(|option| option.name == *name)
    };
    let check_of = |claim| {
        context
            .solvers
            .self_check(claim)
            .filter(is_listed)
            .filter(|name| !is_set(name))
    };
    let keeps_cores = commands.iter().all(|it| it.tactic().is_none()) && has_cores(context.dialect);
    let core = check_of(Claim::Core).filter(|_| keeps_cores);
    let mut names: Vec<&str> = check_of(Claim::Proof).into_iter().chain(core).collect();
    let mut checked = (!names.is_empty()).then(|| case.clone())?;
    if core.is_some() && !is_set("produce-unsat-cores") {
        names.push("produce-unsat-cores");
        ask_for_cores(&mut checked);
    }
    let settings = names
        .into_iter()
        .map(|name| Command::SetOption(name.into(), "true".into()));
    checked.script.commands.splice(0..0, settings);
    Some(checked)
}

/// Options for theories that the case does not have are left out, and those for its own come more often.
fn random_settings(
    catalogue: &[SolverOption],
    script: &Script,
    features: &Features,
    context: &mut Context,
) -> Vec<(String, String)> {
    let mut settings: Vec<(String, String)> = Vec::new();
    let wanted = context.rng.between(1, MAX_OPTIONS) as usize;
    let is_used = |module: &Module| script.extensions().any(|it| module.commands.contains(&it));
    let own = MODULES
        .iter()
        .find(|it| is_used(it) && context.rng.chance(OWN_MODULE_CHANCE));
    let of_module = |module: &Module| {
        let is_own = |it: &&SolverOption| it.name.starts_with(module.prefix);
        Vec::from_iter(catalogue.iter().filter(is_own).cloned())
    };
    let own = own.map(of_module).filter(|it| !it.is_empty());
    let catalogue = own.as_deref().unwrap_or(catalogue);
    for _ in 0..50 * wanted {
        let drawn = context.pick_named(catalogue, |option| &option.name);
        let Some(option) = drawn.filter(|_| settings.len() < wanted) else {
            break;
        };
        let words: Vec<&str> = option.name.split(['.', '_', '-']).collect();
        let mut subjects = SUBJECTS
            .iter()
            .filter(|(_, signs)| signs.split(' ').any(|sign| words.contains(&sign)))
            .peekable();
        let module = MODULES
            .iter()
            .find(|it| !it.bears_on_checks && option.name.starts_with(it.prefix));
        let chance = match (module, subjects.peek()) {
            (Some(module), _) => is_used(module).into(),
            (_, None) => 0.4,
            _ => subjects
                .all(|(theories, _)| theories.iter().any(|&theory| features.has(theory)))
                .into(),
        };
        if context.rng.chance(chance) && settings.iter().all(|(name, _)| *name != option.name) {
            let drawn = context.rng.pick(&option.values);
            settings.extend(drawn.map(|value| (option.name.clone(), value.clone())));
        }
    }
    settings
}

fn use_tactic(script: &mut Script, features: &Features, context: &mut Context) {
    let Some(tactic) = tactic::draw(features, context) else {
        return;
    };
    let commands = script.commands.iter_mut();
    for command in commands.filter(|command| matches!(command, Command::Check)) {
        *command = Command::CheckUsing(tactic.clone());
    }
}
