//! Release numbers, in which `4.8.7` and `4.8.7.0` are the same.

use std::fmt;

/// At least three numbers, and no trailing zero beyond those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<u32>);

impl Version {
    /// Takes only numbers and dots, which leaves pre-releases out.
    pub fn parse(text: &str) -> Option<Version> {
        let numbers = text.split('.').map(|number| number.parse().ok());
        numbers.collect::<Option<_>>().map(Version::of)
    }

    /// The numbers at the start of what a build calls its version, such as `1.2.1-dev`.
    pub fn of_build(text: &str) -> Version {
        Version::of(
            text.split(|it: char| !it.is_ascii_digit())
                .map_while(|number| number.parse().ok())
                .collect(),
        )
    }

    fn of(mut numbers: Vec<u32>) -> Version {
        let last_nonzero = numbers.iter().rposition(|&number| number != 0);
        let significant = last_nonzero.map_or(0, |last| last + 1);
        numbers.resize(significant.max(3), 0);
        Version(numbers)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(
            &self
                .0
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join("."),
        )
    }
}
