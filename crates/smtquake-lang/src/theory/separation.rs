//! cvc5's separation logic, which is sort-checked only: its formulas speak of a heap that no value holds.

use super::{Op, opaque};

pub(super) fn rows() -> Vec<Op> {
    vec![
        opaque("sep.emp", "-> Bool"),
        opaque("sep.nil", "-> A"),
        opaque("pto", "A B -> Bool"),
        opaque("sep", "Bool ... -> Bool"),
        opaque("wand", "Bool Bool -> Bool"),
    ]
}
