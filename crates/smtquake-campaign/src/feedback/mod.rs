//! Whether a case made a solver do something new. Such a case earns its turn a reward, and becomes a seed.

mod statistics;

use smtquake_oracle::Execution;

pub trait Feedback: Send {
    /// Whether this execution shows something for the first time. `None` if it holds nothing to go by.
    fn is_new(&mut self, execution: &Execution) -> Option<bool>;
}

/// Every kind, with nothing seen yet. Each solver has its own.
pub fn all() -> Vec<Box<dyn Feedback>> {
    vec![Box::new(statistics::Statistics::default())]
}
