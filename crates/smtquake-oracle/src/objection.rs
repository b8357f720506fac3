//! What would make a reply wrong, put as scripts: one with a witness, one with a refutation, or one of each.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::model::Meaning;
use smtquake_lang::print::{print_model, print_script, print_term, symbol};
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::script::Query;
use smtquake_lang::{Command, Dialect, Script, TermId, Terms};

use crate::prover::{Effort, NoWitness, Problem, Prover};
use crate::{Execution, Finding, ModelVerdict, Unjudged, judge_model};

/// An objection is searched for even where answers are not.
const LEAST_SAMPLES: usize = 12;
/// In characters. More is left out of a sentence.
const LONGEST_QUOTE: usize = 100;
/// In bytes. A longer script is not stored with its finding.
const LONGEST_COUNTEREXAMPLE: usize = 8 << 10;

#[derive(Default)]
pub struct Objection {
    /// A sentence without its full stop. The witness's values may follow it.
    pub evidence: String,
    /// The objection holds if this has a witness,
    pub satisfiable: Option<Script>,
    /// and this a refutation.
    pub unsatisfiable: Option<Script>,
    /// Whether a solver's suggestion is worth a call when there are many such replies.
    pub is_worth_asking: bool,
    /// Why it can be neither upheld nor dismissed.
    pub obstacle: Option<String>,
}

impl Objection {
    pub fn undecidable(reason: impl Into<String>) -> Objection {
        Objection {
            obstacle: Some(reason.into()),
            ..Objection::default()
        }
    }
}

pub struct Upheld {
    evidence: String,
    proof: Option<String>,
    counterexample: Option<String>,
}

pub enum Ruling {
    Upheld(Upheld),
    /// No objection can hold, so the reply is right.
    Dismissed,
    Open(String),
}

/// A script that asserts these formulas, in the scope of a query. `terms` is a fork of the script's arena.
pub fn asserting(
    script: &Script,
    query: &Query,
    terms: &Arc<Terms>,
    declarations: &[Command],
    formulas: &[TermId],
) -> Script {
    let assertions = formulas
        .iter()
        .map(|&formula| Command::Assert(terms.bare(formula)));
    let mut script = script.restated(
        query,
        terms.clone(),
        declarations.iter().cloned().chain(assertions),
    );
    script
        .commands
        .retain(|it| !matches!(it, Command::SetLogic(_)));
    script.commands.insert(
        0,
        Command::SetLogic(Features::of_script(&script).widest_logic().into()),
    );
    script
}

/// On one line, and cut if it is long.
pub fn quote(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace().take(LONGEST_QUOTE)).join(" ");
    line.char_indices()
        .nth(LONGEST_QUOTE)
        .map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

impl Upheld {
    /// For what takes many witnesses, which a search finds again.
    pub fn by_evidence(evidence: String) -> Upheld {
        Upheld {
            evidence,
            proof: None,
            counterexample: None,
        }
    }

    pub fn into_finding(self, finding: impl FnOnce(String) -> Finding) -> Finding {
        Finding {
            witness: self.proof,
            counterexample: self.counterexample,
            ..finding(self.evidence)
        }
    }
}

impl Prover<'_> {
    /// On the first objection that holds.
    pub fn rule_on(&self, objections: Vec<Objection>, judged: &Execution) -> Ruling {
        let mut ruling = Ruling::Dismissed;
        for objection in objections {
            match self.rule_on_one(objection, judged) {
                upheld @ Ruling::Upheld(_) => return upheld,
                open @ Ruling::Open(_) => ruling = open,
                Ruling::Dismissed => {}
            }
        }
        ruling
    }

    fn rule_on_one(&self, objection: Objection, judged: &Execution) -> Ruling {
        let Objection {
            mut evidence,
            satisfiable,
            unsatisfiable,
            is_worth_asking,
            obstacle,
        } = objection;
        if let Some(reason) = obstacle {
            return Ruling::Open(reason);
        }
        let samples = self.subject.samples.max(LEAST_SAMPLES);
        let effort = Effort {
            samples,
            may_ask: is_worth_asking || self.subject.samples > 0,
        };
        let open = || Ruling::Open(Unjudged::NO_WITNESS.into());
        let (mut proof, mut counterexample) = (None, None);
        if let Some(script) = &unsatisfiable {
            let problem = Problem {
                script,
                query: &script.query(0),
                judged,
            };
            if self
                .witness(
                    problem,
                    [],
                    Effort {
                        may_ask: false,
                        ..effort
                    },
                )
                .is_ok()
            {
                return Ruling::Dismissed;
            }
            match self.refutation(problem) {
                Some(refutation) => proof = refutation.instances,
                None if satisfiable.as_ref().is_some_and(|script| {
                    self.is_refuted(Problem {
                        script,
                        query: &script.query(0),
                        judged,
                    })
                }) =>
                {
                    return Ruling::Dismissed;
                }
                None => return open(),
            }
        }
        if let Some(script) = &satisfiable {
            let witness = match self.witness(
                Problem {
                    script,
                    query: &script.query(0),
                    judged,
                },
                [],
                effort,
            ) {
                Ok(witness) => witness.text,
                Err(NoWitness::Impossible) => return Ruling::Dismissed,
                Err(NoWitness::NotFound(_)) => return open(),
            };
            let Some((witness, values)) = under_every_reading(&witness, script) else {
                return Ruling::Open("it hangs on a value that the standard leaves open".into());
            };
            evidence += &values;
            proof = Some(witness + &proof.unwrap_or_default());
            counterexample = Some(print_script(script, Dialect::standard()))
                .filter(|it| it.len() <= LONGEST_COUNTEREXAMPLE);
        }
        Ruling::Upheld(Upheld {
            evidence: evidence + ".",
            proof,
            counterexample,
        })
    }
}

/// The witness without what it says of unspecified values, if it still is one, and its values as a clause.
fn under_every_reading(witness: &str, script: &Script) -> Option<(String, String)> {
    let query = script.query(0);
    let mut read = read_model(witness, script, &query, Escapes::Standard).ok()?;
    let used = read.terms.declared_in(&query.assertions);
    script
        .declared(&query)
        .filter(|it| !used.contains(it))
        .for_each(|unused| read.model.forget(unused));
    read.model.forget_unspecified(&read.terms);
    let values = used.iter().map(|&id| match read.model.get(id)? {
        Meaning::Defined(it) if it.params.is_empty() && read.terms.node(it.body).size < 20 => {
            Some(format!(
                "{} = {}",
                symbol(&read.terms.symbol(id).name),
                print_term(&read.terms, it.body)
            ))
        }
        _ => None,
    });
    let values = match values
        .collect::<Option<Vec<_>>>()
        .map(|values| values.join(", "))
    {
        Some(values) if values.is_empty() => values,
        Some(values) if quote(&values) == values => format!(", where {values}"),
        _ => ", under the witness".into(),
    };
    let text = print_model(&Arc::new(read.terms), &read.model, |_| true);
    matches!(
        judge_model(&text, script, &query, || false),
        Ok(ModelVerdict::True(_))
    )
    .then_some((text, values))
}
