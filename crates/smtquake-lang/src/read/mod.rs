//! From S-expressions to sorted scripts and models.

mod application;
mod command;
mod datatype;
mod expected;
mod extension;
mod literal;
mod model;
mod response;
mod rounded;
mod scope;
mod sort;
mod term;
mod yices;

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

pub use literal::Escapes;
pub use model::{ReadModel, read_model, read_rounded_model};
pub use response::ResponseReader;
pub use rounded::Rounded;
use scope::Scope;

use crate::error::Error;
use crate::script::{Command, Script};
use crate::sexpr::{Forest, Sexpr};
use crate::term::Terms;
use crate::theory::OpRef;

/// The memory that the terms, symbols and sorts of one text may take. A short text can describe large ones.
pub const MAX_TERM_BYTES: usize = 256 << 20;
/// The most commands for which room is made ahead.
const RESERVED_COMMANDS: usize = 1 << 18;

type Result<T> = std::result::Result<T, Error>;

/// What `lambda`, `->` and `Set` mean, on which z3 and the standard differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flavour {
    Standard,
    /// All are arrays.
    Z3,
}

/// A script, and what sending its own text to a solver has to know of that text.
#[derive(Clone, Debug)]
pub struct Source {
    pub script: Script,
    /// Where the text names an operator that has several spellings.
    pub spellings: Vec<(Range<usize>, OpRef)>,
    /// Whether a string literal holds a backslash, which releases read differently.
    pub has_escapes: bool,
}

struct Reader {
    terms: Terms,
    scope: Scope,
    flavour: Flavour,
    escapes: Escapes,
    rounded: Rounded,
    has_rounded: bool,
    numerals_are_real: bool,
    /// In a model: the members of uninterpreted sorts met so far.
    members: Option<model::Members>,
    /// In a model: what decides the sort of an identifier that could have several.
    expected: expected::Expected,
    extensions: extension::Extensions,
    doubt: Option<String>,
    spellings: Vec<(Range<usize>, OpRef)>,
    has_escapes: bool,
    groups: usize,
    /// The memory of the sorts that aliases have stood for.
    alias_bytes: Cell<usize>,
    most_bytes: usize,
}

impl Reader {
    fn new(terms: Terms, flavour: Flavour) -> Self {
        Reader {
            terms,
            scope: Scope::default(),
            flavour,
            escapes: Escapes::Standard,
            rounded: Rounded::Never,
            has_rounded: false,
            numerals_are_real: false,
            members: None,
            expected: Default::default(),
            extensions: Default::default(),
            doubt: None,
            spellings: Vec::new(),
            has_escapes: false,
            groups: 0,
            alias_bytes: Cell::new(0),
            most_bytes: MAX_TERM_BYTES,
        }
    }

    fn ensure_room(&self, at: Sexpr) -> Result<()> {
        match self.terms.bytes() + self.alias_bytes.get() > self.most_bytes {
            true => Err(at.error(format!(
                "the terms up to here take more than {} MiB, the limit",
                self.most_bytes >> 20
            ))),
            false => Ok(()),
        }
    }

    fn doubt(&mut self, why: impl Into<String>) {
        self.doubt.get_or_insert_with(|| why.into());
    }
}

pub fn read_script(text: &str) -> Result<Script> {
    Ok(read_source(&Forest::read(text)?)?.script)
}

/// Sort-checks a script. It has one command for each S-expression.
pub fn read_source(forest: &Forest) -> Result<Source> {
    read_numbered(forest, 0)
}

/// Sort-checks a script whose terms will be copied into others. Its datatypes are numbered from
/// `first_serial`, which keeps them apart from theirs.
pub fn read_numbered(forest: &Forest, first_serial: usize) -> Result<Source> {
    read_either(forest, first_serial, MAX_TERM_BYTES)
}

/// As `read_source`, for a script whose terms take at most this many bytes.
pub fn read_source_within(forest: &Forest, most_bytes: usize) -> Result<Source> {
    read_either(forest, 0, most_bytes)
}

fn read_either(forest: &Forest, first_serial: usize, most_bytes: usize) -> Result<Source> {
    read_as(forest, Flavour::Standard, first_serial, most_bytes).or_else(|standard| {
        if !["lambda", "Set", "->"]
            .iter()
            .any(|word| forest.text().contains(word))
        {
            return Err(standard);
        }
        // The reading that got further is the likelier one.
        read_as(forest, Flavour::Z3, first_serial, most_bytes).map_err(|z3| {
            if (z3.line, z3.column) > (standard.line, standard.column) {
                z3
            } else {
                standard
            }
        })
    })
}

fn read_as(
    forest: &Forest,
    flavour: Flavour,
    first_serial: usize,
    most_bytes: usize,
) -> Result<Source> {
    let count = forest.roots().take(RESERVED_COMMANDS).count();
    // Real scripts have about one distinct term for every six S-expressions.
    let mut reader = Reader::new(Terms::with_capacity(forest.count() / 6), flavour);
    reader.scope.terms.reserve(count);
    (reader.groups, reader.most_bytes) = (first_serial, most_bytes);
    let mut commands = Vec::with_capacity(count);
    let mut exited = false;
    for sexpr in forest.roots() {
        // No solver reads on after `exit`.
        let command = if exited {
            command::unread(sexpr)
        } else {
            reader.command(sexpr)?
        };
        reader.ensure_room(sexpr)?;
        exited |= matches!(command, Command::Exit);
        commands.push(command);
    }
    let of_rules = reader.extensions.doubt(&reader.terms, &commands);
    let script = Script {
        terms: Arc::new(reader.terms),
        commands,
        doubt: reader.doubt.or(of_rules.map(String::from)),
    };
    Ok(Source {
        script,
        spellings: reader.spellings,
        has_escapes: reader.has_escapes,
    })
}

fn symbol<'f>(sexpr: Sexpr<'f>) -> Result<&'f str> {
    sexpr
        .symbol()
        .ok_or_else(|| sexpr.error(format!("expected a symbol, found `{}`", sexpr.brief())))
}

fn numeral<T: std::str::FromStr>(sexpr: Sexpr) -> Result<T> {
    let digits = Some(sexpr.text()).filter(|_| sexpr.kind() == crate::sexpr::Kind::Numeral);
    digits
        .and_then(|digits| digits.parse().ok())
        .ok_or_else(|| {
            sexpr.error(format!(
                "expected a numeral in range, found `{}`",
                sexpr.brief()
            ))
        })
}

/// The items of a list of the form that `expected` shows.
fn parts<'f, const N: usize>(sexpr: Sexpr<'f>, expected: &str) -> Result<[Sexpr<'f>; N]> {
    sexpr.exactly().ok_or_else(|| malformed(sexpr, expected))
}

fn list<'f>(sexpr: Sexpr<'f>) -> Result<crate::sexpr::Items<'f>> {
    if sexpr.is_list() {
        Ok(sexpr.items())
    } else {
        Err(malformed(sexpr, "(…)"))
    }
}

fn malformed(sexpr: Sexpr, expected: &str) -> Error {
    sexpr.error(format!("expected `{expected}`, found `{}`", sexpr.brief()))
}
