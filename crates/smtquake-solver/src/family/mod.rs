//! The families of solvers, and how to tell which one a command belongs to.

mod bitwuzla;
mod cvc4;
mod cvc5;
mod yices2;
mod z3;

use std::time::Duration;
use std::{fmt, io};

use crate::options::Syntax;
use crate::options::help::Entry;
use crate::reuse::Piping;
use crate::{Crash, Ending, Limits};

const VERSION_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Z3,
    Cvc5,
    Cvc4,
    Bitwuzla,
    Yices2,
    Other,
}

/// What a script uses that some solvers enable only with a flag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub incremental: bool,
    pub models: bool,
    pub strings: bool,
    /// Floating-point sorts other than Float32 and Float64.
    pub odd_floats: bool,
    pub extended_sets: bool,
    pub extended_arrays: bool,
    pub higher_order: bool,
}

impl Needs {
    pub const ALL: Needs = Needs {
        incremental: true,
        models: true,
        strings: true,
        odd_floats: true,
        extended_sets: true,
        extended_arrays: true,
        higher_order: true,
    };
}

/// Whether a flag is needed, and its spellings. The first that a build accepts is used.
type Flag = (bool, &'static [&'static str]);

/// All that sets a family apart.
pub(crate) struct Quirks {
    pub name: &'static str,
    /// The program's usual name on PATH.
    pub program: &'static str,
    /// What comes before the number in the reply to `--version`.
    pub banners: &'static [&'static str],
    pub syntax: Option<Syntax>,
    /// Whether the start of a flag's name stands for the whole.
    pub takes_abbreviations: bool,
    /// The flags that make it list its options, and the reader of those lists.
    pub help_flags: &'static [&'static str],
    pub read_help: fn(&str) -> Vec<Entry>,
    /// Which of its options keep a script's meaning, in the format of `options/review.rs`.
    pub review: &'static str,
    /// The option whose default is its tolerance for transcendental functions.
    pub tolerance_option: Option<&'static str>,
    /// Whether it prints an algebraic number as a rounded decimal, with no mark.
    pub rounds_decimals: bool,
    /// Whether an unsat core lists the assumptions that it needs, besides the named assertions.
    pub lists_assumptions_in_cores: bool,
    pub flags: fn(&Needs) -> Vec<Flag>,
    /// Reads the family's own report of a failure, if these lines start with one.
    pub failure: fn(&[&str]) -> Option<Crash>,
    /// How its program takes one script after another, if it can.
    pub piping: Option<Piping>,
}

const OTHER: Quirks = Quirks {
    name: "other",
    program: "",
    banners: &[],
    syntax: None,
    takes_abbreviations: false,
    help_flags: &[],
    read_help: |_| Vec::new(),
    review: "",
    tolerance_option: None,
    rounds_decimals: false,
    lists_assumptions_in_cores: false,
    flags: |_| Vec::new(),
    failure: |_| None,
    piping: None,
};

impl Family {
    pub const KNOWN: [Family; 5] = [
        Family::Z3,
        Family::Cvc5,
        Family::Cvc4,
        Family::Bitwuzla,
        Family::Yices2,
    ];

    pub fn name(self) -> &'static str {
        self.quirks().name
    }

    pub fn rounds_decimals(self) -> bool {
        self.quirks().rounds_decimals
    }

    pub fn lists_assumptions_in_cores(self) -> bool {
        self.quirks().lists_assumptions_in_cores
    }

    /// Whether this is one of the flags that we add for a script that needs them.
    pub fn may_add(self, flag: &str) -> bool {
        (self.quirks().flags)(&Needs::default())
            .iter()
            .any(|(_, spellings)| spellings.contains(&flag))
    }

    /// The words of a wrapper such as `env` or `nice`, the solver's program, and its own arguments.
    pub fn split_command(self, command: &[String]) -> (&[String], &str, &[String]) {
        let is_bare =
            |word: &str| !word.starts_with('-') && (word.starts_with('/') || !word.contains('='));
        let is_value = |at: usize| {
            at > 0 && command[at - 1].starts_with('-') && !command[at - 1].contains('=')
        };
        let stem = self.name().trim_end_matches('2');
        let is_named = |&at: &usize| {
            command[at]
                .rsplit('/')
                .next()
                .is_some_and(|name| name.starts_with(stem))
        };
        let bare = || (0..command.len()).filter(|&at| at == 0 || is_bare(&command[at]));
        // A flag's value may be named after the solver too, as in `z3 --log z3.log`.
        let last = bare().rfind(|&at| !is_value(at));
        match last
            .filter(is_named)
            .or_else(|| bare().find(is_named))
            .or(last)
        {
            Some(at) => (&command[..at], &command[at], &command[at + 1..]),
            None => (&[], "", &[]),
        }
    }

    /// The inverse of [`Family::name`].
    pub fn named(name: &str) -> Family {
        Family::KNOWN
            .into_iter()
            .find(|family| family.name() == name)
            .unwrap_or(Family::Other)
    }

    pub(crate) fn quirks(self) -> &'static Quirks {
        match self {
            Family::Z3 => &z3::QUIRKS,
            Family::Cvc5 => &cvc5::QUIRKS,
            Family::Cvc4 => &cvc4::QUIRKS,
            Family::Bitwuzla => &bitwuzla::QUIRKS,
            Family::Yices2 => &yices2::QUIRKS,
            Family::Other => &OTHER,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Asks a command for its family and version.
pub(crate) fn detect(command: &[String]) -> io::Result<(Family, Option<String>)> {
    // The arguments can name the real solver (`nice z3`), or be ones that it refuses. So try both ways.
    let program_alone = command.get(..1).filter(|_| command.len() > 1);
    for command in [command].into_iter().chain(program_alone) {
        let printed = ask(command, "--version")?;
        if let Some((family, version)) = printed.lines().find_map(read_banner) {
            return Ok((family, Some(version)));
        }
        if let Some(version) = leading_version(&printed)
            && bitwuzla::owns_copyright(&ask(command, "--copyright")?)
        {
            return Ok((Family::Bitwuzla, Some(version)));
        }
    }
    Ok((Family::Other, None))
}

/// What the command prints for a flag, or nothing if it fails.
fn ask(command: &[String], flag: &str) -> io::Result<String> {
    let limits = Limits {
        time: VERSION_TIME,
        output: 1 << 20,
        ..Limits::default()
    };
    let run = crate::run(&[command, &[flag.to_owned()]].concat(), &limits)?;
    let printed = if run.ending == Ending::Exit(0) {
        &run.stdout[..]
    } else {
        &[]
    };
    Ok(String::from_utf8_lossy(printed).into_owned())
}

fn read_banner(line: &str) -> Option<(Family, String)> {
    Family::KNOWN.into_iter().find_map(|family| {
        let mut banners = family.quirks().banners.iter();
        Some((
            family,
            banners.find_map(|banner| leading_version(line.strip_prefix(banner)?))?,
        ))
    })
}

fn leading_version(text: &str) -> Option<String> {
    let word = text.split_whitespace().next()?;
    word.starts_with(|first: char| first.is_ascii_digit())
        .then(|| word.to_owned())
}
