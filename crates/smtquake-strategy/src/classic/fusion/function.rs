//! Fusion functions, each with the terms that recover its arguments.

use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Model, Sort, TermId, Terms, Value};

use crate::Context;

/// `z` in terms of `x` and `y`, then `x`, then `y`. `a`, `b` and `c` are random constants.
const INTS: [&str; 4] = [
    "(+ x y) (- z y) (- z x)",
    "(+ x c y) (- z c y) (- z c x)",
    "(* x y) (div z y) (div z x)",
    "(+ (* a x) (* b y) c) (div (- z (* b y) c) a) (div (- z (* a x) c) b)",
];
const REALS: [&str; 4] = [
    "(+ x y) (- z y) (- z x)",
    "(+ x c y) (- z c y) (- z c x)",
    "(* x y) (/ z y) (/ z x)",
    "(+ (* a x) (* b y) c) (/ (- z (* b y) c) a) (/ (- z (* a x) c) b)",
];
const STRINGS: [&str; 3] = [
    "(str.++ x y) (str.substr z 0 (str.len x)) (str.substr z (str.len x) (str.len y))",
    "(str.++ x y) (str.substr z 0 (str.len x)) (str.replace z x \"\")",
    "(str.++ x c y) (str.substr z 0 (str.len x)) (str.replace (str.replace z x \"\") c \"\")",
];
const BIT_VECTORS: [&str; 3] = [
    "(bvadd x y) (bvsub z y) (bvsub z x)",
    "(bvxor x y) (bvxor z y) (bvxor x z)",
    "(bvsub (bvadd x c) y) (bvsub (bvadd z y) c) (bvsub (bvadd x c) z)",
];

pub fn functions(sort: &Sort) -> &'static [&'static str] {
    match sort {
        Sort::Int => &INTS,
        Sort::Real => &REALS,
        Sort::String => &STRINGS,
        Sort::BitVec(_) => &BIT_VECTORS,
        _ => &[],
    }
}

pub struct Fused {
    pub value: TermId,
    pub inverses: [TermId; 2],
}

pub fn draw(
    terms: &mut Terms,
    x: TermId,
    y: TermId,
    z: TermId,
    context: &mut Context,
) -> Option<Fused> {
    let sort = terms.sort(x).clone();
    let mut names = vec![("x", x), ("y", y), ("z", z)];
    for name in ["a", "b", "c"] {
        let value = sample::value(
            &sort,
            &Model::default(),
            &Dictionary::default(),
            context.rng,
        )?;
        let is_zero = value.as_rational().is_some_and(|number| number.is_zero());
        names.push((
            name,
            terms
                .literal(&value, &sort)
                .filter(|_| !is_zero || name == "c")?,
        ));
    }
    let forest = Forest::read(context.rng.pick(functions(&sort))?).ok()?;
    let each_built = forest.roots().map(|root| build(root, terms, &names));
    let built = each_built.collect::<Option<Vec<_>>>()?;
    Some(Fused {
        value: built[0],
        inverses: [built[1], built[2]],
    })
}

fn build(pattern: Sexpr, terms: &mut Terms, names: &[(&str, TermId)]) -> Option<TermId> {
    match (pattern.head(), pattern.text()) {
        (Some(name), _) => {
            let each_built = pattern.items().skip(1).map(|arg| build(arg, terms, names));
            let args = each_built.collect::<Option<Vec<_>>>()?;
            terms.op(name, &args)
        }
        (_, "0") => Some(terms.constant(Value::int(0), Sort::Int)),
        (_, "\"\"") => Some(terms.constant(Value::string(""), Sort::String)),
        (_, text) => names
            .iter()
            .find(|(name, _)| *name == text)
            .map(|(_, term)| *term),
    }
}
