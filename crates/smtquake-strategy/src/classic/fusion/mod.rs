//! Semantic fusion: two seeds of one satisfiability, tied together by new variables.
//!
//! For `x` of one seed and `y` of the other, `z = f(x, y)` is new, and some occurrences of `x` and `y`
//! give way to the terms that recover them from `z`. Two sat seeds are conjoined, and two unsat ones
//! disjoined under the equations.

mod function;
mod pair;

use std::sync::Arc;

use function::Fused;
use pair::Pair;
use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, TermId, Terms};

use super::occurrence::Occurrence;
use crate::witness::{evaluator, fit_logic, is_witness};
use crate::{Case, Context, Expect, Generator, Partners, Seed, Strategy};

const CASES: usize = 60;
const MAX_PARTNERS: usize = 12;
const MAX_TRIES: usize = 12;

pub struct Fusion;

impl Strategy for Fusion {
    fn name(&self) -> &'static str {
        "fusion"
    }

    fn about(&self) -> &'static str {
        "fuses two sat or two unsat seeds through new variables"
    }

    fn default_share(&self) -> u32 {
        1
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        self.start_among(seed, &|_| None, context)
    }

    /// A seed with no fitting partner is fused with a copy of itself.
    fn start_among(
        &self,
        seed: &Arc<Seed>,
        partners: Partners,
        context: &mut Context,
    ) -> Result<Box<dyn Generator>, String> {
        context.settings.focus.require(&seed.features)?;
        let sorts = pair::fusable_sorts(seed);
        if sorts.is_empty() {
            return Err("it has no integer, real, string or bit-vector variable to fuse".into());
        }
        let side = pair::Side::of(seed, context);
        let mut pair = None;
        for _ in 0..MAX_PARTNERS {
            let is_alike =
                |other: &Seed| other.features.widest_logic() == seed.features.widest_logic();
            let dialect = context.dialect;
            let fits = |other: &Seed| {
                is_alike(other)
                    && dialect.admits(&other.features)
                    && pair::fusable_sorts(other)
                        .iter()
                        .any(|sort| sorts.contains(sort))
            };
            if let Some(other) = partners(context.rng).filter(fits) {
                pair = Pair::join(&side, &pair::Side::of(&other, context));
            }
            if pair.is_some() {
                break;
            }
        }
        let pair = pair
            .or_else(|| Pair::join(&side, &side))
            .ok_or("it cannot be joined with another seed")?;
        Ok(Box::new(Fuser {
            pair,
            cases_left: CASES,
        }))
    }
}

struct Fuser {
    pair: Pair,
    cases_left: usize,
}

impl Generator for Fuser {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.cases_left = self.cases_left.checked_sub(1)?;
        // An inverse can fail under the witness, as by a division by zero.
        (0..MAX_TRIES).find_map(|_| self.fuse(context))
    }
}

impl Fuser {
    fn fuse(&self, context: &mut Context) -> Option<Case> {
        let Pair {
            script,
            halves,
            variables,
            witness,
        } = &self.pair;
        let (mut terms, mut halves, mut witness) =
            (Terms::fork(&script.terms), halves.clone(), witness.clone());
        let (mut declarations, mut equations) = (Vec::new(), Vec::new());
        for _ in 0..context.rng.between(1, 3) {
            let x = *context.rng.pick(&variables[0])?;
            let sort = terms.sort(x).clone();
            let of_second = variables[1].iter().copied();
            let alike: Vec<TermId> = of_second.filter(|&y| *terms.sort(y) == sort).collect();
            let y = *context.rng.pick(&alike)?;
            let name = (0..)
                .map(|number| format!("fused{number}"))
                .find(|name| !terms.has_name(name))?;
            let symbol = terms.add_symbol(Symbol::new(name, vec![], sort));
            let z = terms.call(symbol, &[]);
            let Fused { value, inverses } = function::draw(&mut terms, x, y, z, context)?;
            if let Some(model) = &mut witness {
                let value = evaluator(&terms, model).value(value).ok()?;
                model.assign(symbol, value);
            }
            for ((side, variable), inverse) in halves.iter_mut().zip([x, y]).zip(inverses) {
                replace_some(&mut terms, side, variable, inverse, context);
                equations.push(terms.op("=", &[variable, inverse])?);
            }
            equations.push(terms.op("=", &[z, value])?);
            declarations.push(Command::Declare(symbol));
        }

        let assertions = if witness.is_some() {
            halves.concat()
        } else {
            let sides = halves.map(|side| terms.and(&side));
            [vec![terms.op("or", &sides)?], equations.clone()].concat()
        };
        let mut script = script.clone();
        script.commands.extend(declarations);
        let asserted = assertions.into_iter().map(Command::Assert);
        script.commands.extend(asserted.chain([Command::Check]));
        script.terms = Arc::new(terms);
        fit_logic(&mut script, &equations, context);
        let expect = match witness {
            Some(model) => is_witness(&script, &script.query(0), &model)
                .then(|| Expect::Sat(Arc::new(model)))?,
            None => Expect::PresumedUnsat,
        };
        Some(Case {
            script,
            expect: vec![expect],
        })
    }
}

fn replace_some(
    terms: &mut Terms,
    assertions: &mut [TermId],
    variable: TermId,
    inverse: TermId,
    context: &mut Context,
) {
    let mut wanted = context.rng.between(1, 4);
    for _ in 0..200 {
        let found =
            Occurrence::draw(terms, assertions, context.rng).filter(|at| at.term == variable);
        if let Some(occurrence) = found {
            occurrence.replace(terms, assertions, inverse);
            wanted -= 1;
        }
        if wanted == 0 {
            return;
        }
    }
    // In a large formula a draw seldom hits the variable, so it gives way in one assertion as a whole.
    let holds_it = |assertion: &&mut TermId| terms.postorder(&[**assertion]).contains(&variable);
    if let Some(assertion) = assertions.iter_mut().find(holds_it) {
        *assertion = terms.rewrite(
            &[*assertion],
            |_, term| if term == variable { inverse } else { term },
        )[0];
    }
}
