//! Commands that the `options` layer puts after a case's checks, and whose replies the oracles judge.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smtquake_lang::logic::Features;
use smtquake_lang::term::Attribute;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Head, Request, Script, Sort, TermId, Terms};

use crate::{Case, Context, Expect};

const MAX_VALUES: u32 = 6;
const MAX_ASSUMPTIONS: u32 = 5;

/// Puts `query` after each check whose expectation is not `unless`.
fn after_checks(
    case: &mut Case,
    unless: &str,
    mut query: impl FnMut(&Script, usize) -> Option<Command>,
) {
    let (mut commands, mut check) = (Vec::new(), 0);
    for command in &case.script.commands {
        commands.push(command.clone());
        if command.is_check() {
            let is_wanted = case.expect.get(check).map(Expect::word) != Some(unless);
            commands.extend(is_wanted.then(|| query(&case.script, check)).flatten());
            check += 1;
        }
    }
    case.script.commands = commands;
}

/// A few of the closed subterms of a check that have no quantifier.
fn some_subterms(
    script: &Script,
    check: usize,
    is_wanted: fn(&Sort) -> bool,
    context: &mut Context,
) -> Vec<TermId> {
    let mut terms = script.terms.postorder(&script.query(check).assertions);
    terms.retain(|&term| {
        let node = script.terms.node(term);
        let is_term = !matches!(node.head, Head::Const(_) | Head::Note(_) | Head::Bind(..));
        is_term && node.is_closed() && node.size < 30 && is_wanted(&node.sort)
    });
    context.rng.shuffle(&mut terms);
    terms.truncate(context.rng.between(1, MAX_VALUES) as usize);
    terms.retain(|&term| !Features::of_terms(&script.terms, &[term]).has(Theory::Quantifiers));
    terms
}

fn turn_on(case: &mut Case, option: &str) {
    case.script
        .commands
        .insert(0, Command::SetOption(option.into(), "true".into()));
}

pub fn ask_for_values(case: &mut Case, context: &mut Context) {
    after_checks(case, "unsat", |script, check| {
        let terms = some_subterms(
            script,
            check,
            |sort| !matches!(sort, Sort::RegLan | Sort::Fun(_)),
            context,
        );
        (!terms.is_empty()).then_some(Command::GetValue(terms))
    });
    if case
        .script
        .commands
        .iter()
        .any(|command| matches!(command, Command::GetValue(_)))
    {
        turn_on(case, "produce-models");
    }
}

fn named(terms: &mut Terms, formula: TermId, name: String) -> TermId {
    terms.make(
        Head::Note([Attribute::Named(name.into())].into()),
        &[formula],
        Sort::Bool,
    )
}

fn unused_names(terms: &Terms) -> impl Iterator<Item = String> {
    (0..)
        .map(|number| format!("named{number}"))
        .filter(|name| !terms.has_name(name))
}

pub fn ask_for_cores(case: &mut Case) {
    let (mut terms, mut names) = (
        Terms::fork(&case.script.terms),
        unused_names(&case.script.terms),
    );
    for command in &mut case.script.commands {
        if let Command::Assert(formula) = command
            && let Some(name) = names.next()
        {
            *formula = named(&mut terms, *formula, name);
        }
    }
    drop(names);
    case.script.terms = Arc::new(terms);
    after_checks(case, "sat", |_, _| Some(Command::Get(Request::UnsatCore)));
}

/// The functions below need a case that ends with its only check, and that a plain one.
pub fn ends_with_its_check(case: &Case) -> bool {
    case.expect.len() == 1 && case.script.commands.last() == Some(&Command::Check)
}

/// Names some subformulas, in assertions that say nothing.
pub fn ask_for_assignment(case: &mut Case, context: &mut Context) {
    let mut formulas = some_subterms(&case.script, 0, |sort| *sort == Sort::Bool, context);
    // A repeated part is printed with `let`, under which cvc5 takes no name.
    formulas.retain(|&formula| {
        let applications = |parts: Vec<TermId>| {
            Vec::from_iter(
                parts
                    .into_iter()
                    .flat_map(|it| case.script.terms.node(it).args.clone()),
            )
        };
        let mut args = applications(case.script.terms.postorder(&[formula]));
        args.retain(|&arg| case.script.terms.node(arg).size > 1);
        args.iter().collect::<FxHashSet<_>>().len() == args.len()
    });
    let mut terms = Terms::fork(&case.script.terms);
    case.script.commands.pop();
    for (formula, name) in formulas.into_iter().zip(unused_names(&case.script.terms)) {
        let cases = [named(&mut terms, formula, name), terms.boolean(true)];
        case.script.commands.push(Command::Assert(terms.or(&cases)));
    }
    case.script
        .commands
        .extend([Command::Check, Command::Get(Request::Assignment)]);
    case.script.terms = Arc::new(terms);
    turn_on(case, "produce-assignments");
}

/// Takes the check away, and makes some assertions hold only under new literals, which it gives.
fn into_assumptions(case: &mut Case, context: &mut Context) -> Vec<TermId> {
    let (mut terms, mut literals, mut guarded) =
        (Terms::fork(&case.script.terms), Vec::new(), Vec::new());
    case.script.commands.pop();
    for _ in 0..context.rng.between(1, MAX_ASSUMPTIONS) {
        let Some(Command::Assert(formula)) = case
            .script
            .commands
            .pop_if(|it| matches!(it, Command::Assert(_)))
        else {
            break;
        };
        let ((symbol, flag), truth) = (
            terms.fresh_constant("assumed", Sort::Bool),
            context.rng.chance(0.7),
        );
        let literal = terms.signed(flag, truth);
        guarded.extend([
            Command::Declare(symbol),
            Command::Assert(terms.implies(literal, formula)),
        ]);
        literals.push(literal);
        if let Expect::Sat(witness) = &mut case.expect[0] {
            Arc::make_mut(witness).assign(symbol, truth.into());
        }
    }
    case.script.commands.append(&mut guarded);
    case.script.terms = Arc::new(terms);
    literals
}

pub fn ask_for_unsat_assumptions(case: &mut Case, context: &mut Context) {
    let assumptions = into_assumptions(case, context);
    if assumptions.is_empty() {
        return case.script.commands.push(Command::Check);
    }
    case.script.commands.extend([
        Command::CheckAssuming(assumptions),
        Command::Get(Request::UnsatAssumptions),
    ]);
    turn_on(case, "produce-unsat-assumptions");
}

pub fn ask_for_consequences(case: &mut Case, context: &mut Context) {
    let (terms, query) = (case.script.terms.clone(), case.script.query(0));
    let mut constants = terms.postorder(&query.assertions);
    constants.retain(|&term| {
        let is_declared = matches!(terms.node(term).head, Head::Call(it) if terms.symbol(it).definition.is_none());
        is_declared && terms.node(term).args.is_empty() && matches!(terms.sort(term), Sort::Bool | Sort::Int | Sort::BitVec(_))
    });
    context.rng.shuffle(&mut constants);
    constants.truncate(MAX_VALUES as usize);
    if !constants.is_empty() {
        let assumptions = into_assumptions(case, context);
        case.script
            .commands
            .push(Command::Consequences(assumptions, constants));
    }
}
