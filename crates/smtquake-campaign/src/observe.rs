//! Hands each execution to what counts a solver's edges, and to the feedback that the solver has.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_oracle::{Execution, Target};
use smtquake_strategy::Case;
use smtquake_triage::store::EdgeRecord;

use crate::feedback::{self, Feedback, NameYields, Observation, Steering, Worth};
use crate::reach::{Reach, Trace};
use crate::{Plan, tuning};

/// All that watches one solver.
pub struct Observer {
    pub reach: Option<Arc<Reach>>,
    feedback: Option<Mutex<Box<dyn Feedback>>>,
    /// Only where edges steer: statistics come with too few tests to tell hundreds of names apart.
    pub names: Option<Mutex<NameYields>>,
}

/// What one solver made of a test.
pub struct Observed<'o> {
    pub observation: Observation,
    pub execution: Execution,
    feedback: &'o Mutex<Box<dyn Feedback>>,
    trace: Trace,
}

impl Observer {
    pub fn for_each_solver(plan: &Plan, has_corpus: bool) -> Result<Vec<Observer>> {
        let stored = EdgeRecord::read_all(&plan.folder);
        let has_build = |record: &EdgeRecord, target: &Target| {
            target
                .solver()
                .covered_build()
                .map(|build| build.id == record.build)
        };
        // The edges of a solver's last build mean nothing in its new one.
        for record in &stored {
            let mut targets = plan.targets.iter();
            let is_rebuilt = targets
                .clone()
                .any(|it| it.name() == record.solver && has_build(record, it).is_some());
            if is_rebuilt && targets.all(|it| has_build(record, it) != Some(true)) {
                record.remove(&plan.folder);
            }
        }
        let mut observers: Vec<Observer> = Vec::new();
        for target in &plan.targets {
            // One build under two sets of arguments has one count.
            let id = target.solver().covered_build().map(|build| &build.id);
            let known = observers
                .iter()
                .flat_map(|it| &it.reach)
                .find(|it| Some(&it.build.id) == id);
            // A later one may be a build without the change, whose lines are others.
            let diff = plan
                .diff
                .as_ref()
                .filter(|_| observers.iter().all(|it| it.reach.is_none()));
            let reach = match known {
                Some(reach) => Some(reach.clone()),
                None => Reach::open(target, &plan.limits, &stored, diff)?.map(Arc::new),
            };
            observers.push(Observer {
                feedback: feedback::for_solver(plan.steering, reach.as_ref(), has_corpus)
                    .map(Mutex::new),
                names: (reach.is_some() && plan.steering >= Steering::Edges).then(Mutex::default),
                reach,
            });
        }
        Ok(observers)
    }

    pub fn is_steered_by_edges(&self) -> bool {
        self.names.is_some()
    }

    pub fn wants_statistics(&self) -> bool {
        self.feedback.is_some() && !self.is_steered_by_edges()
    }

    /// Takes the execution's edges. `None` if no feedback has anything to go by.
    pub fn observe(&self, case: &Case, execution: &mut Execution) -> Option<Observed<'_>> {
        let edges = std::mem::take(&mut execution.edges);
        let trace = self
            .reach
            .as_ref()
            .map(|it| it.add(edges))
            .unwrap_or_default();
        let feedback = self.feedback.as_ref()?;
        let observation = feedback.lock().observe(execution, &trace)?;
        if let Some(names) = &self.names {
            names.lock().credit(
                &case.script,
                observation.gain + tuning::NEARNESS_REWARD * observation.nearness,
            );
        }
        Some(Observed {
            observation,
            execution: execution.clone(),
            feedback,
            trace,
        })
    }
}

impl Observed<'_> {
    pub fn keep(&self) -> Option<Worth> {
        self.feedback.lock().keep(&self.execution, &self.trace)
    }
}
