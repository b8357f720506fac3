//! Random closed formulas of arithmetic, as text. It shares nothing with the code under test.

use smtquake_lang::read::read_script;
use smtquake_lang::{Evaluator, Model, Rng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Integers,
    Reals,
    Mixed,
    /// One variable at a time, of any degree.
    Polynomial,
    /// Integers from -3 to 3, so that all can be listed.
    Bounded,
    /// Differences of reals from -2 to 2, so that a grid that halves with each variable meets every case.
    Differences,
}

/// A formula, and for a bounded kind the same with each quantifier written out.
pub type Pair = (String, String);

struct Writer<'r> {
    kind: Kind,
    rng: &'r mut Rng,
    /// Each name with its sort.
    scope: Vec<(String, &'static str)>,
}

pub fn formula(kind: Kind, rng: &mut Rng) -> Pair {
    let nesting = match kind {
        Kind::Polynomial => 1,
        Kind::Bounded | Kind::Differences => rng.between(1, 3),
        _ => rng.between(1, 4),
    };
    Writer {
        kind,
        rng,
        scope: Vec::new(),
    }
    .quantified(nesting)
}

pub fn truth(formula: &str, steps: u64) -> Option<bool> {
    let script = read_script(&format!("(assert {formula})")).unwrap();
    let model = Model::default();
    Evaluator::new(&script.terms, &model)
        .with_budget(steps)
        .truth(script.query(0).assertions[0])
        .ok()
}

fn signed(number: i64, suffix: &str) -> String {
    if number < 0 {
        format!("(- {}{suffix})", -number)
    } else {
        format!("{number}{suffix}")
    }
}

impl Writer<'_> {
    fn number(&mut self, sort: &str) -> String {
        let number = i64::from(self.rng.between(0, 12)) - 6;
        match sort {
            "Int" => signed(number, ""),
            _ if self.rng.chance(0.2) => format!("(/ {} 3.0)", signed(number, ".0")),
            _ => signed(number, ".0"),
        }
    }

    fn variable(&mut self, sort: &str) -> String {
        // The innermost variable comes most often.
        let count = self.scope.len();
        match self.scope[self.rng.below(count + 1).min(count - 1)].clone() {
            (name, own) if own == sort => name,
            (name, "Int") => format!("(to_real {name})"),
            (name, "Real") => format!("(to_int {name})"),
            (name, _) => format!("(ite {name} {} {})", self.number(sort), self.number(sort)),
        }
    }

    fn term(&mut self, sort: &'static str, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.chance(0.8) {
                self.variable(sort)
            } else {
                self.number(sort)
            };
        }
        let (first, second) = (self.term(sort, depth - 1), self.term(sort, depth - 1));
        let divisor = signed(
            self.rng.one_of([2, 3, 4, -2, -3]),
            if sort == "Int" { "" } else { ".0" },
        );
        match self.rng.below(12) {
            0..=4 if self.kind == Kind::Polynomial => {
                format!("(+ (* {first} {second}) {})", self.number(sort))
            }
            0..=2 => format!("(+ {first} {second})"),
            3 | 4 => format!("(- {first} {second})"),
            5..=7 => format!("(* {} {first})", self.number(sort)),
            8 if sort == "Real" => format!("(/ {first} {divisor})"),
            8 if self.kind != Kind::Polynomial => {
                format!("({} {first} {divisor})", self.rng.one_of(["div", "mod"]))
            }
            9 if sort == "Int" => format!("(abs {first})"),
            10 => format!("(ite {} {first} {second})", self.atom(0)),
            _ => format!("(+ {first} {})", self.number(sort)),
        }
    }

    fn atom(&mut self, depth: u32) -> String {
        let relation = self.rng.one_of(["<", "<=", ">", ">=", "=", "distinct"]);
        if self.kind == Kind::Differences {
            let (first, bound) = (
                self.variable("Real"),
                signed(i64::from(self.rng.between(0, 4)) - 2, ".0"),
            );
            let second = if self.rng.chance(0.6) {
                self.variable("Real")
            } else {
                "0.0".into()
            };
            return format!("({relation} (- {first} {second}) {bound})");
        }
        match self.rng.pick(&self.scope).unwrap().clone() {
            (name, "Bool") => name,
            (_, sort) => {
                let depth = self.rng.between(0, depth);
                format!(
                    "({relation} {} {})",
                    self.term(sort, depth),
                    self.term(sort, depth / 2)
                )
            }
        }
    }

    fn matrix(&mut self, depth: u32) -> String {
        match self.rng.below(8) {
            way if depth == 0 || way == 0 => self.atom(2),
            1 => format!("(not {})", self.matrix(depth - 1)),
            _ => {
                let name = self
                    .rng
                    .one_of(["and", "and", "or", "or", "=>", "=", "xor"]);
                format!(
                    "({name} {} {})",
                    self.matrix(depth - 1),
                    self.matrix(depth - 1)
                )
            }
        }
    }

    fn quantified(&mut self, nesting: u32) -> Pair {
        let sort = match self.kind {
            Kind::Mixed | Kind::Polynomial => self.rng.one_of(["Int", "Real", "Real"]),
            Kind::Integers | Kind::Reals if self.rng.chance(0.1) => "Bool",
            Kind::Integers | Kind::Bounded => "Int",
            Kind::Reals | Kind::Differences => "Real",
        };
        let name = format!("v{}", self.scope.len());
        self.scope.push((name.clone(), sort));
        let matrix = self.matrix(2);
        let mut bodies = (matrix.clone(), matrix.clone());
        if nesting > 1 {
            let (inner, connective) = (
                self.quantified(nesting - 1),
                self.rng.one_of(["and", "or", "=>", "="]),
            );
            bodies = (
                format!("({connective} {matrix} {})", inner.0),
                format!("({connective} {matrix} {})", inner.1),
            );
        }
        let (binder, guard, all) = self
            .rng
            .one_of([("forall", "=>", "and"), ("exists", "and", "or")]);
        let (range, values) = match self.kind {
            Kind::Bounded => (
                format!("(<= (- 3) {name} 3)"),
                Vec::from_iter((-3..=3).map(|it| signed(it, ""))),
            ),
            Kind::Differences => {
                let unit = 1 << self.scope.len();
                let grid =
                    (-2 * unit..=2 * unit).map(|it| format!("(/ {} {unit}.0)", signed(it, ".0")));
                (format!("(<= (- 2.0) {name} 2.0)"), grid.collect())
            }
            _ => ("true".into(), Vec::new()),
        };
        self.scope.pop();
        let instances = String::from_iter(
            values
                .iter()
                .map(|value| format!(" (let (({name} {value})) {})", bodies.1)),
        );
        (
            format!(
                "({binder} (({name} {sort})) ({guard} {range} {}))",
                bodies.0
            ),
            format!("({all}{instances})"),
        )
    }
}
