//! The numbers behind the page's plots and tables.

use std::collections::BTreeMap;

use serde::Serialize;
use smtquake_files::count;
use smtquake_triage::store::{EdgeRecord, Effort, Tested, Timeline, Totals};

use super::dossier::Dossier;

/// Over shorter spans, the rate shows only when a reduction ran.
const MOST_SPANS: usize = 30;

/// A line in a box of 100 by 100, with the labels of its far corner.
#[derive(Serialize)]
pub struct Line {
    points: String,
    top: String,
    end: String,
}

#[derive(Serialize)]
pub struct Bar {
    label: String,
    percent: f64,
    value: String,
}

fn line(points: &[(f64, f64)], seconds: f64) -> Line {
    let highest = points.iter().map(|point| point.1).fold(1.0, f64::max);
    let top = highest.ceil();
    let place = |&(time, value): &(f64, f64)| {
        format!(
            "{:.2},{:.2}",
            100.0 * time / seconds.max(0.001),
            100.0 - 100.0 * value / top
        )
    };
    Line {
        points: points.iter().map(place).collect::<Vec<_>>().join(" "),
        top: top.to_string(),
        end: clock(seconds),
    }
}

pub fn clock(seconds: f64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds.round() as u64)).to_string()
}

pub fn bugs_over_time(dossiers: &[Dossier], timeline: &Timeline) -> Line {
    let mut times: Vec<f64> = dossiers
        .iter()
        .map(|dossier| dossier.bug.found_at)
        .collect();
    times.sort_by(f64::total_cmp);
    let end = times
        .last()
        .map_or(timeline.end(), |last| last.max(timeline.end()));
    let steps = times
        .iter()
        .enumerate()
        .flat_map(|(before, &time)| [(time, before as f64), (time, before as f64 + 1.0)]);
    line(
        &[(0.0, 0.0)]
            .into_iter()
            .chain(steps)
            .chain([(end, times.len() as f64)])
            .collect::<Vec<_>>(),
        end,
    )
}

/// A merge can have more edges than the one campaign whose timeline it has.
pub fn edges_over_time(record: &EdgeRecord) -> Line {
    let end = record.timeline.end();
    let marks = [(0.0, 0)]
        .into_iter()
        .chain(record.timeline.0.iter().copied())
        .chain([(end, record.reached)]);
    line(
        &Vec::from_iter(marks.map(|(time, edges)| (time, edges as f64))),
        end,
    )
}

pub fn tests_a_second(timeline: &Timeline) -> Line {
    let marks: Vec<(f64, u64)> = [(0.0, 0)]
        .into_iter()
        .chain(
            timeline
                .0
                .iter()
                .copied()
                .step_by(timeline.0.len() / MOST_SPANS + 1),
        )
        .chain(timeline.0.last().copied())
        .collect();
    let spans = marks
        .windows(2)
        .filter(|pair| pair[1].0 > pair[0].0)
        .flat_map(|pair| {
            let rate =
                pair[1].1.saturating_sub(pair[0].1) as f64 / (pair[1].0 - pair[0].0).max(0.001);
            [(pair[0].0, rate), (pair[1].0, rate)]
        });
    line(&spans.collect::<Vec<_>>(), timeline.end())
}

fn bars(rows: Vec<(String, f64, String)>) -> Vec<Bar> {
    let values = rows.iter().map(|row| row.1);
    let top = values.fold(f64::MIN_POSITIVE, f64::max);
    rows.into_iter()
        .map(|(label, size, value)| Bar {
            label,
            percent: (100.0 * size / top).round(),
            value,
        })
        .collect()
}

pub fn answers(totals: &Totals) -> Vec<Bar> {
    let row = |(word, &number): (&String, &u64)| (word.clone(), number as f64, number.to_string());
    bars(totals.answers.iter().map(row).collect())
}

/// For each kind of row, its bars by solver time.
pub fn tested(tested: &Tested) -> Vec<(&'static str, Vec<Bar>)> {
    let row = |(name, Effort { tests, seconds }): (&str, Effort)| {
        (
            super::printable(name),
            seconds,
            format!("{seconds:.1} s, {}", count(tests, "test")),
        )
    };
    let tables = tested.tables().into_iter().filter(|_| !tested.is_empty());
    tables
        .map(|(kind, rows)| (kind, bars(rows.into_iter().map(row).collect())))
        .collect()
}

/// Bugs for each thousand tests, by strategy.
pub fn yields(dossiers: &[Dossier], totals: &Totals) -> Vec<Bar> {
    let mut found: BTreeMap<&str, u64> = BTreeMap::new();
    dossiers
        .iter()
        .for_each(|dossier| *found.entry(&dossier.bug.origin.strategy).or_default() += 1);
    let row = |(strategy, &tests): (&String, &u64)| {
        let bugs = found.get(strategy.as_str()).copied().unwrap_or(0);
        let rate = 1000.0 * bugs as f64 / tests.max(1) as f64;
        (
            strategy.clone(),
            rate,
            format!("{rate:.2} ({bugs} in {tests})"),
        )
    };
    bars(totals.strategies.iter().map(row).collect())
}
