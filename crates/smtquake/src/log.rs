//! Where the libraries' messages go: notes to standard error, and the reasons for what was left out to a log.

use std::fmt;
use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use smtquake_solver::secrets::Secrets;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::console::note;

static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

/// The campaign's `debug.log`, with the secrets to keep out of it.
static FILE: Mutex<Option<(File, Secrets)>> = Mutex::new(None);
/// In bytes. A campaign can reject thousands of cases for one reason.
const LARGEST_LOG: u64 = 16 << 20;

/// From now on, all messages are added to the log in this campaign's folder. Without one, only that log is lost.
pub fn keep_in(campaign: &Path, secrets: Secrets) {
    let path = campaign.join("debug.log");
    let file =
        (!path.is_symlink()).then(|| File::options().append(true).create(true).open(&path).ok());
    *FILE.lock() = file.flatten().map(|file| (file, secrets));
}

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
        if let Some((file, secrets)) = &mut *FILE.lock()
            && file.metadata().is_ok_and(|it| it.len() < LARGEST_LOG)
        {
            let time = humantime::format_rfc3339_seconds(SystemTime::now());
            let _ = file.write_all(format!("{time} {}\n", secrets.hide(&message)).as_bytes());
        }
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
