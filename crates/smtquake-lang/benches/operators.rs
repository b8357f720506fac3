//! Compares each operator's meaning with solvers', on seeded ground applications.
//!
//! `cargo bench -p smtquake-lang --bench operators -- [COUNT [SOLVER,… [THEORY or OPERATOR]…]]`

#[path = "../tests/support/mod.rs"]
mod support;

use smtquake_lang::theory::{self, OpRef};
use support::agreement::compare;
use support::peer::{NEWEST_CVC5, NEWEST_Z3, Peer};

fn main() {
    let given = std::env::args().skip(1);
    let words: Vec<String> = given.filter(|word| !word.starts_with("--")).collect();
    let count = words
        .first()
        .map_or(2000, |count| count.parse().expect("COUNT is a number"));
    let solvers = words.get(1).map_or(vec![NEWEST_Z3, NEWEST_CVC5], |list| {
        list.split(',').collect()
    });
    let chosen = words.get(2..).unwrap_or_default();
    let is_chosen = |op: &OpRef| {
        op.generated
            && (chosen.is_empty()
                || chosen
                    .iter()
                    .any(|word| word == op.name() || word == op.theory.name()))
    };
    for peer in solvers.into_iter().map(Peer::open) {
        let (mut operators, mut short, mut agreed, mut differed, mut lacked) =
            (0, 0, 0, 0, Vec::new());
        for op in theory::all().iter().filter(is_chosen) {
            if peer.dialect.op(op).is_none() {
                lacked.push(op.name());
                continue;
            }
            let found = compare(&peer, &[op], count);
            if found.agreed < count {
                short += 1;
                let (differences, failures) = (found.differences.len(), found.failures.len());
                println!(
                    "{op:?}: {} agree, {differences} differ, {failures} refused or crashed, {} undecided",
                    found.agreed, found.undecided
                );
            }
            for (mut lines, shown) in [(found.differences.clone(), 3), (found.failures, 1)] {
                lines.sort_by_key(String::len);
                lines.dedup();
                for line in lines.iter().take(shown) {
                    println!("    {line:.500}");
                }
            }
            operators += 1;
            agreed += found.agreed;
            differed += found.differences.len();
        }
        println!("lacks: {}", lacked.join(" "));
        println!(
            "== {}: {} of {operators} operators agree on all {count}; {agreed} applications agree, {differed} differ",
            peer.name,
            operators - short
        );
    }
}
