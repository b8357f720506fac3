//! Whether a case made a solver do something new. Such a case earns its turn a reward, and becomes a seed.

mod edges;
mod names;
mod statistics;

use std::str::FromStr;
use std::sync::Arc;

use smtquake_oracle::Execution;

use crate::reach::{Reach, Trace};
pub use edges::Worth;
pub use names::NameYields;

/// What steers a campaign. Where a solver does not have one, the one before it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Steering {
    None,
    Statistics,
    Edges,
    #[default]
    Changes,
}

impl Steering {
    pub const NAMES: [&str; 4] = ["none", "statistics", "edges", "changes"];
}

impl FromStr for Steering {
    type Err = String;

    fn from_str(name: &str) -> Result<Steering, String> {
        let all = [
            Steering::None,
            Steering::Statistics,
            Steering::Edges,
            Steering::Changes,
        ];
        let position = Steering::NAMES.iter().position(|it| *it == name);
        position
            .map(|it| all[it])
            .ok_or_else(|| format!("it is one of {}", Steering::NAMES.join(", ")))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Observation {
    /// How much was new: about 1 for a good find.
    pub gain: f64,
    /// From 0 to 1: how well it ran the changes that most need tests.
    pub nearness: f64,
    /// Whether the case does something that no seed does.
    pub should_be_kept: bool,
    /// Whether it is one of the few that have run some change, and so worth keeping even if it gave no answer.
    pub runs_rare_change: bool,
    /// Of a case that found next to nothing: how many such in a row should end its turn.
    pub patience: Option<u32>,
}

pub trait Feedback: Send {
    /// `None` if the execution holds nothing to go by.
    fn observe(&mut self, execution: &Execution, trace: &Trace) -> Option<Observation>;

    /// Notes that the case is a seed now, and says how promising it is beside the others.
    fn keep(&mut self, _: &Execution, _: &Trace) -> Option<Worth> {
        None
    }
}

/// The one that a solver gets, with nothing seen yet.
pub fn for_solver(
    steering: Steering,
    reach: Option<&Arc<Reach>>,
    has_corpus: bool,
) -> Option<Box<dyn Feedback>> {
    match (steering, reach) {
        (Steering::None, _) => None,
        (Steering::Statistics, _) | (_, None) => Some(Box::new(statistics::Statistics::default())),
        (_, Some(reach)) => Some(Box::new(edges::Edges::new(
            reach,
            steering == Steering::Changes,
            has_corpus,
        ))),
    }
}
