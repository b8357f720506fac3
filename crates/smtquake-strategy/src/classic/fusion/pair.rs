//! Two seeds in one arena, with their names kept apart and their witnesses joined.

use std::sync::Arc;

use smtquake_lang::print::{print_model, print_script};
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::{Command, Dialect, Head, Model, Script, Sort, TermId, Terms};

use super::function::functions;
use crate::witness::{Sampler, evaluator, is_witness};
use crate::{Context, Expect, Seed, Solved};

const TRIES: usize = 8;

/// A seed with one check and what is known of it.
pub struct Side {
    script: Script,
    /// `None` for a seed that is called unsat.
    witness: Option<Model>,
}

pub struct Pair {
    /// The logic and the declarations of both.
    pub script: Script,
    pub halves: [Vec<TermId>; 2],
    /// The variables of each side that have one of their sort in the other.
    pub variables: [Vec<TermId>; 2],
    pub witness: Option<Model>,
}

fn fusable_variables(terms: &Terms, assertions: &[TermId]) -> Vec<TermId> {
    let is_fusable = |term: &TermId| {
        let node = terms.node(*term);
        matches!(node.head, Head::Call(symbol) if node.args.is_empty() && terms.symbol(symbol).definition.is_none())
            && !functions(&node.sort).is_empty()
    };
    let subterms = terms.postorder(assertions).into_iter();
    subterms.filter(is_fusable).collect()
}

pub fn fusable_sorts(seed: &Seed) -> Vec<Sort> {
    let mut sorts: Vec<Sort> = fusable_variables(&seed.terms, &seed.assertions)
        .iter()
        .map(|&term| seed.terms.sort(term).clone())
        .collect();
    sorts.dedup();
    sorts
}

impl Side {
    pub fn of(seed: &Seed, context: &mut Context) -> Side {
        let script = seed.script();
        let sampler = Sampler::new(&script, &script.query(0), context);
        if let Expect::Sat(model) = sampler.expect(&script, &Expect::Nothing, TRIES, context) {
            return Side {
                script,
                witness: Some(Model::clone(&model)),
            };
        }
        match context.solvers.solve(&script) {
            Solved::Sat(read) => {
                let script = Script {
                    terms: Arc::new(read.terms),
                    ..script
                };
                if is_witness(&script, &script.query(0), &read.model) {
                    return Side {
                        script,
                        witness: Some(read.model),
                    };
                }
            }
            Solved::Unsat => {
                return Side {
                    script,
                    witness: None,
                };
            }
            Solved::Unknown if seed.is_stated_unsat => {
                return Side {
                    script,
                    witness: None,
                };
            }
            Solved::Unknown => {}
        }
        // With no answer for the seed, its assertions are turned to fit an assignment.
        let (mut terms, model) = (Terms::fork(&seed.terms), sampler.draw(&seed.terms, context));
        let mut evaluator = evaluator(&seed.terms, &model);
        let turn = |&assertion: &TermId| {
            Some(if evaluator.truth(assertion).ok()? {
                assertion
            } else {
                terms.not(assertion)
            })
        };
        let assertions: Vec<TermId> = seed.assertions.iter().filter_map(turn).collect();
        Side {
            script: seed.script_with(Arc::new(terms), &[], &assertions),
            witness: Some(model),
        }
    }

    /// The text of its commands and of its witness, with `prefix` before each name.
    fn renamed(&self, prefix: &str, known: &[String]) -> (String, String) {
        let mut terms = self.script.terms.flattened();
        for symbol in self
            .script
            .commands
            .iter()
            .flat_map(crate::seed::symbols_of)
        {
            terms
                .symbol_mut(symbol)
                .into_iter()
                .for_each(|symbol| symbol.name = format!("{prefix}{}", symbol.name).into());
        }
        let is_content =
            |command: &&Command| command.is_declaration() || matches!(command, Command::Assert(_));
        let script = Script {
            terms: Arc::new(terms),
            commands: self
                .script
                .commands
                .iter()
                .filter(is_content)
                .cloned()
                .collect(),
            doubt: None,
        };
        let commands = script.commands.iter();
        let declared: Vec<_> = commands.flat_map(crate::seed::symbols_of).collect();
        let witness = self
            .witness
            .as_ref()
            .map(|model| print_model(&script.terms, model, |symbol| declared.contains(&symbol)));
        // A sort that both seeds declare alike is declared once.
        let text = print_script(&script, Dialect::standard());
        let is_repeat =
            |line: &&str| is_sort_declaration(line) && known.iter().any(|known| known == line);
        (
            text.lines()
                .filter(|line| !is_repeat(line))
                .map(|line| format!("{line}\n"))
                .collect(),
            witness.unwrap_or_default(),
        )
    }
}

fn is_sort_declaration(line: &str) -> bool {
    line.starts_with("(declare-sort ") || line.starts_with("(declare-datatypes ")
}

impl Pair {
    /// `None` unless both are sat or both unsat, and they have variables of one sort.
    pub fn join(first: &Side, second: &Side) -> Option<Pair> {
        if first.witness.is_some() != second.witness.is_some() {
            return None;
        }
        let (first_text, first_witness) = first.renamed("l.", &[]);
        let sort_lines = first_text.lines().filter(|line| is_sort_declaration(line));
        let sorts: Vec<String> = sort_lines.map(String::from).collect();
        let (second_text, second_witness) = second.renamed("r.", &sorts);
        let mut script = read_script(&(first_text + &second_text))
            .ok()
            .filter(|script| script.doubt.is_none())?;
        let query = script.query(0);
        let (left, right) = query
            .assertions
            .split_at_checked(first.script.query(0).assertions.len())?;

        let mut witness = None;
        if first.witness.is_some() {
            let read = read_model(
                &(first_witness + &second_witness),
                &script,
                &query,
                Escapes::Standard,
            )
            .ok()?;
            script.terms = Arc::new(read.terms);
            witness = Some(Some(read.model).filter(|model| is_witness(&script, &query, model))?);
        }
        let all = [left, right].map(|side| fusable_variables(&script.terms, side));
        let variables = [0, 1].map(|side| {
            let has_like = |x: &TermId| {
                all[1 - side]
                    .iter()
                    .any(|&y| script.terms.sort(*x) == script.terms.sort(y))
            };
            let fusable = all[side].iter().copied().filter(has_like);
            fusable.collect::<Vec<_>>()
        });
        let widest = smtquake_lang::logic::Features::of_script(&script).widest_logic();
        let logic = first
            .script
            .logic()
            .filter(|&logic| second.script.logic() == Some(logic))
            .unwrap_or(widest);
        script.commands.retain(Command::is_declaration);
        script.commands.insert(0, Command::SetLogic(logic.into()));
        let halves = [left.to_vec(), right.to_vec()];
        (!variables[0].is_empty()).then_some(Pair {
            script,
            halves,
            variables,
            witness,
        })
    }
}
