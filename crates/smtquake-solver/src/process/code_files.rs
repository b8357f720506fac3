//! Finds the files that hold a command's code: the programs, scripts and libraries behind any wrappers.
//!
//! The command runs once. The loader logs the libraries of each process. But it does not name scripts, and static
//! programs have no loader, so we also look at the processes in /proc. They may live for only a millisecond, so
//! two named pipes hold them until we have looked: one that the loader tries to preload, and the input file.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use rustix::fs::{CWD, FileType, Mode, mknodat};

use super::watchdog::temporary_script;
use super::{Launch, Limits, members, run_with};
use crate::solver::utf8;
use crate::spec::search_path;

/// What a slower command has loaded by then is kept.
const RUN_TIME: Duration = Duration::from_secs(3);
const LOOK_INTERVAL: Duration = Duration::from_micros(500);
/// The longest tick of the clock that dates files.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);

/// Programs, scripts, and Java's archives and classes.
const CODE_STARTS: [&[u8]; 4] = [b"\x7fELF", b"#!", b"PK\x03\x04", b"\xca\xfe\xba\xbe"];
const SCRIPT_EXTENSIONS: [&str; 9] = ["sh", "bash", "py", "pyc", "pl", "rb", "js", "lua", "wasm"];

/// Runs `command` on a file with `input`. Files that the run itself writes are left out.
pub(crate) fn find(command: &[String], input: &str) -> io::Result<BTreeSet<PathBuf>> {
    // The watchdog knows our temporary files by how their names start.
    let sibling = temporary_script()?;
    let folder = tempfile::Builder::new()
        .prefix(sibling.file_stem().unwrap_or_default())
        .tempdir()?;
    let [preload, script, log] =
        ["preload", "input.smt2", "loader"].map(|name| folder.path().join(name));
    make_pipe(&preload)?;
    make_pipe(&script)?;
    let preloads = format!(
        "{} {}",
        env::var("LD_PRELOAD").unwrap_or_default(),
        utf8(&preload)?
    );
    let environment = [
        ("LD_PRELOAD", preloads),
        ("LD_DEBUG", "libs".into()),
        ("LD_DEBUG_OUTPUT", utf8(&log)?),
    ]
    .map(|(name, value)| (name.to_owned(), value));
    let mark = format!("LD_DEBUG_OUTPUT={}", utf8(&log)?);
    let with_input = [command, &[utf8(&script)?]].concat();

    let started = SystemTime::now();
    thread::sleep(FILE_CLOCK_TICK);
    let mut files: BTreeSet<PathBuf> = command
        .iter()
        .flat_map(|word| named_by(word.as_ref(), "".as_ref()))
        .collect();
    thread::scope(|scope| {
        let launch = Launch {
            folder: None,
            command: &with_input,
            environment: &environment,
        };
        let limits = Limits {
            time: RUN_TIME,
            output: 1 << 20,
            ..Limits::default()
        };
        let run = thread::Builder::new()
            .spawn_scoped(scope, move || run_with(launch, &limits, Duration::MAX))?;
        while !run.is_finished() {
            for (path, content) in [(&preload, ""), (&script, input)] {
                // This succeeds only while a process waits at the other end.
                let Ok(mut pipe) = open_without_waiting(path, OpenOptions::new().write(true))
                else {
                    continue;
                };
                for pid in members::with_environment_entry(&mark) {
                    files.extend(of_process(
                        &Path::new("/proc").join(pid.as_raw_nonzero().to_string()),
                    ));
                }
                // The next reader gets a pipe of its own, so that this one sees the end of its input.
                make_pipe(path)?;
                // The reader may have gone, having wanted only the file's name.
                let _ = pipe.write_all(content.as_bytes());
            }
            thread::sleep(LOOK_INTERVAL);
        }
        io::Result::Ok(())
    })?;
    files.extend(logged_libraries(folder.path())?);

    let during_run = started..SystemTime::now();
    files.retain(|file| {
        is_code(file) && changed_at(file).is_some_and(|time| !during_run.contains(&time))
    });
    Ok(files)
}

/// Puts a new named pipe in the place of any old one, in one step.
fn make_pipe(path: &Path) -> io::Result<()> {
    let new = path.with_extension("new");
    mknodat(CWD, &new, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?;
    fs::rename(new, path)
}

fn open_without_waiting(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.custom_flags(libc::O_NONBLOCK).open(path)
}

/// What it has mapped, and what its arguments name.
fn of_process(process: &Path) -> Vec<PathBuf> {
    let read = |name| fs::read(process.join(name)).unwrap_or_default();
    let (maps, arguments) = (read("maps"), read("cmdline"));
    let mapped = maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let path = &line[memchr::memchr(b'/', line)?..];
        Some(PathBuf::from(OsStr::from_bytes(path)))
    });
    let folder = fs::read_link(process.join("cwd")).unwrap_or_default();
    let named = arguments
        .split(|&byte| byte == 0)
        .flat_map(|word| named_by(OsStr::from_bytes(word), &folder));
    mapped.chain(named).collect()
}

/// The files that a word may name: as a path, as a program on PATH, or in a list such as Java's class path.
fn named_by(word: &OsStr, folder: &Path) -> Vec<PathBuf> {
    let paths = env::split_paths(word).chain([word.into()]);
    let paths = paths.filter_map(|path| std::path::absolute(folder.join(path)).ok());
    paths.chain(word.to_str().and_then(search_path)).collect()
}

fn logged_libraries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    let logs = fs::read_dir(folder)?.flatten();
    for log in logs.filter(|entry| entry.path().is_file()) {
        let text = fs::read(log.path())?;
        for line in String::from_utf8_lossy(&text).lines() {
            libraries.extend(
                line.split_once("calling init: ")
                    .and_then(|(_, path)| std::path::absolute(path).ok()),
            );
        }
    }
    Ok(libraries)
}

/// Tells code from the logs and data that a command also names or maps.
fn is_code(file: &Path) -> bool {
    let has_code_start = || {
        let mut start = [0; 4];
        let read = open_without_waiting(file, OpenOptions::new().read(true))
            .and_then(|mut it| it.read(&mut start));
        read.is_ok() && CODE_STARTS.iter().any(|known| start.starts_with(known))
    };
    let is_script = file
        .extension()
        .is_some_and(|own| SCRIPT_EXTENSIONS.iter().any(|known| own == *known));
    file.is_file() && (is_script || has_code_start())
}

fn changed_at(file: &Path) -> Option<SystemTime> {
    let file = fs::metadata(file).ok()?;
    let since_epoch = Duration::new(
        file.ctime().try_into().ok()?,
        file.ctime_nsec().try_into().ok()?,
    );
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}
