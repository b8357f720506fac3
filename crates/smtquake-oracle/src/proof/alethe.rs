//! The Alethe format: each step concludes a clause, and a subproof runs from an anchor to the step that it names.

use rustc_hash::FxHashMap;
use smtquake_lang::sexpr::Sexpr;

use super::{Notation, Promise, Proof, attribute, cvc5_rules, premises_of};

struct Subproof<'t> {
    closing_step: &'t str,
    mark: usize,
    /// Whether its equations hold only once other terms stand for some variables.
    substitutes: bool,
}

pub fn read(reply: Sexpr) -> Option<Proof> {
    let mut proof = Proof::new(Notation::Cvc5);
    let (mut conclusions, mut open, mut last) =
        (FxHashMap::default(), Vec::<Subproof>::new(), None);
    for command in reply.items() {
        let Some((name, stated)) = command.item(1).zip(command.item(2)) else {
            continue;
        };
        let conclusion = match command.head() {
            Some("anchor") => {
                let subproof = enter(
                    &mut proof,
                    command,
                    open.last().is_some_and(|it| it.substitutes),
                )?;
                open.push(subproof);
                continue;
            }
            Some("assume") => {
                let formula = proof.dag.read(stated);
                if open.is_empty() {
                    proof.add("assume", Promise::Asserted, Vec::new(), formula);
                }
                formula
            }
            Some("step") => {
                let substitutes = open.last().is_some_and(|it| it.substitutes);
                let mut premises = premises_of(command, &conclusions)?;
                if let Some(closed) = open.pop_if(|it| it.closing_step == name.text()) {
                    proof.dag.unbind(closed.mark);
                    premises.extend(last);
                }
                let literals = Vec::from_iter(stated.items().skip(1).map(|it| proof.dag.read(it)));
                let clause = proof.dag.clause(&literals);
                // A later step may use a name that is given among these.
                let arguments = attribute(command, ":args").inspect(|&it| _ = proof.dag.read(it));
                let first_argument = arguments
                    .and_then(|it| it.item(0))
                    .map_or("", |it| it.text().trim_matches('"'));
                let (rule, promise) = match attribute(command, ":rule")?.text() {
                    "hole" if first_argument == "untranslated rewrite" => {
                        ("hole".into(), Promise::Lemma)
                    }
                    "hole" => cvc5_rules::of_trusted(first_argument),
                    "rare_rewrite" => (first_argument.into(), Promise::Implication),
                    rule => (rule.into(), Promise::Implication),
                };
                proof.add(
                    &rule,
                    if substitutes {
                        Promise::Nothing
                    } else {
                        promise
                    },
                    premises,
                    clause,
                );
                clause
            }
            _ => continue,
        };
        conclusions.insert(name.text(), conclusion);
        last = Some(conclusion);
    }
    Some(proof)
}

/// An anchor's arguments are variables, and substitutions `(:= (x Sort) term)`.
fn enter<'t>(
    proof: &mut Proof<'t>,
    anchor: Sexpr<'t>,
    mut substitutes: bool,
) -> Option<Subproof<'t>> {
    let mark = proof.dag.mark();
    for argument in attribute(anchor, ":args")
        .into_iter()
        .flat_map(Sexpr::items)
    {
        match argument.exactly() {
            Some([_, variable, term]) if variable.item(0).map(Sexpr::text) == Some(term.text()) => {
            }
            Some([_, variable, term]) => {
                proof.dag.read(term);
                proof.dag.bind_variable(variable);
                substitutes = true;
            }
            None => _ = proof.dag.bind_variable(argument),
        }
    }
    Some(Subproof {
        closing_step: attribute(anchor, ":step")?.text(),
        mark,
        substitutes,
    })
}
