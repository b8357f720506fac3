//! The corpus of SMT-LIB files beside the workspace.

use std::fs;
use std::path::{Path, PathBuf};

pub struct File {
    /// The path inside the corpus.
    pub name: String,
    pub text: String,
}

/// `$SMTQUAKE_CORPUS`, or `../shared/corpus` from the workspace's root.
fn root() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    std::env::var_os("SMTQUAKE_CORPUS").map_or_else(beside, PathBuf::from)
}

/// The `.smt2` files under a folder of the corpus, by name.
pub fn files(folder: &str) -> Vec<File> {
    let root = root();
    let (mut pending, mut files) = (vec![root.join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path
            .extension()
            .is_some_and(|extension| extension == "smt2")
        {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            files.push(File {
                name,
                text: String::from_utf8_lossy(&fs::read(&path).unwrap()).into(),
            });
        } else if path.is_dir() {
            pending.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        }
    }
    assert!(
        !files.is_empty(),
        "no .smt2 file is under {}",
        root.join(folder).display()
    );
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}
