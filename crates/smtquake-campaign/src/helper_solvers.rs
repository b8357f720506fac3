//! Real solvers as strategies may use them: as a source of models, which are then checked.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use parking_lot::Mutex;
use smtquake_files::records::digest;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::question::Extension;
use smtquake_lang::read::{Escapes, ReadModel, read_model};
use smtquake_lang::{Dialect, Script};
use smtquake_oracle::{
    Execution, Invocation, ModelVerdict, ReferenceSolvers, Target, judge_model_within,
};
use smtquake_solver::{Answer, Limits, Pace};
use smtquake_strategy::{Claim, Solved, SolverOption, Solvers};
use smtquake_triage::store::ModelCache;

use crate::feedback::NameYields;

const HELPER_TIME: Duration = Duration::from_secs(1);
/// For a question that comes with every case.
const SOLVE_TIME: Duration = Duration::from_millis(300);
/// A seed's model serves many cases, so it gets this many times what one does.
const MODEL_TIME_FACTOR: u32 = 2;
/// Enough to turn a plainly false model away. Whoever uses a model evaluates it again.
const MODEL_STEPS: u64 = 20_000;
/// How many solvers are asked about one script.
const MAX_ASKED: usize = 2;
const MAX_REMEMBERED: usize = 100_000;

pub struct HelperSolvers<'a> {
    pub references: &'a ReferenceSolvers<'a>,
    limits: Limits,
    cache: Option<ModelCache>,
    /// The hashes of scripts that gave no model.
    modelless: Mutex<HashSet<String>>,
}

/// The helper solvers for the cases of one solver.
pub struct CaseHelpers<'a> {
    helpers: &'a HelperSolvers<'a>,
    target: &'a Target,
    /// What the solver usually gets for a case of this seed.
    soft_limit: Duration,
    options: OnceCell<Vec<SolverOption>>,
    /// What was stored with the seed.
    witness: Option<String>,
    names: Option<&'a Mutex<NameYields>>,
    /// A layer asks about the same seed for each of its cases.
    last_solved: RefCell<Option<Solution>>,
}

struct Solution {
    content: String,
    is_unsat: bool,
    model: Option<String>,
}

impl<'a> CaseHelpers<'a> {
    pub fn new(helpers: &'a HelperSolvers<'a>, target: &'a Target, soft_limit: Duration) -> Self {
        CaseHelpers {
            helpers,
            target,
            soft_limit,
            options: OnceCell::new(),
            witness: None,
            names: None,
            last_solved: RefCell::new(None),
        }
    }

    pub fn knowing(self, witness: Option<String>, names: Option<&'a Mutex<NameYields>>) -> Self {
        CaseHelpers {
            witness,
            names,
            ..self
        }
    }

    /// The seed's witness, if it is one of this script.
    fn witness_of(&self, script: &Script) -> Option<ReadModel> {
        match judge_model_within(
            self.witness.as_ref()?,
            script,
            &script.query(0),
            || false,
            MODEL_STEPS,
        )
        .ok()?
        {
            ModelVerdict::True(text) => read(&text, script),
            _ => None,
        }
    }
}

impl<'a> HelperSolvers<'a> {
    pub fn new(
        references: &'a ReferenceSolvers<'a>,
        limits: &Limits,
        cache: Option<ModelCache>,
    ) -> Self {
        let limits = limits.with_time(limits.time.min(HELPER_TIME));
        HelperSolvers {
            references,
            limits,
            cache,
            modelless: Mutex::default(),
        }
    }

    fn ask<'s>(
        &self,
        script: &Script,
        solvers: impl Iterator<Item = &'s Target>,
        soft_limit: Duration,
    ) -> impl Iterator<Item = Execution> {
        let features = Features::of_script(script);
        let pace = Pace::within(soft_limit);
        let asked = solvers.filter_map(move |solver| {
            let reads = solver.dialect().lacks(&features).is_none()
                && solver.solver().doubt_about_arguments(&[]).is_none();
            reads.then(|| {
                Invocation::of_script(script, &features, solver, &[], true)
                    .execute_at(solver, &self.limits, pace)
                    .ok()
            })?
        });
        asked.take(MAX_ASKED)
    }

    /// The reply of a solver that is not under test, for a case that the others cannot settle.
    pub fn reference_answer(&self, script: &Script) -> Option<Execution> {
        self.ask(script, self.references.outside(), Duration::MAX)
            .find(|execution| !execution.is_rejected())
    }

    /// Asks until one solver gives a model that is not false, or says that there is none.
    pub fn model_text<'s>(
        &self,
        script: &Script,
        solvers: impl Iterator<Item = &'s Target>,
        soft_limit: Duration,
    ) -> Option<String> {
        let executions = self
            .ask(script, solvers, soft_limit)
            .take_while(|execution| !execution.said(0, Answer::Unsat));
        executions
            .into_iter()
            .find_map(|execution| usable_model(&execution, script))
    }
}

/// In the standard's escapes.
fn usable_model(execution: &Execution, script: &Script) -> Option<String> {
    let text = execution
        .judged(0)
        .filter(|reply| reply.answer == Answer::Sat)?
        .model
        .as_ref()?;
    let is_legacy = !execution.solver.standard_strings;
    match judge_model_within(text, script, &script.query(0), || is_legacy, MODEL_STEPS).ok()? {
        ModelVerdict::True(text) => Some(text),
        ModelVerdict::Unknown { .. } if !is_legacy || !text.contains('\\') => Some(text.clone()),
        _ => None,
    }
}

fn read(text: &str, script: &Script) -> Option<ReadModel> {
    read_model(text, script, &script.query(0), Escapes::Standard).ok()
}

impl Solvers for CaseHelpers<'_> {
    fn model(&self, script: &Script) -> Option<ReadModel> {
        if let Some(witness) = self.witness_of(script) {
            return Some(witness);
        }
        let (cache, modelless) = (&self.helpers.cache, &self.helpers.modelless);
        let content = print_script(script, Dialect::standard());
        if let Some(text) = cache.as_ref().and_then(|cache| cache.get(&content)) {
            return read(&text, script);
        }
        // A much longer limit is worth another try.
        let soft_limit = self.soft_limit.saturating_mul(MODEL_TIME_FACTOR);
        let key = format!(
            "{}{}",
            digest(&content, 16),
            soft_limit.as_micros().max(1).ilog(8)
        );
        if modelless.lock().contains(&key) {
            return None;
        }
        let solvers =
            std::iter::once(self.target).chain(self.helpers.references.independent_of(self.target));
        let Some(text) = self.helpers.model_text(script, solvers, soft_limit) else {
            let mut modelless = modelless.lock();
            if modelless.len() >= MAX_REMEMBERED {
                modelless.clear();
            }
            modelless.insert(key);
            return None;
        };
        cache.iter().for_each(|cache| cache.put(&content, &text));
        read(&text, script)
    }

    fn independent_model(&self, script: &Script) -> Option<ReadModel> {
        // One solver only: cases that rest on its word are worth little time.
        let other = self.helpers.references.independent_of(self.target).take(1);
        read(
            &self.helpers.model_text(script, other, self.soft_limit)?,
            script,
        )
    }

    fn acceptance(&self, name: &str) -> Option<f64> {
        Some(self.names?.lock().acceptance(name))
    }

    fn solve(&self, script: &Script) -> Solved {
        if let Some(witness) = self.witness_of(script) {
            return Solved::Sat(witness.into());
        }
        let content = print_script(script, Dialect::standard());
        let mut last = self.last_solved.borrow_mut();
        if last.as_ref().is_none_or(|last| last.content != content) {
            let limits = self
                .helpers
                .limits
                .with_time(self.helpers.limits.time.min(SOLVE_TIME));
            let invocation =
                Invocation::of_script(script, &Features::of_script(script), self.target, &[], true);
            let execution = invocation
                .execute_at(self.target, &limits, Pace::within(self.soft_limit))
                .ok();
            let is_unsat = execution
                .as_ref()
                .is_some_and(|execution| execution.said(0, Answer::Unsat));
            *last = Some(Solution {
                content,
                is_unsat,
                model: execution.and_then(|it| usable_model(&it, script)),
            });
        }
        match &*last {
            Some(Solution { is_unsat: true, .. }) => Solved::Unsat,
            Some(Solution {
                model: Some(text), ..
            }) => read(text, script).map_or(Solved::Unknown, |it| Solved::Sat(it.into())),
            _ => Solved::Unknown,
        }
    }

    fn has(&self, extension: Extension) -> bool {
        self.target.has(extension)
    }

    fn transformations(&self, extension: Extension) -> &[String] {
        &self.target.solver().transformations()[usize::from(extension == Extension::Simplifier)]
    }

    fn self_check(&self, claim: Claim) -> Option<&'static str> {
        let checks = self.target.solver().family.self_checks();
        match claim {
            Claim::Model => checks.model,
            Claim::Core => checks.core,
            Claim::Proof => checks.proof,
        }
    }

    fn options(&self) -> &[SolverOption] {
        self.options.get_or_init(|| {
            let listed = self.target.solver().options().iter();
            listed
                .map(|it| SolverOption {
                    name: it.name.clone(),
                    values: it.values.clone(),
                })
                .collect()
        })
    }
}
