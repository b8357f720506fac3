//! Instances of quantifiers as text, and asking a solver for those that may decide a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use smtquake_lang::model::{INSTANCE, Instance, Meaning};
use smtquake_lang::print::print_model;
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::sexpr::Forest;
use smtquake_lang::sort::Name;
use smtquake_lang::term::Binder;
use smtquake_lang::{Command, Evaluator, Head, Model, Script, SymbolId, TermId, Terms, Value};

use crate::Helper;
use crate::prover::Problem;

/// How many quantifiers of one model a solver is asked about.
const MOST_ASKED: usize = 4;
/// Enough to pass over the quantifiers that are easily decided.
const STEPS: u64 = 20_000;
const MOST_DEFINITIONS: usize = 256;

/// Each instance on a line, which may follow the text of any model.
pub fn instances_text(terms: Terms, instances: Vec<Instance>) -> Option<String> {
    let mut model = Model::default();
    model.instances = instances;
    stored_instances(&[print_model(&Arc::new(terms), &model, |_| false)])
}

/// The same for those among the texts of some models.
pub fn stored_instances(models: &[String]) -> Option<String> {
    let mut lines = String::new();
    for forest in models
        .iter()
        .filter(|text| text.contains(INSTANCE))
        .filter_map(|text| Forest::read(text).ok())
    {
        let entries = forest.preorder().filter(|it| it.head() == Some(INSTANCE));
        lines.extend(entries.flat_map(|entry| [entry.text(), "\n"]));
    }
    (!lines.is_empty()).then_some(lines)
}

/// A counterexample to each universal that the model leaves undecided, and a value for each such existential.
pub fn suggested_instances(
    helper: &dyn Helper,
    Problem {
        script,
        query,
        judged,
    }: Problem,
    model: &str,
) -> Option<String> {
    let read = read_model(model, script, query, Escapes::Standard).ok()?;
    let mut evaluator =
        Evaluator::new(&read.terms, &read.model).with_budget(STEPS + 4 * read.terms.count() as u64);
    let undecided = Vec::from_iter(
        query
            .assertions
            .iter()
            .copied()
            .filter(|&it| evaluator.truth(it).is_err()),
    );
    let mut quantifiers = read.terms.reachable(&undecided);
    quantifiers.retain(|&term| {
        let node = read.terms.node(term);
        matches!(node.head, Head::Bind(Binder::Forall | Binder::Exists, _))
            && node.is_closed()
            && evaluator.truth(term).is_err()
    });
    let sorts = query
        .declarations
        .iter()
        .map(|&position| script.commands[position].clone());
    let sorts = Vec::from_iter(
        sorts.filter(|it| matches!(it, Command::DeclareSort(..) | Command::DeclareDatatypes(_))),
    );
    let mut lines = String::new();
    for quantifier in quantifiers.into_iter().take(MOST_ASKED) {
        let Some((asking, constants)) =
            instance_script(read.terms.flattened(), &read.model, &sorts, quantifier)
        else {
            continue;
        };
        helper.suggest(judged, &asking, &mut |text| {
            let Ok(mut read) = read_model(text, &asking, &asking.query(0), Escapes::Standard)
            else {
                return false;
            };
            let values = constants.iter().filter_map(|(name, constant)| {
                let value = Evaluator::new(&read.terms, &read.model)
                    .value(*constant)
                    .ok()?;
                Some((
                    name.clone(),
                    read.terms.literal(&value, asking.terms.sort(*constant))?,
                ))
            });
            let instance = Instance(values.collect());
            lines.extend(instances_text(read.terms, vec![instance]));
            true
        });
    }
    (!lines.is_empty()).then_some(lines)
}

/// A script whose models decide the quantifier under the model, and the constant in it for each variable.
fn instance_script(
    mut terms: Terms,
    model: &Model,
    sorts: &[Command],
    quantifier: TermId,
) -> Option<(Script, Vec<(Name, TermId)>)> {
    let Head::Bind(binder, _) = terms.node(quantifier).head else {
        return None;
    };
    let (mut body, mut pairs, mut constants) = (quantifier, Vec::new(), Vec::new());
    while matches!(terms.node(body).head, Head::Bind(inner, _) if inner == binder) {
        let mut args = terms.node(body).args.clone();
        body = terms.bare(args.pop()?);
        for (symbol, variable) in terms.variables(&args).into_iter().zip(args) {
            let (_, constant) = terms.fresh_constant("instance", terms.sort(variable).clone());
            pairs.push((variable, constant));
            constants.push((terms.symbol(symbol).name.clone(), constant));
        }
    }
    let body = terms.substitute(body, &pairs);
    let goal = terms.signed(body, binder == Binder::Exists);
    for (symbol, meaning) in model.meanings() {
        if let Meaning::Defined(definition) = meaning {
            terms.symbol_mut(symbol)?.definition = Some(definition.clone());
        }
    }
    let is_member = |&term: &TermId| matches!(terms.node(term).constant(), Some(Value::Member(_)));
    (!terms.reachable(&[goal]).iter().any(is_member)).then_some(())?;
    let mut commands = [&[Command::SetLogic("ALL".into())], sorts].concat();
    commands.extend(
        declarations_for(&terms, goal)?
            .into_iter()
            .chain([Command::Assert(goal), Command::Check]),
    );
    Some((
        Script {
            terms: Arc::new(terms),
            commands,
            doubt: None,
        },
        constants,
    ))
}

/// Each after those that it calls. `None` if some call each other.
fn declarations_for(terms: &Terms, formula: TermId) -> Option<Vec<Command>> {
    let called = |parts: Vec<TermId>| -> BTreeSet<SymbolId> {
        let heads = parts.into_iter().map(|term| &terms.node(term).head);
        heads
            .filter_map(|head| {
                if let Head::Call(symbol) = head {
                    Some(*symbol)
                } else {
                    None
                }
            })
            .collect()
    };
    let body = |symbol| terms.symbol(symbol).definition.as_ref().map(|it| it.body);
    let symbols =
        Some(called(terms.reachable(&[formula]))).filter(|it| it.len() <= MOST_DEFINITIONS)?;
    let mut waiting = Vec::from_iter(
        symbols
            .into_iter()
            .map(|it| (it, called(terms.postorder(body(it).as_slice())))),
    );
    let mut commands = Vec::new();
    while !waiting.is_empty() {
        let (symbol, _) = waiting.remove(waiting.iter().position(|it| it.1.is_empty())?);
        waiting
            .iter_mut()
            .for_each(|it| it.1.retain(|&called| called != symbol));
        commands.push(if body(symbol).is_some() {
            Command::Define(symbol)
        } else {
            Command::Declare(symbol)
        });
    }
    Some(commands)
}
