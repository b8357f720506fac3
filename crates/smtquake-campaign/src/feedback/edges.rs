//! Tells new behaviour of an instrumented solver from the edges that it ran.

use std::sync::Arc;

use smtquake_oracle::Execution;
use smtquake_solver::instrument::Edge;

use super::{Feedback, Observation};
use crate::reach::{Changes, Goal, Reach, Trace};
use crate::tuning;

pub struct Edges {
    reach: Arc<Reach>,
    follows_changes: bool,
    /// For each edge, whether a kept case runs it. One that was first run by a time-out or a crash is still wanted.
    is_kept: Vec<bool>,
    /// The share of the recent tests that found something.
    find_rate: f64,
}

impl Edges {
    pub fn new(reach: &Arc<Reach>, follows_changes: bool, has_corpus: bool) -> Edges {
        let edges = 0..reach.build.edge_bound() as Edge;
        Edges {
            reach: reach.clone(),
            follows_changes,
            find_rate: 1.0,
            is_kept: edges
                .map(|edge| has_corpus && reach.hits(edge) > 0)
                .collect(),
        }
    }

    fn changes(&self) -> Option<&Changes> {
        self.reach.changes.as_ref().filter(|_| self.follows_changes)
    }
}

impl Feedback for Edges {
    fn observe(&mut self, _: &Execution, trace: &Trace) -> Option<Observation> {
        let gain = (trace.new_edges as f64 / tuning::EDGES_OF_A_FIND).sqrt();
        let nearness = self.changes().map_or(0.0, |it| it.nearness(&trace.goals));
        let is_find = gain + nearness >= tuning::LEAST_FIND;
        self.find_rate += (f64::from(is_find) - self.find_rate) / tuning::FIND_MEMORY;
        let patience = (tuning::PATIENCE_SHARE / self.find_rate).max(tuning::LEAST_PATIENCE);
        Some(Observation {
            gain,
            nearness,
            runs_rare_change: self
                .changes()
                .is_some_and(|it| trace.goals.iter().any(|&goal| it.is_rare_change(goal))),
            patience: (!is_find).then_some(patience as u32),
            should_be_kept: trace.edges.iter().any(|&edge| !self.is_kept[edge as usize]),
        })
    }

    fn keep(&mut self, execution: &Execution, trace: &Trace) -> Option<Worth> {
        trace
            .edges
            .iter()
            .for_each(|&edge| self.is_kept[edge as usize] = true);
        let mut by_hits = Vec::from_iter(
            trace
                .edges
                .iter()
                .map(|&edge| (self.reach.hits(edge).max(1), edge)),
        );
        let rarity: f64 = by_hits
            .iter()
            .map(|&(hits, _)| f64::from(hits).powi(-2))
            .sum();
        if by_hits.len() > tuning::WATCHED {
            by_hits.select_nth_unstable(tuning::WATCHED);
            by_hits.truncate(tuning::WATCHED);
        }
        let mut goals = Vec::new();
        if let Some(changes) = self.changes() {
            goals.clone_from(&trace.goals);
            goals.sort_by(|&a, &b| changes.value(b).total_cmp(&changes.value(a)));
            goals.truncate(tuning::WATCHED);
        }
        let time = execution
            .cost()
            .max(tuning::QUICK_CASE)
            .div_duration_f64(tuning::QUICK_CASE);
        let size = (execution.invocation.text.len() as f64 / tuning::SMALL_CASE).max(1.0);
        let mut worth = Worth {
            reach: self.reach.clone(),
            rarest: by_hits.iter().map(|&(_, edge)| edge).collect(),
            goals: goals.into(),
            scale: 1.0,
            tests_a_second: 1.0 / execution.cost().as_secs_f64().max(1e-3),
            cheapness: 1.0 / (time * size).sqrt(),
        };
        worth.scale = rarity.sqrt() / worth.rarity_of_rarest().max(f64::MIN_POSITIVE);
        Some(worth)
    }
}

/// How promising a kept case is. It is more for a small and quick one, and falls as other tests run its edges.
pub struct Worth {
    reach: Arc<Reach>,
    /// These stand for all its edges, and `scale` makes up for the others.
    rarest: Box<[Edge]>,
    scale: f64,
    goals: Box<[Goal]>,
    cheapness: f64,
    tests_a_second: f64,
}

impl Worth {
    fn rarity_of_rarest(&self) -> f64 {
        self.rarest
            .iter()
            .map(|&edge| 1.0 / f64::from(self.reach.hits(edge).max(1)))
            .sum()
    }

    pub fn for_edges(&self) -> f64 {
        self.scale * self.rarity_of_rarest() * self.cheapness
    }

    /// Zero unless the campaign follows changes, and the case runs a changed line or function.
    pub fn for_changes(&self) -> f64 {
        self.for_goals(true)
    }

    /// The same for the rest of the changed files.
    pub fn for_changed_files(&self) -> f64 {
        self.for_goals(false)
    }

    fn for_goals(&self, is_changed: bool) -> f64 {
        let Some(changes) = &self.reach.changes else {
            return 0.0;
        };
        let goals = self
            .goals
            .iter()
            .filter(|&&goal| changes.is_changed(goal) == is_changed);
        goals
            .map(|&goal| changes.value(goal))
            .fold(0.0, f64::max)
            .powi(2)
            * self.tests_a_second
    }
}
