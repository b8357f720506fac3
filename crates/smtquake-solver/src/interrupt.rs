//! Turns Ctrl-C and similar signals into a request to stop, which every running call sees at once.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once, OnceLock};

use libc::{SIGHUP, SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static WAKER: OnceLock<UnixStream> = OnceLock::new();

/// Handles SIGINT, SIGTERM and SIGHUP from now on. Safe to call more than once.
///
/// If a handler cannot be installed, its signal ends the process, and the watchdog ends the solvers.
pub fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| drop(register()));
}

/// Whether one of the signals has arrived.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::SeqCst)
}

/// Becomes readable on a signal. Nobody reads it, so it wakes every thread that polls it.
pub(crate) fn waker() -> Option<&'static UnixStream> {
    WAKER.get()
}

fn register() -> io::Result<()> {
    let (reader, writer) = UnixStream::pair()?;
    // `nohup` ignores SIGHUP so that a campaign outlives its terminal.
    for signal in [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .filter(|&s| s != SIGHUP || !is_ignored(s))
    {
        let writer = writer.try_clone()?;
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
        signal_hook::low_level::pipe::register(signal, writer)?;
    }
    WAKER.get_or_init(|| reader);
    Ok(())
}

#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
