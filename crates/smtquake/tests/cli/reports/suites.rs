//! Runs a regression test by the rules of each solver's own suite.

use std::fs;

use super::stored::read_if_there;
use crate::support::Lab;

/// The test in a bug's folder, without its extension.
pub fn test_in(lab: &Lab, folder: &str) -> String {
    let id = folder.rsplit('/').next().unwrap();
    let test = format!("{folder}/regression/smtquake-{id}");
    assert!(
        fs::exists(lab.path(&format!("{test}.smt2"))).unwrap(),
        "{}",
        lab.read(&format!("{folder}/report.md"))
    );
    test
}

pub fn z3_passes(lab: &Lab, program: &str, test: &str) -> bool {
    let output = lab.shell(&format!("{program} model_validate=true {test}.smt2 2>&1"));
    [0, 1].contains(&output.code) && output.stdout == lab.read(&format!("{test}.expected.out"))
}

pub fn cvc5_passes(lab: &Lab, program: &str, test: &str) -> bool {
    let script = lab.read(&format!("{test}.smt2"));
    let directive = |name: &str| -> Vec<&str> {
        script
            .lines()
            .filter_map(|line| line.strip_prefix(';')?.trim().strip_prefix(name))
            .map(str::trim)
            .collect()
    };
    assert!(
        directive("COMMAND-LINE:").len() <= 1
            && !(directive("EXPECT:").is_empty() && directive("EXIT:").is_empty())
    );
    let output = lab.shell(&format!(
        "{program} {} {test}.smt2 > printed",
        directive("COMMAND-LINE:").concat()
    ));
    let scrubbed = lab.shell(&format!(
        "cat printed | {}",
        directive("SCRUBBER:").first().unwrap_or(&"cat")
    ));
    let lines = scrubbed.stdout.trim().lines();
    let printed: Vec<&str> = lines.map(str::trim_start).collect();
    output.code == 0 && output.stderr.trim().is_empty() && printed == directive("EXPECT:")
}

pub fn bitwuzla_passes(lab: &Lab, program: &str, test: &str) -> bool {
    let script = lab.read(&format!("{test}.smt2"));
    let output = lab.shell(&format!("{program} {test}.smt2"));
    if let Some(expected) = read_if_there(lab, &format!("{test}.expect")) {
        return (output.stdout + &output.stderr).trim() == expected.trim();
    }
    let statuses = script
        .lines()
        .filter_map(|line| line.strip_prefix("(set-info :status ")?.strip_suffix(')'));
    assert_eq!(
        statuses.clone().count(),
        script
            .lines()
            .filter(|line| line.starts_with("(check-sat"))
            .count()
    );
    let is_compared = |line: &&str| {
        !script.contains("; ignore output") || ["sat", "unsat", "unknown"].contains(line)
    };
    output.stdout.lines().filter(is_compared).eq(statuses) && output.stderr.is_empty()
}

pub fn yices_passes(lab: &Lab, program: &str, test: &str) -> bool {
    let options = read_if_there(lab, &format!("{test}.smt2.options")).unwrap_or_default();
    let run = format!("{program} {} {test}.smt2 > printed 2>&1", options.trim());
    lab.shell(&format!("{run} && diff -w printed {test}.smt2.gold"))
        .code
        == 0
}
