//! What a campaign has reached of its instrumented solvers, and of their changed lines.

use smtquake_campaign::{ChangedFile, ChangedLine};
use smtquake_files::count;
use smtquake_triage::store::EdgeRecord;

use crate::console::say;

pub fn describe_edges(record: &EdgeRecord) {
    let EdgeRecord {
        solver,
        all,
        reached,
        ..
    } = record;
    let functions = match record.functions() {
        (_, 0) => String::new(),
        (run, all) => format!(", and {run} of {}", count(all, "function")),
    };
    say(format_args!(
        "reached in {solver}: {reached} of {}{functions}",
        count(*all, "edge")
    ));
}

pub fn describe_changes(revision: &str, files: &[ChangedFile]) {
    let lines = || files.iter().flat_map(|file| &file.lines);
    let reached = lines().filter(|line| line.tests > 0).count();
    say(format_args!(
        "changed since {revision}: {} with code, {reached} reached",
        count(lines().count(), "line")
    ));
    let (built, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.tests.is_some());
    for file in built {
        say(format_args!(
            "  {}, run by {}",
            file.path,
            count(file.tests.unwrap_or(0), "test")
        ));
        for function in &file.functions {
            say(format_args!(
                "    {}, run by {}",
                function.name,
                count(function.tests, "test")
            ));
        }
        for (label, is_reached) in [("reached", true), ("never reached", false)] {
            let ranges = ranges(&file.lines, is_reached);
            if !ranges.is_empty() {
                say(format_args!("    {label}: {ranges}"));
            }
        }
    }
    if !others.is_empty() {
        let paths = Vec::from_iter(others.iter().map(|file| file.path.clone()));
        say(super::line("not built", &paths, ", "));
    }
}

/// Such as `3-5, 9`.
fn ranges(lines: &[ChangedLine], is_reached: bool) -> String {
    let runs = lines.chunk_by(|a, b| a.line + 1 == b.line && (a.tests > 0) == (b.tests > 0));
    let range = |run: &[ChangedLine]| match run {
        [first, .., last] => format!("{}-{}", first.line, last.line),
        _ => run[0].line.to_string(),
    };
    Vec::from_iter(
        runs.filter(|run| (run[0].tests > 0) == is_reached)
            .map(range),
    )
    .join(", ")
}

#[test]
fn neighbouring_lines_of_one_fate_are_one_range() {
    let lines = [(3, 1), (4, 7), (5, 0), (6, 2), (9, 2), (10, 0), (11, 0)]
        .map(|(line, tests)| ChangedLine { line, tests });
    assert_eq!(
        [ranges(&lines, true), ranges(&lines, false)],
        ["3-4, 6, 9", "5, 10-11"]
    );
}
