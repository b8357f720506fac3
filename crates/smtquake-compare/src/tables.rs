//! The results as CSV and as JUnit.

use anyhow::Result;
use minijinja::context;
use smtquake_report::{printable, render};

use crate::{Class, Comparison, FileResult};

/// A row for each check, and one for each file that cannot be read.
pub fn csv(comparison: &Comparison) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([
        "file",
        "check",
        "class",
        "old_answer",
        "new_answer",
        "old_seconds",
        "new_seconds",
        "note",
    ])?;
    for file in &comparison.files {
        if let Some(error) = &file.error {
            writer.write_record([
                &as_text(&file.file),
                "",
                "unreadable",
                "",
                "",
                "",
                "",
                &as_text(error),
            ])?;
        }
        let [old_seconds, new_seconds] = [0, 1].map(|side| {
            file.first_run(side)
                .map(|it| format!("{:.4}", it.seconds))
                .unwrap_or_default()
        });
        for (number, check) in file.checks.iter().enumerate() {
            let [old, new] = [0, 1].map(|side| check.answers.get(side).map_or("", String::as_str));
            writer.write_record([
                &as_text(&file.file),
                &number.to_string(),
                check.class.name(),
                old,
                new,
                &old_seconds,
                &new_seconds,
                &as_text(&check.note),
            ])?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let quote = if cell.trim_start().starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    format!("{quote}{}", printable(cell))
}

/// A test for each file.
pub fn junit(comparison: &Comparison) -> Result<String> {
    let case = |file: &FileResult| {
        let worst = file.worst_check();
        context! {
            name => printable(&file.file),
            class => file.class,
            is_worse => file.class.is_worse(),
            outcome => worst.map(|it| file.outcome(it)),
            details => worst.map(|it| printable(&[&[file.checks[it].note.clone()], &file.commands[..]].concat().join("\n"))),
            error => file.error.as_deref().map(printable),
            seconds => format!("{:.3}", file.runs.last().and_then(|it| it.first()).map_or(0.0, |it| it.seconds)),
        }
    };
    let count =
        |is_counted: fn(&&FileResult) -> bool| comparison.files.iter().filter(is_counted).count();
    let values = context! {
        cases => Vec::from_iter(comparison.files.iter().map(case)),
        failures => count(|it| it.class.is_worse()),
        errors => count(|it| it.error.is_some()) + usize::from(comparison.untested().is_some()),
        skipped => count(|it| it.class == Class::Unstable),
        untested => comparison.untested(),
    };
    render("junit.xml", include_str!("junit.xml"), values)
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text() {
    assert_eq!(
        [as_text("=1+1.smt2"), as_text(" @x"), as_text("a-b.smt2")],
        ["'=1+1.smt2", "' @x", "a-b.smt2"]
    );
}
