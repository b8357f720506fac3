//! Reads the failure reports that any solver can print: sanitizers' and language runtimes'.

use super::{Crash, site};

const FRAMES_IN_SIGNATURE: usize = 3;

/// Reads a sanitizer's report, if these lines start with one.
pub fn sanitizer(lines: &[&str]) -> Option<Crash> {
    let (first, rest) = lines.split_first()?;
    if let Some((place, problem)) = first.split_once(": runtime error: ")
        && site::is_source_position(place)
        && !place.contains(".smt2")
    {
        let file = site::file_name(place);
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
    let from_first_frame = rest.iter().skip_while(|line| !is_frame(line));
    let stack = from_first_frame.take_while(|line| is_frame(line));
    let functions = stack.filter_map(|line| frame_function(line));
    let frames: Vec<_> = functions.take(FRAMES_IN_SIGNATURE).collect();
    let place = if frames.is_empty() {
        String::new()
    } else {
        format!(" in {}", frames.join(" < "))
    };
    let text = format!("{tool}: {kind}{place}");
    Some(Crash::new(&text, &text))
}

pub fn is_frame(line: &str) -> bool {
    line.trim_start()
        .strip_prefix('#')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// The function in `#1 0x4f2a in f(int) file.cpp:3`, unless it is the sanitizer's or the C library's.
fn frame_function(frame: &str) -> Option<String> {
    let described = frame.split_once(" in ")?.1;
    let function = site::function_name(
        described
            .rsplit_once(' ')
            .map_or(described, |(function, _)| function),
    );
    let is_runtime =
        function.starts_with("__") || function == "_start" || described.contains("sanitizer");
    (!is_runtime).then_some(function)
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
