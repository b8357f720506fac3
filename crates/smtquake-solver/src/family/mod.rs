//! The families of solvers, and how to tell which one a command belongs to.

mod bitwuzla;
mod cvc4;
mod cvc5;
pub mod suite;
pub mod tracker;
mod yices2;
mod z3;

use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::instrument::Assertions;
use crate::options::Syntax;
use crate::options::help::Entry;
use crate::process::{Launch, run_with};
use crate::releases::Package;
use crate::reuse::Piping;
use crate::tier::Support;
use crate::{Crash, Ending, Limits};
use suite::Suite;
use tracker::Tracker;

const VERSION_TIME: Duration = Duration::from_secs(5);

macro_rules! families {
    ($($family:ident: $quirks:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Family {
            $($family,)*
            Other,
        }

        impl Family {
            pub const KNOWN: &[Family] = &[$(Family::$family),*];

            pub(crate) fn quirks(self) -> &'static Quirks {
                match self {
                    $(Family::$family => &$quirks,)*
                    Family::Other => &OTHER,
                }
            }
        }
    };
}

families! {
    Z3: z3::QUIRKS,
    Cvc5: cvc5::QUIRKS,
    Cvc4: cvc4::QUIRKS,
    Bitwuzla: bitwuzla::QUIRKS,
    Yices2: yices2::QUIRKS,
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
    /// Proofs whose steps state their conclusions.
    pub proofs: bool,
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
        proofs: false,
    };
}

/// Whether a flag is needed, and its spellings. The first that a build accepts is used.
type Flag = (bool, &'static [&'static str]);

/// The options that make a solver check its own model, unsat core or proof.
#[derive(Clone, Copy)]
pub struct SelfChecks {
    pub model: Option<&'static str>,
    pub core: Option<&'static str>,
    pub proof: Option<&'static str>,
}

/// A solver's own measure of its work, which is the same in every run.
#[derive(Clone, Copy)]
pub struct ResourceCount {
    /// Its name among the statistics, and the option that makes a check give up at a count.
    pub statistic: &'static str,
    pub limit: &'static str,
}

/// All that sets a family apart. A family names only what differs from `OTHER`.
pub(crate) struct Quirks {
    pub name: &'static str,
    /// The program's usual name on PATH.
    pub program: &'static str,
    /// What comes before the number in the reply to `--version`.
    pub banners: &'static [&'static str],
    /// Its name in the reply to `--copyright`, if that to `--version` is a bare number.
    pub copyright_name: Option<&'static str>,
    pub package: Option<Package>,
    pub assertions: Option<Assertions>,
    pub syntax: Option<Syntax>,
    /// Whether the start of a flag's name stands for the whole.
    pub takes_abbreviations: bool,
    /// The flags that make it list its options, and the reader of those lists.
    pub help_flags: &'static [&'static str],
    pub read_help: fn(&str) -> Vec<Entry>,
    /// Whether `set-option` refuses the options of those lists.
    pub lists_only_flags: bool,
    /// Which of its options keep a script's meaning, in the format of `options/review.rs`.
    pub review: &'static str,
    /// The same for its tactics, and for the parameters that only tactics take.
    pub tactic_review: &'static str,
    pub tactic_parameter_review: &'static str,
    /// The tactics whose result is equivalent to their goal, apart by spaces.
    pub equivalence_tactics: &'static str,
    /// Commands that send it down another path to a model, for any script and for Horn clauses.
    pub other_ways: &'static [&'static str],
    pub other_horn_ways: &'static [&'static str],
    /// The starts of the names of options that no seed or draw may set.
    pub unsafe_modules: &'static [&'static str],
    /// Options that are harmless in spite of a word in their name: with any value, and only when on.
    pub harmless: &'static [&'static str],
    pub harmless_when_on: &'static [&'static str],
    pub self_checks: SelfChecks,
    /// The option that names a file for the clauses that it infers.
    pub clause_log_option: Option<&'static str>,
    /// The options that set its random seeds.
    pub seed_options: &'static [&'static str],
    pub resource_count: Option<ResourceCount>,
    /// Pairs of names for one option.
    pub synonyms: &'static [[&'static str; 2]],
    pub support: Support,
    pub tracker: Tracker,
    /// The flag that makes it read SyGuS from a file of any name.
    pub sygus_flag: Option<&'static str>,
    /// Whether its `Set` is an array, and finite sets are called `FiniteSet`.
    pub sets_are_arrays: bool,
    pub suite: Suite,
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
    copyright_name: None,
    package: None,
    assertions: None,
    syntax: None,
    takes_abbreviations: false,
    help_flags: &[],
    read_help: |_| Vec::new(),
    lists_only_flags: false,
    review: "",
    tactic_review: "",
    tactic_parameter_review: "",
    equivalence_tactics: "",
    other_ways: &[],
    other_horn_ways: &[],
    unsafe_modules: &[],
    harmless: &[],
    harmless_when_on: &[],
    self_checks: SelfChecks {
        model: None,
        core: None,
        proof: None,
    },
    clause_log_option: None,
    seed_options: &["random-seed"],
    resource_count: None,
    synonyms: &[],
    support: Support::STANDARD,
    tracker: Tracker::PLAIN,
    sygus_flag: None,
    sets_are_arrays: false,
    suite: Suite::PLAIN,
    tolerance_option: None,
    rounds_decimals: false,
    lists_assumptions_in_cores: false,
    flags: |_| Vec::new(),
    failure: |_| None,
    piping: None,
};

impl Family {
    pub fn name(self) -> &'static str {
        self.quirks().name
    }

    pub fn assertions(self) -> Option<Assertions> {
        self.quirks().assertions
    }

    pub fn seed_options(self) -> &'static [&'static str] {
        self.quirks().seed_options
    }

    pub fn clause_log_option(self) -> Option<&'static str> {
        self.quirks().clause_log_option
    }

    pub fn resource_count(self) -> Option<ResourceCount> {
        self.quirks().resource_count
    }

    pub fn self_checks(self) -> SelfChecks {
        self.quirks().self_checks
    }

    pub fn sets_are_arrays(self) -> bool {
        self.quirks().sets_are_arrays
    }

    pub fn suite(self) -> &'static Suite {
        &self.quirks().suite
    }

    /// The name under which its makers publish it on PyPI.
    pub fn package_name(self) -> Option<&'static str> {
        self.quirks()
            .package
            .as_ref()
            .map(|package| package.project)
    }

    pub fn tracker(self) -> &'static Tracker {
        &self.quirks().tracker
    }

    /// What its users type. It is empty for a solver of no known family.
    pub fn program(self) -> &'static str {
        self.quirks().program
    }

    pub fn rounds_decimals(self) -> bool {
        self.quirks().rounds_decimals
    }

    pub fn keeps_equivalence(self, tactic_text: &str) -> bool {
        let is_listed = |name: &String| {
            self.quirks()
                .equivalence_tactics
                .split_whitespace()
                .any(|it| it == name)
        };
        // `Parts` leaves out the core solver, which may put `true` for any satisfiable goal.
        !tactic_text.contains("smt")
            && crate::options::tactic::Parts::of(tactic_text)
                .tactics
                .iter()
                .all(is_listed)
    }

    pub fn other_ways(self, is_horn: bool) -> &'static [&'static str] {
        if is_horn {
            self.quirks().other_horn_ways
        } else {
            self.quirks().other_ways
        }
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
            let file_name = command[at].rsplit('/').next();
            file_name.is_some_and(|name| name.starts_with(stem))
        };
        let bare = || (0..command.len()).filter(|&at| at == 0 || is_bare(&command[at]));
        // A flag's value may be named after the solver too, as in `z3 --log z3.log`.
        let last = bare().rfind(|&at| !is_value(at));
        let named = last.filter(is_named).or_else(|| bare().find(is_named));
        match crate::product::launched_file(command)
            .filter(|&at| named.is_none_or(|named| named >= at))
            .or(named)
            .or(last)
        {
            Some(at) => (&command[..at], &command[at], &command[at + 1..]),
            None => (&[], "", &[]),
        }
    }

    /// The inverse of [`Family::name`].
    pub fn named(name: &str) -> Family {
        let mut known = Family::KNOWN.iter().copied();
        known
            .find(|family| family.name() == name)
            .unwrap_or(Family::Other)
    }

    /// The families whose releases can be installed.
    pub fn installable() -> impl Iterator<Item = Family> {
        Package::all().map(|package| package.family)
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Family {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Family {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Family, D::Error> {
        String::deserialize(deserializer).map(|name| Family::named(&name))
    }
}

/// Asks a command for its family and version.
pub(crate) fn detect(
    command: &[String],
    environment: &[(String, String)],
) -> io::Result<(Family, Option<String>)> {
    // The arguments can name the real solver (`nice z3`), or be ones that it refuses. So try both ways.
    let program_alone = command.get(..1).filter(|_| command.len() > 1);
    for command in [command].into_iter().chain(program_alone) {
        let printed = ask(command, "--version", environment)?;
        if let Some((family, version)) = printed.lines().find_map(read_banner) {
            return Ok((family, Some(version)));
        }
        if let Some(version) = leading_version(&printed)
            && let Some(family) = read_copyright(&ask(command, "--copyright", environment)?)
        {
            return Ok((family, Some(version)));
        }
    }
    Ok((Family::Other, None))
}

/// What the command prints for a flag, or nothing if it fails.
fn ask(command: &[String], flag: &str, environment: &[(String, String)]) -> io::Result<String> {
    let limits = Limits {
        time: VERSION_TIME,
        output: 1 << 20,
        ..Limits::default()
    };
    let run = run_with(
        Launch {
            folder: None,
            command: &[command, &[flag.to_owned()]].concat(),
            environment,
        },
        &limits,
        Duration::MAX,
    )?;
    let printed = if run.ending == Ending::Exit(0) {
        &run.stdout[..]
    } else {
        &[]
    };
    Ok(String::from_utf8_lossy(printed).into_owned())
}

fn read_banner(line: &str) -> Option<(Family, String)> {
    Family::KNOWN.iter().find_map(|&family| {
        let mut banners = family.quirks().banners.iter();
        let version = banners.find_map(|banner| leading_version(line.strip_prefix(banner)?))?;
        Some((family, version))
    })
}

fn read_copyright(notice: &str) -> Option<Family> {
    let is_named = |name| notice.lines().take(3).any(|line| line.contains(name));
    let mut known = Family::KNOWN.iter().copied();
    known.find(|family| family.quirks().copyright_name.is_some_and(is_named))
}

fn leading_version(text: &str) -> Option<String> {
    let word = text.split_whitespace().next()?;
    word.starts_with(|first: char| first.is_ascii_digit())
        .then(|| word.to_owned())
}
