//! Builds of a solver with edge coverage, assertions or sanitizers: making one, recognising one, and reading it.

mod build;
mod compilers;
mod counters;
mod source_map;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use build::Build;
pub(crate) use build::Description;
pub use compilers::Compilers;
pub(crate) use counters::Counters;
pub use source_map::{Function, SourceMap, without_dots};

/// A place among a build's counters.
pub type Edge = u32;

/// What a build checks as it runs, and a release does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Assertions,
    Address,
    Undefined,
    Leak,
}

impl Check {
    pub const SANITIZERS: [Check; 3] = [Check::Address, Check::Undefined, Check::Leak];

    pub fn name(self) -> &'static str {
        match self {
            Check::Assertions => "assertions",
            Check::Address => "address",
            Check::Undefined => "undefined",
            Check::Leak => "leak",
        }
    }

    pub fn named(name: &str) -> Option<Check> {
        let mut all = Check::SANITIZERS.into_iter().chain([Check::Assertions]);
        all.find(|check| check.name() == name)
    }
}

/// How a family's source turns its assertions on.
#[derive(Clone, Copy)]
pub struct Assertions {
    /// The macro that they need, besides the absence of `NDEBUG`.
    pub(crate) define: Option<&'static str>,
    /// What its makers pass to their own build.
    pub own_switch: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instrumentation {
    pub has_coverage: bool,
    pub checks: BTreeSet<Check>,
}

const COVERAGE: &str = "coverage";
const NO_COVERAGE: &str = "no-coverage";

impl Instrumentation {
    /// The inverse of `to_string`.
    pub fn parse(text: &str) -> Option<Instrumentation> {
        let named = text
            .split('+')
            .filter(|part| ![COVERAGE, NO_COVERAGE].contains(part));
        Some(Instrumentation {
            has_coverage: text.split('+').all(|part| part != NO_COVERAGE),
            checks: named.map(Check::named).collect::<Option<_>>()?,
        })
    }

    fn sanitizers(&self) -> Vec<&'static str> {
        let own = Check::SANITIZERS
            .iter()
            .filter(|it| self.checks.contains(it));
        own.map(|it| it.name()).collect()
    }

    /// Roughly how many times as long such a build takes as a release.
    pub fn slowdown(&self) -> u32 {
        if self.checks.is_empty() { 2 } else { 4 }
    }

    /// The same for its resident memory.
    pub fn memory_factor(&self) -> u64 {
        if self.checks.contains(&Check::Address) {
            3
        } else {
            1
        }
    }

    /// The switches of `smtquake instrument` that give it.
    pub fn switches(&self) -> String {
        let mut switches = Vec::from_iter((!self.has_coverage).then(|| format!("--{NO_COVERAGE}")));
        switches.extend(self.checks.iter().map(|check| match check {
            Check::Assertions => "--assertions".into(),
            sanitizer => format!("--sanitize {}", sanitizer.name()),
        }));
        switches.join(" ")
    }
}

/// `coverage`, or the checks with `+` between them, as in a build's name. Coverage goes without saying beside those.
impl fmt::Display for Instrumentation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::from_iter(self.checks.iter().map(|check| check.name()));
        parts.extend((!self.has_coverage).then_some(NO_COVERAGE));
        parts.extend(parts.is_empty().then_some(COVERAGE));
        formatter.write_str(&parts.join("+"))
    }
}

#[test]
fn a_build_has_one_name() {
    let name = |text| Instrumentation::parse(text).map(|it| it.to_string());
    for text in ["coverage", "assertions", "assertions+address+no-coverage"] {
        assert_eq!(name(text).as_deref(), Some(text));
    }
    assert_eq!(
        name("address+coverage+assertions").unwrap(),
        "assertions+address"
    );
    assert_eq!([name("thread"), name("")], [None, None]);
}
