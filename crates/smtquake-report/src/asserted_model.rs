//! A model as commands of a script: equations for its constants, and definitions for its functions.

use std::collections::HashSet;
use std::sync::Arc;

use smtquake_lang::eval::partial_applications;
use smtquake_lang::print::{print_model, print_term};
use smtquake_lang::read::{Escapes, ReadModel, read_model};
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Evaluator, Model, TermId, Unknown};

use super::trigger::{Statement, Trigger};

struct Definition {
    name: String,
    text: String,
    /// The symbols in its body.
    mentions: Vec<String>,
}

#[derive(Default)]
pub struct AssertedModel {
    /// Declares the members of uninterpreted sorts, and tells them apart.
    members: String,
    /// Asserts that those sorts have no other members.
    closures: String,
    /// Of the script's functions, and of the model's own helpers.
    definitions: Vec<Definition>,
    /// For constants, and for operators where the standard leaves them open.
    pub equations: Vec<String>,
}

impl AssertedModel {
    /// `None` if the model cannot be read, or is ill-sorted.
    pub fn of(trigger: &Trigger, query: &Query, model: &str) -> Option<AssertedModel> {
        let script = &trigger.script;
        let mut read = read_model(model, script, query, Escapes::Standard).ok()?;
        read.ill_sorted.is_none().then_some(())?;
        let open_points = open_points(&mut read, &query.assertions);
        let mut constants = HashSet::new();
        let declared = script.declared(query);
        for symbol in declared.filter(|&symbol| script.terms.symbol(symbol).params.is_empty()) {
            constants.insert(&*script.terms.symbol(symbol).name);
            // A value stands alone, where its definition may name the model's helpers.
            let constant = read.terms.call(symbol, &[]);
            if let Ok(value) = Evaluator::new(&read.terms, &read.model).value(constant)
                && value.is_canonical()
            {
                read.model.assign(symbol, value);
            }
        }

        let printed = trigger.respell(&print_model(&Arc::new(read.terms), &read.model, |_| true));
        let forest = Forest::read(&printed).ok()?;
        let entries: Vec<Sexpr> = forest.roots().next()?.items().collect();
        let headed = |head| {
            entries
                .iter()
                .copied()
                .filter(move |entry| entry.head() == Some(head))
        };
        let mut asserted = AssertedModel {
            members: members(&headed("declare-fun").collect::<Vec<_>>()),
            closures: headed("forall").filter_map(closure).collect(),
            ..AssertedModel::default()
        };
        for entry in headed("define-fun") {
            let [_, name, _, _, body] = entry.exactly()?;
            if constants.contains(name.symbol()?) {
                asserted
                    .equations
                    .push(format!("(= {} {})", name.text(), body.text()));
            } else {
                let (name, text) = (name.symbol()?.to_owned(), format!("{}\n", entry.text()));
                asserted.definitions.push(Definition {
                    name,
                    text,
                    mentions: symbols(body.text()),
                });
            }
        }
        asserted
            .equations
            .extend(open_points.iter().map(|equation| trigger.respell(equation)));
        Some(asserted)
    }

    /// Only these equations.
    pub fn of_equations(equations: Vec<String>) -> AssertedModel {
        AssertedModel {
            equations,
            ..AssertedModel::default()
        }
    }

    pub fn has_escapes(&self) -> bool {
        let definitions = self.definitions.iter().map(|definition| &definition.text);
        definitions
            .chain(&self.equations)
            .any(|text| text.contains("\\u"))
    }

    /// The statement's commands with the model's, short of a logic and a check.
    pub fn commands(&self, statement: &Statement, is_closed: bool) -> String {
        let mut text = format!("{}{}", statement.sorts, self.members);
        text.extend(is_closed.then_some(&*self.closures));
        let (functions, others): (Vec<_>, Vec<_>) = statement
            .declared
            .iter()
            .partition(|(name, _)| self.definition(name).is_some());
        text.extend(others.iter().map(|(_, declaration)| &**declaration));
        let mut needed: Vec<String> = functions.iter().map(|(name, _)| name.clone()).collect();
        needed.extend(self.equations.iter().flat_map(|equation| symbols(equation)));
        text.extend(self.in_order(&needed).map(|definition| &*definition.text));
        text += &statement.rest;
        text.extend(
            self.equations
                .iter()
                .map(|equation| format!("(assert {equation})\n")),
        );
        text
    }

    fn definition(&self, name: &str) -> Option<&Definition> {
        self.definitions
            .iter()
            .find(|definition| definition.name == name)
    }

    /// The needed definitions, each after those that it mentions. A model may list them in any order.
    fn in_order(&self, needed: &[String]) -> impl Iterator<Item = &Definition> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut stack: Vec<_> = needed
            .iter()
            .rev()
            .filter_map(|it| Some((self.definition(it)?, false)))
            .collect();
        while let Some((definition, is_ready)) = stack.pop() {
            if is_ready {
                order.push(definition);
            } else if seen.insert(&definition.name) {
                stack.push((definition, true));
                let mentioned = definition.mentions.iter();
                stack.extend(mentioned.filter_map(|it| Some((self.definition(it)?, false))));
            }
        }
        order.into_iter()
    }
}

fn symbols(text: &str) -> Vec<String> {
    let all = |forest: Forest| {
        let names = forest.preorder().filter_map(Sexpr::symbol);
        names.map(str::to_owned).collect()
    };
    Forest::read(text).map(all).unwrap_or_default()
}

/// Equations such as `(= (div 7 0) 3)`, for what the model says where the standard says nothing.
fn open_points(read: &mut ReadModel, assertions: &[TermId]) -> Vec<String> {
    let applications = partial_applications(&read.terms, assertions);
    let literal = |read: &mut ReadModel, term: TermId| {
        let value = Evaluator::new(&read.terms, &read.model).value(term).ok()?;
        read.terms.literal(&value, &read.terms.sort(term).clone())
    };
    let equation = |application: TermId| {
        let args = read.terms.node(application).args.clone();
        let literals = args.iter().map(|&arg| literal(read, arg));
        let args = literals.collect::<Option<Vec<_>>>()?;
        let point = read.terms.with_args(application, &args);
        let by_standard = Evaluator::new(&read.terms, &Model::default()).value(point);
        matches!(by_standard, Err(Unknown::Unspecified(_))).then_some(())?;
        let value = literal(read, point)?;
        Some(format!(
            "(= {} {})",
            print_term(&read.terms, point),
            print_term(&read.terms, value)
        ))
    };
    let mut equations: Vec<String> = applications.into_iter().filter_map(equation).collect();
    equations.sort();
    equations.dedup();
    equations
}

fn members(declarations: &[Sexpr]) -> String {
    let mut text = String::new();
    for universe in
        declarations.chunk_by(|a, b| a.item(3).map(Sexpr::text) == b.item(3).map(Sexpr::text))
    {
        text.extend(universe.iter().map(|member| format!("{}\n", member.text())));
        let members = universe.iter().filter_map(|member| member.item(1));
        let names: Vec<&str> = members.map(Sexpr::text).collect();
        text.extend(
            (names.len() > 1).then(|| format!("(assert (distinct {}))\n", names.join(" "))),
        );
    }
    text
}

/// Not every solver takes an `or` of one argument.
fn closure(entry: Sexpr) -> Option<String> {
    let [_, variable, cases] = entry.exactly()?;
    let cases = cases.exactly::<2>().map_or(cases, |[_, only]| only);
    Some(format!(
        "(assert (forall {} {}))\n",
        variable.text(),
        cases.text()
    ))
}
