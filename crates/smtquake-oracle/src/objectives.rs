//! The objectives of a check as terms, and the optima that a solver prints for them.

use smtquake_lang::print::{print_term, symbol};
use smtquake_lang::question::Objective;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::{self, Sexpr};
use smtquake_lang::value::BitVec;
use smtquake_lang::{Command, IBig, RBig, Script, Sort, TermId, Terms, Value};

use crate::objection::quote;

/// A term to optimize. That of soft constraints is their cost.
pub struct Goal {
    pub term: TermId,
    pub is_maximized: bool,
    pub is_cost: bool,
    /// For a sentence.
    pub name: String,
}

/// A number, with multiples of infinity and of an amount that is smaller than any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Optimum {
    pub infinity: RBig,
    pub number: RBig,
    pub epsilon: RBig,
}

/// In the order in which they first appear. `terms` is a fork of the script's arena.
pub fn goals(script: &Script, query: &Query, terms: &mut Terms) -> Option<Vec<Goal>> {
    let mut entries: Vec<(&Objective, Vec<TermId>)> = Vec::new();
    for &position in &query.objectives {
        let Command::Objective(objective) = &script.commands[position] else {
            continue;
        };
        let Objective::Soft {
            formula,
            weight,
            group,
        } = objective
        else {
            entries.push((objective, Vec::new()));
            continue;
        };
        let [nothing, weight] =
            [RBig::ZERO, weight.clone()].map(|it| terms.constant(Value::rational(it), Sort::Real));
        let cost = terms.op("ite", &[terms.bare(*formula), nothing, weight])?;
        match entries
            .iter_mut()
            .find(|it| matches!(it.0, Objective::Soft { group: other, .. } if other == group))
        {
            Some((_, costs)) => costs.push(cost),
            None => entries.push((objective, vec![cost])),
        }
    }
    let goal = |(objective, costs): (&Objective, Vec<TermId>)| {
        let (term, name) = match objective {
            Objective::Maximize(term) | Objective::Minimize(term)
                if terms.node(*term).size < 40 =>
            {
                (*term, quote(&print_term(terms, *term)))
            }
            Objective::Maximize(term) | Objective::Minimize(term) => (*term, "an objective".into()),
            Objective::Soft { group, .. } => (
                if let [only] = costs[..] {
                    only
                } else {
                    terms.op("+", &costs)?
                },
                group
                    .as_ref()
                    .map_or("the soft constraints' cost".into(), |it| {
                        format!("the cost of {}", symbol(it))
                    }),
            ),
        };
        Some(Goal {
            term,
            is_maximized: matches!(objective, Objective::Maximize(_)),
            is_cost: !costs.is_empty(),
            name,
        })
    };
    entries.into_iter().map(goal).collect()
}

impl Goal {
    pub fn equals(&self, terms: &mut Terms, number: &RBig) -> Option<TermId> {
        let literal = self.literal(terms, number)?;
        terms.op("=", &[self.term, literal])
    }

    /// That it is better than the number, or also as good. Bit-vectors are unsigned.
    pub fn beats(&self, terms: &mut Terms, number: &RBig, is_strict: bool) -> Option<TermId> {
        let names = if terms.sort(self.term).is_numeric() {
            [["<=", "<"], [">=", ">"]]
        } else {
            [["bvule", "bvult"], ["bvuge", "bvugt"]]
        };
        let literal = self.literal(terms, number)?;
        terms.op(
            names[usize::from(self.is_maximized)][usize::from(is_strict)],
            &[self.term, literal],
        )
    }

    fn literal(&self, terms: &mut Terms, number: &RBig) -> Option<TermId> {
        Some(match terms.sort(self.term).clone() {
            Sort::Int if number.is_int() => terms.constant(Value::Int(number.floor()), Sort::Int),
            Sort::BitVec(width) => {
                let bits = Some(BitVec::wrap(width, number.floor()))
                    .filter(|it| RBig::from(it.unsigned()) == *number)?;
                terms.constant(bits.into(), Sort::BitVec(width))
            }
            _ => terms.constant(Value::rational(number.clone()), Sort::Real),
        })
    }
}

impl Optimum {
    /// `None` for an interval, an algebraic number, or anything else that states no one optimum.
    pub fn read(value: Sexpr) -> Option<Optimum> {
        (value.descendants().len() <= 64).then_some(())?;
        let args = value
            .items()
            .skip(1)
            .map(Optimum::read)
            .collect::<Option<Vec<_>>>()?;
        let number = |number| Optimum {
            number,
            ..Optimum::default()
        };
        Some(match (value.head().unwrap_or(value.text()), &args[..]) {
            ("oo", []) => Optimum {
                infinity: RBig::ONE,
                ..Optimum::default()
            },
            ("epsilon", []) => Optimum {
                epsilon: RBig::ONE,
                ..Optimum::default()
            },
            (digits, []) if matches!(value.kind(), sexpr::Kind::Numeral | sexpr::Kind::Decimal) => {
                let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
                let scale = smtquake_lang::UBig::from(10u8).pow(fraction.len());
                number(RBig::from_parts(
                    format!("{whole}{fraction}").parse::<IBig>().ok()?,
                    scale,
                ))
            }
            ("to_real", [only]) => only.clone(),
            ("-", [only]) => Optimum::default().plus(&RBig::NEG_ONE, only),
            ("-", [first, second]) => first.plus(&RBig::NEG_ONE, second),
            ("+", _) => args.iter().fold(Optimum::default(), |total, next| {
                total.plus(&RBig::ONE, next)
            }),
            ("*", [factor, other]) => Optimum::default().plus(factor.attained()?, other),
            ("/", [other, divisor]) => Optimum::default().plus(
                &(RBig::ONE / divisor.attained().filter(|it| !it.is_zero())?),
                other,
            ),
            _ => return None,
        })
    }

    fn plus(&self, factor: &RBig, other: &Optimum) -> Optimum {
        Optimum {
            infinity: &self.infinity + factor * &other.infinity,
            number: &self.number + factor * &other.number,
            epsilon: &self.epsilon + factor * &other.epsilon,
        }
    }

    /// The number, if a model is said to have it.
    pub fn attained(&self) -> Option<&RBig> {
        (self.infinity.is_zero() && self.epsilon.is_zero()).then_some(&self.number)
    }
}
