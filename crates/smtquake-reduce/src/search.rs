//! The one owner of the current and best cases, the cache and the predicate. Passes only offer it edits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Document, Node, NodeId};
use crate::edit::Edit;
use crate::mutators::Context;
use crate::order::Rule;
use crate::predicate::{Candidate, Observer, Predicate, Progress, Stop};
use crate::statistics::Statistics;
use crate::strategy::Settings;
use crate::sweep::{sweep, unused_sites};

/// An edit that failed gets another check only once the case has shrunk below this share of its size.
const RETRY_SHARE: f64 = 0.7;

type Fingerprint = [u64; 2];

fn fingerprint(text: &str) -> Fingerprint {
    [0u8, 1].map(|salt| {
        let mut hasher = DefaultHasher::new();
        (salt, text).hash(&mut hasher);
        hasher.finish()
    })
}

/// A document that passed.
pub(crate) struct Case<Evidence> {
    pub document: Document,
    pub evidence: Evidence,
    tokens: usize,
    /// These were kept though nothing uses them, so they may matter and are not swept.
    unused: FxHashSet<NodeId>,
}

impl<Evidence> Case<Evidence> {
    fn new(document: Document, evidence: Evidence) -> Rc<Self> {
        Rc::new(Case {
            tokens: document.tokens(),
            unused: unused_sites(&document),
            document,
            evidence,
        })
    }
}

/// An edit on offer, the mutator that it is credited to, and what its pass wants back if it is taken.
pub(crate) struct Trial<Tag> {
    pub tag: Tag,
    pub mutator: &'static str,
    pub edit: Edit,
}

struct Pending<Tag, Evidence> {
    tag: Tag,
    mutator: &'static str,
    document: Document,
    fingerprint: Fingerprint,
    signature: (u64, bool),
    screened: Evidence,
}

pub(crate) struct Search<'a, P: Predicate> {
    predicate: &'a P,
    observer: &'a mut dyn Observer<P::Evidence>,
    pub settings: &'a Settings,
    current: Rc<Case<P::Evidence>>,
    /// The best case, while lookahead has the current one elsewhere.
    start: Option<Rc<Case<P::Evidence>>>,
    pub best_text: String,
    pub best_evidence: P::Evidence,
    verdicts: FxHashMap<Fingerprint, Option<P::Evidence>>,
    entered: FxHashSet<Fingerprint>,
    /// For each edit that failed, with or without sweeping, the tokens of the case at that time.
    failed_edits: FxHashMap<(u64, bool), usize>,
    pub statistics: Statistics,
    pub checks: usize,
    pub sweeps: bool,
}

impl<'a, P: Predicate> Search<'a, P> {
    /// Starts from `original`, which passes and which reads as `document`.
    pub fn new(
        (original, document, evidence): (&str, Document, P::Evidence),
        predicate: &'a P,
        settings: &'a Settings,
        observer: &'a mut dyn Observer<P::Evidence>,
    ) -> Self {
        Search {
            predicate,
            observer,
            settings,
            best_text: original.to_owned(),
            best_evidence: evidence.clone(),
            verdicts: FxHashMap::from_iter([(fingerprint(original), Some(evidence.clone()))]),
            entered: FxHashSet::from_iter([fingerprint(document.text())]),
            current: Case::new(document, evidence),
            start: None,
            failed_edits: FxHashMap::default(),
            statistics: Statistics::default(),
            checks: 0,
            sweeps: settings.mutators.has("erase-node"),
        }
    }

    pub fn current(&self) -> Rc<Case<P::Evidence>> {
        Rc::clone(&self.current)
    }

    pub fn proceed(&self) -> Result<(), Stop> {
        self.predicate.proceed()
    }

    pub fn tokens(&self) -> usize {
        self.current.tokens
    }

    /// Lets every edit that failed be tried again. No text is checked twice all the same.
    pub fn forget_failed_edits(&mut self) {
        self.failed_edits.clear();
    }

    /// What mutators may ask about the current case.
    pub fn context(&self) -> Context<'a> {
        let (predicate, case) = (self.predicate, self.current());
        let value = move |script: &str, term: &str| predicate.value(script, term, &case.evidence);
        Context::new(self.settings.direction, Box::new(value))
    }

    /// Takes the first trial whose candidate passes, whatever the number of jobs, and returns its tag.
    pub fn first_success<Tag>(
        &mut self,
        rule: Rule,
        mut trials: impl Iterator<Item = Trial<Tag>>,
    ) -> Result<Option<Tag>, Stop> {
        loop {
            let mut wave: Vec<Pending<Tag, P::Evidence>> = Vec::new();
            for trial in trials.by_ref() {
                self.predicate.proceed()?;
                let Some(pending) = self.prepare(rule, trial) else {
                    continue;
                };
                let is_known_to_pass = self.verdicts.contains_key(&pending.fingerprint);
                let mut others = wave.iter();
                if others.all(|other| other.fingerprint != pending.fingerprint) {
                    wave.push(pending);
                }
                if is_known_to_pass || wave.len() >= self.settings.jobs {
                    break;
                }
            }
            if wave.is_empty() {
                return Ok(None);
            }
            let texts = wave.iter().map(|it| {
                (
                    it.mutator,
                    it.document.text(),
                    it.fingerprint,
                    it.screened.clone(),
                )
            });
            let finished = self.check_all(texts.collect());
            for Pending {
                tag,
                document,
                fingerprint,
                signature,
                ..
            } in wave
            {
                if let Some(Some(evidence)) = self.verdicts.get(&fingerprint) {
                    self.entered.insert(fingerprint);
                    self.current = Case::new(document, evidence.clone());
                    self.publish()?;
                    return finished.map(|()| Some(tag));
                }
                self.failed_edits.insert(signature, self.tokens());
            }
            finished?;
        }
    }

    /// Builds the candidate, unless something cheaper than a check rules it out.
    fn prepare<Tag>(&self, rule: Rule, trial: Trial<Tag>) -> Option<Pending<Tag, P::Evidence>> {
        let (base, Trial { tag, mutator, edit }) = (&*self.current, trial);
        let signature = (edit.signature(&base.document), self.sweeps);
        let failed_at = self.failed_edits.get(&signature);
        if failed_at.is_some_and(|&then| base.tokens as f64 >= RETRY_SHARE * then as f64) {
            return None;
        }
        let mut document = edit.apply(&base.document)?;
        let leftovers = sweep(&document, |site: Node| {
            self.sweeps && !base.unused.contains(&site.id())
        });
        if !leftovers.is_empty() {
            document = leftovers.apply(&document)?;
        }
        let fingerprint = fingerprint(document.text());
        if self.entered.contains(&fingerprint)
            || matches!(self.verdicts.get(&fingerprint), Some(None))
            || !rule.allows(&document, &base.document)
            || document.facts().is_more_broken_than(&base.document)
        {
            return None;
        }
        document.forget_facts();
        let candidate = Candidate {
            text: document.text(),
            renamed: &edit.renamed,
            introduced: &edit.introduced,
        };
        let screened = self.predicate.screen(candidate, &base.evidence)?;
        Some(Pending {
            tag,
            mutator,
            document,
            fingerprint,
            signature,
            screened,
        })
    }

    /// Checks at once all the texts that have no verdict yet.
    fn check_all(
        &mut self,
        mut texts: Vec<(&'static str, &str, Fingerprint, P::Evidence)>,
    ) -> Result<(), Stop> {
        texts.retain(|(_, _, fingerprint, _)| !self.verdicts.contains_key(fingerprint));
        let predicate = self.predicate;
        let results: Vec<_> = std::thread::scope(|scope| {
            let mut checks = texts
                .into_iter()
                .map(|(mutator, text, fingerprint, screened)| {
                    move || (mutator, fingerprint, predicate.check(text, screened))
                });
            let own = checks.next();
            let threads: Vec<_> = checks.map(|check| scope.spawn(check)).collect();
            let joined = threads.into_iter().map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            own.map(|check| check()).into_iter().chain(joined).collect()
        });
        let mut finished = Ok(());
        for (pass, fingerprint, result) in results {
            match result {
                Ok(verdict) => {
                    self.checks += 1;
                    self.statistics.record(pass, verdict.is_some());
                    self.verdicts.insert(fingerprint, verdict);
                    self.observer.checked(Progress {
                        bytes: self.best_text.len(),
                        checks: self.checks,
                        pass,
                    });
                }
                Err(stop) => finished = Err(stop),
            }
        }
        finished
    }

    fn publish(&mut self) -> Result<(), Stop> {
        if self.start.is_some() {
            return Ok(());
        }
        self.set_best(
            self.current.document.text().to_owned(),
            self.current.evidence.clone(),
        )
    }

    fn set_best(&mut self, text: String, evidence: P::Evidence) -> Result<(), Stop> {
        (self.best_text, self.best_evidence) = (text, evidence);
        self.observer.improved(&self.best_text, &self.best_evidence)
    }

    /// Makes another spacing of the current case the best, if it passes too.
    pub fn respace(&mut self, text: String) -> Result<(), Stop> {
        let fingerprint = fingerprint(&text);
        self.check_all(vec![(
            "layout",
            &text,
            fingerprint,
            self.current.evidence.clone(),
        )])?;
        match self.verdicts.get(&fingerprint) {
            Some(Some(evidence)) if text != self.best_text => self.set_best(text, evidence.clone()),
            _ => Ok(()),
        }
    }

    /// Lets `steps` go through larger cases, and comes back unless it ends with fewer tokens.
    pub fn explore(
        &mut self,
        steps: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<bool, Stop> {
        let start = self.current();
        self.start = Some(Rc::clone(&start));
        let finished = steps(self);
        self.start = None;
        let has_shrunk = self.tokens() < start.tokens;
        if has_shrunk {
            self.publish()?;
        } else {
            self.current = start;
        }
        finished.map(|()| has_shrunk)
    }
}
