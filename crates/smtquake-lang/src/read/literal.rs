//! Reading literals: numbers, bit-vectors, strings, field elements and algebraic numbers.

use std::sync::Arc;

use dashu_base::RemEuclid;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::{Reader, Result, numeral};
use crate::domain::float::Rounding;
use crate::domain::real::Real;
use crate::domain::regex::MAX_CHAR;
use crate::sexpr::{Kind, Sexpr};
use crate::sort::Sort;
use crate::term::TermId;
use crate::value::{BitVec, Value};

pub(super) const MAX_DIGITS: usize = 1_000_000;
const MAX_DEGREE: usize = 256;

/// How backslashes in string literals are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    /// `\u{41}` and `\u0041`.
    Standard,
    /// `\x41`, `\n` and `\\`, as old z3 releases print them.
    Legacy,
}

type Literal = (Value, Sort);

impl Reader {
    /// The value of an atom that is no name.
    pub(super) fn literal(&mut self, atom: Sexpr) -> Result<Literal> {
        let (text, kind) = (atom.text(), atom.kind());
        if text.len() > MAX_DIGITS && matches!(kind, Kind::Numeral | Kind::Decimal) {
            return Err(atom.error(format!("this number has more than {MAX_DIGITS} digits")));
        }
        let literal = match kind {
            Kind::Numeral | Kind::Decimal => self.number(text),
            Kind::Hash => hash_literal(text),
            Kind::String => Some((self.string(&text[1..text.len() - 1]).into(), Sort::String)),
            Kind::Symbol | Kind::Keyword | Kind::List => None,
        };
        literal.ok_or_else(|| atom.error(format!("`{}` is not a term", atom.brief())))
    }

    fn number(&self, text: &str) -> Option<Literal> {
        Some(
            match text.bytes().any(|byte| byte == b'.') || self.numerals_are_real {
                true => (Value::rational(decimal(text)?), Sort::Real),
                false => (
                    Value::Int(
                        text.parse::<u64>()
                            .map(IBig::from)
                            .or_else(|_| text.parse())
                            .ok()?,
                    ),
                    Sort::Int,
                ),
            },
        )
    }

    /// What a name means when the script gives it no meaning of its own.
    pub(super) fn built_in_constant(&self, name: &str, ascribed: Option<&Sort>) -> Option<Literal> {
        let rounding = |mode| Some((Value::Rounding(mode), Sort::RoundingMode));
        match (name, ascribed) {
            ("true" | "false", _) => Some(((name == "true").into(), Sort::Bool)),
            ("RNE" | "roundNearestTiesToEven", _) => rounding(Rounding::Rne),
            ("RNA" | "roundNearestTiesToAway", _) => rounding(Rounding::Rna),
            ("RTP" | "roundTowardPositive", _) => rounding(Rounding::Rtp),
            ("RTN" | "roundTowardNegative", _) => rounding(Rounding::Rtn),
            ("RTZ" | "roundTowardZero", _) => rounding(Rounding::Rtz),
            (_, Some(Sort::Field(order))) => {
                field_element(name.strip_prefix("ff")?, (**order).clone())
            }
            _ => None,
        }
    }

    /// `-1` and `-1/3`, which are symbols by the standard and numbers to solvers.
    pub(super) fn lenient_number(&mut self, name: &str) -> Option<TermId> {
        let digits = name.strip_prefix('-').unwrap_or(name);
        (digits.starts_with(|c: char| c.is_ascii_digit()) && digits.len() <= MAX_DIGITS)
            .then_some(())?;
        let (value, sort) = match digits.split_once('/') {
            Some((above, below)) => (
                Value::rational(decimal(above)? / decimal(below).filter(|below| !below.is_zero())?),
                Sort::Real,
            ),
            None => self.number(digits)?,
        };
        let magnitude = self.terms.constant(value, sort);
        if digits.len() < name.len() {
            self.terms.op("-", &[magnitude])
        } else {
            Some(magnitude)
        }
    }

    fn string(&mut self, inside: &str) -> Vec<u32> {
        let mut bytes = inside.bytes();
        if bytes.all(|byte| byte.is_ascii() && byte != b'\\' && byte != b'"') {
            return inside.bytes().map(u32::from).collect();
        }
        self.has_escapes |= inside.contains('\\');
        if !inside.is_ascii() {
            self.doubt("solvers read a character outside ASCII in a string literal differently");
        }
        let mut characters = Vec::with_capacity(inside.len());
        let mut rest = inside;
        while let Some(first) = rest.chars().next() {
            let escape = match (first, self.escapes) {
                ('"', _) if rest.starts_with("\"\"") => Some((first.into(), 2)),
                ('\\', Escapes::Standard) => standard_escape(rest),
                ('\\', Escapes::Legacy) => legacy_escape(rest),
                _ => None,
            };
            if first == '"' && escape.is_none() {
                self.doubt("a string literal holds `\\\"`, as before SMT-LIB 2.5");
            }
            if escape.is_none() && rest.starts_with("\\u{") {
                self.doubt("solvers differ on a `\\u{…}` escape that is out of range or malformed");
            }
            let (code, length) = escape.unwrap_or((first.into(), first.len_utf8()));
            characters.push(code);
            rest = &rest[length..];
        }
        characters
    }
}

fn hex(digits: &str) -> Option<u32> {
    let is_hexadecimal = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hexadecimal.then(|| u32::from_str_radix(digits, 16).ok())?
}

/// The code point and the escape's length.
fn standard_escape(text: &str) -> Option<(u32, usize)> {
    match text.strip_prefix("\\u{") {
        Some(rest) => {
            let digits = rest.bytes().take(6).position(|byte| byte == b'}')?;
            Some((
                hex(&rest[..digits]).filter(|&code| code <= MAX_CHAR)?,
                digits + 4,
            ))
        }
        None => Some((hex(text.strip_prefix("\\u")?.get(..4)?)?, 6)),
    }
}

fn legacy_escape(text: &str) -> Option<(u32, usize)> {
    let named = |letter| {
        let letter_place = b"abtnvfr".iter().position(|&known| known == letter);
        letter_place.map(|place| 7 + place as u32)
    };
    match *text.as_bytes().get(1)? {
        b'x' => Some((hex(text.get(2..4)?)?, 4)),
        b'\\' => Some((0x5c, 2)),
        letter => Some((named(letter)?, 2)),
    }
}

pub(super) fn decimal(text: &str) -> Option<RBig> {
    if let Ok(whole) = text.strip_suffix(".0").unwrap_or(text).parse::<u64>() {
        return Some(whole.into());
    }
    let (whole, part) = text.split_once('.').unwrap_or((text, ""));
    let digits = [whole, part].concat();
    let is_decimal = digits.bytes().all(|byte| byte.is_ascii_digit());
    let number = is_decimal.then(|| digits.parse().ok())??;
    Some(RBig::from_parts(number, UBig::from(10u8).pow(part.len())))
}

fn hash_literal(text: &str) -> Option<Literal> {
    let (marker, digits) = text.split_at_checked(2)?;
    let (radix, bits_per_digit) = match marker {
        "#b" => (2, 1),
        "#x" => (16, 4),
        "#f" => {
            return digits
                .split_once('m')
                .and_then(|(number, order)| field_element(number, order.parse().ok()?));
        }
        _ => return None,
    };
    let is_hexadecimal = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hexadecimal.then_some(())?;
    let sort = Sort::bit_vec(digits.len() as u64 * bits_per_digit)?;
    Some((
        BitVec::new(sort.width()?, UBig::from_str_radix(digits, radix).ok()?).into(),
        sort,
    ))
}

fn field_element(number: &str, order: UBig) -> Option<Literal> {
    (order > UBig::ONE).then_some(())?;
    let whole = number.parse::<IBig>().ok()?;
    let residue = whole.rem_euclid(IBig::from(order.clone()));
    Some((Value::Field(residue), Sort::Field(Arc::new(order))))
}

/// `(_ bv5 8)`, `(_ char #x41)` and the algebraic numbers in models.
pub(super) fn compound_literal(sexpr: Sexpr) -> Option<Literal> {
    let items: smallvec::SmallVec<[Sexpr; 4]> = sexpr.items().take(4).collect();
    let real = |real: Real| Some((real.into(), Sort::Real));
    match (sexpr.head()?, &items[1..]) {
        ("root-obj", &[polynomial, index]) => real(Real::root(
            &z3_polynomial(polynomial, 0)?,
            numeral(index).ok()?,
        )?),
        ("_", &[name, code]) if name.text() == "char" => Some((
            vec![hex(code.text().strip_prefix("#x")?).filter(|&code| code <= MAX_CHAR)?].into(),
            Sort::String,
        )),
        ("_", [name, ..]) if name.text() == "real_algebraic_number" => {
            real(cvc5_algebraic(sexpr.text())?)
        }
        ("_", &[name, width]) => {
            let after_prefix = name.text().strip_prefix("bv");
            let digits = after_prefix.filter(|digits| digits.len() <= MAX_DIGITS)?;
            let sort = Sort::bit_vec(numeral(width).ok()?)?;
            Some((
                BitVec::new(sort.width()?, digits.parse().ok()?).into(),
                sort,
            ))
        }
        _ => None,
    }
}

fn add_term(coefficients: &mut Vec<RBig>, degree: usize, coefficient: RBig) -> Option<()> {
    (degree <= MAX_DEGREE).then_some(())?;
    coefficients.resize(coefficients.len().max(degree + 1), RBig::ZERO);
    coefficients[degree] += coefficient;
    Some(())
}

/// The coefficients, lowest first, of a sum of monomials such as `(+ (* 2 (^ x 2)) (- 1))`.
fn z3_polynomial(sexpr: Sexpr, depth: u32) -> Option<Vec<RBig>> {
    let mut sum = Vec::new();
    let operands = || {
        let operands = sexpr.items().skip(1);
        operands.map(|operand| z3_polynomial(operand, depth + 1))
    };
    match sexpr.head() {
        _ if depth > 8 => return None,
        None if sexpr.symbol().is_some() => add_term(&mut sum, 1, RBig::ONE)?,
        None => add_term(&mut sum, 0, decimal(sexpr.text())?)?,
        Some("^") => add_term(
            &mut sum,
            numeral(sexpr.item(2)?)
                .ok()
                .filter(|_| sexpr.item(1).and_then(Sexpr::symbol).is_some())?,
            RBig::ONE,
        )?,
        Some("-") => {
            let negated = z3_polynomial(sexpr.exactly::<2>()?[1], depth + 1)?;
            sum = negated
                .into_iter()
                .map(|coefficient| -coefficient)
                .collect()
        }
        Some("+") => {
            for operand in operands() {
                operand?
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(degree, coefficient)| {
                        add_term(&mut sum, degree, coefficient)
                    })?;
            }
        }
        Some("*") => {
            let [factor, power] =
                <[_; 2]>::try_from(operands().collect::<Option<Vec<_>>>()?).ok()?;
            let [factor] = <[_; 1]>::try_from(factor).ok()?;
            sum = power
                .into_iter()
                .map(|coefficient| coefficient * &factor)
                .collect();
        }
        Some(_) => return None,
    }
    Some(sum)
}

/// `(_ real_algebraic_number <1*x^2 + (-2), (5/4, 3/2)>)`.
fn cvc5_algebraic(text: &str) -> Option<Real> {
    let inside: String = text
        .split_once('<')?
        .1
        .rsplit_once('>')?
        .0
        .chars()
        .filter(|c| !" ()".contains(*c))
        .collect();
    let [polynomial, low, high] =
        <[&str; 3]>::try_from(inside.split(',').collect::<Vec<_>>()).ok()?;
    let rational = |text: &str| {
        let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
        Some(RBig::from_parts(
            numerator.parse().ok()?,
            denominator
                .parse()
                .ok()
                .filter(|denominator: &UBig| !denominator.is_zero())?,
        ))
    };
    let mut coefficients = Vec::new();
    for monomial in polynomial.split('+') {
        let (coefficient, degree) = match monomial.split_once('*') {
            None => (monomial, 0),
            Some((coefficient, power)) => (
                coefficient,
                power
                    .split_once('^')
                    .map_or(Some(1), |(_, degree)| degree.parse().ok())?,
            ),
        };
        add_term(&mut coefficients, degree, rational(coefficient)?)?;
    }
    Real::root_between(&coefficients, &rational(low)?, &rational(high)?)
}
