//! Small formulas of linear arithmetic or bit-vectors. Their constants are small, so that constraints meet often,
//! and the evaluator decides them under any quantifier, unless they have an array or count their true parts.

use smtquake_lang::term::{Binder, Symbol};
use smtquake_lang::value::{BitVec, Entries, Fill, Size};
use smtquake_lang::{Command, Model, RBig, Rng, Sort, TermId, Terms, Value};

/// Of the problems over numbers that may have an array.
const ARRAY_CHANCE: f64 = 0.3;

pub struct Linear<'l> {
    pub terms: &'l mut Terms,
    pub rng: &'l mut Rng,
}

/// The sorts of one problem's variables, each as often as it should be drawn.
pub fn draw_sorts(rng: &mut Rng) -> Vec<Sort> {
    let main = match rng.below(10) {
        0..=3 => [Sort::Int, Sort::Int],
        4..=6 => [Sort::Real, Sort::Real],
        7 => [Sort::Int, Sort::Real],
        _ => [(); 2].map({
            let width = rng.between(2, 4);
            move |()| Sort::BitVec(width)
        }),
    };
    [&main[..], &main, &[Sort::Bool]].concat()
}

/// The same, and now and then an array of numbers, as a verifier has for memory.
pub fn draw_sorts_with_array(rng: &mut Rng) -> Vec<Sort> {
    let mut sorts = draw_sorts(rng);
    if sorts[0].is_numeric() && rng.chance(ARRAY_CHANCE) {
        let array = Sort::array(Sort::Int, sorts[0].clone());
        sorts.extend([Sort::Int, array.clone(), array.clone(), array]);
    }
    sorts
}

pub fn small_value(sort: &Sort, rng: &mut Rng) -> Value {
    let number = i64::from(rng.between(0, 12)) - 4;
    match sort {
        Sort::Int => Value::int(number),
        Sort::Real => Value::rational(RBig::from(number) / RBig::from(rng.one_of([1, 1, 1, 2]))),
        Sort::BitVec(width) => BitVec::wrap(*width, number.into()).into(),
        Sort::Array(map) => {
            let fill = Fill::Value(small_value(&map.result, rng));
            Value::table(fill, Entries::new(), Size::Vast).expect("an empty table is small")
        }
        _ => rng.chance(0.5).into(),
    }
}

pub fn is_linear_sort(sort: &Sort) -> bool {
    sort.is_numeric() || matches!(sort, Sort::Bool | Sort::BitVec(_))
}

/// Declared constants, and a model of them.
#[derive(Default)]
pub struct Constants {
    pub declarations: Vec<Command>,
    pub terms: Vec<TermId>,
    pub model: Model,
}

impl Linear<'_> {
    /// The first has the first sort.
    pub fn constants(&mut self, stem: &str, count: u32, sorts: &[Sort]) -> Constants {
        let mut constants = Constants::default();
        for number in 0..count {
            let sort = sorts[if number == 0 {
                0
            } else {
                self.rng.below(sorts.len())
            }]
            .clone();
            let symbol = self.terms.add_symbol(Symbol::new(
                format!("{stem}{number}"),
                Vec::new(),
                sort.clone(),
            ));
            constants.model.assign(symbol, small_value(&sort, self.rng));
            constants.declarations.push(Command::Declare(symbol));
            constants.terms.push(self.terms.call(symbol, &[]));
        }
        constants
    }

    pub fn literal(&mut self, sort: &Sort) -> Option<TermId> {
        self.terms.literal(&small_value(sort, self.rng), sort)
    }

    /// One of the leaves that has the sort, or else a literal.
    pub fn leaf(&mut self, sort: &Sort, leaves: &[TermId]) -> Option<TermId> {
        let fits = |leaf: &TermId| {
            self.terms.sort(*leaf) == sort
                || (self.terms.sort(*leaf), sort) == (&Sort::Int, &Sort::Real)
        };
        match self
            .rng
            .pick(&Vec::from_iter(leaves.iter().copied().filter(fits)))
        {
            Some(&leaf) => self.terms.coerce(leaf, sort),
            None => self.literal(sort),
        }
    }

    /// Applies the first operator to numbers, and the second to bit-vectors.
    pub fn op(&mut self, names: [&str; 2], args: &[TermId]) -> Option<TermId> {
        self.terms.op(
            names[usize::from(!self.terms.sort(args[0]).is_numeric())],
            args,
        )
    }

    pub fn term(&mut self, sort: &Sort, leaves: &[TermId], depth: u32) -> Option<TermId> {
        if *sort == Sort::Bool {
            return if depth == 0 {
                self.leaf(sort, leaves)
            } else {
                self.formula(leaves, depth - 1)
            };
        } else if depth == 0 || self.rng.chance(0.25) {
            return self.leaf(sort, leaves);
        } else if let Some(element) = self.element(sort, leaves, depth) {
            return Some(element);
        }
        let first = self.term(sort, leaves, depth - 1)?;
        if let Sort::Array(map) = sort {
            let index = self.term(&Sort::Int, leaves, depth - 1)?;
            let element = self.term(&map.result, leaves, depth - 1)?;
            return self.terms.op("store", &[first, index, element]);
        }
        let (second, literal) = (self.term(sort, leaves, depth - 1)?, self.literal(sort)?);
        match self.rng.below(16) {
            0..=3 => self.op(["+", "bvadd"], &[first, second]),
            4..=6 => self.op(["-", "bvsub"], &[first, second]),
            7..=9 => self.op(["+", "bvadd"], &[first, literal]),
            10 | 11 => self.op(["*", "bvmul"], &[literal, first]),
            12 if *sort == Sort::Int => {
                let divisor = self
                    .terms
                    .constant(Value::int(self.rng.one_of([2, 2, 3, 4, -2])), Sort::Int);
                self.terms
                    .op(self.rng.one_of(["mod", "div"]), &[first, divisor])
            }
            12 | 13 => self.op(["-", "bvnot"], &[first]),
            _ => {
                let (test, otherwise) =
                    (self.formula(leaves, 0)?, self.rng.one_of([second, literal]));
                self.terms.op("ite", &[test, first, otherwise])
            }
        }
    }

    /// A `select`, as often as a leaf is an array of this sort.
    fn element(&mut self, sort: &Sort, leaves: &[TermId], depth: u32) -> Option<TermId> {
        let array = self.terms.sort(*self.rng.pick(leaves)?).clone();
        (array.signature()?.result == *sort).then_some(())?;
        let args = [&array, &Sort::Int].map(|it| self.term(it, leaves, depth - 1));
        self.terms.op("select", &[args[0]?, args[1]?])
    }

    /// A bound on the number, or on the weight, of some atoms that are true.
    pub fn pseudo_boolean(&mut self, leaves: &[TermId]) -> Option<TermId> {
        let count = self.rng.between(2, 6);
        let atoms = (0..count).map(|_| self.formula(leaves, 0));
        let atoms = atoms.collect::<Option<Vec<_>>>()?;
        let name = self
            .rng
            .one_of(["at-most", "at-least", "pble", "pbge", "pbeq"]);
        let indices = if name.starts_with("pb") {
            let bound = self.rng.between(1, 2 * count);
            let weights = (0..count).map(|_| self.rng.between(1, 4));
            [bound].into_iter().chain(weights).collect()
        } else {
            vec![self.rng.between(1, count - 1)]
        };
        self.terms.indexed_op(name, &indices, &atoms)
    }

    pub fn atom(&mut self, leaves: &[TermId]) -> Option<TermId> {
        let mut leaf = *self.rng.pick(leaves)?;
        let mut sort = self.terms.sort(leaf).clone();
        if sort == Sort::Bool {
            return Some(leaf);
        } else if let Sort::Array(map) = &sort.clone() {
            if self.rng.chance(0.25) {
                let other = self.term(&sort, leaves, 1)?;
                return self.terms.op("=", &[leaf, other]);
            }
            let index = self.leaf(&Sort::Int, leaves)?;
            (leaf, sort) = (self.terms.op("select", &[leaf, index])?, map.result.clone());
        }
        let depth = self.rng.one_of([0, 0, 1, 1, 1, 2]);
        let left = if depth == 0 {
            leaf
        } else {
            self.term(&sort, leaves, depth)?
        };
        let right = match self.rng.below(4) {
            0 => self.term(&sort, leaves, 1)?,
            1 => self.leaf(&sort, leaves)?,
            _ => self.literal(&sort)?,
        };
        let names = self.rng.one_of([
            ["<", "bvult"],
            ["<=", "bvule"],
            [">", "bvsgt"],
            [">=", "bvuge"],
            ["<=", "bvsle"],
            ["="; 2],
            ["="; 2],
        ]);
        self.op(names, &[left, right])
    }

    pub fn formula(&mut self, leaves: &[TermId], depth: u32) -> Option<TermId> {
        let formula = if depth == 0 || self.rng.chance(0.3) {
            self.atom(leaves)?
        } else {
            let name = self
                .rng
                .one_of(["and", "and", "or", "or", "or", "=>", "=", "xor", "ite"]);
            let count = if name == "ite" || (name.len() <= 3 && name != "=" && self.rng.chance(0.2))
            {
                3
            } else {
                2
            };
            let parts = (0..count)
                .map(|_| self.formula(leaves, depth - 1))
                .collect::<Option<Vec<_>>>()?;
            self.terms.op(name, &parts)?
        };
        Some(self.terms.signed(formula, self.rng.chance(0.85)))
    }

    /// A formula that starts with a quantifier, and has this many inside each other.
    pub fn quantified(
        &mut self,
        leaves: &[TermId],
        sorts: &[Sort],
        nesting: u32,
    ) -> Option<TermId> {
        let mut variables = Vec::new();
        for place in 0..self.rng.one_of([1, 1, 2]) {
            let sort = self.rng.pick(sorts)?.clone();
            variables.push(
                self.terms
                    .fresh_variable(&format!("q{nesting}{place}"), sort),
            );
        }
        let leaves = [leaves, &variables, &variables].concat();
        let depth = self.rng.between(1, 2);
        let mut body = self.formula(&leaves, depth)?;
        if nesting > 1 {
            let inner = self.quantified(&leaves, sorts, nesting - 1)?;
            body = self
                .terms
                .op(self.rng.one_of(["and", "or", "=>", "="]), &[body, inner])?;
        }
        let formula = self.terms.quantify(
            self.rng.one_of([Binder::Forall, Binder::Exists]),
            &variables,
            body,
        );
        (formula != body).then_some(formula)
    }
}
