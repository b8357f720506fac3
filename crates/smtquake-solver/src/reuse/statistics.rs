//! Reads the counters in any solver's statistics.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Words in the name of a number that varies from run to run, or with the input's length alone.
const NOISY: [&str; 5] = ["memory", "alloc", "time", "Time", "rlimit"];

/// A counter that is above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    /// A hash of its name.
    pub name: u64,
    pub count: u64,
}

/// A whole number counts for the word before it. That also reads the entries of cvc5's histograms.
pub fn read(text: &str) -> Vec<Counter> {
    let words = text.split(|it: char| it.is_whitespace() || "(){}[],\"".contains(it));
    let (mut counters, mut name) = (Vec::new(), "");
    for word in words.filter(|word| word.len() > 1 || word.starts_with(char::is_numeric)) {
        match word.parse() {
            Ok(count @ 1..)
                if !name.is_empty() && !NOISY.iter().any(|noise| name.contains(noise)) =>
            {
                let mut hasher = DefaultHasher::new();
                std::mem::take(&mut name).hash(&mut hasher);
                counters.push(Counter {
                    name: hasher.finish(),
                    count,
                });
            }
            _ if word.starts_with(char::is_numeric) => name = "",
            _ => name = word,
        }
    }
    counters
}

#[test]
fn counts_are_read_and_noise_is_not() {
    let counts = |text| {
        let counters = read(text);
        counters
            .iter()
            .map(|counter| counter.count)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        counts("(:conflicts 12\n :max-memory 18.18\n :num-allocs 88697\n :decisions 3)"),
        [12, 3]
    );
    let cvc5 = r#"(:all-statistics (("a::b" 0) ("a::c" 7) ("a::d" 4ms) ("lemmas" { SPLIT: 2, UNIFY: 5 })))"#;
    assert_eq!(counts(cvc5), [7, 2, 5]);
}
