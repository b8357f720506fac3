//! The seeds that are part of the program. `fuzz` and `generate` use them when they are given none.

macro_rules! seeds {
    ($($name:literal)*) => {
        &[$((concat!($name, ".smt2"), include_str!(concat!("../../seeds/", $name, ".smt2")))),*]
    };
}

/// Each seed's name and text.
pub const SEEDS: &[(&str, &str)] = seeds![
    "arrays-bv"
    "arrays-constant"
    "arrays-ints"
    "bags"
    "bv-and-ints"
    "bv-arithmetic"
    "bv-bits"
    "core"
    "datatypes-lists"
    "datatypes-trees"
    "finite-fields"
    "fp-arithmetic"
    "fp-conversions"
    "fp-small"
    "higher-order"
    "ints-difference"
    "ints-linear"
    "ints-nonlinear"
    "quantifiers-arithmetic"
    "quantifiers-bv"
    "quantifiers-reals"
    "quantifiers-uf"
    "reals-and-ints"
    "reals-linear"
    "reals-nonlinear"
    "recursion"
    "regex"
    "regex-complement"
    "relations"
    "seq"
    "sets"
    "strings-numbers"
    "strings-order"
    "strings-positions"
    "strings-replace"
    "strings-replace-all"
    "strings-words"
    "transcendentals"
    "uf"
    "uf-arithmetic"
];
