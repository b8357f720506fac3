//! Checks regular expressions against languages written out as sets of short words.

use std::collections::BTreeSet;

use super::{MAX_CHAR, Regex};
use crate::domain::testing::TestRng;

type Language = BTreeSet<Vec<u32>>;

const LONGEST: usize = 4;
const A: u32 = 'a' as u32;

fn large_budget() -> u64 {
    20_000_000
}

fn universe() -> Language {
    let spell = |length, n: u32| {
        (0..length)
            .map(|place| A + n / 3_u32.pow(place) % 3)
            .collect()
    };
    (0..=LONGEST as u32)
        .flat_map(|length| (0..3_u32.pow(length)).map(move |n| spell(length, n)))
        .collect()
}

fn concatenate(left: &Language, right: &Language) -> Language {
    let fitting = left.iter().flat_map(|l| {
        right
            .iter()
            .filter(|r| l.len() + r.len() <= LONGEST)
            .map(move |r| (l, r))
    });
    fitting.map(|(l, r)| [&l[..], r].concat()).collect()
}

fn random(rng: &mut TestRng, depth: u32) -> (Regex, Language) {
    if depth == 0 {
        let (lo, hi) = (A + rng.below(3) as u32, A + rng.below(3) as u32);
        let word: Vec<u32> = (0..rng.below(4)).map(|_| A + rng.below(2) as u32).collect();
        return match rng.below(8) {
            0 => (Regex::all(), universe()),
            1 => (Regex::all_char(), (A..A + 3).map(|c| vec![c]).collect()),
            2..5 => (Regex::range(lo, hi), (lo..=hi).map(|c| vec![c]).collect()),
            _ => (Regex::word(&word), [word].into()),
        };
    }
    let other_depth = rng.below(depth.into()) as u32;
    let ((r, left), (s, right)) = (random(rng, depth - 1), random(rng, other_depth));
    let (regex, language) = match rng.below(9) {
        0 => (Regex::concat(&[r, s]), concatenate(&left, &right)),
        1 => (Regex::concat(&[s, r]), concatenate(&right, &left)),
        2 | 3 => (Regex::union(&[r, s]), &left | &right),
        4 => (Regex::inter(&[r, s]), &left & &right),
        5 => (r.complement(), &universe() - &left),
        6 => (
            r.reverse(),
            left.iter()
                .map(|word| word.iter().rev().copied().collect())
                .collect(),
        ),
        _ => {
            let (lo, hi) = (rng.below(3), Some(rng.below(6)).filter(|&hi| hi < 4));
            let powers = std::iter::successors(Some([vec![]].into()), |power| {
                Some(concatenate(power, &left))
            });
            (
                r.repeat(lo, hi),
                powers
                    .take(hi.unwrap_or(5) as usize + 1)
                    .skip(lo as usize)
                    .flatten()
                    .collect(),
            )
        }
    };
    (regex.unwrap(), language)
}

#[test]
fn agrees_with_written_out_languages() {
    let rng = &mut TestRng::new(1);
    for round in 0..1500 {
        let (regex, language) = random(rng, 1 + round % 4);
        for word in universe() {
            assert_eq!(
                regex.matches(&word, &mut large_budget()),
                Some(language.contains(&word)),
                "{regex:?} {word:?}"
            );
            let min_len = rng.below(4) as usize;
            let shortest =
                (min_len..=word.len()).find(|&length| language.contains(&word[..length]));
            assert_eq!(
                regex.shortest_prefix(&word, min_len, &mut large_budget()),
                Some(shortest)
            );
        }
        match regex.example(&mut large_budget()).unwrap() {
            Some(word) => assert_eq!(regex.matches(&word, &mut large_budget()), Some(true)),
            None => assert!(language.is_empty()),
        }
        let (other, other_language) = random(rng, 2);
        if language != other_language {
            assert_eq!(regex.equivalent(&other, &mut large_budget()), Some(false));
        }
        let part = |side| Regex::inter(&[regex.clone(), side]).unwrap();
        let rejoined = Regex::union(&[part(other.complement().unwrap()), part(other)]).unwrap();
        assert_eq!(regex.equivalent(&rejoined, &mut large_budget()), Some(true));
    }
}

#[test]
fn handles_long_and_wide_expressions() {
    let text: Vec<u32> = (0..5000).map(|n| A + n % 7).collect();
    let letters: Vec<_> = text.iter().map(|&c| Regex::word(&[c])).collect();
    assert_eq!(
        Regex::concat(&letters)
            .unwrap()
            .equivalent(&Regex::word(&text), &mut large_budget()),
        Some(true)
    );
    let pairs: Vec<_> = (0..5000).map(|c| Regex::word(&[c, c])).collect();
    assert_eq!(
        Regex::union(&pairs)
            .unwrap()
            .matches(&[4321, 4321], &mut large_budget()),
        Some(true)
    );
    let long = vec![A; 200_000];
    assert_eq!(
        Regex::word(&long).matches(&long, &mut large_budget()),
        Some(true)
    );
    let huge = Regex::all_char().repeat(u64::MAX, None).unwrap();
    assert_eq!(huge.matches(&text, &mut large_budget()), Some(false));
    assert_eq!(huge.example(&mut 1000), None);
}

#[test]
fn refuses_deep_nesting() {
    let wrap = |inner: &Regex| Regex::concat(&[inner.complement()?, Regex::all_char()]);
    let nested: Vec<_> = std::iter::successors(Some(Regex::all_char()), wrap)
        .take(1000)
        .collect();
    assert!(nested.len() < 1000);
    let deepest = nested.last().unwrap();
    deepest.matches(&[A; 5], &mut large_budget());
    assert!(deepest.reverse().is_some());
}

#[test]
fn reaches_the_end_of_the_alphabet() {
    let last = Regex::inter(&[
        Regex::all_char(),
        Regex::range(0, MAX_CHAR - 1).complement().unwrap(),
    ])
    .unwrap();
    assert_eq!(
        last.example(&mut large_budget()),
        Some(Some(vec![MAX_CHAR]))
    );
    assert_eq!(
        Regex::all_char().example(&mut large_budget()),
        Some(Some(vec![A]))
    );
}

#[test]
fn prints_standard_terms() {
    let parts = [
        Regex::word(&[A, 34, 92, MAX_CHAR]),
        Regex::range(0, A).repeat(2, Some(3)).unwrap(),
        Regex::all(),
    ];
    let mut text = String::new();
    Regex::concat(&parts).unwrap().write_smt(&mut text);
    let expected = r#"(re.++ (str.to_re "a\u{22}\u{5c}\u{2ffff}") ((_ re.loop 2 3) (re.range "\u{0}" "a")) re.all)"#;
    assert_eq!(text, expected);
}
