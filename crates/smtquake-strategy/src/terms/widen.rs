//! Brings a theory into a vocabulary: sorts of it, and new symbols of those sorts.

use std::sync::Arc;

use smtquake_lang::logic::theory_of;
use smtquake_lang::sort::{Constructor, Datatype, DatatypeSort, Group};
use smtquake_lang::term::Symbol;
use smtquake_lang::theory::{OpRef, Theory};
use smtquake_lang::{Command, Rng, Sort, Terms, sample};

use super::Vocabulary;
use super::regex::has_regex_variables;
use crate::Context;

/// Tells a datatype of ours from those that a reader numbered, which count up from 0.
const FIRST_SERIAL: usize = usize::MAX / 2;
const MAX_POPULATED: usize = 6;
const REGEX_VARIABLE_CHANCE: f64 = 0.4;

impl Vocabulary {
    /// Adds a theory, and gives the declarations that a script then needs. If the solver has no sort
    /// of the theory, nothing changes.
    pub fn widen(
        &mut self,
        theory: Theory,
        terms: &mut Terms,
        context: &mut Context,
    ) -> Vec<Command> {
        let mut commands = Vec::new();
        if !context.dialect.admits_theory(theory) {
            return commands;
        }
        let found = (0..8).find_map(|_| {
            commands.clear();
            let sort = self.sort_of(theory, terms, context.rng, &mut commands);
            self.is_readable(&sort, context.dialect).then_some(sort)
        });
        let Some(sort) = found else { return Vec::new() };
        commands
            .iter()
            .for_each(|command| self.add_declaration(terms, command));
        self.theories.insert(theory);
        self.forget();

        let known = self.sorts.len();
        self.add_sort(&sort);
        // The operators that take a function are a large part of these theories.
        if matches!(theory, Theory::Sets | Theory::Bags | Theory::Relations)
            && context.rng.chance(0.3)
            && context.dialect.admits_theory(Theory::HigherOrder)
        {
            self.theories.insert(Theory::HigherOrder);
        }
        if theory == Theory::Floats && context.rng.chance(0.5) {
            let other = context
                .rng
                .one_of([Sort::Real, Sort::BitVec(8), Sort::BitVec(32)]);
            if self.is_readable(&other, context.dialect) {
                self.add_sort(&other);
            }
        }
        let mut wanted = self.sorts[known..].to_vec();
        wanted.extend((!wanted.contains(&sort)).then(|| sort.clone()));
        for sort in &wanted {
            commands.extend(self.declare_constants(sort, terms, context.rng));
        }
        if theory == Theory::Uninterpreted {
            for result in [sort.clone(), self.ordinary_sort(context.rng)] {
                let adds_sort = context.rng.chance(0.4);
                let more = adds_sort.then(|| self.ordinary_sort(context.rng));
                commands.push(self.declare(
                    [sort.clone()].into_iter().chain(more).collect(),
                    result,
                    terms,
                ));
            }
        }
        commands
    }

    /// Declares constants of the sorts that have none, as rewrite rules never see a ground term.
    pub fn populate(&mut self, terms: &mut Terms, context: &mut Context) -> Vec<Command> {
        let is_bare = |sort: &&Sort| {
            !matches!(sort, Sort::Bool | Sort::Fun(_)) && self.constants(sort).is_empty()
        };
        let unpopulated = self.sorts.iter().filter(is_bare).take(MAX_POPULATED);
        let bare: Vec<Sort> = unpopulated.cloned().collect();
        let declare = |sort| self.declare_constants(sort, terms, context.rng);
        let mut commands = Vec::from_iter(bare.iter().flat_map(declare));
        if bare.contains(&Sort::RegLan)
            && has_regex_variables(context.dialect)
            && context.rng.chance(REGEX_VARIABLE_CHANCE)
        {
            commands.push(self.declare(Vec::new(), Sort::RegLan, terms));
        }
        commands
    }

    /// Adds what the user's `--theory` and `--operator` ask for.
    pub fn widen_to_focus(&mut self, terms: &mut Terms, context: &mut Context) -> Vec<Command> {
        let focus = &context.settings.focus;
        let mut commands = Vec::new();
        for &theory in &focus.theories {
            commands.extend(self.widen(theory, terms, context));
        }
        let wanted = focus.operators.iter();
        for op in wanted.filter(|op| context.dialect.op(op).is_some()) {
            commands.extend(self.widen(op.theory, terms, context));
            commands.extend(self.widen_to_operator(op, terms, context));
        }
        commands
    }

    /// Adds the sorts of one application of the operator.
    fn widen_to_operator(
        &mut self,
        op: OpRef,
        terms: &mut Terms,
        context: &mut Context,
    ) -> Vec<Command> {
        let instances =
            (0..32).filter_map(|_| op.instantiate(None, context.rng, &mut |rng| self.element(rng)));
        let instance = instances.into_iter().find(|instance| {
            let is_fine = |sort: &Sort| {
                matches!(sort, Sort::Fun(_)) || self.is_readable(sort, context.dialect)
            };
            instance.args.iter().chain([&instance.result]).all(is_fine)
        });
        let Some(instance) = instance else {
            return Vec::new();
        };
        let mut commands = Vec::new();
        for (position, sort) in instance.args.iter().enumerate() {
            match sort {
                Sort::Fun(function) if op.wants_literal(position) => {
                    commands.push(self.declare(
                        function.params.clone(),
                        function.result.clone(),
                        terms,
                    ));
                }
                _ => commands.extend(self.declare_constants(sort, terms, context.rng)),
            }
        }
        self.add_sort(&instance.result);
        commands
    }

    /// Makes sure of a few constants of the sort.
    fn declare_constants(&mut self, sort: &Sort, terms: &mut Terms, rng: &mut Rng) -> Vec<Command> {
        self.add_sort(sort);
        let wanted = match sort {
            Sort::RegLan => 0,
            Sort::Fun(function) => {
                return vec![self.declare(function.params.clone(), function.result.clone(), terms)];
            }
            Sort::RoundingMode | Sort::Bool => 1,
            _ => rng.between(2, 3) as usize,
        };
        (self.constants(sort).len()..wanted)
            .map(|_| self.declare(Vec::new(), sort.clone(), terms))
            .collect()
    }

    fn declare(&mut self, params: Vec<Sort>, result: Sort, terms: &mut Terms) -> Command {
        let name = self.fresh_name(if params.is_empty() { "v" } else { "f" }, terms, 0);
        let command = Command::Declare(terms.add_symbol(Symbol::new(name, params, result)));
        self.add_declaration(terms, &command);
        command
    }

    /// What a container may hold.
    fn element(&self, rng: &mut Rng) -> Sort {
        let own = self.ordinary_sort(rng);
        match rng.below(4) {
            0 if own.parts().all(|part| part.parts().next().is_none()) => own,
            1 => sample::simple_sort(rng),
            _ => Sort::Int,
        }
    }

    /// A sort that the theory's operators work on. `commands` gets its declaration, if it needs one.
    fn sort_of(
        &self,
        theory: Theory,
        terms: &Terms,
        rng: &mut Rng,
        commands: &mut Vec<Command>,
    ) -> Sort {
        let all_sorts = self.sorts.iter();
        let own: Vec<&Sort> = all_sorts.filter(|sort| theory_of(sort) == theory).collect();
        let drawn = rng.pick(&own);
        if let Some(&own) = drawn.filter(|own| !matches!(own, Sort::RegLan | Sort::RoundingMode)) {
            return own.clone();
        }
        let row = |rng: &mut Rng| {
            let column = self.element(rng);
            Sort::tuple(vec![
                column.clone(),
                if rng.chance(0.7) {
                    column
                } else {
                    self.element(rng)
                },
            ])
        };
        match theory {
            Theory::Core => Sort::Bool,
            Theory::Ints => Sort::Int,
            Theory::Reals | Theory::Transcendentals => Sort::Real,
            Theory::Strings => Sort::String,
            Theory::BitVectors => sample::bit_vec_sort(rng),
            Theory::Floats => sample::float_sort(rng),
            Theory::FiniteFields => sample::field_sort(rng),
            Theory::Quantifiers => self.element(rng),
            Theory::Arrays => Sort::array(self.element(rng), self.element(rng)),
            Theory::HigherOrder => Sort::function(vec![self.element(rng)], self.element(rng)),
            Theory::Sequences => Sort::Seq(Arc::new(self.element(rng))),
            Theory::Sets => Sort::Set(Arc::new(self.element(rng))),
            Theory::Relations => Sort::Set(Arc::new(row(rng))),
            Theory::Bags => Sort::Bag(Arc::new(if rng.chance(0.3) {
                row(rng)
            } else {
                self.element(rng)
            })),
            Theory::Uninterpreted if rng.chance(0.5) => self.element(rng),
            Theory::Uninterpreted => {
                let name = self.fresh_name("U", terms, 0);
                commands.push(Command::DeclareSort(name.clone(), 0));
                Sort::Uninterpreted(Arc::new((name, Vec::new())))
            }
            Theory::Datatypes => match rng.below(6) {
                0 => row(rng),
                1 => Sort::nullable(self.element(rng)),
                _ => {
                    let group = Arc::new(self.new_datatype(terms, rng));
                    commands.push(Command::DeclareDatatypes(group.clone()));
                    Sort::Datatype(Arc::new(DatatypeSort {
                        group,
                        index: 0,
                        args: Vec::new(),
                    }))
                }
            },
        }
    }

    /// An enumeration, a record or a recursive datatype. Its first constructor keeps it well founded.
    fn new_datatype(&self, terms: &Terms, rng: &mut Rng) -> Group {
        let name = self.fresh_name("D", terms, 0);
        let constructor = |index| {
            let fields = (0..rng.below(3)).map(|field| {
                let recurs = index > 0 && rng.chance(0.4);
                let sort = if recurs {
                    Sort::Sibling(Arc::new((0, Vec::new())))
                } else {
                    self.element(rng)
                };
                (
                    self.fresh_name(&format!("{name}_{index}_{field}_s"), terms, 0),
                    sort,
                )
            });
            Constructor {
                fields: fields.collect(),
                name: self.fresh_name(&format!("{name}_{index}_c"), terms, 0),
            }
        };
        let constructors = (0..3).map(constructor).collect();
        let datatypes = vec![Datatype {
            name,
            params: Vec::new(),
            constructors,
        }];
        Group {
            serial: FIRST_SERIAL + self.reserved.len(),
            datatypes,
        }
    }
}
