//! Lifts a trigger to a better tier, while it is still large enough to show the finding in another way.

use std::sync::atomic::{AtomicUsize, Ordering};

use smtquake_lang::logic::Features;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Command, Tactic};
use smtquake_oracle::Document;
use smtquake_reduce::{Candidate, Observer, Predicate, Settings, Stop, Strategy, reduce};
use smtquake_solver::Family;
use smtquake_solver::options::tactic::Parts;
use smtquake_solver::tier::Tier;

use super::predicate::{FindingPredicate, Reproduction};
use crate::tuning;

const PLAIN_CHECK: &str = "(check-sat)";

/// Whether its features alone make it so.
pub fn is_experimental(document: &Document, family: Family) -> bool {
    document.source().is_none_or(|(script, features)| {
        family.rate(script, features, &[].into()).tier == Tier::Experimental
    })
}

/// Above zero just if `is_experimental`.
fn experimental_uses(text: &str, family: Family) -> Option<usize> {
    let document = Document::read(text).ok()?;
    let (script, _) = document.source()?;
    let terms = &script.terms;
    let of_terms = terms
        .reachable(&script.roots())
        .into_iter()
        .map(|term| Features::of_node(terms, terms.node(term)));
    let declared = script.commands.iter().filter_map(|command| match command {
        Command::Declare(symbol) => Some(&terms.symbol(*symbol).result),
        _ => None,
    });
    let all = of_terms.chain(declared.map(Features::of_sort));
    Some(
        usize::from(is_experimental(&document, family))
            + all
                .filter(|it| family.experimental_feature(it).is_some())
                .count(),
    )
}

/// The text with fewer options and tactics: with none, then less each one, then with each tactic alone.
fn with_fewer_choices(text: &str, family: Family) -> Vec<String> {
    let Ok(forest) = Forest::read(text) else {
        return Vec::new();
    };
    let is_choice = |command: &Sexpr| match command.head() {
        Some("set-option") => command
            .item(1)
            .is_some_and(|name| !family.is_default_option(name.text())),
        head => head == Some("check-sat-using"),
    };
    let mut choices = Vec::from_iter(forest.roots().filter(is_choice).map(Sexpr::text));
    choices.sort();
    choices.dedup();
    let default_for = |choice: &str| {
        if choice.contains("check-sat-using") {
            PLAIN_CHECK
        } else {
            ""
        }
    };
    let without = |text: String, choice: &&str| text.replace(choice, default_for(choice));
    let mut texts =
        Vec::from_iter((choices.len() > 1).then(|| choices.iter().fold(text.into(), without)));
    texts.extend(choices.iter().map(|choice| without(text.into(), choice)));
    for choice in &choices {
        let parts = choice
            .strip_prefix("(check-sat-using")
            .map(Parts::of)
            .unwrap_or_default();
        let alone = parts
            .tactics
            .iter()
            .filter(|_| parts.tactics.len() + parts.parameters.len() > 1);
        texts.extend(alone.map(|tactic| {
            let tactic = Tactic::before_core(&[tactic]);
            text.replace(choice, &format!("(check-sat-using {tactic})"))
        }));
    }
    texts
}

/// Tells `observer` of each step, and keeps `text` and `shown` at the last.
pub fn lift(
    predicate: &FindingPredicate,
    settings: &Settings,
    text: &mut String,
    shown: &mut Reproduction,
    observer: &mut dyn Observer<Reproduction>,
) -> Result<(), Stop> {
    let family = predicate.suspect.solver().family;
    loop {
        let mut results = with_fewer_choices(text, family)
            .into_iter()
            .map(|fewer| Ok(predicate.test(&fewer, shown)?.map(|it| (fewer, it))));
        let Some(lifted) = results.find_map(Result::transpose).transpose()? else {
            break;
        };
        (*text, *shown) = lifted;
        observer.improved(text, shown)?;
    }
    let Some(experimental_uses) = experimental_uses(text, family).filter(|&uses| uses > 0) else {
        return Ok(());
    };
    let lifting = Lifting {
        predicate,
        candidates: AtomicUsize::new(0),
    };
    let settings = Settings {
        strategy: Strategy::Ddmin,
        ..settings.clone()
    };
    let lifted = reduce(
        text,
        Reproduction {
            experimental_uses,
            ..shown.clone()
        },
        &lifting,
        &settings,
        observer,
    );
    let lifted = lifted.map_err(|error| Stop::Failed(error.to_string()))?;
    (*text, *shown) = (lifted.text, lifted.evidence);
    // Having had all its candidates is no reason to end the reduction.
    lifted
        .stopped
        .filter(|stop| *stop != Stop::OutOfTime)
        .map_or(Ok(()), Err)
}

/// Takes only the candidates that have fewer experimental uses.
struct Lifting<'l> {
    predicate: &'l FindingPredicate<'l>,
    candidates: AtomicUsize,
}

impl Predicate for Lifting<'_> {
    type Evidence = Reproduction;

    fn screen(&self, candidate: Candidate, base: &Reproduction) -> Option<Reproduction> {
        self.candidates.fetch_add(1, Ordering::Relaxed);
        let uses = experimental_uses(candidate.text, self.predicate.suspect.solver().family);
        let experimental_uses = uses.filter(|&uses| uses < base.experimental_uses)?;
        Some(Reproduction {
            experimental_uses,
            ..self.predicate.screen(candidate, base)?
        })
    }

    fn check(&self, text: &str, screened: Reproduction) -> Result<Option<Reproduction>, Stop> {
        self.predicate.check(text, screened)
    }

    fn value(&self, script: &str, term: &str, shown: &Reproduction) -> Option<String> {
        self.predicate.value(script, term, shown)
    }

    fn proceed(&self) -> Result<(), Stop> {
        match self.candidates.load(Ordering::Relaxed) < tuning::LIFTING_CANDIDATES {
            true => self.predicate.proceed(),
            false => Err(Stop::OutOfTime),
        }
    }
}

#[test]
fn options_go_together_then_singly_and_a_solver_s_own_check_stays() {
    let text = "(set-option :proof true)(set-option :a 1)(check-sat-using (then qe nnf smt))";
    let fewer = with_fewer_choices(text, Family::Z3);
    let rest = Vec::from_iter(
        fewer
            .iter()
            .filter_map(|it| it.strip_prefix("(set-option :proof true)")),
    );
    assert_eq!(
        rest,
        [
            "(check-sat)",
            "(set-option :a 1)(check-sat)",
            "(check-sat-using (then qe nnf smt))",
            "(set-option :a 1)(check-sat-using (then qe smt))",
            "(set-option :a 1)(check-sat-using (then nnf smt))"
        ]
    );
}
