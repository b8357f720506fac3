//! Where the libraries' messages go: notes to standard error, and the reasons for what was left out to a log.

use std::fmt;
use std::fs::File;
use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::console::note;

static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

pub fn install() {
    let _ = tracing::subscriber::set_global_default(Console);
}

/// Whether standard error gets the reasons too.
pub fn set_verbose(is_verbose: bool) {
    IS_VERBOSE.store(is_verbose, Ordering::Relaxed);
}

struct Console;

impl Subscriber for Console {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && metadata.target().starts_with("smtquake")
    }

    fn event(&self, event: &Event) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| message += &format!("{value:?}"));
        let level = *event.metadata().level();
        if level <= Level::INFO || (level == Level::DEBUG && IS_VERBOSE.load(Ordering::Relaxed)) {
            note(&message);
        }
    }

    // There are no spans.
    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
