//! Tests of the whole crate, in one program so that they link once.

mod crashes;
mod faults;
mod opening;
mod options;
mod processes;
mod releases;
mod replies;
mod reuse;
mod support;
