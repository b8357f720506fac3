//! Which lines and functions have run, by the counts that a gcov-built program wrote.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use smtquake_solver::instrument::{Edge, without_dots};
use walkdir::WalkDir;

/// The files for one call of gcov, whose output is held in memory.
const BATCH: usize = 16;

/// Whether each has run, by a hash of its place.
#[derive(Default)]
pub struct Covered {
    pub lines: HashMap<u64, bool>,
    pub functions: HashMap<u64, bool>,
    /// Those that tests reached, if the solver is instrumented.
    pub edges: Option<HashSet<Edge>>,
}

#[derive(Deserialize)]
struct Object {
    #[serde(default)]
    current_working_directory: PathBuf,
    files: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    file: PathBuf,
    lines: Vec<Line>,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Line {
    line_number: u32,
    count: f64,
}

#[derive(Deserialize)]
struct Function {
    start_line: u32,
    execution_count: f64,
}

impl Covered {
    /// `prefix` is the `GCOV_PREFIX` that the program ran with.
    pub fn read(prefix: &Path, gcov: &str) -> Result<Covered> {
        let found = WalkDir::new(prefix).into_iter().flatten();
        let entries = found.map(walkdir::DirEntry::into_path);
        let counts: Vec<PathBuf> = entries
            .filter(|path| path.extension().is_some_and(|it| it == "gcda"))
            .collect();
        for file in &counts {
            // gcov wants the compiler's notes beside the counts.
            let link = file.with_extension("gcno");
            let notes = Path::new("/").join(link.strip_prefix(prefix)?);
            ensure!(
                notes.is_file(),
                "{} is gone; the solver's build has to stay where it was made",
                notes.display()
            );
            let _ = std::os::unix::fs::symlink(notes, link);
        }
        let mut covered = Covered::default();
        for batch in counts.chunks(BATCH) {
            let output = Command::new(gcov)
                .args(["--json-format", "--stdout"])
                .args(batch)
                .output();
            let output = output.with_context(|| format!("cannot run {gcov}"))?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success(),
                "{gcov} failed; --gcov names that of the solver's compiler: {}",
                complaint.trim()
            );
            for object in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
                covered.add_object(
                    object.with_context(|| format!("cannot read what {gcov} printed"))?,
                );
            }
        }
        Ok(covered)
    }

    /// A header's lines count once, however many objects have them, and a template's instances are one function.
    fn add_object(&mut self, object: Object) {
        for Source {
            file,
            lines,
            functions,
        } in object.files
        {
            let path = without_dots(&object.current_working_directory.join(file));
            if path.starts_with("/usr/include") || path.starts_with("/usr/lib") {
                continue;
            }
            let place = |line: u32| {
                let mut hasher = DefaultHasher::new();
                (&path, line).hash(&mut hasher);
                hasher.finish()
            };
            add(
                &mut self.lines,
                lines
                    .iter()
                    .map(|it| (place(it.line_number), it.count > 0.0)),
            );
            add(
                &mut self.functions,
                functions
                    .iter()
                    .map(|it| (place(it.start_line), it.execution_count > 0.0)),
            );
        }
    }

    pub fn add(&mut self, other: &Covered) {
        if let Some(edges) = &other.edges {
            self.edges.get_or_insert_default().extend(edges);
        }
        add(
            &mut self.lines,
            other
                .lines
                .iter()
                .map(|(&place, &has_run)| (place, has_run)),
        );
        add(
            &mut self.functions,
            other
                .functions
                .iter()
                .map(|(&place, &has_run)| (place, has_run)),
        );
    }
}

fn add(places: &mut HashMap<u64, bool>, more: impl Iterator<Item = (u64, bool)>) {
    more.for_each(|(place, has_run)| *places.entry(place).or_default() |= has_run);
}
