//! The geometry of the scatter plot and the cactus plot. Coordinates run from 0 to 100, upwards too.

use serde::Serialize;

use crate::{Comparison, FileResult};

/// In seconds. A quicker run is drawn as this.
const LEAST: f64 = 0.001;

/// A logarithmic axis, between two powers of ten.
#[derive(Clone, Copy)]
pub struct TimeAxis {
    low: i32,
    high: i32,
}

#[derive(Serialize)]
pub struct Tick {
    at: f64,
    label: String,
}

fn rounded(coordinate: f64) -> f64 {
    (coordinate * 100.0).round() / 100.0
}

impl TimeAxis {
    pub fn of(comparison: &Comparison) -> TimeAxis {
        let firsts = comparison
            .files
            .iter()
            .flat_map(|it| &it.runs)
            .filter_map(|it| it.first());
        let (low, high) = firsts
            .map(|it| it.seconds.max(LEAST).log10())
            .fold((0.0f64, -1.0f64), |(low, high), it| {
                (low.min(it), high.max(it))
            });
        TimeAxis {
            low: low.floor() as i32,
            high: (high.ceil() as i32).max(low.floor() as i32 + 1),
        }
    }

    pub fn place(self, seconds: f64) -> f64 {
        rounded(
            100.0 * (seconds.max(LEAST).log10() - f64::from(self.low))
                / f64::from(self.high - self.low),
        )
    }

    pub fn ticks(self) -> Vec<Tick> {
        let tick = |power: i32| Tick {
            at: self.place(10f64.powi(power)),
            label: if power < 0 {
                format!("{} ms", 10f64.powi(power + 3))
            } else {
                format!("{} s", 10f64.powi(power))
            },
        };
        (self.low..=self.high).map(tick).collect()
    }
}

pub fn count_ticks(most: usize) -> Vec<Tick> {
    let mut steps = (0..).flat_map(|power| [1, 2, 5].map(|it| it * 10usize.pow(power)));
    let step = steps.find(|step| most / step <= 5).unwrap_or(1);
    let tick = |count: usize| Tick {
        at: rounded(100.0 * count as f64 / most.max(1) as f64),
        label: count.to_string(),
    };
    (0..=most).step_by(step).map(tick).collect()
}

/// The times of the files whose checks this solver all decides, the quickest first.
pub fn solved(files: &[FileResult], side: usize) -> Vec<f64> {
    let solved = files
        .iter()
        .filter(|it| it.decided(side) == it.checks.len());
    let mut times = Vec::from_iter(solved.filter_map(|it| Some(it.first_run(side)?.seconds)));
    times.sort_by(f64::total_cmp);
    times
}

/// For a polyline of the time that it takes to solve so many of `most` files.
pub fn cactus(times: &[f64], most: usize, axis: TimeAxis) -> String {
    let point = |(count, seconds): (usize, &f64)| {
        [count, count + 1].map(|it| {
            format!(
                "{},{}",
                rounded(100.0 * it as f64 / most as f64),
                rounded(100.0 - axis.place(*seconds))
            )
        })
    };
    let mut points = Vec::from_iter(times.iter().enumerate().flat_map(point));
    points.dedup();
    points.join(" ")
}

#[test]
fn an_axis_has_a_tick_for_each_power_of_ten() {
    let axis = TimeAxis { low: -2, high: 1 };
    assert_eq!(
        Vec::from_iter(axis.ticks().into_iter().map(|it| it.label)),
        ["10 ms", "100 ms", "1 s", "10 s"]
    );
    assert_eq!(cactus(&[0.01, 10.0], 2, axis), "0,100 50,100 50,0 100,0");
}
