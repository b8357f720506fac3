//! Horn clauses: their parts, and their derivations of `false` up to a depth as one formula.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::eval::Evaluator;
use crate::model::{Instance, Model};
use crate::script::{Command, Query, Script};
use crate::sort::{Name, Sort};
use crate::term::{Binder, Head, SymbolId, TermId, Terms};

/// An unrolling takes no more copies of clauses than this.
const MAX_COPIES: usize = 300;

/// For all values of the variables, the premises and constraints imply the head, or else `false`.
#[derive(Clone, Debug, Default)]
pub struct Clause {
    pub variables: Vec<TermId>,
    /// Applications of predicates.
    pub premises: Vec<TermId>,
    /// Formulas without predicates, each with the truth that it must have.
    pub constraints: Vec<(TermId, bool)>,
    pub head: Option<TermId>,
}

/// The declared predicate that the term applies.
pub fn predicate(terms: &Terms, term: TermId) -> Option<SymbolId> {
    match terms.node(term).head {
        Head::Call(symbol)
            if terms.symbol(symbol).definition.is_none() && *terms.sort(term) == Sort::Bool =>
        {
            Some(symbol)
        }
        _ => None,
    }
}

impl Clause {
    /// `None` if the formula is no Horn clause.
    pub fn of(terms: &Terms, formula: TermId) -> Option<Clause> {
        let has_predicate = |roots: &[TermId]| {
            terms
                .declared_in(roots)
                .iter()
                .any(|&it| terms.symbol(it).result == Sort::Bool)
        };
        let (mut clause, mut seen) = (Clause::default(), rustc_hash::FxHashSet::default());
        // What holds where the clause does not.
        let mut pending = vec![(formula, false)];
        while let Some((term, truth)) = pending.pop() {
            let (term, node) = (terms.bare(term), terms.node(terms.bare(term)));
            let last = node.args.len().saturating_sub(1);
            let args = node.args.iter().copied().enumerate().rev();
            match (&node.head, node.op_name(), truth) {
                _ if !seen.insert((term, truth)) => {}
                (_, "not", _) => pending.push((node.args[0], !truth)),
                (_, "and", true) | (_, "or", false) => {
                    pending.extend(args.map(|(_, arg)| (arg, truth)))
                }
                (_, "=>", false) => pending.extend(args.map(|(place, arg)| (arg, place < last))),
                (Head::Bind(Binder::Forall, _), _, false)
                | (Head::Bind(Binder::Exists, _), _, true) => {
                    clause.variables.extend(&node.args[..last]);
                    pending.push((node.args[last], truth));
                }
                (Head::Const(value), ..) if value.as_bool() == Some(truth) => {}
                _ if !has_predicate(&[term]) => clause.constraints.push((term, truth)),
                _ if predicate(terms, term).is_none() || has_predicate(&node.args) => return None,
                (.., true) => clause.premises.push(term),
                _ => clause.head.replace(term).is_none().then_some(())?,
            }
        }
        Some(clause)
    }

    /// Each formula as a clause, if all are clauses and some predicate takes arguments.
    pub fn all_of(terms: &Terms, formulas: &[TermId]) -> Option<Vec<Clause>> {
        let is_quantified = |&formula: &TermId| {
            matches!(
                terms.node(terms.bare(formula)).head,
                Head::Bind(Binder::Forall, _)
            )
        };
        formulas.iter().any(is_quantified).then_some(())?;
        let clauses = formulas
            .iter()
            .map(|&formula| Clause::of(terms, formula))
            .collect::<Option<Vec<_>>>()?;
        clauses
            .iter()
            .any(|clause| clause.head.is_some())
            .then_some(clauses)
    }

    /// The clause that says that a relation holds nowhere.
    pub fn of_emptiness(terms: &mut Terms, relation: SymbolId) -> TermId {
        let sorts = terms
            .symbol(relation)
            .params
            .clone()
            .into_iter()
            .enumerate();
        let variables = Vec::from_iter(
            sorts.map(|(place, sort)| terms.fresh_variable(&format!("argument{place}"), sort)),
        );
        let premises = vec![terms.call(relation, &variables)];
        Clause {
            variables,
            premises,
            ..Clause::default()
        }
        .formula(terms)
    }

    pub fn formula(&self, terms: &mut Terms) -> TermId {
        let constraints = self
            .constraints
            .iter()
            .map(|&(formula, truth)| terms.signed(formula, truth));
        let body = Vec::from_iter(self.premises.iter().copied().chain(constraints));
        let mut matrix = self.head.unwrap_or_else(|| terms.boolean(false));
        if !body.is_empty() {
            let body = terms.and(&body);
            matrix = terms.implies(body, matrix);
        }
        terms.quantify(Binder::Forall, &self.variables, matrix)
    }
}

/// A script without predicates, whose models are derivations of `false`.
pub struct Unrolling {
    pub script: Script,
    /// For each copy of a clause: whether it is used, and the constant for each of its variables.
    copies: Vec<(TermId, Vec<(Name, TermId)>)>,
}

/// A fact that a derivation may need: whether it does, and the arguments.
type Fact = (TermId, Vec<TermId>);

struct Unroller<'u> {
    terms: Terms,
    clauses: &'u [Clause],
    commands: Vec<Command>,
    copies: Vec<(TermId, Vec<(Name, TermId)>)>,
    /// By predicate and by the places of the premises that lead to it. Clauses that exclude each other share these.
    facts: FxHashMap<(SymbolId, Vec<usize>), Fact>,
    depth: usize,
}

impl Unrolling {
    /// `None` if that depth takes too many copies.
    pub fn of(
        script: &Script,
        query: &Query,
        clauses: &[Clause],
        depth: usize,
    ) -> Option<Unrolling> {
        let (commands, copies, facts) = Default::default();
        let mut unroller = Unroller {
            terms: Terms::fork(&script.terms),
            clauses,
            commands,
            copies,
            facts,
            depth,
        };
        let refutation = unroller.derivation(None, &[], &[])?;
        let Unroller {
            terms,
            commands,
            copies,
            ..
        } = unroller;
        let mut script = script.restated(
            query,
            Arc::new(terms),
            commands.into_iter().chain([Command::Assert(refutation)]),
        );
        script.set_logic("ALL");
        Some(Unrolling { script, copies })
    }

    /// The instances of clauses that a model of the script uses. `terms` is the model's arena.
    pub fn instances(&self, terms: &mut Terms, model: &Model) -> Vec<Instance> {
        let mut instance = |(is_used, constants): &(TermId, Vec<(Name, TermId)>)| {
            (Evaluator::new(terms, model).truth(*is_used) == Ok(true)).then_some(())?;
            let known = constants.iter().filter_map(|(name, constant)| {
                let value = Evaluator::new(terms, model).value(*constant).ok()?;
                Some((
                    name.clone(),
                    terms.literal(&value, &terms.sort(*constant).clone())?,
                ))
            });
            Some(Instance(known.collect())).filter(|it| !it.0.is_empty())
        };
        self.copies.iter().filter_map(&mut instance).collect()
    }
}

impl Unroller<'_> {
    fn constant(&mut self, sort: Sort) -> TermId {
        let (symbol, term) = self.terms.fresh_constant("step", sort);
        self.commands.push(Command::Declare(symbol));
        term
    }

    /// That some clause derives the predicate at these arguments, or `false`.
    fn derivation(
        &mut self,
        goal: Option<SymbolId>,
        args: &[TermId],
        path: &[usize],
    ) -> Option<TermId> {
        let mut ways = Vec::new();
        for clause in self.clauses {
            let derived = clause.head.and_then(|head| predicate(&self.terms, head));
            if derived == goal && (path.len() < self.depth || clause.premises.is_empty()) {
                ways.push(self.copy(clause, args, path)?);
            }
        }
        Some(self.terms.or(&ways))
    }

    fn copy(&mut self, clause: &Clause, args: &[TermId], path: &[usize]) -> Option<TermId> {
        (self.copies.len() < MAX_COPIES).then_some(())?;
        let mut conditions = Vec::from_iter(
            clause
                .constraints
                .iter()
                .map(|&(it, truth)| self.terms.signed(it, truth)),
        );
        let mut links = Vec::from_iter(clause.head.map(|head| (head, args.to_vec())));
        for (place, &premise) in clause.premises.iter().enumerate() {
            let (is_derived, args) =
                self.fact(predicate(&self.terms, premise)?, [path, &[place]].concat())?;
            conditions.push(is_derived);
            links.push((premise, args));
        }
        // A variable that is an argument needs no constant of its own.
        let mut pairs: Vec<(TermId, TermId)> = Vec::new();
        for (application, args) in links {
            for (own, arg) in self
                .terms
                .node(application)
                .args
                .clone()
                .into_iter()
                .zip(args)
            {
                match clause.variables.contains(&own) && pairs.iter().all(|pair| pair.0 != own) {
                    true => pairs.push((own, arg)),
                    false => conditions.push(self.terms.op("=", &[own, arg])?),
                }
            }
        }
        let mut named = Vec::new();
        for (&variable, symbol) in clause
            .variables
            .iter()
            .zip(self.terms.variables(&clause.variables))
        {
            let known = pairs
                .iter()
                .find(|pair| pair.0 == variable)
                .map(|pair| pair.1);
            let constant =
                known.unwrap_or_else(|| self.constant(self.terms.sort(variable).clone()));
            pairs.push((variable, constant));
            named.push((self.terms.symbol(symbol).name.clone(), constant));
        }
        let all = self.terms.and(&conditions);
        let is_used = self.terms.substitute(all, &pairs);
        self.copies.push((is_used, named));
        Some(is_used)
    }

    fn fact(&mut self, predicate: SymbolId, path: Vec<usize>) -> Option<Fact> {
        let key = (predicate, path);
        if !self.facts.contains_key(&key) {
            let sorts = self.terms.symbol(predicate).params.clone();
            let args = Vec::from_iter(sorts.into_iter().map(|sort| self.constant(sort)));
            let is_derived = self.derivation(Some(predicate), &args, &key.1)?;
            self.facts.insert(key.clone(), (is_derived, args));
        }
        self.facts.get(&key).cloned()
    }
}
