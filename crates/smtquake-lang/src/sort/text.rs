//! Names and sorts as text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::{Group, Sort};

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "_", "!", "as", "let", "exists", "forall", "match", "par", "lambda", "assert", "check-sat",
    "declare-const", "declare-fun", "declare-sort", "define-fun", "define-sort", "echo", "exit",
    "get-model", "get-value", "pop", "push", "reset", "set-info", "set-logic", "set-option", "BINARY",
    "DECIMAL", "HEXADECIMAL", "NUMERAL", "STRING", "include", "simplify",
];

/// Starts a foreign name. No symbol of the standard has this character.
const FOREIGN: char = '\u{1}';

/// The name of a sort or operator that a solver has and we do not know. It is printed as written, so it
/// may be `(_ name 3)`; it is never declared, and has no value in a model of ours.
pub fn foreign_name(written: &str) -> String {
    format!("{FOREIGN}{written}")
}

pub fn is_foreign(name: &str) -> bool {
    name.starts_with(FOREIGN)
}

/// The name, between bars if it needs them.
pub fn symbol(name: &str) -> Cow<'_, str> {
    if let Some(written) = name.strip_prefix(FOREIGN) {
        return written.into();
    }
    let is_simple = |byte: u8| byte.is_ascii_alphanumeric() || b"~!@$%^&*_-+=<>.?/".contains(&byte);
    let digits_first = name
        .trim_start_matches('-')
        .starts_with(|first: char| first.is_ascii_digit());
    if name.is_empty() || digits_first || !name.bytes().all(is_simple) || RESERVED.contains(&name) {
        return format!("|{name}|").into();
    }
    name.into()
}

/// `set` names the finite sets; `group` is the one being declared, if any.
pub(crate) fn write_sort(
    out: &mut dyn Write,
    sort: &Sort,
    set: &dyn Fn() -> &'static str,
    group: Option<&Group>,
) -> fmt::Result {
    let name: Cow<str> = match sort {
        Sort::BitVec(width) => return write!(out, "(_ BitVec {width})"),
        Sort::Float(format) => {
            return write!(
                out,
                "(_ FloatingPoint {} {})",
                format.exponent, format.significand
            );
        }
        Sort::Field(order) => return write!(out, "(_ FiniteField {order})"),
        Sort::Bool => "Bool".into(),
        Sort::Int => "Int".into(),
        Sort::Real => "Real".into(),
        Sort::String => "String".into(),
        Sort::RegLan => "RegLan".into(),
        Sort::RoundingMode => "RoundingMode".into(),
        Sort::Array(_) => "Array".into(),
        Sort::Fun(_) => "->".into(),
        Sort::Seq(_) => "Seq".into(),
        Sort::Set(_) => set().into(),
        Sort::Bag(_) => "Bag".into(),
        Sort::Tuple(parts) => if parts.is_empty() {
            "UnitTuple"
        } else {
            "Tuple"
        }
        .into(),
        Sort::Uninterpreted(applied) => symbol(&applied.0),
        Sort::Datatype(datatype) => symbol(&datatype.declaration().name),
        Sort::Parameter(name) => symbol(name),
        Sort::Sibling(applied) => {
            group.map_or("?".into(), |group| symbol(&group.datatypes[applied.0].name))
        }
    };
    if sort.parts().next().is_none() {
        return out.write_str(&name);
    }
    write!(out, "({name}")?;
    for part in sort.parts() {
        out.write_char(' ')?;
        write_sort(out, part, set, group)?;
    }
    out.write_char(')')
}

impl fmt::Display for Sort {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write_sort(formatter, self, &|| "Set", None)
    }
}
