//! What the caller supplies: the test that a case must pass, and an observer of progress.

/// A constant that a candidate declares in place of a term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Introduced {
    pub name: String,
    pub sort: String,
    /// What the predicate said that the term is worth.
    pub value: Option<String>,
}

/// A text to test, and how its names differ from those of the case that it came from.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub text: &'a str,
    /// Old and new names, all changed at once. Local names are left out.
    pub renamed: &'a [(String, String)],
    pub introduced: &'a [Introduced],
}

/// Why a reduction ended before it was done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Interrupted,
    OutOfTime,
    Failed(String),
}

pub trait Predicate: Sync {
    /// What is known of a case that passed, such as a witness. Its candidates start from it.
    type Evidence: Clone + Send + Sync;

    /// The cheap part of the test. Returns the evidence carried over to the candidate, or `None` to drop it.
    fn screen(&self, _candidate: Candidate, base: &Self::Evidence) -> Option<Self::Evidence> {
        Some(base.clone())
    }

    /// The costly part, which never sees a text twice. Several may run at once.
    fn check(&self, text: &str, screened: Self::Evidence) -> Result<Option<Self::Evidence>, Stop>;

    /// The value of `term`, as a term, after the commands of `script`.
    fn value(&self, _script: &str, _term: &str, _evidence: &Self::Evidence) -> Option<String> {
        None
    }

    /// Asked before each candidate is built, since many in a row may need no check.
    fn proceed(&self) -> Result<(), Stop> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub bytes: usize,
    pub checks: usize,
    /// The mutator whose candidate was checked last.
    pub pass: &'static str,
}

pub trait Observer<Evidence> {
    /// There is a new best case, and exactly this text passed.
    fn improved(&mut self, _text: &str, _evidence: &Evidence) -> Result<(), Stop> {
        Ok(())
    }

    fn checked(&mut self, _progress: Progress) {}
}

impl<Evidence> Observer<Evidence> for () {}
