//! What a tactic expression is made of, and whether it keeps satisfiability.

use std::sync::LazyLock;

use super::meaning::{Doubt, Knowledge};
use super::review::{Review, Rule, STANDARD};
use super::{is_harmless, tidy};
use crate::Family;
use crate::family::Quirks;

static TACTICS: LazyLock<Review> = LazyLock::new(|| review(|it| vec![it.tactic_review]));
static PARAMETERS: LazyLock<Review> =
    LazyLock::new(|| review(|it| vec![it.tactic_parameter_review]));
static OPTIONS: LazyLock<Review> = LazyLock::new(|| review(|it| vec![STANDARD, it.review]));

/// `echo` is left out, since what it prints can pass for an answer.
const COMBINATORS: &str = "then and-then or-else par par-or par-then try-for repeat using-params with ! \
                           fail-if-branching skip-if-failed if-no-proofs if-no-models if-no-unsat-cores";
/// The combinators whose first argument is a probe, which only looks at the goal.
const CONDITIONALS: [&str; 5] = ["if", "ite", "cond", "when", "fail-if"];

/// Of the families that have tactics.
fn review(texts: fn(&Quirks) -> Vec<&'static str>) -> Review {
    let quirks = Family::KNOWN.iter().map(|family| family.quirks());
    let with_tactics = quirks.filter(|it| !it.tactic_review.is_empty());
    Review::read(&with_tactics.flat_map(texts).collect::<Vec<_>>())
}

#[derive(Default)]
pub struct Parts {
    /// Without the core solver, unless that is all there is.
    pub tactics: Vec<String>,
    /// Each name and value.
    pub parameters: Vec<(String, String)>,
}

impl Parts {
    pub fn of(text: &str) -> Parts {
        let mut parts = Parts::default();
        let mut tokens = tokens(text);
        while let Some(token) = tokens.next() {
            match token {
                "(" if tokens
                    .next()
                    .is_some_and(|head| CONDITIONALS.contains(&head)) =>
                {
                    drop(take_expression(&mut tokens))
                }
                "(" | ")" | "smt" | "skip" => {}
                _ if token.starts_with(':') => parts
                    .parameters
                    .push((token[1..].into(), take_expression(&mut tokens))),
                _ if token.bytes().all(|byte| byte.is_ascii_digit()) => {}
                name => parts.tactics.push(name.into()),
            }
        }
        parts
            .tactics
            .extend(parts.tactics.is_empty().then(|| "smt".into()));
        parts
    }
}

/// Whether a seed may pass this tactic on: it keeps satisfiability, and its parameters are harmless.
pub fn is_safe(text: &str) -> bool {
    doubt(&Knowledge::general(), text).is_none()
        && Parts::of(text)
            .parameters
            .iter()
            .all(|(name, value)| is_harmless(name, value))
}

/// `text` is a tactic, and may go on with keywords and their values.
pub(crate) fn doubt(knowledge: &Knowledge, text: &str) -> Option<Doubt> {
    let mut tokens = tokens(text);
    while let Some(token) = tokens.next() {
        let doubt = match token {
            ")" => None,
            "(" => match tokens.next()? {
                head if CONDITIONALS.contains(&head) => {
                    take_expression(&mut tokens);
                    None
                }
                head if COMBINATORS.split_whitespace().any(|known| known == head) => None,
                head => knowledge.unless_trusted(Doubt::UnreviewedTactic, head),
            },
            _ if token.starts_with(':') => {
                parameter(knowledge, &token[1..], &take_expression(&mut tokens))
            }
            _ if token.bytes().all(|byte| byte.is_ascii_digit()) => None,
            name => match TACTICS.rule(&tidy(name)) {
                Some(Rule::Always) => None,
                Some(_) => Some(Doubt::ChangingTactic(name.to_owned())),
                None => knowledge.unless_trusted(Doubt::UnreviewedTactic, name),
            },
        };
        if doubt.is_some() {
            return doubt;
        }
    }
    None
}

/// A tactic takes options with or without their module, and hands each to every module that has the name.
fn parameter(knowledge: &Knowledge, written: &str, value: &str) -> Option<Doubt> {
    let (name, value) = (tidy(written), tidy(value));
    let is_meant =
        |whole: &str| whole == name || whole.split_once('.').is_some_and(|(_, rest)| rest == name);
    let all = PARAMETERS.rules().chain(OPTIONS.rules());
    let mut meant = all.filter(|(whole, _)| is_meant(whole)).peekable();
    if meant.peek().is_none() {
        return knowledge.unless_trusted(Doubt::UnreviewedOption, written);
    }
    meant.find_map(|(whole, rule)| match rule {
        // No tactic takes a tactic as a parameter, and following them could go arbitrarily deep.
        Rule::AsTactic => Some(Doubt::ChangingOption(written.to_owned())),
        _ => knowledge.apply(rule, whole, written, &value),
    })
}

fn take_expression<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> String {
    let (mut taken, mut depth) = (Vec::new(), 0_isize);
    for token in tokens {
        taken.push(token);
        depth += isize::from(token == "(") - isize::from(token == ")");
        if depth <= 0 {
            break;
        }
    }
    taken.join(" ")
}

/// Brackets and atoms, without comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while rest.starts_with(';') {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        let length = match rest.chars().next()? {
            '(' | ')' => Some(1),
            quote @ ('|' | '"') => rest[1..].find(quote).map(|inner| inner + 2),
            _ => rest.find(|c: char| c.is_whitespace() || "();|\"".contains(c)),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}
