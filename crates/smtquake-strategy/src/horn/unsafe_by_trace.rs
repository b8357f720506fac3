//! Clauses that are fitted to a derivation of `false`, one step at a time.

use smtquake_lang::horn::Clause;
use smtquake_lang::model::Instance;
use smtquake_lang::{Model, Rng, SymbolId, TermId, Value};

use super::system::{Known, System};
use crate::linear::small_value;
use crate::witness::evaluator;

/// How often a clause from a predicate to itself may be taken in a row.
const MOST_ROUNDS: u32 = 5;

type Fact = (SymbolId, Vec<Value>);

struct Trace {
    system: System,
    instances: Vec<Instance>,
}

pub fn make(rng: &mut Rng) -> Option<System> {
    let mut trace = Trace {
        system: System::new(rng),
        instances: Vec::new(),
    };
    let (predicates, mut facts) = (trace.system.predicates.clone(), Vec::<Fact>::new());
    let any_predicate = |rng: &mut Rng| predicates[rng.below(predicates.len())];
    for _ in 0..rng.between(2, 5) {
        let mut premises = Vec::from_iter(facts.last().cloned());
        premises.extend(rng.pick(&facts).filter(|_| rng.chance(0.15)).cloned());
        facts.extend(trace.step(&premises, Some(any_predicate(rng)), rng)?);
    }
    trace.step(&[facts.pop()?], None, rng)?;
    let Trace {
        mut system,
        instances,
    } = trace;
    for _ in 0..rng.between(0, 2) {
        let other = system.clause(&[any_predicate(rng)], Some(any_predicate(rng)), rng)?;
        system.clauses.push(other);
    }
    let mut model = Model::default();
    model.instances = instances;
    Some(System {
        known: Known::Trace(model),
        ..system
    })
}

impl Trace {
    fn value(&self, term: TermId, clause: &Clause, values: &[Value]) -> Option<Value> {
        let bindings = self
            .system
            .terms
            .variables(&clause.variables)
            .into_iter()
            .zip(values.iter().cloned().map(Ok));
        evaluator(&self.system.terms, &Model::default())
            .value_with(bindings, term)
            .ok()
    }

    /// Adds a clause that applies to these facts, and gives the fact that it derives.
    fn step(
        &mut self,
        premises: &[Fact],
        head: Option<SymbolId>,
        rng: &mut Rng,
    ) -> Option<Option<Fact>> {
        let mut clause = self.system.clause(
            &Vec::from_iter(premises.iter().map(|fact| fact.0)),
            head,
            rng,
        )?;
        let mut values = Vec::from_iter(premises.iter().flat_map(|fact| fact.1.clone()));
        values.extend(
            clause.variables[values.len()..]
                .iter()
                .map(|&it| small_value(self.system.terms.sort(it), rng)),
        );
        for place in 0..clause.constraints.len() {
            clause.constraints[place].1 = self
                .value(clause.constraints[place].0, &clause, &values)?
                .as_bool()?;
        }
        if head.is_none() {
            // Without this, most queries would be met by the first fact.
            let (variable, terms) = (clause.variables[0], &mut self.system.terms);
            let reached = terms.literal(&values[0], &terms.sort(variable).clone())?;
            clause
                .constraints
                .push((terms.op("=", &[variable, reached])?, true));
        }
        let is_loop = matches!(premises, [(only, _)] if Some(*only) == head);
        let mut derived = None;
        for _ in 0..if is_loop {
            rng.between(1, MOST_ROUNDS)
        } else {
            1
        } {
            if clause.constraints.iter().any(|&(formula, truth)| {
                self.value(formula, &clause, &values) != Some(truth.into())
            }) {
                break;
            }
            self.record(&clause, &values)?;
            let args = clause
                .head
                .iter()
                .flat_map(|&head| &self.system.terms.node(head).args);
            let args = args
                .map(|&arg| self.value(arg, &clause, &values))
                .collect::<Option<Vec<_>>>()?;
            values.splice(
                ..args.len() * usize::from(is_loop),
                args.iter().filter(|_| is_loop).cloned(),
            );
            derived = head.map(|head| (head, args));
        }
        self.system.clauses.push(clause);
        Some(derived)
    }

    fn record(&mut self, clause: &Clause, values: &[Value]) -> Option<()> {
        let terms = &mut self.system.terms;
        let pairs = terms
            .variables(&clause.variables)
            .into_iter()
            .zip(values)
            .map(|(variable, value)| {
                let symbol = terms.symbol(variable).clone();
                Some((symbol.name, terms.literal(value, &symbol.result)?))
            });
        self.instances
            .extend(Some(Instance(pairs.collect::<Option<_>>()?)).filter(|it| !it.0.is_empty()));
        Some(())
    }
}
