//! Reading the commands that the standard lacks: objectives, questions and Horn rules.

use dashu_ratio::RBig;

use super::Reader;
use crate::horn::Clause;
use crate::logic::numeral;
use crate::question::{Objective, Question, Synthesis};
use crate::script::Command;
use crate::sexpr::Sexpr;
use crate::sort::Sort;
use crate::tactic::Tactic;
use crate::term::{Binder, SymbolId, TermId, Terms};

/// What these commands need of those before them.
#[derive(Default)]
pub(super) struct Extensions {
    last_synthesis: Option<Question>,
    relations: Vec<SymbolId>,
    rule_variables: Vec<SymbolId>,
}

fn written(items: &[Sexpr]) -> String {
    Vec::from_iter(items.iter().map(|item| item.text())).join(" ")
}

impl Reader {
    /// `None` for any other command, and for one in a form that we do not know.
    pub(super) fn extension(&mut self, name: &str, sexpr: Sexpr) -> Option<Command> {
        let (args, mark) = (
            Vec::from_iter(sexpr.items().skip(1)),
            self.scope.terms.mark(),
        );
        let command = match name {
            "maximize" | "minimize" | "assert-soft" => {
                self.objective(name, &args).map(Command::Objective)
            }
            "declare-rel" | "declare-var" | "rule" | "query" => self.of_rules(name, &args),
            "get-consequences" => self.consequences(&args),
            _ => self.question(name, &args).map(Command::Ask),
        };
        // A term that could not be read may have left its variables bound.
        command.is_none().then(|| self.scope.terms.undo(mark));
        command
    }

    fn formula(&mut self, sexpr: Sexpr) -> Option<TermId> {
        self.term_of(sexpr, &Sort::Bool).ok()
    }

    fn objective(&mut self, name: &str, args: &[Sexpr]) -> Option<Objective> {
        let (&first, keywords) = args.split_first()?;
        if name != "assert-soft" {
            let term = self.term(first).ok().filter(|_| keywords.is_empty())?;
            let sort = self.terms.sort(term);
            let sense = if name == "maximize" {
                Objective::Maximize
            } else {
                Objective::Minimize
            };
            return (sort.is_numeric() || matches!(sort, Sort::BitVec(_))).then(|| sense(term));
        }
        let (formula, mut weight, mut group) = (self.formula(first)?, RBig::ONE, None);
        for pair in keywords.chunks(2) {
            match (pair[0].text(), *pair.get(1)?) {
                (":id", name) => group = Some(name.symbol()?.into()),
                (":weight", value) => {
                    let term = self.term(value).ok().filter(|_| !value.is_list())?;
                    weight = numeral(&self.terms, term)?;
                }
                _ => return None,
            }
        }
        Some(Objective::Soft {
            formula,
            weight,
            group,
        })
    }

    fn consequences(&mut self, args: &[Sexpr]) -> Option<Command> {
        let &[assumptions, constants] = args else {
            return None;
        };
        (assumptions.is_list() && constants.is_list()).then_some(())?;
        let assumptions = self.formulas(assumptions.items()).ok()?;
        let constants = constants.items().map(|it| self.term(it).ok());
        Some(Command::Consequences(
            assumptions,
            constants.collect::<Option<_>>()?,
        ))
    }

    fn question(&mut self, name: &str, args: &[Sexpr]) -> Option<Question> {
        let is_new_name = |it: &Sexpr| {
            it.symbol().is_some_and(|it| {
                self.scope.terms.get(it).is_empty() && !["true", "false"].contains(&it)
            })
        };
        Some(match (name, args) {
            ("simplify", [term, keywords @ ..]) => {
                Question::Simplify(self.term(*term).ok()?, written(keywords))
            }
            ("apply", [_, ..]) => Question::Apply(Tactic::as_written(written(args))),
            ("get-qe", [formula]) => Question::Eliminate(self.formula(*formula)?),
            ("get-interpolant" | "get-abduct", [own_name, conjecture, grammar @ ..])
                if is_new_name(own_name) =>
            {
                self.extensions.last_synthesis = None;
                let kind = if name == "get-abduct" {
                    Question::Abduct
                } else {
                    Question::Interpolant
                };
                let question = kind(Synthesis {
                    name: own_name.symbol()?.into(),
                    conjecture: self.formula(*conjecture)?,
                    grammar: written(grammar),
                    is_next: false,
                });
                self.extensions.last_synthesis.insert(question).clone()
            }
            ("get-interpolant", [first, second]) => {
                Question::InterpolantOfPair(self.formula(*first)?, self.formula(*second)?)
            }
            ("get-interpolant", parts @ [_]) | ("get-interpolants", parts @ [_, ..]) => {
                let part = |it: &Sexpr| it.is_list().then(|| self.formulas(it.items()).ok())?;
                Question::InterpolantsOfParts {
                    parts: parts.iter().map(part).collect::<Option<_>>()?,
                    is_sequence: name == "get-interpolants",
                }
            }
            _ => match (name, self.extensions.last_synthesis.clone()?) {
                ("get-interpolant-next", Question::Interpolant(it)) => {
                    Question::Interpolant(Synthesis {
                        is_next: true,
                        ..it
                    })
                }
                ("get-abduct-next", Question::Abduct(it)) => Question::Abduct(Synthesis {
                    is_next: true,
                    ..it
                }),
                _ => return None,
            },
        })
    }

    fn of_rules(&mut self, name: &str, args: &[Sexpr]) -> Option<Command> {
        Some(match (name, args) {
            ("declare-rel", &[name, sorts]) => {
                let relation = self
                    .new_symbol(name, self.sorts(sorts).ok()?, Sort::Bool)
                    .ok()?;
                self.extensions.relations.push(relation);
                Command::Declare(relation)
            }
            ("declare-var", &[name, sort]) => {
                let variable = self
                    .new_symbol(name, Vec::new(), self.sort(sort).ok()?)
                    .ok()?;
                self.extensions.rule_variables.push(variable);
                Command::DeclareVariable(variable)
            }
            ("rule", &[formula] | &[formula, _]) => {
                let formula = self.formula(formula)?;
                let mut symbols = self.terms.declared_in(&[formula]);
                symbols.retain(|it| self.extensions.rule_variables.contains(it));
                let bind = |constant| {
                    let symbol = self.terms.symbol(constant).clone();
                    (
                        self.terms.call(constant, &[]),
                        self.terms.fresh_variable(&symbol.name, symbol.result),
                    )
                };
                let pairs = Vec::from_iter(symbols.into_iter().map(bind));
                let body = self.terms.substitute(formula, &pairs);
                Command::Rule(self.terms.quantify(
                    Binder::Forall,
                    &Vec::from_iter(pairs.iter().map(|it| it.1)),
                    body,
                ))
            }
            ("query", [name, keywords @ ..]) => {
                let only_print = |pair: &[Sexpr]| {
                    ["certificate", "answer"]
                        .iter()
                        .any(|it| pair[0].text().replace('_', "-") == format!(":print-{it}"))
                };
                keywords.chunks(2).all(only_print).then_some(())?;
                let mut relations = self.extensions.relations.iter().rev().copied();
                let relation =
                    relations.find(|&it| Some(&*self.terms.symbol(it).name) == name.symbol())?;
                Command::Reach(relation, Clause::of_emptiness(&mut self.terms, relation))
            }
            _ => return None,
        })
    }
}

impl Extensions {
    /// Why a script's rules may not mean what Horn clauses do.
    pub(super) fn doubt(&self, terms: &Terms, commands: &[Command]) -> Option<&'static str> {
        let is_of_rules = |it: &Command| {
            matches!(
                it,
                Command::Rule(_) | Command::Reach(..) | Command::DeclareVariable(_)
            )
        };
        commands.iter().any(is_of_rules).then_some(())?;
        commands.iter().find_map(|command| match command {
            Command::Rule(rule) => {
                let has_only_relations = terms
                    .declared_in(&[*rule])
                    .iter()
                    .all(|it| self.relations.contains(it));
                let is_horn = Clause::of(terms, *rule).is_some_and(|clause| clause.head.is_some());
                (!is_horn || !has_only_relations)
                    .then_some("a rule is no Horn clause over the declared relations")
            }
            Command::Reach(..) => None,
            Command::Declare(symbol) if self.relations.contains(symbol) => None,
            Command::Declare(_)
            | Command::Assert(_)
            | Command::Push(_)
            | Command::ResetAssertions
            | Command::Objective(_) => Some("it mixes rules with constants, assertions or scopes"),
            _ => command
                .is_check()
                .then_some("it mixes rules with `check-sat`"),
        })
    }
}
