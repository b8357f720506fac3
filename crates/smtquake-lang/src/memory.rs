//! Estimates of the memory that values and sorts take, for the limits on evaluating and on reading.
//!
//! A part that has a second owner existed before, and was counted then.

use std::sync::Arc;

/// What an allocation costs besides its contents, with the counters of an `Arc`.
pub(crate) const ALLOCATION: usize = 32;

/// What `count` gives, and the allocation itself, if nothing else owns it.
pub(crate) fn if_unshared<T: ?Sized>(part: &Arc<T>, count: impl FnOnce(&T) -> usize) -> usize {
    if Arc::strong_count(part) == 1 {
        ALLOCATION + count(part)
    } else {
        0
    }
}
