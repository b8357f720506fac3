//! Decimals in a model that stand for a number which the solver did not print exactly.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Reader;
use super::literal::{MAX_DIGITS, decimal};
use crate::domain::real::Real;
use crate::sexpr::Sexpr;
use crate::sort::Sort;
use crate::term::TermId;

/// Yices prints a rational exactly, as `2.0` or a quotient, and other numbers with this many places.
const ROUNDED_PLACES: usize = 6;
/// It gets those places from a double, which is within `2^-50` of the number, relatively.
const DOUBLE_BITS: usize = 50;

/// Which of a model's decimals are read as any number within one unit of their last place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounded {
    /// None: `1.41?` is 1.41.
    Never,
    /// Those that end in `?`, as z3 prints them under `pp.decimal`.
    IfMarked,
    /// Those too that have six places or more, as Yices prints them.
    IfLong,
}

impl Reader {
    /// The value of an atom of a model, if it is a decimal that may have been rounded.
    pub(super) fn rounded_decimal(&mut self, atom: Sexpr) -> Option<TermId> {
        let text =
            Some(atom.text()).filter(|text| self.members.is_some() && text.len() <= MAX_DIGITS)?;
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let digits = unsigned.strip_suffix('?').unwrap_or(unsigned);
        digits
            .starts_with(|c: char| c.is_ascii_digit())
            .then_some(())?;
        let places = digits.split_once('.')?.1.len();
        (digits != unsigned || (self.rounded == Rounded::IfLong && places >= ROUNDED_PLACES))
            .then_some(())?;
        let written = decimal(digits)?;
        let radius = RBig::from_parts(IBig::ONE, UBig::from(10u8).pow(places))
            + &written / RBig::from(UBig::ONE << DOUBLE_BITS);
        let magnitude = match self.rounded {
            Rounded::Never => written.into(),
            // Two numbers that are printed alike may differ.
            _ => Real::from(written).give_or_take(&radius.into(), atom.span().start)?,
        };
        self.has_rounded = true;
        let magnitude = self.terms.constant(magnitude.into(), Sort::Real);
        if unsigned == text {
            Some(magnitude)
        } else {
            self.terms.op("-", &[magnitude])
        }
    }
}
