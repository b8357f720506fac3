//! What the page says of an instrumented build: its edges over time, and the functions that never ran.

use std::collections::BTreeMap;

use serde::Serialize;
use smtquake_triage::store::EdgeRecord;

use super::plot::{self, Line};
use super::printable;

#[derive(Serialize)]
pub struct Reach {
    solver: String,
    edges: (u64, u64),
    functions: (usize, usize),
    pub line: Line,
    /// The paths of those in which nothing ran.
    unreached_folders: Vec<String>,
    /// Those with the most unreached functions first.
    folders: Vec<Folder>,
}

#[derive(Default, Serialize)]
struct Folder {
    path: String,
    functions: usize,
    unreached: usize,
    /// Each file's name, and its unreached functions with their lines.
    files: Vec<(String, String)>,
}

impl Reach {
    pub fn of(record: &EdgeRecord) -> Reach {
        let mut folders: BTreeMap<&str, Folder> = BTreeMap::new();
        for (path, file) in &record.files {
            let (path, name) = path.rsplit_once('/').unwrap_or((".", path));
            let folder = folders.entry(path).or_insert_with(|| Folder {
                path: printable(path),
                ..Folder::default()
            });
            folder.functions += file.functions;
            folder.unreached += file.unreached.len();
            let names = Vec::from_iter(
                file.unreached
                    .iter()
                    .map(|(line, name)| format!("{name}:{line}")),
            );
            folder.files.extend(
                (!names.is_empty()).then(|| (printable(name), printable(&names.join("  ")))),
            );
        }
        let mut folders = Vec::from_iter(folders.into_values().filter(|it| it.unreached > 0));
        let untouched = folders.iter().filter(|it| it.unreached == it.functions);
        let unreached_folders = untouched.map(|it| it.path.clone()).collect();
        folders.sort_by_key(|it| std::cmp::Reverse(it.unreached));
        Reach {
            solver: printable(&record.solver),
            edges: (record.reached, record.all),
            functions: record.functions(),
            line: plot::edges_over_time(record),
            unreached_folders,
            folders,
        }
    }
}
