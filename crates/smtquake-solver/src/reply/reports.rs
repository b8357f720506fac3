//! Reads the failure reports that any solver can print: sanitizers' and language runtimes'.

use super::{Crash, site};
use crate::stack::is_system_library;

const FRAMES_IN_SUMMARY: usize = 3;

/// Reads a sanitizer's report, if these lines start with one.
pub fn sanitizer(lines: &[&str]) -> Option<Crash> {
    let (first, rest) = lines.split_first()?;
    if let Some((place, problem)) = first.split_once(": runtime error: ")
        && site::is_source_position(place)
        && !place.contains(".smt2")
    {
        // In a header of the standard library, the fault is the caller's.
        let caller = site::is_system_source(place)
            .then(|| own_functions(rest).next())
            .flatten();
        let file = caller.as_deref().unwrap_or(site::file_name(place));
        return Some(Crash::new(
            format!("{file}: {}", site::without_numbers(problem)),
            format!("{file}: {problem}"),
        ));
    }

    let headline = first.trim_start_matches(|c: char| c == '=' || c.is_ascii_digit());
    let (tool, problem) = headline
        .strip_prefix("ERROR: ")
        .or(headline.strip_prefix("WARNING: "))?
        .split_once(": ")?;
    if !tool.ends_with("Sanitizer") || tool.contains(' ') {
        return None;
    }
    let words = problem
        .split(' ')
        .take_while(|word| *word != "on" && !word.starts_with(['(', '0']));
    let kind = words.collect::<Vec<_>>().join(" ");
    let frames: Vec<_> = own_functions(rest).take(FRAMES_IN_SUMMARY).collect();
    let with = |frames: &[String]| match frames {
        [] => format!("{tool}: {kind}"),
        _ => format!("{tool}: {kind} in {}", frames.join(" < ")),
    };
    Some(Crash::new(
        with(&frames[..frames.len().min(1)]),
        with(&frames),
    ))
}

/// A stored signature as it is written today. Those of sanitizers once had the callers too.
pub fn present_signature(stored: &str) -> &str {
    let callers = stored
        .split_once(" < ")
        .filter(|(start, _)| start.contains("Sanitizer: "));
    callers.map_or(stored, |(start, _)| start)
}

/// The solver's functions in the first stack of a report, innermost first.
fn own_functions(lines: &[&str]) -> impl Iterator<Item = String> {
    let from_first_frame = lines.iter().skip_while(|line| !is_frame(line));
    from_first_frame
        .take_while(|line| is_frame(line))
        .filter_map(|line| frame_function(line))
}

pub fn is_frame(line: &str) -> bool {
    line.trim_start()
        .strip_prefix('#')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// The function in `#1 0x4f2a in f(int) file.cpp:3`, unless it is the sanitizer's or a system library's.
fn frame_function(frame: &str) -> Option<String> {
    let described = frame.split_once(" in ")?.1.split(" (BuildId: ").next()?;
    let (declaration, place) = described.rsplit_once(' ').unwrap_or((described, ""));
    let function = site::function_name(declaration);
    let library = site::file_name(place.split("+0x").next()?);
    let is_runtime = function.starts_with("__")
        || function == "_start"
        || declaration.starts_with("operator new")
        || declaration.starts_with("operator delete")
        || described.contains("sanitizer")
        || site::is_system_source(place)
        || (place.starts_with('(') && (is_system_library(library) || is_intercepted(&function)));
    (!is_runtime).then_some(function)
}

/// Whether a sanitizer has its own version of this function of the C library. Those have no source position.
fn is_intercepted(function: &str) -> bool {
    let is_plain = function.bytes().all(|byte| byte.is_ascii_lowercase());
    let starts = [
        "mem", "str", "bcmp", "free", "fread", "fwrite", "fgets", "fputs", "puts", "qsort",
    ];
    let ends = ["alloc", "printf", "scanf"];
    function.starts_with("printf_")
        || (is_plain
            && (starts.iter().any(|it| function.starts_with(it))
                || ends.iter().any(|it| function.ends_with(it))))
}

/// Reads a failed C `assert`, an uncaught C++ exception or a Rust panic, if these lines start with one.
pub fn runtime_failure(lines: &[&str]) -> Option<Crash> {
    let first = *lines.first()?;
    let before_failed = first.strip_suffix("' failed.");
    if let Some((origin, condition)) =
        before_failed.and_then(|text| text.split_once(": Assertion `"))
    {
        let file = site::file_name(
            origin
                .split(": ")
                .find(|part| site::is_source_position(part))?,
        );
        return Some(Crash::new(
            format!("{file}: {condition}"),
            format!("assertion failed in {file}: {condition}"),
        ));
    }
    if let Some(exception) = first.strip_prefix("terminate called after throwing an instance of ") {
        let signature = format!(
            "uncaught {}",
            site::function_name(exception.trim_matches('\''))
        );
        let what = lines
            .get(1)
            .and_then(|line| line.trim().strip_prefix("what():"));
        let summary = what.map_or(signature.clone(), |what| {
            format!("{signature}: {}", what.trim())
        });
        return Some(Crash::new(signature, summary));
    }
    let around_place = first
        .strip_prefix("thread '")?
        .split_once(" panicked at ")?;
    let place = around_place.1;
    let signature = format!("panic in {}", site::file_name(place));
    Some(Crash::new(
        &signature,
        format!("{signature}: {}", lines.get(1).unwrap_or(&"")),
    ))
}

/// An `(error …)` in which the solver blames itself. Only the start counts: the rest may quote the input.
pub fn internal_error(message: &str) -> Option<Crash> {
    let line = site::without_position(message).lines().next()?;
    let blames_itself = line.to_ascii_lowercase().starts_with("internal error");
    let headline = line.split(['(', '|', '\'', '"']).next()?;
    blames_itself.then(|| Crash::new(site::without_numbers(headline), line))
}
