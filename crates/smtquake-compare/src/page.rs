//! The page of a comparison. It is one file, and works offline.

use anyhow::Result;
use minijinja::context;
use serde::Serialize;
use smtquake_report::{STYLE, printable, render};

use crate::plot::{self, TimeAxis};
use crate::{Build, Class, Comparison, FileResult};

/// Of one file. The CSV has all.
const MOST_CHANGED_CHECKS: usize = 20;

#[derive(Serialize)]
struct Row {
    file: String,
    class: Class,
    rank: usize,
    /// For each solver: its answer to the worst check, its time, and that time's place on an axis.
    runs: Vec<(String, String, f64)>,
    ratio: Option<String>,
    /// For each check that has changed: its class, its outcome and its note.
    changes: Vec<(Class, String, String)>,
    commands: Vec<String>,
}

pub fn html(comparison: &Comparison) -> Result<String> {
    let (axis, files) = (TimeAxis::of(comparison), &comparison.files);
    let row = |file: &FileResult| {
        let worst = file.worst_check()?;
        let firsts = file.runs.iter().filter_map(|it| it.first());
        let changed = file
            .checks
            .iter()
            .enumerate()
            .filter(|(_, it)| it.class != Class::Same || !it.note.is_empty());
        Some(Row {
            file: printable(&file.file),
            class: file.class,
            rank: file.class as usize,
            runs: firsts
                .map(|it| {
                    (
                        it.answers[worst].clone(),
                        format!("{:.3}", it.seconds),
                        axis.place(it.seconds),
                    )
                })
                .collect(),
            ratio: file
                .first_run(0)
                .zip(file.first_run(1))
                .map(|(old, new)| format!("{:.2}", new.seconds / old.seconds.max(1e-4))),
            changes: changed
                .take(MOST_CHANGED_CHECKS)
                .map(|(check, it)| (it.class, file.outcome(check), printable(&it.note)))
                .collect(),
            commands: file.commands.iter().map(|it| printable(it)).collect(),
        })
    };
    let solved =
        Vec::from_iter((0..comparison.solvers.len()).map(|side| plot::solved(files, side)));
    let most = solved.iter().map(Vec::len).max().unwrap_or(0);
    let solver = |(build, times): (&Build, &Vec<f64>)| {
        context! {
            name => printable(&build.name),
            identity => printable(&build.identity),
            decided => build.decided,
            seconds => format!("{:.1}", build.seconds),
            cactus => plot::cactus(times, most, axis),
            solved => times.len(),
        }
    };
    let values = context! {
        style => STYLE,
        own_style => include_str!("page.css"),
        script => include_str!("page.js"),
        verdict => printable(&comparison.verdict()),
        solvers => Vec::from_iter(comparison.solvers.iter().zip(&solved).map(solver)),
        classes => Vec::from_iter(comparison.classes.iter().map(|(class, count)| (class, count, class.meaning()))),
        caveats => comparison.caveats(),
        errors => Vec::from_iter(files.iter().filter_map(|it| it.error.as_deref().map(printable))),
        timeout => comparison.timeout_seconds,
        time_ticks => axis.ticks(),
        count_ticks => plot::count_ticks(most),
        rows => Vec::from_iter(files.iter().filter_map(row)),
    };
    render("page.html", include_str!("page.html"), values)
}
