//! Mutators for bit-vectors.

use smtquake_lang::UBig;

use super::literals::{Bits, width_of};
use super::{either_way, joined};
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::Kind;

fn width(term: Node) -> Option<usize> {
    width_of(term.sort()?)
}

/// The value of a literal of one bit.
fn bit(node: Node) -> Option<bool> {
    Bits::read(node)
        .filter(|bits| bits.width == 1)
        .map(|bits| bits.value == UBig::ONE)
}

fn zero_extended(term: impl std::fmt::Display, by: usize) -> String {
    if by == 0 {
        term.to_string()
    } else {
        format!("((_ zero_extend {by}) {term})")
    }
}

/// The kind of an extension, the bits that it adds, and its argument.
fn extension(node: Node) -> Option<(&'static str, usize, Node)> {
    let as_kind = |kind| {
        node.indexed_call(kind)
            .map(|([by], inner)| (kind, by, inner))
    };
    as_kind("zero_extend").or_else(|| as_kind("sign_extend"))
}

pub fn double_negation(node: Node) -> Option<Edit> {
    let operator = Some(node.head()).filter(|head| matches!(*head, "bvnot" | "bvneg"))?;
    let [inner] = node.call::<1>(operator)?[0].call(operator)?;
    Some(Edit::hoist(node, inner))
}

pub fn extend_constant(node: Node) -> Option<Edit> {
    let (kind, by, inner) = extension(node)?;
    let Bits { value, width } = Bits::read(inner)?;
    let mut extended = Bits::new(value, width + by)?;
    if kind == "sign_extend" && &extended.value >> (width - 1) == UBig::ONE {
        extended.value += ((UBig::ONE << by) - UBig::ONE) << width;
    }
    Some(Edit::replace(node, extended))
}

pub fn extract_constant(node: Node) -> Option<Edit> {
    let ([high, low], inner) = node.indexed_call("extract")?;
    Some(Edit::replace(
        node,
        Bits::new(Bits::read(inner)?.value >> low, high.checked_sub(low)? + 1)?,
    ))
}

pub fn extract_extension(node: Node) -> Option<Edit> {
    let ([high, low], extended) = node.indexed_call("extract")?;
    let ([_], inner) = extended.indexed_call("zero_extend")?;
    let top = width(inner)?.checked_sub(1)?;
    let text = match (low, high.min(top)) {
        _ if low > top => Bits::new(0u8, high.checked_sub(low)? + 1)?.to_string(),
        (0, kept) if kept == top => zero_extended(inner, high - kept),
        (_, kept) => zero_extended(format!("((_ extract {kept} {low}) {inner})"), high - kept),
    };
    Some(Edit::replace(node, text))
}

pub fn merge_extensions(node: Node) -> Option<Edit> {
    let (kind, outer, middle) = extension(node)?;
    let ([inner], term) = middle.indexed_call(kind)?;
    Some(Edit::replace(
        node,
        format!("((_ {kind} {}) {term})", outer + inner),
    ))
}

pub fn merge_narrowings(command: Node) -> Option<Edit> {
    let [_, _, _, body] = command.call("define-fun")?;
    let ([outer], middle) = body.indexed_call("zero_extend")?;
    let extended = command.document.node(middle.refers_to()?.value?);
    let ([inner], variable) = extended.indexed_call("zero_extend")?;
    Some(Edit::replace(body, zero_extended(variable, outer + inner)))
}

pub fn compare_unextended(node: Node) -> Option<Edit> {
    let operands = node.arguments().exactly();
    let [left, right] = operands.filter(|_| node.sort() == Some("Bool"))?;
    let ([left_by], a) = left.indexed_call("zero_extend")?;
    let ([right_by], b) = right.indexed_call("zero_extend")?;
    let common = left_by.min(right_by);
    let left = Edit::replace(left, zero_extended(a, left_by - common));
    Some(left.and(Edit::replace(right, zero_extended(b, right_by - common))))
}

/// For `(= t #b1)` or `(= t #b0)`, in either order: the term and the bit.
fn tested_bit(node: Node) -> Option<(Node, bool)> {
    either_way(node, "=")?
        .into_iter()
        .find_map(|[term, constant]| Some((term, bit(constant)?)))
}

pub fn comparison_to_equality(node: Node) -> Option<Edit> {
    let (comparison, is_set) = tested_bit(node)?;
    let [a, b] = comparison.call("bvcomp")?;
    Some(Edit::replace(
        node,
        format!("({} {a} {b})", if is_set { "=" } else { "distinct" }),
    ))
}

pub fn choice_to_comparison(node: Node) -> Option<Edit> {
    let [condition, then, otherwise] = node.call("ite")?;
    let [a, b] = condition.call("=")?;
    (bit(then)? && !bit(otherwise)? && width(a).is_some())
        .then(|| Edit::replace(node, format!("(bvcomp {a} {b})")))
}

pub fn reflexive_nand(node: Node) -> Option<Edit> {
    let [a, b] = node.call("bvnand")?;
    (a.text() == b.text()).then(|| Edit::replace(node, format!("(bvnot {a})")))
}

pub fn to_boolean(node: Node) -> Option<Edit> {
    let (term, is_set) = tested_bit(node)?;
    let suffix = term.head().strip_prefix("bv");
    let connective = suffix.filter(|name| matches!(*name, "and" | "or" | "xor" | "not"))?;
    let formula = format!(
        "({connective} {})",
        joined(
            term.arguments()
                .map(|argument| format!("(= {argument} #b1)"))
        )
    );
    Some(Edit::replace(
        node,
        if is_set {
            formula
        } else {
            format!("(not {formula})")
        },
    ))
}

pub fn concat_to_extension(node: Node) -> Option<Edit> {
    let [zeros, term] = node.call("concat")?;
    let zeros = Bits::read(zeros).filter(|bits| bits.value == UBig::ZERO)?;
    Some(Edit::replace(node, zero_extended(term, zeros.width)))
}

pub fn narrow(name: Node) -> Option<Vec<Edit>> {
    let symbol = name.introduces().filter(|symbol| symbol.is_variable())?;
    let (sort, site) = (symbol.sort.as_deref()?, name.document.node(symbol.site));
    let old = width_of(sort).filter(|&old| old > 1)?;
    let narrow_all = |new: usize| {
        let narrowed = |node: Node| match Bits::read(node) {
            Some(bits) if bits.width == old => {
                Some(Edit::replace(node, Bits::new(bits.value, new)?))
            }
            _ => (node.text() == sort).then(|| Edit::replace(node, format!("(_ BitVec {new})"))),
        };
        name.document.nodes().filter_map(narrowed).collect::<Edit>()
    };
    let narrower = [1, 4, old / 2].into_iter().filter(|&new| new < old);
    let mut edits: Vec<Edit> = narrower.map(narrow_all).collect();
    if symbol.kind == Kind::Declared {
        let declaration = Edit::replace(site.items().last()?, "(_ BitVec 1)");
        edits.push(
            declaration
                .and(Edit::replace_all(name.uses(), zero_extended(name, old - 1)))
                .unlikely(),
        );
    }
    Some(edits)
}
