//! Random sorts.

use std::sync::Arc;

use super::Sort;
use crate::domain::float::Format;
use crate::rng::Rng;

pub fn bit_vec_sort(rng: &mut Rng) -> Sort {
    Sort::BitVec(rng.one_of([1, 1, 2, 3, 4, 4, 5, 8, 8, 8, 16, 32, 64, 65]))
}

pub fn float_sort(rng: &mut Rng) -> Sort {
    let (exponent, significand) = rng.one_of([
        (8, 24),
        (8, 24),
        (8, 24),
        (11, 53),
        (5, 11),
        (3, 5),
        (2, 6),
        (4, 4),
    ]);
    Sort::Float(Format {
        exponent,
        significand,
    })
}

pub fn field_sort(rng: &mut Rng) -> Sort {
    Sort::Field(Arc::new(rng.one_of([2u32, 3, 5, 7, 13, 257, 65537]).into()))
}

/// A sort with no parts that every solver of its theory has.
pub fn simple_sort(rng: &mut Rng) -> Sort {
    match rng.below(8) {
        0..=2 => Sort::Int,
        3 => Sort::Real,
        4 => Sort::Bool,
        5 => Sort::String,
        _ => bit_vec_sort(rng),
    }
}
