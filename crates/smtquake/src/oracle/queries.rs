//! The replies to `get-value` and `get-unsat-core`, put as questions that a model can settle.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::print::print_term;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::term::{Attribute, Symbol};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Head, Script, TermId, Terms};
use smtquake_solver::CheckReply;

use super::{ModelVerdict, judge_model};

pub(super) const GET_UNSAT_CORE: &str = "(get-unsat-core)";

/// The query that follows a check, if no other but `get-model` does.
fn only_query(script: &Script, check: usize) -> Option<&Command> {
    let (position, _) = script.live().enumerate().filter(|(_, command)| command.is_check()).nth(check)?;
    let rest = script.commands[position + 1..].iter().take_while(|command| !command.is_check());
    let is_model_request =
        |command: &&Command| matches!(command, Command::Other(text) if text == super::question::GET_MODEL);
    let mut rest = rest.filter(|command| !is_model_request(command));
    let first = rest.next()?;
    rest.all(|command| !matches!(command, Command::GetValue(_) | Command::Other(_))).then_some(first)
}

/// Says which term the solver gave another value than its own model does.
pub(super) fn wrong_value(
    script: &Script,
    query: &Query,
    check: usize,
    reply: &CheckReply,
    maybe_legacy: bool,
) -> Option<String> {
    let (Command::GetValue(asked), Some(model), [list]) =
        (only_query(script, check)?, &reply.model, &reply.lists[..])
    else {
        return None;
    };
    let forest = Forest::read(list).ok()?;
    let pairs = forest.roots().next()?.items().map(|pair| pair.exactly::<2>()).collect::<Option<Vec<_>>>()?;
    asked.iter().zip(&pairs).filter(|_| asked.len() == pairs.len()).find_map(|(&term, [_, value])| {
        // Solvers give approximate or formal values for these.
        let features = Features::of_terms(&script.terms, &[term]);
        if features.is_disputed()
            || features.has(Theory::Transcendentals)
            || features.has(Theory::Quantifiers)
        {
            return None;
        }
        // Nothing says that two replies name the members of a declared sort alike.
        let is_abstract =
            |word: &str| word.starts_with('@') || word.starts_with("|@") || word.contains("!val!");
        if value.text().split(|it: char| it.is_whitespace() || "()".contains(it)).any(is_abstract) {
            return None;
        }
        // The value joins the model under a new name, and so is read as the model's own values are.
        let (mut terms, sort) = (Terms::fork(&script.terms), script.terms.sort(term).clone());
        let name = (0..)
            .map(|number| format!("value{number}"))
            .find(|name| !terms.has_name(name) && !model.contains(name))?;
        let symbol = terms.add_symbol(Symbol::new(name.as_str(), vec![], sort.clone()));
        let named = terms.call(symbol, &[]);
        let equation = terms.op("=", &[named, term])?;
        let asking =
            restated(script, query, Arc::new(terms), [Command::Declare(symbol), Command::Assert(equation)]);
        let model = format!("{model}\n(define-fun {name} () {sort} {})", value.text());
        let verdict = judge_model(&model, &asking, &asking.query(0), || maybe_legacy).ok()?;
        matches!(verdict, ModelVerdict::False(fault) if !fault.contains("ill-sorted")).then(|| {
            let term: String = print_term(&script.terms, term).chars().take(100).collect();
            format!("`get-value` gives {} for {term}, which has another value under its model", value.brief())
        })
    })
}

/// The check again, without the named assertions that the solver's unsat core leaves out.
pub fn core_script(script: &Script, check: usize, reply: &CheckReply) -> Option<Script> {
    let (Command::Other(asked), [list]) = (only_query(script, check)?, &reply.lists[..]) else { return None };
    let has_tactic = script.commands.iter().any(|command| matches!(command, Command::CheckUsing(_)));
    let forest = Forest::read(list).ok().filter(|_| asked == GET_UNSAT_CORE && !has_tactic)?;
    let core: Vec<&str> = forest.roots().next()?.items().filter_map(|name| name.symbol()).collect();
    let is_left_out = |term: &TermId| {
        let node = script.terms.node(*term);
        let Head::Note(attributes) = &node.head else { return false };
        // With a second name inside, the core could hold the assertion under that one.
        matches!(&attributes[..], [Attribute::Named(name)] if !core.contains(&&**name))
            && !matches!(script.terms.node(node.args[0]).head, Head::Note(_))
    };
    let query = script.query(check);
    let kept = query
        .assertions
        .iter()
        .filter(|term| !is_left_out(term))
        .map(|&term| Command::Assert(script.terms.bare(term)));
    let kept: Vec<Command> = kept.collect();
    (kept.len() < query.assertions.len()).then(|| restated(script, &query, script.terms.clone(), kept))
}

/// A script of the query's declarations, other commands and one check.
fn restated(
    script: &Script,
    query: &Query,
    terms: Arc<Terms>,
    rest: impl IntoIterator<Item = Command>,
) -> Script {
    let logic = script.logic().map(|logic| Command::SetLogic(logic.into()));
    let declarations = query.declarations.iter().map(|&position| script.commands[position].clone());
    let commands = logic.into_iter().chain(declarations).chain(rest).chain([Command::Check]).collect();
    Script { terms, commands, doubt: None }
}
