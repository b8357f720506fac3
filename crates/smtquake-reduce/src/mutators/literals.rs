//! Reads and writes literals, and the mutators that make them simpler.

use smtquake_lang::UBig;

use crate::document::Node;
use crate::edit::Edit;
use crate::facts::Kind;

/// Wider bit-vector literals are left alone.
const WIDEST: usize = 1 << 16;
/// Wider ones read better as `(_ bv1 w)` than spelled out.
const WIDEST_SPELLED: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits {
    pub value: UBig,
    pub width: usize,
}

impl Bits {
    /// Keeps the low `width` bits of `value`.
    pub fn new(value: impl Into<UBig>, width: usize) -> Option<Bits> {
        (1..=WIDEST).contains(&width).then(|| Bits {
            value: value.into() % (UBig::ONE << width),
            width,
        })
    }

    pub fn read(node: Node) -> Option<Bits> {
        let number = |digits, radix| UBig::from_str_radix(digits, radix).ok();
        if let Some([name, width]) = node.call("_") {
            return Bits::new(
                number(name.text().strip_prefix("bv")?, 10)?,
                width.text().parse().ok()?,
            );
        }
        match node.text().split_at_checked(2)? {
            ("#b", digits) => Bits::new(number(digits, 2)?, digits.len()),
            ("#x", digits) => Bits::new(number(digits, 16)?, 4 * digits.len()),
            _ => None,
        }
    }
}

impl std::fmt::Display for Bits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Bits { value, width } = self;
        match width {
            _ if *width > WIDEST_SPELLED => write!(formatter, "(_ bv{value} {width})"),
            _ if width % 4 == 0 => write!(formatter, "#x{value:0digits$x}", digits = width / 4),
            _ => write!(formatter, "#b{value:0width$b}"),
        }
    }
}

pub fn width_of(sort: &str) -> Option<usize> {
    let width = sort.strip_prefix("(_ BitVec ")?.strip_suffix(')')?.parse();
    width.ok()
}

/// The simplest constants of the term's sort.
pub fn simple_constants(term: Node) -> Vec<String> {
    let Some(sort) = term.sort() else {
        return Vec::new();
    };
    let fixed: &[&str] = match sort {
        "Bool" => &["true", "false"],
        "Int" => &["0", "1"],
        "Real" => &["0.0", "1.0"],
        "String" => &["\"\"", "\"a\""],
        "RegLan" => &["re.allchar", "re.all"],
        "RoundingMode" => &["RNE", "RTZ"],
        _ => &[],
    };
    let mut constants: Vec<String> = fixed.iter().map(|&constant| constant.to_owned()).collect();
    if let Some(width) = width_of(sort) {
        constants.extend(
            [0u8, 1]
                .into_iter()
                .filter_map(|value| Some(Bits::new(value, width)?.to_string())),
        );
    } else if let Some(widths) = sort.strip_prefix("(_ FloatingPoint ") {
        constants.extend(["+zero", "NaN"].map(|name| format!("(_ {name} {widths}")));
    } else if sort.starts_with("(Seq ") {
        constants.push(format!("(as seq.empty {sort})"));
    } else if constants.is_empty() {
        let constructors = term.document.facts().symbols.iter().filter(|symbol| {
            symbol.kind == Kind::Constructor
                && symbol.parameters.is_empty()
                && symbol.sort.as_deref() == Some(sort)
        });
        constants.extend(
            constructors
                .take(2)
                .map(|symbol| term.document.node(symbol.name).to_string()),
        );
    }
    constants
}

/// Edits of all copies of a literal at once, since equal literals often have to stay equal, then of this one.
fn respell(node: Node, spellings: impl IntoIterator<Item = String>) -> Vec<Edit> {
    let is_copy = |other: &Node| other.text() == node.text() && other.role() == node.role();
    let copies: Vec<Node> = node.document.nodes().filter(is_copy).collect();
    let spellings: Vec<String> = spellings
        .into_iter()
        .filter(|text| text != node.text())
        .collect();
    let all_spellings = spellings.iter().filter(|_| copies[0] == node);
    let together = all_spellings.map(|text| Edit::replace_all(copies.clone(), text));
    together
        .chain(
            spellings
                .first()
                .map(|text| Edit::replace(node, text).unlikely()),
        )
        .collect()
}

/// Two, then a value with half the digits, then a tenth: a large number gets few steps, not the least value.
fn smaller_values(value: &UBig) -> Vec<UBig> {
    let digits = value.to_string().len();
    let round = |digits: usize| UBig::from(10u8).pow(digits);
    let values = [
        UBig::ZERO,
        UBig::ONE,
        UBig::from(2u8),
        round(digits / 2),
        round(digits - 1),
    ];
    values
        .into_iter()
        .filter(|smaller| smaller < value)
        .collect()
}

pub fn smaller_number(node: Node) -> Option<Vec<Edit>> {
    let text = Some(node.text())
        .filter(|_| !node.is_list() && node.role() != crate::facts::Role::Syntax)?;
    let (whole, fraction) = text
        .split_once('.')
        .map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let whole: UBig = whole.parse().ok()?;
    let point = if fraction.is_some() { ".0" } else { "" };
    let mut spellings: Vec<String> = smaller_values(&whole)
        .iter()
        .map(|value| format!("{value}{point}"))
        .collect();
    if fraction.is_some_and(|digits| digits != "0") {
        spellings.extend([format!("{whole}.0"), format!("{whole}.5")]);
    }
    Some(respell(node, spellings))
}

pub fn shortest_bits(node: Node) -> Option<Edit> {
    let text = Bits::read(node)?.to_string();
    (text != node.text()).then(|| Edit::replace(node, text))
}

pub fn smaller_bits(node: Node) -> Option<Vec<Edit>> {
    let Bits { value, width } = Bits::read(node)?;
    let values = [UBig::ZERO, UBig::ONE, &value >> (width / 2)]
        .into_iter()
        .filter(|smaller| *smaller < value);
    Some(respell(
        node,
        values.filter_map(|value| Some(Bits::new(value, width)?.to_string())),
    ))
}

pub fn shorter_string(node: Node) -> Option<Vec<Edit>> {
    let inside = node.text().strip_prefix('"')?.strip_suffix('"')?;
    let characters = split_characters(inside);
    let count = characters.len();
    let parts = [
        0..0,
        0..count / 2,
        count / 2..count,
        1..count,
        0..count.checked_sub(1)?,
    ];
    let spellings = parts
        .map(|part| characters[part].concat())
        .into_iter()
        .chain(["a".repeat(count)]);
    Some(respell(
        node,
        spellings.map(|inside| format!("\"{inside}\"")),
    ))
}

/// Keeps a doubled quotation mark or an escape sequence in one piece.
fn split_characters(mut text: &str) -> Vec<&str> {
    let mut characters = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match text.as_bytes() {
            [b'"', b'"', ..] => 2,
            [b'\\', b'u', b'{', ..] => text
                .bytes()
                .take(10)
                .position(|byte| byte == b'}')
                .map_or(1, |end| end + 1),
            _ => first.len_utf8(),
        };
        let (character, rest) = text.split_at(length);
        characters.push(character);
        text = rest;
    }
    characters
}
