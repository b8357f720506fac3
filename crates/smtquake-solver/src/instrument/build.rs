//! What an instrumented solver says of itself as it starts.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use rustix::fs::{MemfdFlags, memfd_create};
use sha2::{Digest, Sha256};

use super::{Instrumentation, SourceMap};

/// Far above what any solver has, and within what an `Edge` can name.
const MOST_BYTES: usize = 1 << 28;

/// An instrumented program or library.
#[derive(Debug, PartialEq)]
pub(super) struct Module {
    pub path: String,
    pub edges: usize,
    /// Of its counters, in whole pages, and where they start among all.
    pub bytes: usize,
    pub offset: usize,
}

#[derive(Debug)]
pub struct Build {
    pub instrumentation: Instrumentation,
    pub(super) modules: Vec<Module>,
    /// The same for each copy of these files, and another for a build whose edges mean something else.
    pub id: String,
    source_map: OnceLock<Result<SourceMap, String>>,
}

/// A file in memory, and the path by which our children open it.
pub(super) fn shared_file() -> io::Result<(File, String)> {
    let file = memfd_create("smtquake", MemfdFlags::CLOEXEC)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file.into(), path))
}

/// Where each module of a process writes a line about itself.
pub(crate) struct Description {
    _file: File,
    path: String,
}

impl Description {
    pub fn new() -> io::Result<Description> {
        shared_file().map(|(_file, path)| Description { _file, path })
    }

    pub fn variable(&self) -> (String, String) {
        ("SMTQUAKE_DESCRIBE".into(), self.path.clone())
    }

    /// `None` if no process that had the variable was instrumented.
    pub fn into_build(self) -> Option<Build> {
        Build::read(&fs::read_to_string(&self.path).ok()?)
    }
}

impl Build {
    /// Each line is `INSTRUMENTATION EDGES BYTES PATH`.
    pub(super) fn read(description: &str) -> Option<Build> {
        let (mut instrumentation, mut modules) = (Instrumentation::default(), Vec::new());
        description.lines().next()?;
        for line in description.lines() {
            let mut words = line.splitn(4, ' ');
            let own = Instrumentation::parse(words.next()?)?;
            instrumentation.checks.extend(own.checks);
            let (edges, bytes) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            let module = Module {
                path: words.next()?.to_owned(),
                edges,
                bytes,
                offset: 0,
            };
            modules.extend((0 < edges && edges <= bytes && bytes < MOST_BYTES).then_some(module));
        }
        // By size first, so that the order is the same wherever the files lie.
        modules.sort_by(|a, b| (a.edges, &a.path).cmp(&(b.edges, &b.path)));
        modules.dedup();
        let (mut offset, mut hash) = (0, Sha256::new());
        for module in &mut modules {
            module.offset = offset;
            offset += module.bytes;
            let size = fs::metadata(&module.path).map_or(0, |it| it.len());
            hash.update(format!("{} {size} ", module.edges));
        }
        instrumentation.has_coverage = !modules.is_empty();
        (offset < MOST_BYTES).then(|| Build {
            instrumentation,
            modules,
            id: hex::encode(&hash.finalize()[..6]),
            source_map: OnceLock::new(),
        })
    }

    pub fn edge_count(&self) -> usize {
        self.modules.iter().map(|module| module.edges).sum()
    }

    /// Every `Edge` is below this.
    pub fn edge_bound(&self) -> usize {
        self.modules.iter().map(|module| module.bytes).sum()
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.modules.iter().map(|module| module.path.as_str())
    }

    /// It takes seconds to read, once. The error is a clause for the user.
    pub fn source_map(&self) -> Result<&SourceMap, &str> {
        let map = self
            .source_map
            .get_or_init(|| SourceMap::read(&self.modules));
        map.as_ref().map_err(String::as_str)
    }
}

#[test]
fn a_module_counts_once_however_many_processes_load_it() {
    let lines = "assertions 5000 8192 /a b/lib.so\ncoverage 10 4096 /main\n".repeat(2);
    let build = Build::read(&lines).unwrap();
    assert_eq!((build.edge_count(), build.edge_bound()), (5010, 12288));
    assert_eq!(
        (&*build.modules[1].path, build.modules[1].offset),
        ("/a b/lib.so", 4096)
    );
    assert_eq!(build.instrumentation.to_string(), "assertions");

    let without_edges = Build::read("address+no-coverage 0 4096 /main\n").unwrap();
    assert!(!without_edges.instrumentation.has_coverage);
    assert!(Build::read("").is_none() && Build::read("coverage many\n").is_none());
}
