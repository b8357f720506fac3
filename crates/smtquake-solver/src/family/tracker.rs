//! The form of a bug report on a family's issue tracker.

/// What a section of a report holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// One of the tracker's `categories`.
    Category,
    Description,
    /// The input, and the command that runs it.
    Reproduction,
    Expected,
    /// What the solver said and printed.
    Actual,
    Arguments,
    Version,
    Platform,
    /// The program, or the bindings that stood in for it.
    Interface,
    /// Where the build came from.
    Installation,
    /// What the build prints for `configuration_flag`.
    Configuration,
    /// The witness, the releases affected and the regression test.
    Context,
}

pub struct Tracker {
    /// Each heading as Markdown. An empty one goes on with the section before it.
    pub sections: &'static [(&'static str, Field)],
    /// For a crash, a wrong result and a slow one.
    pub categories: [&'static str; 3],
    pub configuration_flag: Option<&'static str>,
}

impl Tracker {
    /// For a tracker with no template.
    pub(super) const PLAIN: Tracker = Tracker {
        sections: &[
            ("", Field::Description),
            ("### To reproduce", Field::Reproduction),
            ("### Expected", Field::Expected),
            ("### Actual", Field::Actual),
            ("### Version", Field::Version),
            ("", Field::Platform),
            ("", Field::Interface),
            ("### More", Field::Context),
        ],
        categories: [""; 3],
        configuration_flag: None,
    };
}
