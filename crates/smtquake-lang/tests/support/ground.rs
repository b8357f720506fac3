//! Random ground applications of an operator, each with the formula that denies our value for it.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::term::Binder;
use smtquake_lang::theory::{self, OpRef, Theory};
use smtquake_lang::{Dialect, Evaluator, Model, RBig, Rng, Sort, TermId, Terms, Value};

pub struct Ground<'d> {
    pub terms: Terms,
    pub dialect: &'d Dialect,
    pub rng: Rng,
    dictionary: Dictionary,
}

impl<'d> Ground<'d> {
    pub fn new(dialect: &'d Dialect, rng: Rng) -> Self {
        Ground {
            terms: Terms::default(),
            dialect,
            rng,
            dictionary: Dictionary::default(),
        }
    }

    /// A formula that is unsatisfiable if the solver agrees with us. `None` where we give no value, or
    /// where the solver lacks something that the draw used.
    pub fn denial(&mut self, op: OpRef) -> Option<TermId> {
        // Arguments are drawn from one another, so that equal and overlapping ones are common.
        self.dictionary = Dictionary::default();
        self.dictionary.any_character = self.dialect.standard_strings;
        let mut application = self.application(op, None, 0)?;
        if *self.terms.sort(application) == Sort::RegLan {
            let word = self.argument(&Sort::String, 0)?;
            application = self.terms.op("str.in_re", &[word, application])?;
        }
        let value = Evaluator::new(&self.terms, &Model::default())
            .value(application)
            .ok()?;
        let claim = self.claim(application, &value)?;
        let denial = self.terms.not(claim);
        let missing = self
            .dialect
            .lacks(&Features::of_terms(&self.terms, &[denial]));
        missing.is_none().then_some(denial)
    }

    fn claim(&mut self, term: TermId, value: &Value) -> Option<TermId> {
        if let Some(literal) = self.terms.literal(value, &self.terms.sort(term).clone()) {
            return self.terms.op("=", &[term, literal]);
        }
        // An irrational is placed between two hundredths.
        let Value::Real(real) = value else {
            return None;
        };
        let below = real.mul(&RBig::from(100).into())?.floor()?;
        let [low, high] = [&below - 1, &below + 2].map(|bound| {
            self.terms.constant(
                Value::rational(RBig::from_parts(bound, 100u8.into())),
                Sort::Real,
            )
        });
        self.terms.op("<", &[low, term, high])
    }

    fn application(&mut self, op: OpRef, wanted: Option<&Sort>, depth: u32) -> Option<TermId> {
        let instance = op.instantiate(wanted, &mut self.rng, &mut |rng| any_sort(op, rng))?;
        let argument = |(position, sort): (usize, &Sort)| match (op.wants_literal(position), sort) {
            (true, Sort::Fun(_)) => self.operator_as_function(sort),
            (true, Sort::String) if op.signature.ends_with("RegLan") => self.bound_of_range(),
            (true, Sort::Int | Sort::Real) if op.theory == Theory::Ints => {
                let exponent = self
                    .terms
                    .constant(Value::int(self.rng.below(12)), Sort::Int);
                let exponent = if self.rng.chance(0.05) {
                    self.terms.op("-", &[exponent])?
                } else {
                    exponent
                };
                self.terms.coerce(exponent, sort)
            }
            _ => self.argument(sort, depth),
        };
        let made = instance.args.iter().enumerate().map(argument);
        let args = made.collect::<Option<Vec<_>>>()?;
        self.terms
            .apply(op, &instance.indices, &args, Some(&instance.result))
    }

    fn argument(&mut self, sort: &Sort, depth: u32) -> Option<TermId> {
        match sort {
            Sort::RegLan => self.language(depth),
            Sort::Fun(_) => self.function(sort),
            Sort::Array(map) if map.params.len() > 1 => self.function(sort),
            _ => {
                let value =
                    sample::value(sort, &Model::default(), &self.dictionary, &mut self.rng)?;
                self.remember(&value, sort);
                self.terms.literal(&value, sort)
            }
        }
    }

    fn remember(&mut self, value: &Value, sort: &Sort) {
        if self.rng.chance(0.5) {
            self.dictionary.add(sort, [value.clone()]);
        }
        match (value, sort.element()) {
            (Value::String(word), _) => {
                let start = self.rng.below(word.len());
                let end = start + self.rng.below(word.len() - start + 1);
                self.dictionary
                    .add(sort, [word[start..end].to_vec().into()]);
            }
            (Value::Seq(items), Some(element)) => {
                self.dictionary.add(element, items.iter().cloned())
            }
            (Value::Set(members), Some(element)) => {
                self.dictionary.add(element, members.iter().cloned())
            }
            (Value::Bag(members), Some(element)) => {
                self.dictionary.add(element, members.keys().cloned())
            }
            _ => {}
        }
    }

    fn language(&mut self, depth: u32) -> Option<TermId> {
        if depth > 1 || self.rng.chance(0.5) {
            let word = self.argument(&Sort::String, depth)?;
            return self.terms.op("str.to_re", &[word]);
        }
        let gives_one = |op: &OpRef| {
            op.generated && op.signature.ends_with("RegLan") && self.dialect.op(op).is_some()
        };
        let ops: Vec<OpRef> = theory::all().iter().filter(gives_one).collect();
        let op = *self.rng.pick(&ops)?;
        self.application(op, Some(&Sort::RegLan), depth + 1)
    }

    /// One character, as cvc5 refuses other bounds; rarely any string, where a solver takes it.
    fn bound_of_range(&mut self) -> Option<TermId> {
        let mut word = sample::string(&self.dictionary, &mut self.rng);
        let takes_any = r#"(set-logic ALL)(assert (str.in_re "a" (re.range "" "bc")))(check-sat)"#;
        if !(self.rng.chance(0.05) && self.dialect.accepts(takes_any)) {
            word.resize(1, 'a'.into());
        }
        self.terms.literal(&word.into(), &Sort::String)
    }

    fn operator_as_function(&mut self, sort: &Sort) -> Option<TermId> {
        let variable = self
            .terms
            .fresh_variable("x", sort.signature()?.params[0].clone());
        let body = ["not", "-", "bvneg", "bvnot", "to_real", "to_int", "str.len"]
            .map(|name| self.terms.op(name, &[variable]));
        let fits = |&body: &TermId| {
            Sort::function(
                vec![self.terms.sort(variable).clone()],
                self.terms.sort(body).clone(),
            ) == *sort
        };
        let body = body
            .into_iter()
            .flatten()
            .filter(|&body| self.terms.node(body).args[0] == variable)
            .find(fits)?;
        Some(
            self.terms
                .bind(Binder::Lambda, &[variable], &[body], sort.clone()),
        )
    }

    /// A lambda that tests one of its variables, and gives literals or its variables.
    fn function(&mut self, sort: &Sort) -> Option<TermId> {
        let map = sort.signature()?;
        let variables: Vec<TermId> = map
            .params
            .iter()
            .map(|sort| self.terms.fresh_variable("x", sort.clone()))
            .collect();
        let tested = self.rng.below(variables.len());
        let point = self.argument(&map.params[tested], 0)?;
        let mut parts = vec![self.terms.op("=", &[variables[tested], point])?];
        for _ in 0..2 {
            let drawn = self.rng.pick(&variables).copied();
            let variable = drawn.filter(|&term| *self.terms.sort(term) == map.result);
            parts.push(variable.or_else(|| self.argument(&map.result, 0))?);
        }
        let body = self.terms.op("ite", &parts)?;
        Some(
            self.terms
                .bind(Binder::Lambda, &variables, &[body], sort.clone()),
        )
    }
}

fn any_sort(op: OpRef, rng: &mut Rng) -> Sort {
    match (op.theory, rng.below(12)) {
        (Theory::Core, 0) => sample::float_sort(rng),
        (Theory::Core, 1) => Sort::array(
            rng.one_of([Sort::Bool, Sort::Int]),
            sample::simple_sort(rng),
        ),
        (Theory::Core, 2) => Sort::Seq(Arc::new(Sort::Int)),
        _ => sample::simple_sort(rng),
    }
}
