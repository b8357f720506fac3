//! How fast the corpus is read, as S-expressions and as sorted terms, and printed.
//!
//! `cargo bench -p smtquake-lang --bench reading -- [FOLDER]`

#[allow(dead_code)]
#[path = "../tests/support/corpus.rs"]
mod corpus;

use std::hint::black_box;
use std::time::{Duration, Instant};

use smtquake_lang::Dialect;
use smtquake_lang::print::print_script;
use smtquake_lang::read::read_script;
use smtquake_lang::sexpr::Forest;

const ROUNDS: usize = 7;

/// The sum of each item's best time, which other work on the machine disturbs least.
fn time<T>(items: &[T], work: impl Fn(&T)) -> f64 {
    let mut best = vec![Duration::MAX; items.len()];
    for _ in 0..ROUNDS {
        for (item, best) in items.iter().zip(&mut best) {
            let started = Instant::now();
            work(item);
            *best = started.elapsed().min(*best);
        }
    }
    best.iter().sum::<Duration>().as_secs_f64()
}

fn main() {
    let named = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let folder = named.unwrap_or_default();
    let sorted = |file: corpus::File| {
        read_script(&file.text)
            .ok()
            .map(|script| (file.text, script))
    };
    let sorted_files = corpus::files(&folder).into_iter().filter_map(sorted);
    let (texts, scripts): (Vec<_>, Vec<_>) = sorted_files.unzip();
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    println!("{} files, {megabytes:.1} MB", texts.len());
    let report = |name: &str, seconds: f64| println!("{name:14} {:6.0} MB/s", megabytes / seconds);
    report(
        "S-expressions",
        time(&texts, |text| drop(black_box(Forest::read(text)))),
    );
    report(
        "sorted terms",
        time(&texts, |text| drop(black_box(read_script(text)))),
    );
    report(
        "printing",
        time(&scripts, |script| {
            drop(black_box(print_script(script, Dialect::standard())))
        }),
    );
}
