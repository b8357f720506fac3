//! A set of clauses under construction, and the case that states it.

use std::sync::Arc;

use smtquake_lang::horn::Clause;
use smtquake_lang::refutation::Refuter;
use smtquake_lang::script::HORN;
use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, Model, Rng, Script, Sort, SymbolId, TermId, Terms};

use crate::linear::{Linear, draw_sorts_with_array};
use crate::witness::is_witness;
use crate::{Case, Expect};

const TRACE_STEPS: u64 = 200_000;

pub enum Known {
    Invariants(Model),
    /// A model with nothing but the instances of a derivation of `false`.
    Trace(Model),
    Nothing,
}

pub struct System {
    pub terms: Terms,
    pub declarations: Vec<Command>,
    pub predicates: Vec<SymbolId>,
    pub sorts: Vec<Sort>,
    pub clauses: Vec<Clause>,
    pub known: Known,
}

impl System {
    /// With some predicates, and no clause.
    pub fn new(rng: &mut Rng) -> System {
        let (mut terms, sorts) = (Terms::default(), draw_sorts_with_array(rng));
        let count = rng.one_of([1, 2, 2, 3, 3, 4]);
        let predicate = |number| {
            let params = (0..rng.one_of([1, 1, 2, 2, 3]))
                .map(|place| sorts[place.min(1) * rng.below(sorts.len())].clone());
            terms.add_symbol(Symbol::new(
                format!("P{number}"),
                params.collect(),
                Sort::Bool,
            ))
        };
        let predicates = Vec::from_iter((0..count).map(predicate));
        let declarations = predicates.iter().copied().map(Command::Declare).collect();
        System {
            terms,
            declarations,
            predicates,
            sorts,
            clauses: Vec::new(),
            known: Known::Nothing,
        }
    }

    pub fn linear<'s>(&'s mut self, rng: &'s mut Rng) -> Linear<'s> {
        Linear {
            terms: &mut self.terms,
            rng,
        }
    }

    fn variable(&mut self, clause: &mut Clause, sort: Sort) -> TermId {
        clause.variables.push(
            self.terms
                .fresh_variable(&format!("v{}", clause.variables.len()), sort),
        );
        clause.variables[clause.variables.len() - 1]
    }

    /// A random clause. Each argument of a premise is a variable of its own, and those come first.
    pub fn clause(
        &mut self,
        premises: &[SymbolId],
        head: Option<SymbolId>,
        rng: &mut Rng,
    ) -> Option<Clause> {
        let mut clause = Clause::default();
        for &premise in premises {
            let sorts = self.terms.symbol(premise).params.clone();
            let args = Vec::from_iter(
                sorts
                    .into_iter()
                    .map(|sort| self.variable(&mut clause, sort)),
            );
            clause.premises.push(self.terms.call(premise, &args));
        }
        for _ in 0..rng.one_of([0, 0, 1, 2]) {
            self.variable(&mut clause, rng.pick(&self.sorts)?.clone());
        }
        for _ in 0..rng.between(0, 2) * u32::from(!clause.variables.is_empty()) {
            let depth = rng.one_of([0, 0, 1]);
            clause
                .constraints
                .push((self.linear(rng).formula(&clause.variables, depth)?, true));
        }
        let (inputs, mut args) = (clause.variables.clone(), Vec::new());
        for sort in head.map_or(Vec::new(), |head| self.terms.symbol(head).params.clone()) {
            let depth = rng.one_of([0, 1, 1, 2]) * u32::from(!inputs.is_empty());
            args.push(self.linear(rng).term(&sort, &inputs, depth)?);
        }
        clause.head = head.map(|head| self.terms.call(head, &args));
        Some(clause)
    }

    /// Names some of the head's arguments by equations, as verifiers do.
    pub fn name_arguments(&mut self, clause: &mut Clause, rng: &mut Rng) -> Option<()> {
        let Some(head) = clause.head else {
            return Some(());
        };
        let mut args = self.terms.node(head).args.clone();
        for arg in args.iter_mut().filter(|_| rng.chance(0.5)) {
            let name = self.variable(clause, self.terms.sort(*arg).clone());
            clause.constraints.push((
                self.terms.op("=", &[name, std::mem::replace(arg, name)])?,
                true,
            ));
        }
        clause.head = Some(self.terms.with_args(head, &args));
        Some(())
    }

    /// `None` unless what is known of it is borne out by evaluation.
    pub fn into_case(mut self, is_as_rules: bool, rng: &mut Rng) -> Option<Case> {
        rng.shuffle(&mut self.clauses);
        let mut commands = self.declarations;
        if is_as_rules
            && !self.terms.has_name("failure")
            && commands.iter().all(|it| matches!(it, Command::Declare(_)))
        {
            let failure = self
                .terms
                .add_symbol(Symbol::new("failure", Vec::new(), Sort::Bool));
            if let Known::Invariants(model) = &mut self.known {
                model.assign(failure, false.into());
            }
            commands.push(Command::Declare(failure));
            for mut clause in self.clauses {
                clause.head = clause.head.or(Some(self.terms.call(failure, &[])));
                commands.push(Command::Rule(clause.formula(&mut self.terms)));
            }
            commands.push(Command::Reach(
                failure,
                Clause::of_emptiness(&mut self.terms, failure),
            ));
        } else {
            commands.insert(0, Command::SetLogic(HORN.into()));
            commands.extend(
                self.clauses
                    .iter()
                    .map(|clause| Command::Assert(clause.formula(&mut self.terms))),
            );
            commands.push(Command::Check);
        }
        let script = Script {
            terms: Arc::new(self.terms),
            commands,
            doubt: None,
        };
        let query = script.query(0);
        let expect = match self.known {
            Known::Invariants(model) => {
                is_witness(&script, &query, &model).then(|| Expect::Sat(model.into()))?
            }
            Known::Trace(model) => {
                let mut refuter = Refuter::new(&script.terms, &query.assertions, None, TRACE_STEPS);
                refuter
                    .is_refuted_by(Some(&model.instances))
                    .then(|| Expect::Refuted(model.into()))?
            }
            Known::Nothing => Expect::Nothing,
        };
        Some(Case {
            script,
            expect: vec![expect],
        })
    }
}
