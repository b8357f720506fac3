//! A part of a large seed: some assertions in a row, and the declarations that they need.

use std::collections::{BTreeMap, HashMap};

use smtquake_lang::Rng;
use smtquake_lang::sexpr::{Forest, Sexpr};

/// In bytes, of the assertions.
const SLICE: usize = 32 << 10;

/// Each command stays on its line, for messages. `None` if no assertion, or conjunct of one, is small enough.
pub fn slice(forest: &Forest, rng: &mut Rng) -> Option<String> {
    let commands = Vec::from_iter(forest.roots());
    let mut formulas = Vec::new();
    for (position, command) in commands
        .iter()
        .enumerate()
        .filter(|it| it.1.head() == Some("assert"))
    {
        let mut pending = Vec::from_iter(command.item(1));
        while let Some(formula) = pending.pop() {
            if formula.span().len() <= SLICE {
                formulas.push((position, formula));
            } else if formula.head() == Some("and") {
                pending.extend(formula.items().skip(1));
            }
        }
    }
    let start = rng.below(formulas.len());
    let first = formulas.get(start)?.0;
    // After these, a name may mean something else.
    let end = (first..commands.len()).find(|&it| {
        matches!(
            commands[it].head(),
            Some("pop" | "reset" | "reset-assertions")
        )
    });
    let mut bytes = 0;
    let fits = |(position, formula): &&(usize, Sexpr)| {
        bytes += formula.span().len();
        bytes <= SLICE && end.is_none_or(|end| *position < end)
    };
    let chosen = Vec::from_iter(formulas[start..].iter().take_while(fits));

    let before = &commands[..=chosen.last()?.0];
    let mut declaring = HashMap::new();
    for &command in before {
        for name in names_of(command) {
            // A datatype's declaration also mentions the sorts of others.
            let known = declaring.entry(name).or_insert(command);
            if !is_of_group(command) {
                *known = command;
            }
        }
    }
    let settings = before
        .iter()
        .filter(|it| matches!(it.head(), Some("set-logic" | "set-option")));
    let mut kept = BTreeMap::from_iter(settings.map(|it| (it.span().start, it.text().to_owned())));
    kept.extend(
        chosen
            .iter()
            .map(|(_, it)| (it.span().start, format!("(assert {})", it.text()))),
    );
    let mut pending = Vec::from_iter(chosen.iter().map(|it| it.1));
    while let Some(part) = pending.pop() {
        let names = part.descendants().filter_map(Sexpr::symbol);
        for &command in names.filter_map(|name| {
            declaring
                .get(name)
                .or_else(|| declaring.get(name.strip_prefix("is-")?))
        }) {
            if kept
                .insert(command.span().start, command.text().to_owned())
                .is_none()
            {
                pending.push(command);
            }
        }
    }
    let lines = |text: &str| text.bytes().filter(|&it| it == b'\n').count();
    let (mut text, mut from, mut ahead) = (String::new(), 0, 0);
    for (start, command) in kept {
        text += &"\n".repeat(lines(&forest.text()[from..start]).saturating_sub(ahead));
        text += &command;
        (from, ahead) = (start, lines(&command));
    }
    Some(text + "(check-sat)")
}

fn is_of_group(command: Sexpr) -> bool {
    matches!(
        command.head(),
        Some("declare-datatype" | "declare-datatypes" | "define-funs-rec")
    )
}

fn names_of(command: Sexpr<'_>) -> Vec<&str> {
    match command.head() {
        _ if is_of_group(command) => command
            .descendants()
            .filter_map(|it| it.head().or(it.symbol()))
            .filter(|it| *it != "_" && Some(*it) != command.head())
            .collect(),
        Some(head) if head.starts_with("declare-") || head.starts_with("define-") => {
            Vec::from_iter(command.item(1).and_then(Sexpr::symbol))
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_slice_is_well_sorted_and_small() {
    let line = |it: usize| {
        format!(
            "(declare-const x{it} D)(define-fun f{it} () Int (n x{}))\n(assert (and ((_ is c) x{it}) (< f{it} 7)))\n",
            it / 2
        )
    };
    let text = format!(
        "(set-logic ALL)(declare-sort U 0)(declare-datatype D ((c (n Int)) (d (u U))))\n{}",
        String::from_iter((0..20_000).map(line))
    );
    for seed in 0..4 {
        let slice = slice(&Forest::read(&text).unwrap(), &mut Rng::new(seed)).unwrap();
        let script = smtquake_lang::read::read_script(&slice).unwrap();
        assert!(slice.len() < text.len() / 8 && !script.query(0).assertions.is_empty());
    }
}
