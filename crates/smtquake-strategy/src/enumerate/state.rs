//! What the turns of `enumerate` on one solver share: its spaces, and how far each has got.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use smtquake_lang::Dialect;
use smtquake_lang::theory::{OpRef, Theory};

use super::near_identity::NearIdentities;
use super::progress::{Progress, Share};
use super::space::Space;
use crate::Outcome;

/// A batch is to take about this long, within these numbers of checks.
const BATCH_TIME: Duration = Duration::from_millis(100);
const BATCH_SIZES: (usize, usize) = (16, 256);
/// How much of its past a space's costs keep with each batch.
const FADING: f64 = 0.9;

type Built = Arc<OnceLock<Option<Arc<SpaceState>>>>;

pub struct Enumeration {
    /// A space is built in the first that has it, so that experimental operators stay out of supported theories.
    dialects: Vec<Dialect>,
    pub(super) share: Share,
    /// By fingerprint, from earlier runs.
    stored: BTreeMap<u64, Progress>,
    spaces: Mutex<BTreeMap<BTreeSet<Theory>, Built>>,
}

pub(super) struct SpaceState {
    pub space: Space,
    pub dialect: Dialect,
    pub listing: Mutex<Listing>,
    pub near_identities: Mutex<NearIdentities>,
    pub listed_costs: Mutex<Costs>,
    pub near_costs: Mutex<Costs>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub progress: Progress,
    /// The sizes of which a job has taken formulas that it has not tested yet.
    pub taken: BTreeSet<usize>,
}

#[derive(Default)]
pub(super) struct Costs {
    checks: f64,
    seconds: f64,
    timeout_seconds: f64,
}

impl Enumeration {
    pub fn new(
        dialects: Vec<Dialect>,
        share: Share,
        stored: BTreeMap<u64, Progress>,
    ) -> Enumeration {
        Enumeration {
            dialects,
            share,
            stored,
            spaces: Mutex::default(),
        }
    }

    /// For each space that this run has been in: its fingerprint, its name and its progress.
    pub fn progress(&self) -> Vec<(u64, String, Progress)> {
        let spaces = self.spaces.lock();
        let built = spaces.values().filter_map(|it| it.get()?.as_ref());
        built
            .map(|it| {
                (
                    it.space.fingerprint,
                    it.space.name.clone(),
                    it.listing.lock().progress.clone(),
                )
            })
            .collect()
    }

    /// The focus is the same at every call.
    pub(super) fn space(
        &self,
        theories: BTreeSet<Theory>,
        focus: &[OpRef],
    ) -> Option<Arc<SpaceState>> {
        let listed = Vec::from_iter(theories.iter().copied());
        let built = self.spaces.lock().entry(theories).or_default().clone();
        let build = |dialect: &Dialect| {
            let space = Space::new(&listed, dialect, focus)?;
            let progress = self
                .stored
                .get(&space.fingerprint)
                .cloned()
                .unwrap_or_default();
            Some(Arc::new(SpaceState {
                space,
                dialect: dialect.clone(),
                listing: Mutex::new(Listing {
                    progress,
                    ..Listing::default()
                }),
                near_identities: Mutex::default(),
                listed_costs: Mutex::default(),
                near_costs: Mutex::default(),
            }))
        };
        built
            .get_or_init(|| self.dialects.iter().find_map(build))
            .clone()
    }
}

impl Default for Enumeration {
    fn default() -> Self {
        Enumeration::new(
            vec![Dialect::standard().clone()],
            Share {
                number: 0,
                count: 1,
            },
            BTreeMap::new(),
        )
    }
}

impl std::fmt::Debug for Enumeration {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Enumeration")
            .finish_non_exhaustive()
    }
}

impl SpaceState {
    pub fn listed_count(&self) -> u64 {
        self.listing
            .lock()
            .progress
            .values()
            .map(|it| it.tested)
            .sum()
    }
}

impl Costs {
    pub fn batch_size(&self) -> usize {
        let fitting = BATCH_TIME.as_secs_f64() * self.checks / self.seconds.max(1e-6);
        (fitting.min(4.0 * self.checks) as usize).clamp(BATCH_SIZES.0, BATCH_SIZES.1)
    }

    /// The share of its time that went to time-outs.
    pub fn waste(&self) -> f64 {
        self.timeout_seconds / (self.seconds + BATCH_TIME.as_secs_f64())
    }

    pub fn add(&mut self, outcomes: &[Outcome]) {
        let seconds = |is_counted: fn(&&Outcome) -> bool| {
            outcomes
                .iter()
                .filter(is_counted)
                .map(|it| it.cost)
                .sum::<Duration>()
                .as_secs_f64()
        };
        *self = Costs {
            checks: self.checks * FADING
                + outcomes.iter().filter(|it| !it.cost.is_zero()).count() as f64,
            seconds: self.seconds * FADING + seconds(|_| true),
            timeout_seconds: self.timeout_seconds * FADING + seconds(|it| it.has_timed_out),
        };
    }
}
