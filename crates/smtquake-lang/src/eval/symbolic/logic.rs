//! Connectives, `ite` and equality.

use super::{Bounds, Encoder, Symbolic};
use crate::domain::arithmetic::{Formula, Relation};
use crate::sort::Sort;
use crate::term::Node;
use crate::value::Value;

impl Bounds {
    pub(super) const OPEN: Bounds = Bounds {
        surely: Formula::FALSE,
        possibly: Formula::TRUE,
    };

    pub(super) fn exactly(formula: Formula) -> Bounds {
        Bounds {
            surely: formula,
            possibly: formula,
        }
    }

    pub(super) fn exact(self) -> Option<Formula> {
        (self.surely == self.possibly).then_some(self.surely)
    }

    /// Itself, or else its negation.
    pub(super) fn signed(self, is_positive: bool) -> Bounds {
        match is_positive {
            true => self,
            false => Bounds {
                surely: !self.possibly,
                possibly: !self.surely,
            },
        }
    }
}

impl From<Bounds> for Symbolic {
    fn from(bounds: Bounds) -> Symbolic {
        match (bounds.surely, bounds.possibly) {
            (Formula::TRUE, _) => Symbolic::Known(true.into()),
            (_, Formula::FALSE) => Symbolic::Known(false.into()),
            _ => Symbolic::Truth(bounds),
        }
    }
}

impl Symbolic {
    pub(super) fn bounds(&self) -> Bounds {
        match self {
            Symbolic::Known(Value::Bool(truth)) => Bounds::exactly(Formula::TRUE.signed(*truth)),
            Symbolic::Truth(bounds) => *bounds,
            _ => Bounds::OPEN,
        }
    }
}

impl Encoder<'_, '_> {
    pub(super) fn all(&mut self, parts: &[Bounds]) -> Option<Bounds> {
        let (surely, possibly): (Vec<_>, Vec<_>) =
            parts.iter().map(|it| (it.surely, it.possibly)).unzip();
        let all = self.formulas.and(&surely)?;
        Some(Bounds {
            surely: all,
            possibly: if surely == possibly {
                all
            } else {
                self.formulas.and(&possibly)?
            },
        })
    }

    pub(super) fn any(&mut self, parts: &[Bounds]) -> Option<Bounds> {
        let negated = Vec::from_iter(parts.iter().map(|part| part.signed(false)));
        Some(self.all(&negated)?.signed(false))
    }

    /// `and`, `or`, `=>` or `ite`, whose later arguments may not matter.
    pub(super) fn connective(&mut self, node: &Node) -> Option<Symbolic> {
        let name = node.op_name();
        if let ("ite", &[test, then, otherwise]) = (name, &node.args[..]) {
            let test = self.encode(test)?;
            if let Symbolic::Known(truth) = test {
                return self.encode(if truth == true.into() {
                    then
                } else {
                    otherwise
                });
            }
            let (then, otherwise) = (self.encode(then)?, self.encode(otherwise)?);
            return self.choice(test.bounds(), &then, &otherwise, &node.sort);
        }
        let mut conjuncts = Vec::new();
        for (place, &arg) in node.args.iter().enumerate() {
            let is_positive = name == "and" || (name == "=>" && place + 1 < node.args.len());
            let conjunct = self.encode(arg)?.bounds().signed(is_positive);
            conjuncts.push(conjunct);
            if conjunct.possibly == Formula::FALSE {
                break;
            }
        }
        Some(self.all(&conjuncts)?.signed(name == "and").into())
    }

    pub(super) fn choice(
        &mut self,
        test: Bounds,
        then: &Symbolic,
        otherwise: &Symbolic,
        sort: &Sort,
    ) -> Option<Symbolic> {
        if *sort == Sort::Bool {
            let branches = [
                self.all(&[test, then.bounds()])?,
                self.all(&[test.signed(false), otherwise.bounds()])?,
            ];
            return Some(self.any(&branches)?.into());
        }
        let (Some(test), Some(then), Some(otherwise)) =
            (test.exact(), self.cases(then), self.cases(otherwise))
        else {
            return Some(Symbolic::Open);
        };
        let mut cases = Vec::new();
        for (test, branch) in [(test, then), (!test, otherwise)] {
            for (condition, sum) in branch {
                cases.push((self.formulas.and(&[test, condition])?, sum));
            }
        }
        self.number(cases, sort)
    }

    pub(super) fn equal(&mut self, a: &Symbolic, b: &Symbolic) -> Option<Bounds> {
        if let (Symbolic::Known(a), Symbolic::Known(b)) = (a, b)
            && a.is_canonical()
            && b.is_canonical()
        {
            return self
                .formulas
                .spend(1)
                .map(|()| Bounds::exactly(Formula::TRUE.signed(a == b)));
        }
        let is_boolean =
            |term: &Symbolic| matches!(term, Symbolic::Truth(_) | Symbolic::Known(Value::Bool(_)));
        if is_boolean(a) || is_boolean(b) {
            let opposite = b.bounds().signed(false).into();
            return Some(self.choice(a.bounds(), b, &opposite, &Sort::Bool)?.bounds());
        }
        match (self.cases(a), self.cases(b)) {
            (Some(a), Some(b)) => self.compare(&a, Relation::Zero, &b).map(Bounds::exactly),
            _ => Some(Bounds::OPEN),
        }
    }

    /// `not`, `xor`, `=` or `distinct`.
    pub(super) fn relation(&mut self, node: &Node, args: &[Symbolic]) -> Option<Symbolic> {
        let pairs = match node.op_name() {
            "not" => return Some(args[0].bounds().signed(false).into()),
            "xor" => {
                let differ =
                    |odd: Symbolic, next| Some(self.equal(&odd, next)?.signed(false).into());
                return args.iter().try_fold(Symbolic::Known(false.into()), differ);
            }
            "=" => Vec::from_iter((1..args.len()).map(|right| (right - 1, right))),
            _ => {
                self.formulas.spend(args.len() * args.len())?;
                (0..args.len())
                    .flat_map(|right| (0..right).map(move |left| (left, right)))
                    .collect()
            }
        };
        let mut each = Vec::new();
        for (left, right) in pairs {
            each.push(
                self.equal(&args[left], &args[right])?
                    .signed(node.op_name() == "="),
            );
        }
        Some(self.all(&each)?.into())
    }
}
