//! A predicate with a witness: it screens candidates, gives values, and follows new names.

use std::collections::BTreeMap;

use smtquake_reduce::mutators::Selection;
use smtquake_reduce::{Candidate, Observer, Predicate, Settings, Stop, reduce};

type Witness = BTreeMap<String, String>;

/// Wants a division by the variable whose value is 7, or by 7 itself.
struct DividesBySeven;

impl Predicate for DividesBySeven {
    type Evidence = Witness;

    fn screen(&self, candidate: Candidate, base: &Witness) -> Option<Witness> {
        let new_name = |old: &String| {
            let renaming = candidate.renamed.iter().find(|(it, _)| it == old);
            renaming.map(|(_, new)| new.clone())
        };
        let follow = |(name, value): (&String, &String)| {
            (new_name(name).unwrap_or(name.clone()), value.clone())
        };
        let divides = candidate.text.contains("(div ");
        divides.then(|| base.iter().map(follow).collect())
    }

    fn check(&self, text: &str, witness: Witness) -> Result<Option<Witness>, Stop> {
        assert!(
            text.contains("(div "),
            "a candidate that was screened out got a check"
        );
        let mut sevens = witness
            .iter()
            .filter(|(_, value)| *value == "7")
            .map(|(name, _)| &**name)
            .chain(["7"]);
        Ok(sevens
            .any(|seven| text.contains(&format!(" {seven})")))
            .then(|| witness.clone()))
    }

    fn value(&self, _: &str, term: &str, witness: &Witness) -> Option<String> {
        witness.get(term).cloned()
    }
}

const TEXT: &str = "(declare-const divisor Int) (assert (= (div 100 divisor) 14))";

fn witness(name: &str) -> Witness {
    Witness::from([(name.to_owned(), "7".to_owned())])
}

#[test]
fn a_variable_gives_way_to_its_value() {
    let reduction = reduce(
        TEXT,
        witness("divisor"),
        &DividesBySeven,
        &Settings::default(),
        &mut (),
    )
    .unwrap();
    assert_eq!(reduction.text, "(assert (= (div 0 7) 0))\n");
}

#[test]
fn the_witness_follows_a_renaming() {
    let mut settings = Settings {
        mutators: Selection::none(),
        ..Settings::default()
    };
    settings.mutators.switch("simplify-symbol-names", true);
    let reduction = reduce(
        TEXT,
        witness("divisor"),
        &DividesBySeven,
        &settings,
        &mut (),
    )
    .unwrap();
    assert_eq!(
        reduction.text,
        "(declare-const x Int)\n(assert (= (div 100 x) 14))\n"
    );
    assert_eq!(reduction.evidence, witness("x"));
}

struct StopsAtOnce(String);

impl Observer<Witness> for StopsAtOnce {
    fn improved(&mut self, text: &str, _: &Witness) -> Result<(), Stop> {
        self.0 = text.to_owned();
        Err(Stop::Interrupted)
    }
}

#[test]
fn a_stop_keeps_the_best_so_far() {
    let mut observer = StopsAtOnce(String::new());
    let reduction = reduce(
        TEXT,
        witness("divisor"),
        &DividesBySeven,
        &Settings::default(),
        &mut observer,
    )
    .unwrap();
    assert_eq!(
        (reduction.text, reduction.stopped),
        (observer.0, Some(Stop::Interrupted))
    );
}
