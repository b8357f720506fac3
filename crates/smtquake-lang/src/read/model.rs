//! Reading a model as z3, cvc5, CVC4, Bitwuzla or Yices print it.
//!
//! A definition that cannot be read is left out, so that whatever depends on it is unknown.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::scope::{Binding, SortBinding};
use super::{Escapes, Flavour, Reader, Result, Rounded, parts, symbol};
use crate::error::Error;
use crate::model::{INSTANCE, Instance, Model, Universes};
use crate::script::{Query, Script};
use crate::sexpr::{Forest, Sexpr};
use crate::sort::Sort;
use crate::term::{Binder, Definition, Symbol, SymbolId, TermId, Terms};
use crate::value::Value;

pub struct ReadModel {
    /// A fork of the script's arena, with the model's terms.
    pub terms: Terms,
    pub model: Model,
    /// A definition whose sort plainly is not its symbol's.
    pub ill_sorted: Option<String>,
    /// Why the first definition that was left out could not be read.
    pub skipped: Option<Error>,
    /// Whether the text is in a solver's own notation, so that only `print_model` gives SMT-LIB for it.
    pub is_nonstandard: bool,
}

#[derive(Default)]
pub(super) struct Members {
    by_name: FxHashMap<(String, Sort), u32>,
    universes: Universes,
}

/// Reads the model of one check. A leading `sat` and the list around the definitions are optional, and
/// replies to `get-value` may follow.
pub fn read_model(
    text: &str,
    script: &Script,
    query: &Query,
    escapes: Escapes,
) -> Result<ReadModel> {
    read_rounded_model(text, script, query, escapes, Rounded::Never)
}

/// As `read_model`. A rounded decimal becomes a number of which only its bounds are known.
pub fn read_rounded_model(
    text: &str,
    script: &Script,
    query: &Query,
    escapes: Escapes,
    rounded: Rounded,
) -> Result<ReadModel> {
    let forest = Forest::read(text)?;
    let (entries, answers) = entries(&forest)?;
    let mut reader = Reader::new(Terms::fork(&script.terms), Flavour::Standard);
    (reader.escapes, reader.members) = (escapes, Some(Members::default()));
    reader.rounded = rounded;
    for &position in &query.declarations {
        reader
            .scope
            .declare(&script.commands[position], &reader.terms);
    }
    let mut read = ReadModel {
        terms: Terms::default(),
        model: Model::default(),
        ill_sorted: None,
        skipped: None,
        is_nonstandard: false,
    };
    // Definitions may name ones that come later.
    let mut bodies = Vec::new();
    for &entry in &entries {
        reader.ensure_room(entry)?;
        match reader.announce(entry, &mut read) {
            Ok(symbol) => bodies.extend(symbol.map(|symbol| (symbol, entry))),
            Err(error) => read.skipped = read.skipped.or(Some(error)),
        }
    }
    for (symbol, entry) in bodies {
        if let Err(error) =
            reader.either_flavour(|reader| reader.interpret(symbol, entry, &mut read))
        {
            read.skipped = read.skipped.or(Some(error));
        }
        reader.ensure_room(entry)?;
    }
    reader.native_entries(&entries, &mut read)?;
    let instances = entries
        .iter()
        .filter(|entry| entry.head() == Some(INSTANCE));
    read.model.instances = instances
        .filter_map(|&entry| reader.suggested_instance(entry))
        .collect();
    let mut stated: Vec<_> = answers
        .into_iter()
        .filter_map(|answer| reader.answer(answer))
        .collect();
    let sizes = reader.stated_sizes(text, &entries);
    let listed = reader.members.map(|members| members.universes);
    read.model.universes = listed.unwrap_or_default();
    for (sort, size) in sizes {
        let universe = read.model.universes.entry(sort).or_default();
        // A model that uses more members than it lists has not told us its universe.
        if universe.known_members <= size && size > 0 {
            (universe.known_members, universe.closed) = (size, true);
        }
    }
    stated.sort();
    for (application, value) in stated {
        crate::eval::state(&reader.terms, &mut read.model, application, value);
    }
    read.is_nonstandard |= reader.has_rounded;
    Ok(ReadModel {
        terms: reader.terms,
        ..read
    })
}

/// The model's entries, and the pairs of the replies to `get-value` after it.
fn entries<'f>(forest: &'f Forest) -> Result<(Vec<Sexpr<'f>>, Vec<Sexpr<'f>>)> {
    let (mut entries, mut answers) = (Vec::new(), Vec::new());
    let first_list = forest.roots().position(Sexpr::is_list);
    for (position, root) in forest.roots().enumerate() {
        let is_reply = || root.is_list() && root.items().all(|pair| pair.exactly::<2>().is_some());
        match root.head() {
            None if Some(position) > first_list && is_reply() => answers.extend(root.items()),
            Some("model") => entries.extend(root.items().skip(1)),
            None if root.is_list() => entries.extend(root.items()),
            // z3's own check of the model may complain before it is printed.
            Some("error") if forest.roots().filter(|root| root.is_list()).count() > 1 => {}
            Some(_) => entries.push(root),
            None if matches!(root.text(), "sat" | "unknown") => {}
            None => return Err(root.error(format!("expected a model, found `{}`", root.brief()))),
        }
    }
    let is_entry = |entry: &&Sexpr| {
        entry.head().is_some_and(|head| {
            head.starts_with("de") || ["forall", "heap", "=", "function"].contains(&head)
        })
    };
    match entries.iter().find(|entry| !is_entry(entry)) {
        Some(stray) => Err(stray.error(format!(
            "expected a `define-fun`, found `{}`",
            stray.brief()
        ))),
        None => Ok((entries, answers)),
    }
}

/// Whether the sort has one spelling and one reading in every solver.
fn is_plain(sort: &Sort) -> bool {
    matches!(
        sort,
        Sort::Bool
            | Sort::Int
            | Sort::Real
            | Sort::String
            | Sort::BitVec(_)
            | Sort::Float(_)
            | Sort::RoundingMode
    )
}

impl Reader {
    pub(super) fn either_flavour<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        read(self).or_else(|error| {
            self.flavour = Flavour::Z3;
            let retried = read(self).or(Err(error));
            self.flavour = Flavour::Standard;
            retried
        })
    }

    /// A member of an uninterpreted sort: `U!val!0`, `@uc_U_0` or `(as @U_0 U)`.
    pub(super) fn member(&mut self, name: &str, ascribed: Option<&Sort>) -> Option<TermId> {
        self.members
            .as_ref()
            .filter(|_| self.scope.terms.get(name).is_empty())?;
        let abstract_name = name
            .strip_prefix('@')
            .map(|rest| rest.strip_prefix("uc_").unwrap_or(rest));
        let of_sort = name
            .rsplit_once("!val!")
            .or_else(|| abstract_name?.rsplit_once('_'))
            .map(|split| split.0);
        let sort = match ascribed {
            Some(sort) if of_sort.is_some() || abstract_name.is_some() => sort.clone(),
            _ => self.uninterpreted(of_sort?)?,
        };
        self.new_member(name, sort)
    }

    fn uninterpreted(&self, name: &str) -> Option<Sort> {
        let name = name.trim_matches('|');
        matches!(
            self.scope.sorts.get(name).last()?,
            SortBinding::Uninterpreted(0)
        )
        .then(|| Sort::Uninterpreted(Arc::new((name.into(), vec![]))))
    }

    pub(super) fn new_member(&mut self, name: &str, sort: Sort) -> Option<TermId> {
        let Members { by_name, universes } = self
            .members
            .as_mut()
            .filter(|_| matches!(sort, Sort::Uninterpreted(_)))?;
        let number = *by_name
            .entry((name.into(), sort.clone()))
            .or_insert_with(|| {
                let universe = universes.entry(sort.clone()).or_default();
                universe.known_members += 1;
                universe.known_members - 1
            });
        Some(self.terms.constant(Value::Member(number), sort))
    }

    /// Brings an entry's name into scope. Gives the symbol that its body is for, if it has one to read.
    fn announce(&mut self, entry: Sexpr, read: &mut ReadModel) -> Result<Option<SymbolId>> {
        if entry.head() == Some("declare-fun") {
            let [_, name, params, sort] = parts(entry, "(declare-fun name () sort)")?;
            let (name, sort) = (symbol(name)?, self.sort(sort)?);
            if params.item(0).is_none()
                && self.scope.terms.get(name).is_empty()
                && let Some(member) = self.new_member(name, sort)
            {
                self.scope.terms.bind(name, Binding::Term(member));
            }
        }
        if entry.head() != Some("define-fun") {
            return Ok(None);
        }
        let [_, name, params, result, _] =
            parts(entry, "(define-fun name ((name sort)…) sort term)")?;
        let name = symbol(name)?;
        let known = self.scope.terms.get(name).last().cloned();
        if let Some(Binding::Symbol(id)) = known.as_ref().filter(
            |known| !matches!(known, Binding::Symbol(id) if read.model.helpers().contains(id)),
        ) {
            return Ok(self.terms.symbol(*id).definition.is_none().then_some(*id));
        }
        let params = self
            .sorted_names(params)?
            .into_iter()
            .map(|param| param.1)
            .collect();
        let helper = self
            .terms
            .add_symbol(Symbol::new(name, params, self.sort(result)?));
        read.model.add_helper(helper);
        // A definition under a selector's or an operator's name only fills in where that is unspecified.
        if known.is_none() && crate::theory::named(name).is_empty() {
            self.scope.terms.bind(name, Binding::Symbol(helper));
        }
        Ok(Some(helper))
    }

    fn interpret(&mut self, id: SymbolId, entry: Sexpr, read: &mut ReadModel) -> Result<()> {
        let [_, _, params, _, body] = parts(entry, "(define-fun name ((name sort)…) sort term)")?;
        let params = self.sorted_names(params)?;
        self.doubt = None;
        let symbol = self.terms.symbol(id).clone();
        let mut definition = self.definition(&params, |reader| {
            reader.term(body).or_else(|_| {
                reader.expected = reader.expected_sorts(body, &symbol.result);
                reader.term(body)
            })
        })?;
        if let Some(doubt) = self.doubt.take() {
            return Err(body.error(doubt));
        }
        let same_params = symbol.params.iter().eq(params.iter().map(|param| &param.1));
        let found = self.terms.sort(definition.body).clone();
        if same_params && let Some(body) = self.terms.coerce(definition.body, &symbol.result) {
            definition.body = body;
        } else if let (Sort::Array(array), []) = (&symbol.result, &symbol.params[..])
            && array.params.iter().eq(params.iter().map(|param| &param.1))
            && let Some(element) = self.terms.coerce(definition.body, &array.result)
        {
            // Yices gives an array as a function.
            let body = match self.terms.cases(&definition.params, element) {
                Some(cases) => self
                    .array_of(&cases, &symbol.result)
                    .ok_or_else(|| body.error("not an array"))?,
                None => {
                    let variables =
                        Vec::from_iter(definition.params.iter().map(|&it| self.terms.variable(it)));
                    self.terms.bind(
                        Binder::Lambda,
                        &variables,
                        &[element],
                        symbol.result.clone(),
                    )
                }
            };
            definition = Definition {
                params: Vec::new(),
                body,
            };
            read.is_nonstandard = true;
        } else if params.is_empty()
            && found.signature().is_some()
            && found.signature() == symbol.sort().signature()
            && !symbol.params.is_empty()
        {
            // A function given as one lambda or, by z3, as an array.
            let variables: Vec<TermId> = symbol
                .params
                .iter()
                .map(|sort| self.terms.fresh_variable("x", sort.clone()))
                .collect();
            definition.params = self.terms.variables(&variables);
            definition.body = self
                .terms
                .op(
                    if let Sort::Fun(_) = found {
                        "@"
                    } else {
                        "select"
                    },
                    &[&[definition.body], &variables[..]].concat(),
                )
                .ok_or_else(|| body.error("not a function"))?;
        } else {
            let value = crate::eval::Evaluator::new(&self.terms, &Model::default())
                .with_budget(10_000)
                .value(definition.body)
                .ok();
            match value
                .as_ref()
                .map(|value| value.as_rational().filter(|number| number.is_int()))
            {
                // An integer written as `2.0`.
                Some(Some(whole)) if same_params && symbol.result == Sort::Int => {
                    definition.body = self
                        .terms
                        .constant(Value::Int(whole.numerator().clone()), Sort::Int);
                }
                _ => {
                    let why = format!(
                        "`{}` is declared as {}, and the model gives it `{}`",
                        symbol.name,
                        symbol.sort(),
                        body.brief()
                    );
                    if same_params
                        && value.is_some()
                        && is_plain(&found)
                        && is_plain(&symbol.result)
                        && !read.model.helpers().contains(&id)
                    {
                        read.ill_sorted = Some(why.clone());
                    }
                    return Err(body.error(why));
                }
            }
        }
        read.model.define(id, definition);
        Ok(())
    }

    /// It may not name a member of a declared sort, which the model may not have.
    fn suggested_instance(&mut self, entry: Sexpr) -> Option<Instance> {
        let members = self.members.take();
        let pairs = entry.items().skip(1).map(|pair| {
            let [name, term] = pair.exactly()?;
            Some((
                name.symbol()?.into(),
                self.either_flavour(|reader| reader.term(term)).ok()?,
            ))
        });
        let instance = pairs.collect::<Option<_>>().map(Instance);
        self.members = members;
        instance
    }

    /// A pair in a reply to `get-value`.
    fn answer(&mut self, pair: Sexpr) -> Option<(TermId, TermId)> {
        let [term, value] = pair.exactly()?;
        self.doubt = None;
        let term = self.term(term).ok()?;
        let value = self.term_of(value, &self.terms.sort(term).clone()).ok()?;
        self.doubt.is_none().then_some((term, value))
    }

    /// Universes' sizes: z3 states them with a `forall`, cvc5 in a comment between the entries.
    fn stated_sizes(&mut self, text: &str, entries: &[Sexpr]) -> Vec<(Sort, u32)> {
        let mut sizes = Vec::new();
        let mut gap_start = 0;
        let spans = entries.iter().map(|entry| entry.span());
        for span in spans.chain(std::iter::once(text.len()..text.len())) {
            let stated = text[gap_start..span.start].lines().filter_map(|line| {
                line.trim()
                    .strip_prefix("; cardinality of ")?
                    .rsplit_once(" is ")
            });
            sizes.extend(
                stated.filter_map(|(name, size)| {
                    Some((self.uninterpreted(name)?, size.parse().ok()?))
                }),
            );
            gap_start = span.end;
        }
        let all = entries.iter();
        for &entry in all.filter(|entry| entry.head() == Some("forall")) {
            let Ok(constraint) = self.term(entry) else {
                continue;
            };
            let is_member =
                |&term: &TermId| matches!(self.terms.node(term).constant(), Some(Value::Member(_)));
            let subterms = self.terms.postorder(&[constraint]).into_iter();
            let members = subterms.filter(is_member).count();
            sizes.push((
                self.terms.sort(self.terms.node(constraint).args[0]).clone(),
                members as u32,
            ));
        }
        sizes
    }
}
