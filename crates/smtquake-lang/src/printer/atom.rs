//! Writing sorts and literals.

use dashu_base::{Signed, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Printer;
use crate::domain::float::{Float, Rounding};
use crate::logic::{Syntax, is_plain_character, numeral};
use crate::sort::{Group, Sort, symbol, write_sort};
use crate::term::TermId;
use crate::value::Value;

pub(super) fn member_name(sort: &Sort, number: u32) -> String {
    let name = if let Sort::Uninterpreted(applied) = sort
        && applied.1.is_empty()
    {
        applied.0.to_string()
    } else {
        sort.to_string().replace('|', "")
    };
    symbol(&format!("{name}!val!{number}")).into_owned()
}

fn signed(negative: bool, magnitude: String) -> String {
    if negative {
        format!("(- {magnitude})")
    } else {
        magnitude
    }
}

fn integer(number: &IBig) -> String {
    signed(number.is_negative(), number.unsigned_abs().to_string())
}

/// A decimal where there is an exact one, so that a decimal reads back as itself.
fn rational(number: &RBig) -> String {
    let (numerator, denominator) = (number.numerator().unsigned_abs(), number.denominator());
    let twos = denominator.trailing_zeros().unwrap_or(0);
    let mut rest = denominator >> twos;
    let fives = rest.remove(&UBig::from(5u8)).unwrap_or(0);
    let magnitude = if rest.is_one() {
        let places = twos.max(fives).max(1);
        let digits = (numerator * UBig::from(10u8).pow(places) / denominator).to_string();
        let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        let (whole, part) = digits.split_at(digits.len() - places);
        format!("{whole}.{part}")
    } else {
        format!("(/ {numerator}.0 {denominator}.0)")
    };
    signed(number.is_negative(), magnitude)
}

fn bits(number: &UBig, width: u32) -> String {
    let width = width as usize;
    match width {
        257.. => format!("(_ bv{number} {width})"),
        _ if width.is_multiple_of(4) => format!("#x{number:0digits$x}", digits = width / 4),
        _ => format!("#b{number:0width$b}"),
    }
}

fn float(float: &Float) -> String {
    let (exponent, significand) = (float.format().exponent, float.format().significand);
    let sign = if float.is_negative() { '-' } else { '+' };
    match () {
        _ if float.is_nan() => format!("(_ NaN {exponent} {significand})"),
        _ if float.is_infinite() => format!("(_ {sign}oo {exponent} {significand})"),
        _ if float.is_zero() => format!("(_ {sign}zero {exponent} {significand})"),
        _ => {
            let field = |low: u32, width: u32| {
                bits(
                    &((float.bits() >> low as usize) & UBig::ones(width as usize)),
                    width,
                )
            };
            format!(
                "(fp {} {} {})",
                field(exponent + significand - 1, 1),
                field(significand - 1, exponent),
                field(0, significand - 1)
            )
        }
    }
}

fn string(word: &[u32]) -> String {
    let character = |&code: &u32| match char::from_u32(code) {
        Some('"') => "\"\"".into(),
        Some(plain) if is_plain_character(code) => plain.to_string(),
        _ => format!("\\u{{{code:x}}}"),
    };
    format!("\"{}\"", word.iter().map(character).collect::<String>())
}

impl Printer<'_> {
    pub(super) fn sort(&mut self, sort: &Sort) {
        self.sort_in(sort, None);
    }

    pub(super) fn sort_in(&mut self, sort: &Sort, group: Option<&Group>) {
        let dialect = self.dialect;
        // Writing to a string cannot fail.
        let _ = write_sort(
            &mut self.out,
            sort,
            &|| dialect.syntax(Syntax::SetSort).unwrap_or("Set"),
            group,
        );
    }

    /// cvc5 wants a value in a constant array, and its releases differ on which numbers are values.
    pub(super) fn array_element(&self, term: TermId) -> Option<String> {
        let number =
            numeral(self.terms, term).filter(|number| number.is_negative() || !number.is_int())?;
        let (above, below) = (number.numerator(), number.denominator());
        match (
            self.dialect.syntax(Syntax::SignedElement),
            self.terms.sort(term),
        ) {
            (Some("-1/3"), Sort::Int) => Some(above.to_string()),
            (Some("-1/3"), _) => Some(format!("{above}/{below}")),
            (Some("(/ (- 1) 3)") | None, Sort::Real) => {
                Some(format!("(/ {} {below})", integer(above)))
            }
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, value: &Value, sort: &Sort) {
        let text = match (value, sort) {
            (Value::Bool(truth), _) => truth.to_string(),
            (Value::Int(number), _) => integer(number),
            (Value::Real(real), _) => match (real.as_rational(), real.as_root()) {
                (Some(number), _) => rational(number),
                (_, root) => {
                    let (coefficients, index) = root.unwrap_or_default();
                    let by_degree = coefficients.iter().enumerate();
                    let monomials = by_degree.filter(|(_, coefficient)| !coefficient.is_zero());
                    let monomials = monomials.map(|(degree, coefficient)| {
                        format!(" (* {} (^ x {degree}))", integer(coefficient))
                    });
                    format!("(root-obj (+{}) {index})", monomials.collect::<String>())
                }
            },
            (Value::BitVec(vector), _) => bits(&vector.bits, vector.width),
            (Value::Float(number), _) => float(number),
            (Value::Rounding(mode), _) => match mode {
                Rounding::Rne => "RNE",
                Rounding::Rna => "RNA",
                Rounding::Rtp => "RTP",
                Rounding::Rtn => "RTN",
                Rounding::Rtz => "RTZ",
            }
            .into(),
            (Value::Field(residue), _) => format!("(as ff{residue} {sort})"),
            (Value::String(word), _) => string(word),
            (Value::Regex(regex), _) => return regex.write_smt(&mut self.out),
            (Value::Member(number), _) => member_name(sort, *number),
            // Values with parts are never constants: `Terms::literal` writes them with operators.
            _ => "?".into(),
        };
        self.put(&text);
    }
}
