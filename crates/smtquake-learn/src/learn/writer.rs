//! Writes ranks as a grammar file. Our operator table adds nothing: it only tells what is foreign to it.

use anyhow::Result;
use smtquake_strategy::grammar::{Grammar, VERSION, rule_name};

use super::Validators;
use super::rank::Rank;

pub struct Writer {
    /// Bool first.
    sorts: Vec<Facts>,
}

struct Facts {
    sort: String,
    is_foreign: bool,
    /// Whether a solver takes variables of it, and equations between them.
    is_ordinary: bool,
    has_literals: bool,
}

/// A grammar's text, and which of the ranks its formulas can use.
pub struct Written {
    pub text: String,
    pub grammar: Grammar,
    pub is_used: Vec<bool>,
}

fn reads(rules: &str) -> bool {
    Grammar::read(&format!(
        "(grammar {VERSION})(rule <Start.> Bool true){rules}"
    ))
    .is_ok()
}

impl Writer {
    pub fn new(sorts: &[String], validators: &Validators) -> Result<Writer> {
        let facts = |sort: &String| {
            // `=` would be solved for a variable before the solver looks at the sort.
            let equation = format!(
                "(declare-fun a () {sort})(declare-fun b () {sort})(assert (distinct a b))(check-sat)"
            );
            Ok(Facts {
                sort: sort.clone(),
                is_foreign: !reads(&format!("(rule <A> {sort} :variable)")),
                is_ordinary: sort == "Bool" || validators.refusal(&equation)?.is_none(),
                // A container's literals are written with its operators, which are for the model to find.
                has_literals: (!sort.starts_with('(') || sort.starts_with("(_ "))
                    && reads(&format!("(rule <A> {sort} :literal)")),
            })
        };
        Ok(Writer {
            sorts: sorts.iter().map(facts).collect::<Result<_>>()?,
        })
    }

    pub fn write(&self, ranks: &[&Rank]) -> Result<Written> {
        let mut sorts = self.inhabited(ranks);
        sorts.retain(|it| {
            it.sort == "Bool" || ranks.iter().any(|rank| rank.sorts().contains(&it.sort))
        });
        let has = |sort: &String| sorts.iter().any(|facts| facts.sort == *sort);
        let is_written = |rank: &Rank| rank.arguments.iter().all(has);
        let foreign = sorts.iter().filter(|facts| facts.is_foreign);
        let preamble: String = foreign
            .map(|facts| format!("(foreign-sort {})\n", facts.sort))
            .collect();
        let stubs: String = sorts
            .iter()
            .map(|Facts { sort, .. }| format!("(rule {} {sort} :variable)", rule_name(sort)))
            .collect();

        let mut text = format!(
            "; Learnt from documentation by a language model.\n(grammar {VERSION})\n{preamble}"
        );
        for Facts {
            sort,
            is_ordinary,
            has_literals,
            ..
        } in &sorts
        {
            let production = |rank: &&Rank| {
                let is_known = reads(&format!(
                    "{preamble}{stubs}(rule <Tried.> {sort} {})",
                    rank.production()
                ));
                rank.production() + if is_known { "" } else { " :foreign" }
            };
            let mut productions: Vec<String> = ranks
                .iter()
                .filter(|rank| rank.result == *sort && is_written(rank))
                .map(production)
                .collect();
            if sort == "Bool" {
                let compared = sorts.iter().skip(1).filter(|facts| facts.is_ordinary);
                productions.extend(
                    compared.map(|facts| format!("(= {0} {0}) :weight 2", rule_name(&facts.sort))),
                );
            }
            let weight = if sort == "Bool" { "" } else { " :weight 3" };
            productions.extend(is_ordinary.then(|| format!(":variable{weight}")));
            productions
                .extend((*has_literals && sort != "Bool").then(|| format!(":literal{weight}")));
            text += &format!(
                "\n(rule {} {sort}\n  {})\n",
                rule_name(sort),
                productions.join("\n  ")
            );
        }
        let grammar = Grammar::read(&text)
            .map_err(|error| anyhow::anyhow!("the learnt grammar cannot be read: {error}"))?;
        let unreachable = grammar.unreachable();
        let is_reached = |rank: &Rank| {
            unreachable
                .iter()
                .all(|rule| rule.name != rule_name(&rank.result))
        };
        let is_used = ranks
            .iter()
            .map(|rank| is_written(rank) && is_reached(rank))
            .collect();
        Ok(Written {
            text,
            grammar,
            is_used,
        })
    }

    /// The sorts that have a term.
    fn inhabited(&self, ranks: &[&Rank]) -> Vec<&Facts> {
        let mut inhabited: Vec<&Facts> = Vec::new();
        for _ in &self.sorts {
            let has = |sort: &String| inhabited.iter().any(|facts| facts.sort == *sort);
            let is_made = |sort: &String| {
                ranks
                    .iter()
                    .any(|rank| rank.result == *sort && rank.arguments.iter().all(has))
            };
            inhabited = self
                .sorts
                .iter()
                .filter(|facts| facts.is_ordinary || facts.has_literals || is_made(&facts.sort))
                .collect();
        }
        inhabited
    }
}
