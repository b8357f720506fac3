//! The responses to `get-value`, `get-unsat-core` and `get-unsat-assumptions`, put as questions that a model
//! can settle.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_term, symbol};
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::term::{Attribute, Symbol};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Head, Request, Script, TermId, Terms};
use smtquake_solver::{CheckReply, Family, commands};

use super::ModelVerdict;

pub(super) const GET_VALUE: &str = "get-value";
pub(super) const CORE_REQUESTS: [Request; 2] = [Request::UnsatCore, Request::UnsatAssumptions];

/// Judges a model's text for a script and one of its queries.
pub(super) type JudgeModel<'j> = &'j dyn Fn(&str, &Script, &Query) -> Option<ModelVerdict>;

/// The name of a command that prints, or that leaves a check's result as it is.
pub(super) fn query_name(command: &Command) -> Option<&str> {
    match command {
        Command::GetValue(_) => Some(GET_VALUE),
        Command::SetOption(..) => Some("set-option"),
        Command::SetInfo(..) => Some("set-info"),
        Command::Get(request) => Some(request.command()),
        Command::Ask(question) => Some(question.command()),
        Command::Other { name, .. } => commands::keeps_result(name).then_some(name),
        _ => None,
    }
}

/// What the `get-value` commands after one check have shown.
#[derive(Default)]
pub(super) struct Values {
    /// What is wrong, as a clause.
    pub fault: Option<String>,
    /// Why some value was not judged.
    pub unjudged: Option<String>,
}

/// Holds the values against the solver's model, and those of constants against the assertions.
pub(super) fn judge_values(
    script: &Script,
    query: &Query,
    reply: &CheckReply,
    command: &str,
    judge: JudgeModel,
) -> Values {
    let mut values = Values::default();
    let (pairs, is_whole) = if command == GET_VALUE {
        given_values(script, query, reply)
    } else {
        given_assignment(script, query, reply)
    };
    values.unjudged = (!is_whole).then(|| "it gave no values that we can read".into());
    let is_constant = |term: TermId| match script.terms.node(term).head {
        Head::Call(id) => {
            let declared = script.terms.symbol(id);
            (declared.params.is_empty() && declared.definition.is_none()).then_some(declared)
        }
        _ => None,
    };
    let (mut pairs, inexact): (Vec<_>, Vec<_>) = pairs
        .into_iter()
        .partition(|(term, value)| is_exact(&script.terms, *term, value));
    if !inexact.is_empty() {
        values.unjudged = Some("solvers give approximate or formal values for such terms".into());
    }
    let mut seen = HashSet::new();
    pairs.retain(|pair| seen.insert(pair.clone()));
    let mut defined = HashSet::new();
    let constants = pairs
        .iter()
        .filter(|(term, _)| defined.insert(*term))
        .filter_map(|(term, value)| {
            let constant = is_constant(*term)?;
            Some(format!(
                "(define-fun {} () {} {value})\n",
                symbol(&constant.name),
                constant.sort()
            ))
        });
    let constants = format!("({})", constants.collect::<String>());

    let (model, source) = match &reply.model {
        Some(model) => (model, "its model"),
        None => (&constants, "its other values"),
    };
    for (term, value) in &pairs {
        match value_under(model, *term, value, script, query, judge) {
            Some(true) => {}
            Some(false) => {
                let [term, value] = [&print_term(&script.terms, *term), value]
                    .map(|text| text.chars().take(100).collect::<String>());
                values.fault = Some(format!(
                    "`{command}` gives {value} for {term}, which has another value under {source}"
                ));
                return values;
            }
            None => values.unjudged = Some(format!("a term has no known value under {source}")),
        }
    }
    if constants != "()"
        && let Some(ModelVerdict::False(fault)) = judge(&constants, script, query)
        && !fault.contains("ill-sorted")
    {
        values.fault =
            Some(fault.replace("the model", &format!("the values that `{command}` gives")));
    }
    values
}

/// Each term that was asked for with its value's text, and whether every `get-value` was answered.
fn given_values(
    script: &Script,
    query: &Query,
    reply: &CheckReply,
) -> (Vec<(TermId, String)>, bool) {
    let after_check = script.commands.iter().skip(query.position + 1);
    let queries = after_check.take_while(|command| query_name(command).is_some());
    let asked = queries.filter_map(|command| match command {
        Command::GetValue(terms) => Some(terms),
        _ => None,
    });
    let all_responses = reply.responses.iter();
    let mut responses = all_responses.filter(|response| response.command == GET_VALUE);
    let (mut pairs, mut is_whole) = (Vec::new(), true);
    for terms in asked {
        let values = responses.next().and_then(|response| {
            let forest = Forest::read(response.list()?).ok()?;
            let value = |pair: Sexpr| {
                pair.exactly::<2>()
                    .map(|[_, value]| value.text().to_owned())
            };
            let pairs = forest.roots().next()?.items().map(value);
            pairs.collect::<Option<Vec<String>>>()
        });
        match values.filter(|values| values.len() == terms.len()) {
            Some(values) => pairs.extend(terms.iter().copied().zip(values)),
            None => is_whole = false,
        }
    }
    (pairs, is_whole)
}

/// The same for `get-assignment`, as far as its names are those of formulas in the assertions.
fn given_assignment(
    script: &Script,
    query: &Query,
    reply: &CheckReply,
) -> (Vec<(TermId, String)>, bool) {
    let mut named = HashMap::new();
    for term in script.terms.reachable(&query.assertions) {
        if let Head::Note(attributes) = &script.terms.node(term).head {
            let names = attributes.iter().filter_map(|it| {
                if let Attribute::Named(name) = it {
                    Some(&**name)
                } else {
                    None
                }
            });
            named.extend(names.map(|name| (name, script.terms.bare(term))));
        }
    }
    let response = reply
        .responses
        .iter()
        .find(|it| it.command == Request::Assignment.command());
    let Some(forest) = response.and_then(|it| Forest::read(it.list()?).ok()) else {
        return (Vec::new(), false);
    };
    let pairs = forest.roots().flat_map(Sexpr::items).filter_map(|pair| {
        let [name, value] = pair.exactly()?;
        Some((*named.get(name.symbol()?)?, value.text().to_owned()))
    });
    (pairs.collect(), true)
}

fn is_exact(terms: &Terms, term: TermId, value: &str) -> bool {
    let features = Features::of_terms(terms, &[term]);
    // Nothing says that two replies name the members of a declared sort alike.
    let is_abstract =
        |word: &str| word.starts_with('@') || word.starts_with("|@") || word.contains("!val!");
    !features.is_disputed()
        && !features.has(Theory::Transcendentals)
        && !features.has(Theory::Quantifiers)
        && !value
            .split(|it: char| it.is_whitespace() || "()".contains(it))
            .any(is_abstract)
}

/// Whether the term has this value under the model. The value joins the model under a new name, and so is read
/// as the model's own values are.
fn value_under(
    model: &str,
    term: TermId,
    value: &str,
    script: &Script,
    query: &Query,
    judge: JudgeModel,
) -> Option<bool> {
    let (mut terms, sort) = (Terms::fork(&script.terms), script.terms.sort(term).clone());
    let name = (0..)
        .map(|number| format!("value{number}"))
        .find(|name| !terms.has_name(name) && !model.contains(name))?;
    let symbol = terms.add_symbol(Symbol::new(name.as_str(), vec![], sort.clone()));
    let named = terms.call(symbol, &[]);
    let equation = terms.op("=", &[named, term])?;
    let asking = script.restated(
        query,
        Arc::new(terms),
        [Command::Declare(symbol), Command::Assert(equation)],
    );
    match judge(
        &format!("{model}\n(define-fun {name} () {sort} {value})"),
        &asking,
        &asking.query(0),
    )? {
        ModelVerdict::True(_) => Some(true),
        ModelVerdict::False(fault) if !fault.contains("ill-sorted") => Some(false),
        _ => None,
    }
}

/// The first unsat core or list of unsat assumptions that leaves something out, as a script.
pub fn core_script(
    script: &Script,
    query: &Query,
    reply: &CheckReply,
    family: Family,
) -> Option<Script> {
    let claimed = |request| claimed_unsat(script, query, reply, request, family).ok()?;
    CORE_REQUESTS.into_iter().find_map(claimed)
}

/// What the response to one of `CORE_REQUESTS` says is unsat, or why we cannot tell. `None` if it is the whole
/// check.
pub(super) fn claimed_unsat(
    script: &Script,
    query: &Query,
    reply: &CheckReply,
    request: Request,
    family: Family,
) -> Result<Option<Script>, &'static str> {
    const UNREAD: &str = "it gave no list that we can read";
    let list = reply
        .responses
        .iter()
        .find(|it| it.command == request.command())
        .and_then(|it| it.list())
        .ok_or(UNREAD)?;
    let forest = Forest::read(list).map_err(|_| UNREAD)?;
    let members = forest.roots().next().ok_or(UNREAD)?.items();
    let listed: HashSet<String> = members.map(spelling).collect();
    if script
        .commands
        .iter()
        .any(|it| matches!(it, Command::CheckUsing(_)))
    {
        return Err("a tactic need not keep track of cores");
    }

    let (terms, assumed) = (&script.terms, script.assumptions(query).len());
    let (assertions, assumptions) = query.assertions.split_at(query.assertions.len() - assumed);
    let is_core = request == Request::UnsatCore;
    let mut known = HashSet::new();
    let mut kept = Vec::new();
    for &assertion in assertions {
        let name = only_name(terms, assertion);
        kept.extend(
            name.is_none_or(|name| !is_core || listed.contains(name))
                .then_some(assertion),
        );
        known.extend(name.map(String::from));
    }
    // By the standard a core holds names only, and the assumptions count without being listed.
    let lists_assumptions = !is_core || family.lists_assumptions_in_cores();
    for &assumption in assumptions {
        let text = print_term(terms, assumption);
        let own = Forest::read(&text)
            .ok()
            .and_then(|forest| forest.roots().next().map(spelling));
        let is_listed = own.as_ref().is_none_or(|own| listed.contains(own));
        kept.extend((is_listed || !lists_assumptions).then_some(assumption));
        known.extend(own);
    }
    if !listed.is_subset(&known) {
        return Err("it lists something that is neither a name nor an assumption as written");
    }
    let is_whole = kept.len() == query.assertions.len();
    let kept = kept
        .into_iter()
        .map(|term| Command::Assert(terms.bare(term)));
    Ok((!is_whole).then(|| script.restated(query, terms.clone(), kept)))
}

/// The same for two ways of writing one term, as far as space and bars go.
fn spelling(term: Sexpr) -> String {
    let part = |part: Sexpr<'_>| {
        if part.is_list() {
            "(".into()
        } else {
            part.symbol().unwrap_or(part.text()).to_owned()
        }
    };
    term.descendants().map(part).collect::<Vec<_>>().join(" ")
}

/// With a second name inside, a core could hold the assertion under that one.
fn only_name(terms: &Terms, assertion: TermId) -> Option<&str> {
    let node = terms.node(assertion);
    let Head::Note(attributes) = &node.head else {
        return None;
    };
    let [Attribute::Named(name)] = &attributes[..] else {
        return None;
    };
    (!matches!(terms.node(node.args[0]).head, Head::Note(_))).then_some(name)
}
