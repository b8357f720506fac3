//! Runs SMT solvers within limits and reads their replies. It never judges an answer.

#[cfg(not(target_os = "linux"))]
compile_error!("smtquake watches solver processes through Linux's /proc");

mod error;
mod family;
mod fault;
pub mod instrument;
pub mod interrupt;
pub mod options;
mod process;
mod product;
pub mod releases;
mod reply;
mod reuse;
pub mod secrets;
mod session;
mod solver;
mod spec;
mod stack;
pub mod tier;
pub mod tls;

pub use error::Error;
pub use family::{Family, Needs, ResourceCount, SelfChecks, suite, tracker};
pub use fault::FaultPlace;
pub use process::watchdog::temporary_script;
pub use process::{Ending, Limits, Run, run};
pub use product::Product;
pub use reply::responses as commands;
pub use reply::{
    Answer, CheckReply, Crash, Plan, Reply, fault_signal, present_signature, rejection_reason,
};
pub use reuse::{Counter, Transcript};
pub use session::{Pace, Served, Session};
pub use solver::{Solver, on_path};
