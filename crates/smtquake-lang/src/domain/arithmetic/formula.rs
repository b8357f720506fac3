//! Formulas: a shared graph of atoms, conjunctions, existentials and negations, simplified as it is built.

use std::ops::Not;
use std::rc::Rc;

use dashu_base::BitTest;
use dashu_ratio::RBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::atom::{Atom, Normal, Relation, normalise};
use super::sum::{Sum, Variable, VariableSet};

/// Bounds every recursion over a formula.
pub(super) const MAX_DEPTH: u32 = 300;
const MAX_DEGREE: u32 = 24;
/// How many conjunctions around a formula are used to simplify it. Each one more undoes some sharing.
const CONTEXT_DEPTH: u32 = 4;
/// The steps for each term of an atom, in the evaluator's unit.
const STEPS_PER_TERM: usize = 2;

/// The lowest bit is a negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula(u32);

impl Formula {
    pub const TRUE: Formula = Formula(0);
    pub const FALSE: Formula = Formula(1);

    pub(super) fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    pub(super) fn unsigned(self) -> Formula {
        Formula(self.0 & !1)
    }

    /// Itself, or else its negation.
    pub fn signed(self, is_positive: bool) -> Formula {
        Formula(self.0 ^ u32::from(!is_positive))
    }
}

impl Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        self.signed(false)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Atom(Rc<Atom>),
    And(Rc<[Formula]>),
    Exists(Variable, Formula),
}

struct Node {
    shape: Shape,
    /// With a power's base in its place.
    variables: VariableSet,
    depth: u32,
    is_quantified: bool,
    /// The same for comparisons that differ only in their constants.
    family: Option<usize>,
}

/// A variable, or a power of one, which sums treat as a variable of its own.
#[derive(Clone, Copy)]
pub(super) struct Power {
    pub base: Variable,
    pub degree: u32,
    pub is_integer: bool,
}

/// An arena. A method gives `None` once the steps are spent, or for a formula that it has no procedure for.
pub struct Formulas {
    nodes: Vec<Node>,
    interned: FxHashMap<Shape, Formula>,
    families: FxHashMap<Vec<(Variable, RBig)>, usize>,
    powers: Vec<Power>,
    pub(super) has_powers: bool,
    pub steps: u64,
}

impl Formulas {
    pub fn new(steps: u64) -> Formulas {
        let truth = Node {
            shape: Shape::And([].into()),
            variables: VariableSet::default(),
            depth: 0,
            is_quantified: false,
            family: None,
        };
        let (interned, families, powers) = Default::default();
        Formulas {
            nodes: vec![truth],
            interned,
            families,
            powers,
            has_powers: false,
            steps,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.steps.checked_sub(steps as u64);
        self.steps = left.unwrap_or(0);
        left.map(drop)
    }

    pub fn variable(&mut self, is_integer: bool) -> Variable {
        let base = Variable(self.powers.len() as u32);
        self.powers.push(Power {
            base,
            degree: 1,
            is_integer,
        });
        base
    }

    pub(super) fn power(&self, variable: Variable) -> Power {
        self.powers[variable.0 as usize]
    }

    pub fn variables_of_sum(&self, sum: &Sum) -> impl Iterator<Item = Variable> {
        sum.terms.iter().map(|term| self.power(term.0).base)
    }

    pub fn variables_of(&self, formula: Formula) -> impl Iterator<Item = Variable> {
        self.variables(formula).iter()
    }

    /// Only of a constant with any sum, or of two polynomials in the same variable.
    pub fn product(&mut self, a: &Sum, b: &Sum) -> Option<Sum> {
        self.spend((1 + a.terms.len()) * (1 + b.terms.len()) * (1 + words(a) + words(b)))?;
        let mut total = b.times(&a.constant);
        for (left, factor) in &a.terms {
            total = total.plus_multiple(&(factor * &b.constant), &(*left).into());
            for (right, coefficient) in &b.terms {
                let (left, right) = (self.power(*left), self.power(*right));
                let degree = left.degree + right.degree;
                (left.base == right.base && degree <= MAX_DEGREE).then_some(())?;
                let is_it = |it: &Power| (it.base, it.degree) == (left.base, degree);
                let position = self.powers.iter().position(is_it).unwrap_or_else(|| {
                    self.has_powers = true;
                    self.powers.push(Power { degree, ..left });
                    self.powers.len() - 1
                });
                total =
                    total.plus_multiple(&(factor * coefficient), &Variable(position as u32).into());
            }
        }
        Some(total)
    }

    pub(super) fn is_integer(&self, sum: &Sum) -> bool {
        sum.terms.iter().all(|term| self.power(term.0).is_integer)
    }

    fn node(&self, formula: Formula) -> &Node {
        &self.nodes[formula.0 as usize >> 1]
    }

    pub(super) fn shape(&self, formula: Formula) -> Shape {
        self.node(formula).shape.clone()
    }

    pub(super) fn variables(&self, formula: Formula) -> &VariableSet {
        &self.node(formula).variables
    }

    pub(super) fn is_quantified(&self, formula: Formula) -> bool {
        self.node(formula).is_quantified
    }

    pub(super) fn intern(&mut self, shape: Shape) -> Option<Formula> {
        if let Some(&known) = self.interned.get(&shape) {
            return Some(known);
        }
        let (mut variables, mut depth, mut family) = (VariableSet::default(), 0, None);
        let is_quantified = match &shape {
            Shape::And(parts) => parts.iter().any(|&part| self.is_quantified(part)),
            _ => matches!(shape, Shape::Exists(..)),
        };
        match &shape {
            &Shape::Exists(bound, body) => {
                self.variables_of(body)
                    .filter(|&it| it != bound)
                    .for_each(|it| variables.insert(it));
                depth = self.node(body).depth + 1;
            }
            Shape::Atom(atom) => {
                self.variables_of_sum(&atom.sum)
                    .for_each(|it| variables.insert(it));
                if atom.relation != Relation::Whole {
                    let next = self.families.len();
                    family = Some(*self.families.entry(atom.sum.terms.clone()).or_insert(next));
                }
            }
            Shape::And(parts) => {
                for &part in parts.iter() {
                    variables.add_all(self.variables(part));
                    depth = depth.max(self.node(part).depth + 1);
                }
            }
        }
        self.spend(1 + self.powers.len() / 256)
            .filter(|()| depth <= MAX_DEPTH)?;
        let formula = Formula(2 * self.nodes.len() as u32);
        self.interned.insert(shape.clone(), formula);
        self.nodes.push(Node {
            shape,
            variables,
            depth,
            is_quantified,
            family,
        });
        Some(formula)
    }

    pub fn atom(&mut self, relation: Relation, sum: Sum) -> Option<Formula> {
        self.spend(STEPS_PER_TERM * (1 + sum.terms.len()) * (1 + words(&sum)).pow(2))?;
        let is_integer = self.is_integer(&sum);
        match normalise(relation, sum, is_integer) {
            Normal::Constant(truth) => Some(Formula::TRUE.signed(truth)),
            Normal::Literal(atom, is_positive) => {
                Some(self.intern(Shape::Atom(atom.into()))?.signed(is_positive))
            }
        }
    }

    /// Seen only between literals of one family.
    fn implies(&self, a: Formula, b: Formula) -> bool {
        let (left, right) = (self.node(a), self.node(b));
        match (&left.shape, &right.shape) {
            (Shape::Atom(first), Shape::Atom(second))
                if left.family.is_some() && left.family == right.family =>
            {
                first.implies(a.is_positive(), second, b.is_positive())
            }
            _ => a == b,
        }
    }

    pub(super) fn conjuncts(&self, formula: Formula) -> Rc<[Formula]> {
        match self.shape(formula) {
            Shape::And(parts) if formula.is_positive() => parts,
            _ => [formula].into(),
        }
    }

    pub fn and(&mut self, formulas: &[Formula]) -> Option<Formula> {
        let mut parts = Vec::with_capacity(formulas.len());
        for &formula in formulas {
            match &self.node(formula).shape {
                _ if formula == Formula::FALSE => return Some(formula),
                Shape::And(inner) if formula.is_positive() => parts.extend_from_slice(inner),
                _ => parts.push(formula),
            }
        }
        self.spend(1 + parts.len() / 2)?;
        parts.sort_unstable_by_key(|&part| (self.node(part).family, part));
        parts.dedup();
        let mut kept: Vec<Formula> = Vec::with_capacity(parts.len());
        let mut comparisons = 0;
        for part in parts {
            let family = self.node(part).family;
            let is_related = |other: &&Formula| {
                **other == !part || (family.is_some() && self.node(**other).family == family)
            };
            let related =
                kept.split_off(kept.len() - kept.iter().rev().take_while(is_related).count());
            comparisons += related.len();
            if comparisons as u64 > self.steps {
                break;
            } else if related.iter().any(|&other| self.implies(other, !part)) {
                return Some(Formula::FALSE);
            } else if related.iter().any(|&other| self.implies(other, part)) {
                kept.extend(related);
            } else {
                kept.extend(
                    related
                        .into_iter()
                        .filter(|&other| !self.implies(part, other))
                        .chain([part]),
                );
            }
        }
        self.spend(comparisons)?;
        match kept[..] {
            [] => Some(Formula::TRUE),
            [only] => Some(only),
            _ => self.intern(Shape::And(kept.into())),
        }
    }

    pub fn or(&mut self, formulas: &[Formula]) -> Option<Formula> {
        let negated = Vec::from_iter(formulas.iter().map(|&formula| !formula));
        self.and(&negated).map(Formula::not)
    }

    /// Each atom that has one of the variables, with each sign under which it stands.
    pub(super) fn literals(
        &mut self,
        formula: Formula,
        variables: &VariableSet,
    ) -> Option<Vec<(Rc<Atom>, bool)>> {
        let (mut pending, mut seen, mut found) = (vec![formula], FxHashSet::default(), Vec::new());
        while let Some(formula) = pending.pop() {
            self.spend(1)?;
            if self.variables(formula).intersects(variables) && seen.insert(formula) {
                match self.shape(formula) {
                    Shape::Exists(..) => return None,
                    Shape::Atom(atom) => found.push((atom, formula.is_positive())),
                    Shape::And(parts) => {
                        pending.extend(parts.iter().map(|it| it.signed(formula.is_positive())))
                    }
                }
            }
        }
        Some(found)
    }

    /// Replaces each atom that has the variable.
    pub(super) fn replace(
        &mut self,
        formula: Formula,
        variable: Variable,
        change: &dyn Fn(&mut Formulas, &Atom) -> Option<Formula>,
        done: &mut FxHashMap<Formula, Formula>,
    ) -> Option<Formula> {
        if !self.variables(formula).contains(variable) {
            return Some(formula);
        }
        let unsigned = formula.unsigned();
        let replaced = match (done.get(&unsigned), self.shape(formula)) {
            (Some(&known), _) => known,
            (None, Shape::Exists(..)) => return None,
            (None, Shape::Atom(atom)) => change(self, &atom)?,
            (None, Shape::And(parts)) => {
                let mut new = Vec::with_capacity(parts.len());
                // Literals come last, and may make the rest needless.
                for &part in parts.iter().rev() {
                    new.push(self.replace(part, variable, change, done)?);
                    if new.last() == Some(&Formula::FALSE) {
                        break;
                    }
                }
                self.and(&new)?
            }
        };
        done.insert(unsigned, replaced);
        Some(replaced.signed(formula.is_positive()))
    }

    /// An equivalent formula, without the literals that those around them decide.
    pub(super) fn simplify(&mut self, formula: Formula) -> Option<Formula> {
        self.simplify_under(formula, &mut Vec::new(), 0, &mut FxHashMap::default())
    }

    fn simplify_under(
        &mut self,
        formula: Formula,
        context: &mut Vec<Formula>,
        depth: u32,
        done: &mut FxHashMap<Formula, Formula>,
    ) -> Option<Formula> {
        let unsigned = formula.unsigned();
        let simplified = match (done.get(&unsigned), self.shape(formula)) {
            (Some(&known), _) => known,
            (None, Shape::Exists(..)) => unsigned,
            (None, Shape::Atom(_)) => {
                self.spend(1 + context.len() / 16)?;
                let follows = |literal| context.iter().any(|&known| self.implies(known, literal));
                let truth = [true, false]
                    .into_iter()
                    .find(|&it| follows(unsigned.signed(it)));
                truth.map_or(unsigned, |truth| Formula::TRUE.signed(truth))
            }
            (None, Shape::And(parts)) => {
                let (mut literals, mut others): (Vec<_>, Vec<_>) =
                    parts.iter().partition(|&&part| self.node(part).depth == 0);
                for literal in &mut literals {
                    *literal = self.simplify_under(*literal, context, depth, done)?;
                }
                let (height, mut own) = (context.len(), FxHashMap::default());
                let learns = depth < CONTEXT_DEPTH && !literals.is_empty();
                context.extend(literals.iter().filter(|_| learns));
                for other in others
                    .iter_mut()
                    .filter(|_| !literals.contains(&Formula::FALSE))
                {
                    let done = if learns { &mut own } else { &mut *done };
                    *other =
                        self.simplify_under(*other, context, depth + u32::from(learns), done)?;
                }
                context.truncate(height);
                self.and(&[literals, others].concat())?
            }
        };
        done.insert(unsigned, simplified);
        Some(simplified.signed(formula.is_positive()))
    }
}

/// The length of its longest number, in units of which one costs nothing extra.
fn words(sum: &Sum) -> usize {
    let numbers = sum.terms.iter().map(|term| &term.1).chain([&sum.constant]);
    let bits = numbers.map(|it| it.numerator().bit_len() + it.denominator().bit_len());
    bits.max().unwrap_or(0) / 256
}
