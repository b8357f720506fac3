//! Keeps a model's text in step with a script that is being edited. The oracle evaluates what comes out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use smtquake_lang::Script;
use smtquake_lang::print::print_model;
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_oracle::{ModelVerdict, judge_model};
use smtquake_reduce::Candidate;

/// The functions by which a model says what division by zero gives.
const DIVISION_BY_ZERO: [&str; 4] = ["div0", "mod0", "rem0", "/0"];

/// The definitions and universes of a model, with or without a list around them.
fn entries<'f>(forest: &'f Forest) -> Vec<Sexpr<'f>> {
    let is_wrapper = |root: Sexpr| root.head().is_none_or(|head| head == "model");
    let unwrapped = forest.roots().flat_map(|root| {
        if is_wrapper(root) {
            root.items().collect()
        } else {
            vec![root]
        }
    });
    unwrapped.filter(|entry| entry.is_list()).collect()
}

fn defined_name<'f>(entry: Sexpr<'f>) -> Option<&'f str> {
    entry
        .item(1)
        .filter(|_| entry.head() == Some("define-fun"))?
        .symbol()
}

fn names<'f>(sexpr: Sexpr<'f>) -> impl Iterator<Item = &'f str> {
    sexpr.descendants().filter_map(Sexpr::symbol)
}

fn joined(entries: impl Iterator<Item = String>) -> String {
    format!(
        "(\n{})\n",
        entries
            .map(|entry| format!("  {entry}\n"))
            .collect::<String>()
    )
}

/// The witness under the candidate's names, with the constants that the candidate declares.
pub fn follow(witness: &str, candidate: Candidate) -> String {
    let has_news = !candidate.renamed.is_empty() || !candidate.introduced.is_empty();
    let Some(forest) = has_news.then(|| Forest::read(witness).ok()).flatten() else {
        return witness.into();
    };
    let renamings = candidate.renamed.iter();
    let renamed: HashMap<&str, &str> = renamings.map(|(old, new)| (&**old, &**new)).collect();
    let introduced = candidate.introduced.iter().map(|constant| &*constant.name);
    let taken: HashSet<&str> = renamed.values().copied().chain(introduced).collect();
    let is_displaced = |name: &str| taken.contains(name) && !renamed.contains_key(name);
    let respell = |entry: Sexpr| {
        let (mut text, mut from) = (String::new(), entry.span().start);
        for atom in entry.descendants() {
            if let Some(new) = atom.symbol().and_then(|old| renamed.get(old)) {
                text.extend([&witness[from..atom.span().start], new]);
                from = atom.span().end;
            }
        }
        text + &witness[from..entry.span().end]
    };
    let kept = entries(&forest)
        .into_iter()
        .filter(|&entry| !defined_name(entry).is_some_and(is_displaced));
    let added = candidate.introduced.iter().filter_map(|constant| {
        Some(format!(
            "(define-fun {} () {} {})",
            constant.name,
            constant.sort,
            constant.value.as_ref()?
        ))
    });
    joined(kept.map(respell).chain(added))
}

/// The witness in our own form and without what `text` does not need, if that still satisfies the check.
pub fn tidy(witness: &str, text: &str, script: &Script, check: usize) -> Option<String> {
    // cvc5 states the size of a universe in a comment, which edits would lose.
    let query = script.query(check);
    let read = read_model(witness, script, &query, Escapes::Standard).ok()?;
    let trimmed = trim(
        &print_model(&Arc::new(read.terms), &read.model, |_| true),
        text,
    );
    matches!(
        judge_model(&trimmed, script, &query, || false),
        Ok(ModelVerdict::True(_))
    )
    .then_some(trimmed)
}

/// Leaves out what the script does not name, directly or through other definitions.
fn trim(witness: &str, script: &str) -> String {
    let (Ok(forest), Ok(script)) = (Forest::read(witness), Forest::read(script)) else {
        return witness.into();
    };
    let entries = entries(&forest);
    let definitions: HashMap<&str, Sexpr> = entries
        .iter()
        .filter_map(|&entry| Some((defined_name(entry)?, entry)))
        .collect();
    let mut waiting: Vec<&str> = script.roots().flat_map(names).collect();
    if waiting
        .iter()
        .any(|name| ["div", "mod", "rem", "/"].contains(name))
    {
        waiting.extend(DIVISION_BY_ZERO);
    }
    let mut needed = HashSet::new();
    while let Some(name) = waiting.pop() {
        let definition = needed.insert(name).then(|| definitions.get(name)).flatten();
        waiting.extend(definition.into_iter().flat_map(|&entry| names(entry)));
    }
    let is_needed = |entry: &Sexpr| {
        let subject = match entry.head() {
            Some("declare-fun") => entry.item(3).and_then(Sexpr::symbol),
            Some("forall") => entry.item(1).and_then(|variables| names(variables).nth(1)),
            _ => defined_name(*entry),
        };
        subject.is_none_or(|name| needed.contains(name))
    };
    joined(
        entries
            .into_iter()
            .filter(is_needed)
            .map(|entry| entry.text().to_owned()),
    )
}

/// Without these definitions, whatever depends on a division by zero is unknown, and proves nothing.
pub fn forget_division_by_zero(model: &mut String) {
    let divides = DIVISION_BY_ZERO.iter().any(|name| model.contains(name));
    let Some(forest) = divides.then(|| Forest::read(model).ok()).flatten() else {
        return;
    };
    let defines_it =
        |entry: &Sexpr| defined_name(*entry).is_some_and(|name| DIVISION_BY_ZERO.contains(&name));
    let defining = entries(&forest).into_iter().filter(defines_it);
    let spans: Vec<_> = defining.map(|entry| entry.span()).collect();
    for span in spans.into_iter().rev() {
        model.replace_range(span, "");
    }
}

#[cfg(test)]
mod tests {
    use smtquake_reduce::Introduced;

    use super::*;

    #[test]
    fn names_change_at_once_and_push_out_stale_ones() {
        let renamed = [("a".into(), "b".into()), ("b".into(), "x".into())];
        let introduced = [Introduced {
            name: "v".into(),
            sort: "Int".into(),
            value: Some("4".into()),
        }];
        let witness =
            "sat (model (define-fun a () Int 1) (define-fun |b| () Int 2) (define-fun x () Int 3))";
        assert_eq!(
            follow(
                witness,
                Candidate {
                    text: "",
                    renamed: &renamed,
                    introduced: &introduced
                }
            ),
            "(\n  (define-fun b () Int 1)\n  (define-fun x () Int 2)\n  (define-fun v () Int 4)\n)\n"
        );
    }

    #[test]
    fn trimming_keeps_what_a_kept_definition_uses() {
        let array = "(define-fun a () A (_ as-array k))";
        let helper = "(define-fun k ((i Int)) Int 0)";
        let witness =
            format!("({array} {helper} (define-fun b () Int 1) (declare-fun U!val!0 () U))");
        assert_eq!(
            trim(&witness, "(declare-const a A)"),
            format!("(\n  {array}\n  {helper}\n)\n")
        );
    }
}
