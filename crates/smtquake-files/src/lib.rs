//! Reading the user's files, and writing among them.

pub mod input;
pub mod output;
pub mod records;

/// `1 bug`, `2 bugs`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
