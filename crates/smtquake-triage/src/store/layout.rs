//! The names that a campaign gives its own files. Anything else in its folder is the user's, and is left alone.

use std::fs;
use std::path::{Path, PathBuf};

use smtquake_files::output::PART_PREFIX;
use smtquake_files::records::digest;

use crate::BugId;

pub const BUGS: &str = "bugs";

/// A folder whose files are named by a hash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hashed {
    pub folder: &'static str,
    digits: usize,
    extension: &'static str,
    /// Whether the hash is that of the file's own text, so that an edit shows.
    is_of_content: bool,
}

pub const SEEDS: Hashed = Hashed {
    folder: "seeds",
    digits: 12,
    extension: "smt2",
    is_of_content: true,
};
pub const MODELS: Hashed = Hashed {
    folder: "models",
    digits: 32,
    extension: "model",
    is_of_content: false,
};
pub const QUEUE: Hashed = Hashed {
    folder: "queue",
    digits: 12,
    extension: "json",
    is_of_content: false,
};
pub const UNCONFIRMED: Hashed = Hashed {
    folder: "unconfirmed",
    digits: 12,
    extension: "smt2",
    is_of_content: true,
};
pub const EDGES: Hashed = Hashed {
    folder: "edges",
    digits: 12,
    extension: "json",
    is_of_content: false,
};
pub const ALL_HASHED: [Hashed; 5] = [SEEDS, MODELS, QUEUE, UNCONFIRMED, EDGES];

impl Hashed {
    /// The file for this text.
    pub fn path(self, campaign: &Path, text: &str) -> PathBuf {
        self.named(campaign, digest(text, self.digits))
    }

    pub fn named(self, campaign: &Path, hash: impl ToString) -> PathBuf {
        let stem = campaign.join(self.folder).join(hash.to_string());
        stem.with_extension(self.extension)
    }

    /// In order of name.
    pub fn files(self, campaign: &Path) -> Vec<PathBuf> {
        let is_ours = |path: &PathBuf| {
            let parts = name_of(path).split_once('.');
            parts.is_some_and(|(hash, extension)| {
                is_hash(hash, self.digits) && extension == self.extension
            }) && path.symlink_metadata().is_ok_and(|it| it.is_file())
        };
        let all = entries(&campaign.join(self.folder)).into_iter();
        all.filter(is_ours).collect()
    }

    /// Leaves a file that someone has edited. Says whether it went.
    pub fn remove(self, path: &Path) -> bool {
        let is_as_written = |text: String| name_of(path).starts_with(&digest(&text, self.digits));
        (!self.is_of_content || fs::read_to_string(path).is_ok_and(is_as_written))
            && fs::remove_file(path).is_ok()
    }
}

/// In order of name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = listing.map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Empty if it is not UTF-8, as none of ours is.
pub fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// The bug or the queued finding that a folder or file is named for.
pub fn id_of(path: &Path) -> Option<BugId> {
    name_of(path).trim_end_matches(".json").parse().ok()
}

fn is_hash(text: &str, digits: usize) -> bool {
    text.len() == digits
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether it is a file that we were writing when a run was killed.
pub fn is_part(path: &Path) -> bool {
    let random = name_of(path).strip_prefix(PART_PREFIX);
    random.is_some_and(|it| it.len() == 6 && it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// `trigger-HASH`, and then `.smt2`, `.out`, `.sh`, `.model` or `.K.model`.
pub fn is_trigger_file(path: &Path) -> bool {
    let parts = name_of(path)
        .strip_prefix("trigger-")
        .and_then(|rest| rest.split_once('.'));
    parts.is_some_and(|(hash, extension)| {
        let is_later_model = extension
            .strip_suffix(".model")
            .is_some_and(|check| check.parse::<u32>().is_ok());
        is_hash(hash, 8) && (["smt2", "out", "sh", "model"].contains(&extension) || is_later_model)
    })
}

#[test]
fn a_user_s_names_are_not_taken_for_ours() {
    let ours = |name: &str| is_trigger_file(Path::new(name)) || is_part(Path::new(name));
    assert!(
        [
            "trigger-0123abcd.smt2",
            "trigger-0123abcd.2.model",
            ".part-Ab3xYz"
        ]
        .into_iter()
        .all(ours)
    );
    let theirs = [
        "trigger-notes.md",
        "trigger-0123abcd.smt2.bak",
        "trigger-0123abcd.mine.model",
        ".part-of-it",
    ];
    assert!(!theirs.into_iter().any(ours));
}
