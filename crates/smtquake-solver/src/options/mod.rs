//! Which solver options are safe to take from a seed, and which change what an answer means.
//!
//! Names come without dashes or a colon in front, in any family's spelling: `global-negate`,
//! `no-dt-cyclic`, `rewriter.hi_div0`. The value of a bare flag is the empty string.

mod catalogue;
pub(crate) mod help;
mod meaning;
mod review;
pub mod tactic;
mod words;

pub use catalogue::Listed;
pub(crate) use catalogue::learn;
pub(crate) use meaning::Knowledge;
pub(crate) use words::{Setting, Syntax, seed_command_lines, settings, without_wrapper};

use crate::Family;
use meaning::Doubt;

/// An option is unsafe if its name has one of these words, whether it is reviewed or not.
const UNSAFE_WORDS: &[&str] = &[
    // Files and other programs.
    "file files filename filesystem path dir directory in out err stdin channel mmap write log logs drat \
     dimacs oracle oracles plugin replay",
    // The input language.
    "lang language input parse parser parsing strict logic compliant safe type-check type-checking \
     semantic-checks wf-checking overload coercions",
    // What is printed.
    "output print dump show display trace verbose verbosity quiet debug dbg stats statistics profile warning \
     warnings help version copyright format model models values value-mode dag-thresh expr-depth \
     interactive stream dot prefix",
    // Limits, and aborts on request.
    "limit tlimit rlimit timeout time memory max budget abort pedantic proofs-complete exit segv error-behavior",
    // Runs that do not repeat.
    "threads nthreads parallel portfolio partition partitions jobs",
    // Called unsound, or about other problems than satisfiability.
    "unsound unsafe trust ignore assume only sygus",
];

/// Whether some family is known to answer another question under this option.
pub fn changes_meaning(name: &str, value: &str) -> bool {
    matches!(
        Knowledge::general().option(name, value),
        Some(Doubt::ChangingOption(_))
    )
}

/// Whether a seed may pass this option on: it is harmless, and some family's review says that it keeps the meaning.
pub fn is_safe(name: &str, value: &str) -> bool {
    is_harmless(name, value) && Knowledge::general().option(name, value).is_none()
}

/// Whether the option leaves files, output and limits alone, whatever it does to the meaning.
pub fn is_harmless(name: &str, value: &str) -> bool {
    let (name, value) = normalise(name, value);
    // A path, a string or a tactic expression can do anything.
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    if name.is_empty() || !is_plain(&name) || !is_plain(&value) {
        return false;
    }
    if value.contains('.') && value.parse::<f64>().is_err() {
        return false;
    }
    // A script may go to a solver of any family.
    let quirks = || Family::KNOWN.iter().map(|family| family.quirks());
    if name == "produce-models" || quirks().any(|it| it.harmless_when_on.contains(&&*name)) {
        return !is_off(&value);
    }
    let words = format!("-{}-", name.replace('.', "-"));
    let has = |word: &str| words.contains(&format!("-{word}-"));
    let mut unsafe_words = UNSAFE_WORDS.iter().flat_map(|it| it.split_whitespace());
    let mut unsafe_modules = quirks().flat_map(|it| it.unsafe_modules);
    let is_unsafe = unsafe_words.any(has) || unsafe_modules.any(|it| name.starts_with(it));
    !is_unsafe || quirks().any(|it| it.harmless.contains(&&*name))
}

/// The same for every way of writing one option's name.
pub fn canonical_name(name: &str) -> String {
    normalise(name.trim_start_matches([':', '-']), "").0
}

/// The tidied name and value, with `no-x` as `x` with the value `false`.
fn normalise(name: &str, value: &str) -> (String, String) {
    let name = tidy(name);
    match name.strip_prefix("no-") {
        Some(negated) => (negated.to_owned(), "false".to_owned()),
        None => (name, tidy(value)),
    }
}

/// Lower case, no quotes, and dashes for underscores.
fn tidy(text: &str) -> String {
    let bare = text.trim().trim_matches(['"', '|']).to_ascii_lowercase();
    bare.replace('_', "-")
}

fn is_off(value: &str) -> bool {
    ["false", "0", "off", "no"].contains(&value)
}

fn is_on(value: &str) -> bool {
    ["", "true", "1", "on", "yes"].contains(&value)
}
