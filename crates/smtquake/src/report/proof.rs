//! The input with a model asserted, which lets a maintainer see the contradiction without trusting us.

use std::collections::HashMap;
use std::sync::Arc;

use smtquake_lang::print::{print_model, print_script, symbol};
use smtquake_lang::read::{Escapes, read_model, read_source};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Command, Dialect, Script};
use smtquake_solver::Reply;

use crate::oracle::{Kind, core_script};
use crate::store::Listed;

/// Constants are pinned by equations, and functions get the model's definitions.
pub fn asserted(input: &str, script: &Script, bug: &Listed, model: &str, reply: &Reply) -> Option<String> {
    let (kind, check) = (bug.finding.kind, bug.finding.check);
    let core =
        (kind == Kind::InvalidCore).then(|| core_script(script, check, reply.checks.get(check)?)).flatten();
    let (script, query) =
        core.as_ref().map_or_else(|| (script, script.query(check)), |core| (core, core.query(0)));
    let escapes =
        if model.contains("(model") && model.contains("\\x") { Escapes::Legacy } else { Escapes::Standard };
    let read = read_model(model, script, &query, escapes).ok()?;
    let model = print_model(&Arc::new(read.terms), &read.model, |_| true);
    let forest = Forest::read(&model).ok()?;
    let entries: Vec<Sexpr> = forest.roots().next()?.items().collect();
    let name_of = |entry: &Sexpr| entry.item(1).map(Sexpr::text).unwrap_or_default().to_owned();
    let mut definitions: HashMap<String, Sexpr> = entries
        .iter()
        .filter(|entry| entry.head() == Some("define-fun"))
        .map(|entry| (name_of(entry), *entry))
        .collect();

    let print =
        |commands: Vec<Command>| print_script(&Script { commands, ..script.clone() }, Dialect::standard());
    let declarations = || query.declarations.iter().map(|&position| script.commands[position].clone());
    let is_symbol = |command: &Command| {
        matches!(command, Command::Declare(_) | Command::Define(_) | Command::DefineRecursive(_))
    };
    let (mut symbols, mut pins) = (String::new(), String::new());
    for command in declarations().filter(is_symbol) {
        let name = if let Command::Declare(id) = command {
            Some(symbol(&script.terms.symbol(id).name).into_owned())
        } else {
            None
        };
        match name
            .as_ref()
            .and_then(|name| definitions.remove(name)?.exactly::<5>().map(|parts| (name, parts)))
        {
            Some((name, [_, _, params, sort, body])) if params.item(0).is_some() => {
                symbols +=
                    &format!("(define-fun {name} {} {} {})\n", params.text(), sort.text(), body.text());
            }
            pinned => {
                symbols += &print(vec![command]);
                pins.extend(pinned.map(|(name, parts)| format!("(assert (= {name} {}))\n", parts[4].text())));
            }
        }
    }
    let helpers = entries
        .iter()
        .filter(|entry| definitions.contains_key(&name_of(entry)) && entry.head() == Some("define-fun"));
    // What a model says of division by zero is no definition that a script could make.
    let helpers: String = helpers
        .filter(|entry| model.matches(&name_of(entry)).count() > 1)
        .map(|it| format!("{}\n", it.text()))
        .collect();

    let expected = match kind {
        Kind::InvalidModel => "unsat: the solver's own model, asserted, contradicts the input",
        Kind::InvalidCore => "sat: this is the solver's unsat core, with a witness asserted",
        _ => "sat: this is the input, with more assertions that spell out a witness",
    };
    let sorts = print(declarations().filter(|command| !is_symbol(command)).collect());
    let assertions = print(query.assertions.iter().map(|&term| Command::Assert(term)).collect());
    let logic = smtquake_lang::logic::Features::of_script(script).widest_logic();
    let members = members(&entries);
    let text = format!(
        "; Expected {expected}.\n(set-logic {logic})\n{sorts}{members}{helpers}{symbols}{assertions}{pins}(check-sat)\n"
    );
    Some(in_spellings_of(input, &text))
}

/// The solver read the input, so each operator keeps the name that it has there.
fn in_spellings_of(input: &str, text: &str) -> String {
    let spellings = |text| Some(read_source(&Forest::read(text).ok()?).ok()?.spellings);
    let theirs: HashMap<_, &str> =
        spellings(input).into_iter().flatten().map(|(span, op)| (op, &input[span])).collect();
    let mut ours = spellings(text).unwrap_or_default();
    ours.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    ours.dedup_by_key(|(span, _)| span.start);
    let mut text = text.to_owned();
    for (span, op) in ours {
        theirs.get(&op).into_iter().for_each(|name| text.replace_range(span.clone(), name));
    }
    text
}

/// Declares the members of uninterpreted sorts, tells them apart, and closes the universes.
fn members(entries: &[Sexpr]) -> String {
    let declared: Vec<&Sexpr> = entries.iter().filter(|entry| entry.head() == Some("declare-fun")).collect();
    let mut text = String::new();
    for universe in declared.chunk_by(|a, b| a.item(3).map(Sexpr::text) == b.item(3).map(Sexpr::text)) {
        text.extend(universe.iter().map(|member| format!("{}\n", member.text())));
        let names: Vec<&str> = universe.iter().filter_map(|member| member.item(1)).map(Sexpr::text).collect();
        text.extend((names.len() > 1).then(|| format!("(assert (distinct {}))\n", names.join(" "))));
    }
    let closures = entries.iter().filter(|entry| entry.head() == Some("forall"));
    text + &closures
        .map(|closure| format!("(assert {})\n", closure.text().replacen("(or ", "(or false ", 1)))
        .collect::<String>()
}
