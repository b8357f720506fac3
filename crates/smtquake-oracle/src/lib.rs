//! The oracle: what a solver is asked, and which of its replies are bugs.
//!
//! A [`Document`] or a case becomes an [`Invocation`] for one solver, executing that gives an [`Execution`], and
//! [`judge`] turns the executions of one script into [`Finding`]s.

mod batch;
mod check;
mod classify;
mod confirm;
mod document;
mod execution;
mod finding;
mod helper;
mod instances;
mod invocation;
mod judge;
mod models;
mod objection;
mod objectives;
mod oracles;
mod probe;
mod proof;
mod prover;
mod queries;
mod recording;
mod references;
mod target;
mod timed;
mod trial;
mod unjudged;
pub mod variation;
mod verdict;

pub use batch::{BatchRun, separator};
pub use classify::{classify, rate, rate_text};
pub use confirm::{Confirmed, confirm, confirm_after_earlier, confirm_flaky, confirm_steady};
pub use document::{Document, Variant, is_check};
pub use execution::{Execution, Profile, read_reply};
pub use finding::{Finding, Kind, Rate};
pub use helper::{Helper, SameSolver};
pub use instances::stored_instances;
pub use invocation::{
    Invocation, can_set, command_line_comment, is_thought_to_take, take_flags, takes_option,
    without_settings,
};
pub use judge::{Judgement, Subject, assess, judge};
pub use models::{
    ModelVerdict, Precision, is_sampled_sat, judge_model, judge_model_at, judge_model_within,
};
pub use oracles::optional::{Optional, slow_from};
pub use proof::{FalseStep, RuleCount, StepCounts, TriedSteps, wrong_answer_from_step};
pub use queries::core_script;
pub use references::ReferenceSolvers;
pub use target::{Spent, Target};
pub use timed::{Slowdown, Timed};
pub use trial::{Trial, try_document};
pub use unjudged::Unjudged;
pub use verdict::{Sought, Verdict, offered_models, verdict};
