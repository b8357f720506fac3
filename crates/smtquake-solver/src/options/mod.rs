//! Which solver options are safe to take from a seed, and which change what an answer means.
//!
//! Names come without dashes or a colon in front, in any family's spelling: `global-negate`,
//! `no-dt-cyclic`, `rewriter.hi_div0`. The value of a bare flag is the empty string.

mod catalogue;
mod words;

pub use catalogue::Listed;
pub(crate) use catalogue::learn;
pub(crate) use words::{Setting, Syntax, seed_command_lines, settings};

/// The values with which an option changes the question, or lets the solver answer it unsoundly.
enum When {
    On,
    Off,
    OneOf(&'static [&'static str]),
    NoneOf(&'static [&'static str]),
}

const STANDARD_LANGUAGE: When =
    When::NoneOf(&["auto", "smt", "smt2", "smt2.6", "smtlib", "smtlib2", "smtlib2.6"]);

/// z3's names are listed without their module.
const CHANGES_MEANING: &[(&str, When)] = &[
    // Another formula is solved, or none.
    ("global-negate", When::On),
    ("solve-int-as-bv", When::On),
    ("solve-real-as-int", When::On),
    ("ackermann", When::On),
    ("preprocess-only", When::On),
    ("parse-only", When::On),
    ("compute-partitions", When::On),
    ("sygus", When::On),
    ("sygus-inference", When::On),
    ("sygus-rr-synth-input", When::On),
    // The text is read differently.
    ("lang", STANDARD_LANGUAGE),
    ("input-language", STANDARD_LANGUAGE),
    ("numeral-as-real", When::On),
    ("fresh-declarations", When::Off),
    // The alphabet differs.
    ("strings-alpha-card", When::NoneOf(&["196608"])),
    ("strings-print-ascii", When::On),
    ("encoding", When::NoneOf(&["unicode"])),
    ("unicode", When::Off),
    // What the standard leaves open is fixed, or the reverse.
    ("hi-div0", When::Off),
    ("hi-fp-unspecified", When::On),
    ("bv-div-zero-const", When::Off),
    ("arith-no-partial-fun", When::On),
    ("dt-rewrite-error-sel", When::On),
    // Something is assumed that need not hold.
    ("fmf-fun", When::On),
    ("fmf-fun-rlv", When::On),
    ("quant-fun-wd", When::On),
    ("fmf-mbqi", When::OneOf(&["trust"])),
    ("cegis-sample", When::OneOf(&["trust"])),
    ("strings-guess-model", When::On),
    ("candidate-models", When::On),
    // Part of a theory is switched off.
    ("strings-inm", When::On),
    ("dt-cyclic", When::Off),
    ("cdt-bisimilar", When::Off),
    ("uf-ho-ext", When::Off),
    ("ho-elim-store-ax", When::Off),
    ("sep-check-neg", When::Off),
    ("array.extensional", When::Off),
    ("array.weak", When::On),
    ("arith.ignore-int", When::On),
    ("arith.solver", When::OneOf(&["0"])),
    ("bv.enable-int2bv", When::Off),
    ("string-solver", When::OneOf(&["empty", "none"])),
];

/// An option is unsafe if its name has one of these words, which also catches options of future releases.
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

/// z3's modules for printing, fixed points and optimisation.
const UNSAFE_MODULES: &[&str] = &["pp.", "fp.", "fixedpoint.", "opt."];

/// Harmless when switched on, in spite of a word in the name.
const SAFE_WHEN_ON: &[&str] = &["produce-models", "model", "check-models", "check-model", "model-validate"];
const ALWAYS_SAFE: &[&str] = &["finite-model-find", "sygus-inst"];

/// Whether the solver's answers under this option say nothing about the script as written.
pub fn changes_meaning(name: &str, value: &str) -> bool {
    let (name, value) = normalise(name, value);
    CHANGES_MEANING.iter().any(|(listed, when)| {
        // cvc5 and CVC4 take any unambiguous start of a flag's name.
        let abbreviates = name.len() >= 4 && listed.starts_with(&name) && !is_whole_name(&name);
        let in_module = name.split_once('.').is_some_and(|(_, rest)| rest == *listed);
        (name == *listed || in_module || abbreviates)
            && match when {
                When::On => !is_off(&value),
                When::Off => is_off(&value),
                When::OneOf(values) => values.contains(&&*value),
                When::NoneOf(values) => !values.contains(&&*value),
            }
    })
}

/// Whether a seed may pass this option to a solver under test.
pub fn is_safe(name: &str, value: &str) -> bool {
    if changes_meaning(name, value) {
        return false;
    }
    let (name, value) = normalise(name, value);
    // A path, a string or a tactic expression can do anything.
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    if name.is_empty() || !is_plain(&name) || !is_plain(&value) {
        return false;
    }
    if value.contains('.') && value.parse::<f64>().is_err() {
        return false;
    }
    if SAFE_WHEN_ON.contains(&&*name) {
        return !is_off(&value);
    }
    let words = format!("-{}-", name.replace('.', "-"));
    let has = |word: &str| words.contains(&format!("-{word}-"));
    ALWAYS_SAFE.contains(&&*name)
        || !(UNSAFE_WORDS.iter().flat_map(|group| group.split_whitespace()).any(has)
            || UNSAFE_MODULES.iter().any(|module| name.starts_with(module)))
}

/// Options of their own, which only look like the start of a listed name.
fn is_whole_name(name: &str) -> bool {
    ["uf-ho", "ho-elim", "preprocess", "sygus-rr-synth"].contains(&name)
}

/// Lower case, dashes for underscores, and `no-x` as `x` with the value `false`.
fn normalise(name: &str, value: &str) -> (String, String) {
    let tidy = |text: &str| text.trim().trim_matches(['"', '|']).to_ascii_lowercase().replace('_', "-");
    let name = tidy(name);
    match name.strip_prefix("no-") {
        Some(negated) => (negated.to_owned(), "false".to_owned()),
        None => (name, tidy(value)),
    }
}

fn is_off(value: &str) -> bool {
    ["false", "0", "off", "no"].contains(&value)
}
