//! What follows `@` in a release's name: its version, and for a build from source its instrumentation.

use std::fmt;

use super::Version;
use crate::instrument::Instrumentation;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub version: Version,
    pub instrumentation: Option<Instrumentation>,
}

impl Label {
    pub fn parse(text: &str) -> Option<Label> {
        let (version, instrumentation) = split(text)?;
        Some(Label {
            version: Version::parse(version)?,
            instrumentation,
        })
    }
}

/// `None` if what follows the first `+` is no instrumentation.
pub fn split(text: &str) -> Option<(&str, Option<Instrumentation>)> {
    match text.split_once('+') {
        Some((version, rest)) => Some((version, Some(Instrumentation::parse(rest)?))),
        None => Some((text, None)),
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.version.fmt(formatter)?;
        self.instrumentation
            .iter()
            .try_for_each(|it| write!(formatter, "+{it}"))
    }
}
