//! cvc5's default format, the Cooperating Proof Calculus. Steps state their conclusions only under
//! `--proof-print-conclusion`.

use rustc_hash::FxHashMap;
use smtquake_lang::sexpr::{Kind, Sexpr};

use super::{Notation, Promise, Proof, attribute, cvc5_rules, premises_of};

pub fn read<'t>(reply: Sexpr<'t>, is_own: &dyn Fn(&str) -> bool) -> Option<Proof<'t>> {
    let mut proof = Proof::new(Notation::Cpc);
    let (mut conclusions, mut scopes, mut previous_end) =
        (FxHashMap::default(), Vec::new(), reply.span().start);
    for command in reply.items() {
        let comments = &reply.source()
            [std::mem::replace(&mut previous_end, command.span().end)..command.span().start];
        let Some((name, stated)) = command.item(1).zip(command.item(2)) else {
            continue;
        };
        let conclusion = match command.head() {
            Some("define") => {
                if let Some(name) = name
                    .symbol()
                    .filter(|name| !is_own(name) && stated.item(0).is_none())
                {
                    let node = proof.dag.read(command.item(3)?);
                    proof.dag.abbreviate(name, node);
                }
                continue;
            }
            Some("assume") => {
                let formula = proof.dag.read(stated);
                proof.add("assume", Promise::Asserted, Vec::new(), formula);
                formula
            }
            Some("assume-push") => {
                scopes.push(proof.dag.read(stated));
                *scopes.last()?
            }
            Some("step-pop") => {
                let proved = *premises_of(command, &conclusions)?.first()?;
                proof.dag.apply("=>", &[scopes.pop()?, proved])
            }
            Some("step") if stated.kind() == Kind::Keyword => return None,
            Some("step") => {
                let (rule, promise) = match attribute(command, ":rule")?.text() {
                    // Only a comment says why.
                    "trust" => cvc5_rules::of_trusted(
                        comments.split_whitespace().last().unwrap_or_default(),
                    ),
                    rule => (rule.into(), cvc5_rules::of_rule(rule)),
                };
                let conclusion = proof.dag.read(stated);
                proof.add(
                    &rule,
                    promise,
                    premises_of(command, &conclusions)?,
                    conclusion,
                );
                conclusion
            }
            _ => continue,
        };
        conclusions.insert(name.text(), conclusion);
    }
    Some(proof)
}
