//! Variables, sets of them, and linear sums.

use dashu_ratio::RBig;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(pub(super) u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct VariableSet(SmallVec<[u64; 2]>);

impl VariableSet {
    pub fn insert(&mut self, Variable(number): Variable) {
        let word = number as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << (number % 64);
    }

    pub fn contains(&self, Variable(number): Variable) -> bool {
        let word = self.0.get(number as usize / 64);
        word.is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    pub fn add_all(&mut self, other: &VariableSet) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        (self.0.iter_mut().zip(&other.0)).for_each(|(own, other)| *own |= other);
    }

    pub fn intersection(&self, other: &VariableSet) -> VariableSet {
        VariableSet(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn intersects(&self, other: &VariableSet) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }

    pub fn newest(&self) -> Option<Variable> {
        let last = self.0.iter().rposition(|&word| word != 0)?;
        Some(Variable(64 * last as u32 + self.0[last].ilog2()))
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = Variable> {
        self.0.iter().zip(0..).flat_map(|(&word, place)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| Variable(64 * place + rest.trailing_zeros()))
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// In the variables' order, with no coefficient of zero.
    pub(super) terms: Vec<(Variable, RBig)>,
    pub(super) constant: RBig,
}

impl From<RBig> for Sum {
    fn from(constant: RBig) -> Sum {
        Sum {
            terms: Vec::new(),
            constant,
        }
    }
}

impl From<Variable> for Sum {
    fn from(variable: Variable) -> Sum {
        Sum {
            terms: vec![(variable, RBig::ONE)],
            constant: RBig::ZERO,
        }
    }
}

impl Sum {
    pub fn as_constant(&self) -> Option<&RBig> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub(super) fn coefficient(&self, variable: Variable) -> Option<&RBig> {
        let term = self.terms.iter().find(|term| term.0 == variable);
        term.map(|term| &term.1)
    }

    pub(super) fn without(&self, variable: Variable) -> Sum {
        let mut rest = self.clone();
        rest.terms.retain(|term| term.0 != variable);
        rest
    }

    pub fn times(&self, factor: &RBig) -> Sum {
        Sum::default().plus_multiple(factor, self)
    }

    pub fn plus(&self, other: &Sum) -> Sum {
        self.plus_multiple(&RBig::ONE, other)
    }

    pub fn minus(&self, other: &Sum) -> Sum {
        self.plus_multiple(&RBig::NEG_ONE, other)
    }

    pub fn plus_multiple(&self, factor: &RBig, other: &Sum) -> Sum {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let mut own = self.terms.iter().peekable();
        for (variable, coefficient) in &other.terms {
            terms.extend(std::iter::from_fn(|| own.next_if(|it| it.0 < *variable)).cloned());
            let mut total = factor * coefficient;
            if let Some((_, before)) = own.next_if(|it| it.0 == *variable) {
                total += before;
            }
            terms.extend((!total.is_zero()).then_some((*variable, total)));
        }
        terms.extend(own.cloned());
        Sum {
            terms,
            constant: &self.constant + factor * &other.constant,
        }
    }
}
