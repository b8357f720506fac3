//! One of the implications that `get-consequences` lists does not follow from the assertions.

use std::sync::Arc;

use smtquake_lang::read::ResponseReader;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Command, Sort};
use smtquake_solver::Answer;

use crate::check::Check;
use crate::objection::{Objection, asserting, quote};
use crate::{Judgement, Kind};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    let Check { script, query, .. } = check;
    let Command::Consequences(assumptions, _) = &script.commands[query.position] else {
        return;
    };
    let later = script.commands[query.position + 1..]
        .iter()
        .take_while(|it| !it.is_check());
    let is_alone = later
        .clone()
        .all(|it| !matches!(it, Command::Ask(_) | Command::Other { .. }));
    for (at, reply) in check.unblamed(Answer::Sat, judgement) {
        let objection = |text: &String| {
            let forest = Forest::read(text)
                .ok()
                .filter(|_| is_alone && !text.contains('\\'))?;
            let mut reader = ResponseReader::new(script, query);
            let implication = reader.term(forest.roots().next()?, &Sort::Bool).ok()?;
            let fails = reader.terms().not(implication);
            let formulas = [
                &query.assertions[..query.assertions.len() - assumptions.len()],
                &[fails],
            ]
            .concat();
            Some(Objection {
                evidence: format!(
                    "`get-consequences` gives {}, which is false though the assertions are true",
                    quote(text)
                ),
                satisfiable: Some(asserting(
                    script,
                    query,
                    &Arc::new(reader.into_terms()),
                    &[],
                    &formulas,
                )),
                ..Objection::default()
            })
        };
        let implications = reply
            .lists
            .iter()
            .filter(|text| text.starts_with("(=>") || text.starts_with("(let"));
        let objections = implications.map(|it| {
            objection(it)
                .unwrap_or_else(|| Objection::undecidable("we cannot read one of its implications"))
        });
        check.rule_on(
            at,
            Kind::InvalidCore,
            "get-consequences",
            objections.collect(),
            judgement,
        );
    }
}

#[test]
fn a_consequence_has_to_name_the_assumptions_that_it_needs() {
    let script =
        "(declare-const p Bool)(declare-const q Bool)(assert (=> p q))(get-consequences (p) (q))";
    assert_eq!(
        super::testing::found_in(script, &["sat\n(=> p q)", "sat\n(=> true q)"]),
        ["1 invalid-core"]
    );
}
