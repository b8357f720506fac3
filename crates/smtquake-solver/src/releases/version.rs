//! Release numbers, in which `4.8.7` and `4.8.7.0` are the same.

use std::fmt;

/// At least three numbers, and no trailing zero beyond those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<u32>);

impl Version {
    /// Takes only numbers and dots, which leaves pre-releases out.
    pub fn parse(text: &str) -> Option<Version> {
        let mut numbers = text.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>()?;
        let significant = numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1);
        numbers.resize(significant.max(3), 0);
        Some(Version(numbers))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}
