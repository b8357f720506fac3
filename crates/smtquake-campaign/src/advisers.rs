//! Real solvers as strategies may use them: as a source of models, which are then checked.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use smtquake_files::records::digest;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::{Escapes, ReadModel, read_model};
use smtquake_lang::{Dialect, Script};
use smtquake_oracle::{Hearing, ModelVerdict, Question, ReferenceSolvers, Target, judge_model_within};
use smtquake_solver::{Answer, Limits, Pace, on_path};
use smtquake_strategy::{Solved, SolverOption, Solvers};
use smtquake_triage::store::ModelCache;

const ADVICE_TIME: Duration = Duration::from_secs(1);
/// For a question that comes with every case.
const SOLVE_TIME: Duration = Duration::from_millis(300);
/// A seed's model serves many cases, so it gets this many times what one does.
const MODEL_PATIENCE: u32 = 2;
/// Enough to turn a plainly false model away. Whoever uses a model evaluates it again.
const MODEL_STEPS: u64 = 20_000;
/// How many solvers are asked about one script.
const MAX_ASKED: usize = 2;
const MAX_REMEMBERED: usize = 100_000;

pub struct Advisers<'a> {
    pub references: &'a ReferenceSolvers<'a>,
    limits: Limits,
    cache: Option<ModelCache>,
    /// The hashes of scripts that gave no model.
    hopeless: Mutex<HashSet<String>>,
}

/// The advisers for the cases of one solver.
pub struct Advice<'a> {
    advisers: &'a Advisers<'a>,
    target: &'a Target,
    /// What the solver usually gets for a case of this seed.
    patience: Duration,
    options: OnceCell<Vec<SolverOption>>,
    /// A layer asks about the same seed for each of its cases.
    last_solved: RefCell<Option<Solution>>,
}

struct Solution {
    content: String,
    is_unsat: bool,
    model: Option<String>,
}

impl<'a> Advice<'a> {
    pub fn new(advisers: &'a Advisers<'a>, target: &'a Target, patience: Duration) -> Self {
        Advice { advisers, target, patience, options: OnceCell::new(), last_solved: RefCell::new(None) }
    }
}

impl<'a> Advisers<'a> {
    pub fn new(references: &'a ReferenceSolvers<'a>, limits: &Limits, cache: Option<ModelCache>) -> Self {
        let limits = Limits { time: limits.time.min(ADVICE_TIME), ..*limits };
        Advisers { references, limits, cache, hopeless: Mutex::default() }
    }

    fn ask<'s>(
        &self,
        script: &Script,
        solvers: impl Iterator<Item = &'s Target>,
        patience: Duration,
    ) -> impl Iterator<Item = Hearing> {
        let (features, pace) = (Features::of_script(script), Pace { patience, statistics: false });
        let asked = solvers.filter_map(move |solver| {
            let reads = solver.dialect().lacks(&features).is_none()
                && solver.solver().doubt_about_arguments(&[]).is_none();
            reads.then(|| {
                Question::of_script(script, &features, solver, &[], true)
                    .ask_at(solver, &self.limits, pace)
                    .ok()
            })?
        });
        asked.take(MAX_ASKED)
    }

    /// The reply of a solver that is not under test, for a case that the others cannot settle.
    pub fn referee<'s>(&'s self, script: &Script) -> Option<Hearing> {
        self.ask(script, self.references.outside(), Duration::MAX).find(|hearing| !hearing.is_rejected())
    }

    /// Asks until one solver gives a model that is not false, or says that there is none.
    pub fn model_text<'s>(
        &self,
        script: &Script,
        solvers: impl Iterator<Item = &'s Target>,
        patience: Duration,
    ) -> Option<String> {
        let hearings =
            self.ask(script, solvers, patience).take_while(|hearing| !hearing.said(0, Answer::Unsat));
        hearings.into_iter().find_map(|hearing| usable_model(&hearing, script))
    }
}

/// In the standard's escapes.
fn usable_model(hearing: &Hearing, script: &Script) -> Option<String> {
    let text = hearing.judged(0).filter(|reply| reply.answer == Answer::Sat)?.model.as_ref()?;
    let is_legacy = !hearing.solver.standard_strings;
    match judge_model_within(text, script, &script.query(0), || is_legacy, MODEL_STEPS).ok()? {
        ModelVerdict::True(text) => Some(text),
        ModelVerdict::Unknown { .. } if !is_legacy || !text.contains('\\') => Some(text.clone()),
        _ => None,
    }
}

fn read(text: &str, script: &Script) -> Option<ReadModel> {
    read_model(text, script, &script.query(0), Escapes::Standard).ok()
}

impl Solvers for Advice<'_> {
    fn model(&self, script: &Script) -> Option<ReadModel> {
        let Advisers { cache, hopeless, .. } = self.advisers;
        let content = print_script(script, Dialect::standard());
        if let Some(text) = cache.as_ref().and_then(|cache| cache.get(&content)) {
            return read(&text, script);
        }
        // A much longer limit is worth another try.
        let patience = self.patience.saturating_mul(MODEL_PATIENCE);
        let key = format!("{}{}", digest(&content, 16), patience.as_micros().max(1).ilog(8));
        if hopeless.lock().contains(&key) {
            return None;
        }
        let solvers =
            std::iter::once(self.target).chain(self.advisers.references.independent_of(self.target));
        let Some(text) = self.advisers.model_text(script, solvers, patience) else {
            let mut hopeless = hopeless.lock();
            if hopeless.len() >= MAX_REMEMBERED {
                hopeless.clear();
            }
            hopeless.insert(key);
            return None;
        };
        cache.iter().for_each(|cache| cache.put(&content, &text));
        read(&text, script)
    }

    fn independent_model(&self, script: &Script) -> Option<ReadModel> {
        // One solver only: cases that rest on its word are worth little time.
        let other = self.advisers.references.independent_of(self.target).take(1);
        read(&self.advisers.model_text(script, other, self.patience)?, script)
    }

    fn solve(&self, script: &Script) -> Solved {
        let content = print_script(script, Dialect::standard());
        let mut last = self.last_solved.borrow_mut();
        if last.as_ref().is_none_or(|last| last.content != content) {
            let limits = Limits { time: self.advisers.limits.time.min(SOLVE_TIME), ..self.advisers.limits };
            let question = Question::of_script(script, &Features::of_script(script), self.target, &[], true);
            let hearing = question
                .ask_at(self.target, &limits, Pace { patience: self.patience, statistics: false })
                .ok();
            let is_unsat = hearing.as_ref().is_some_and(|hearing| hearing.said(0, Answer::Unsat));
            *last =
                Some(Solution { content, is_unsat, model: hearing.and_then(|it| usable_model(&it, script)) });
        }
        match &*last {
            Some(Solution { is_unsat: true, .. }) => Solved::Unsat,
            Some(Solution { model: Some(text), .. }) => {
                read(text, script).map_or(Solved::Unknown, |it| Solved::Sat(it.into()))
            }
            _ => Solved::Unknown,
        }
    }

    fn options(&self) -> &[SolverOption] {
        self.options.get_or_init(|| {
            let listed = self.target.solver().options().iter();
            listed.map(|it| SolverOption { name: it.name.clone(), values: it.values.clone() }).collect()
        })
    }
}
