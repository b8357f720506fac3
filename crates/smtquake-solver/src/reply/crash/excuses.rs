//! The causes of a solver's death that are no bug. Each counts only where the solver gives it as the cause.

use super::Crash;
use crate::reply::{DRIVER_FAULT, site};

const NO_MEMORY: &[&str] = &[
    "out of memory",
    "out-of-memory",
    "std::bad_alloc",
    "cannot allocate",
    "cannot reallocate",
    "failed to allocate",
    "memory exhausted",
    "memory exceeded",
    "allocation-size-too-big",
    "requested allocation size",
];

/// A solver can abort for these on purpose, but it does not fault for them.
const REASONS_TO_ABORT: &[&str] = &[
    "interrupted by",
    "resource temporarily unavailable",
    // Features that this build lacks.
    "unimplemented code",
    "not implemented",
    "not yet implemented",
    "no concrete implementation",
    "not built with",
    "not compiled with",
    "compiled without",
    // A `:status` that differs from the answer.
    "expected result sat",
    "expected result unsat",
];

const LIMITS: [&str; 3] = ["time limit", "memory limit", "resource limit"];
const LIMIT_VERBS: [&str; 6] = [
    "exceed",
    "reached",
    "expired",
    "exhausted",
    " hit",
    "out of",
];

/// Parts of the names of exceptions for a lack of memory, and for refused input.
const EXCEPTION_TYPES: [&str; 5] = [
    "bad_alloc",
    "out_of_memory",
    "outofmemory",
    "optionexception",
    "parserexception",
];

/// The last words of a program or library that ends the process itself.
const EXIT_MESSAGES: &[&str] = &[
    "cvc5 interrupted by",
    "cvc4 interrupted by",
    "gnu mp: cannot ",
    "gmp: overflow in mpz",
    "memory allocation of ",
    // The harness, not the solver.
    "leaksanitizer has encountered a fatal error",
    "fatal python error",
    DRIVER_FAULT,
];

/// A message with one of these is about something that the solver goes on from.
const REMARK_STARTS: [&str; 5] = ["warn", "note", "info", "debug", "hint"];
const REMARK_WORDS: [&str; 10] = [
    "warning",
    "ignor",
    "skip",
    "falling back",
    "fall back",
    "fallback",
    "continu",
    "retry",
    "instead",
    "using ",
];

/// Whether a report of a failure names such a cause itself. Names in source text, as `m_out_of_memory`, do not.
pub fn covers_report(crash: &Crash) -> bool {
    let uncaught = crash.signature.strip_prefix("uncaught ");
    let exception = uncaught.unwrap_or_default().to_ascii_lowercase();
    let text = without_symbols(&crash.summary);
    has_any(&exception, &EXCEPTION_TYPES)
        || has_any(&text, NO_MEMORY)
        || gives_reason_to_abort(&text)
}

/// Whether the process ends because of this line, whatever it prints afterwards.
pub fn is_exit_message(line: &str) -> bool {
    // Sanitizers start with `==PID==`.
    let line = line.trim_start_matches(|c: char| c == '=' || c.is_ascii_digit());
    let starts_with = |start: &str| {
        line.get(..start.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(start))
    };
    EXIT_MESSAGES.iter().any(|start| starts_with(start))
        || (line.contains("Sanitizer")
            && (line.contains("hard rss limit")
                || (starts_with("error") && line.contains("failed to allocate"))))
}

/// Whether the last line before a signal, with no report, explains that signal.
pub fn explains_signal(last_line: &str, is_abort: bool) -> bool {
    let text = without_symbols(last_line);
    let first_word = text.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let is_remark = REMARK_STARTS
        .iter()
        .any(|start| first_word.starts_with(start))
        || has_any(&text, &REMARK_WORDS);
    !is_remark && (has_any(&text, NO_MEMORY) || (is_abort && gives_reason_to_abort(&text)))
}

/// Whether an `(error …)` is for a lack of memory, and does not just quote those words.
pub fn is_memory_error(message: &str) -> bool {
    let message = site::without_position(message).to_ascii_lowercase();
    NO_MEMORY
        .iter()
        .any(|start| message.trim_start_matches("max. ").starts_with(start))
}

fn gives_reason_to_abort(text: &str) -> bool {
    has_any(text, REASONS_TO_ABORT) || (has_any(text, &LIMITS) && has_any(text, &LIMIT_VERBS))
}

/// In lower case, and without the quoted symbols of the input.
fn without_symbols(text: &str) -> String {
    let outside_bars = text.split('|').step_by(2).collect::<String>();
    outside_bars.to_ascii_lowercase()
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
