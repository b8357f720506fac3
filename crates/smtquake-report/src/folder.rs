//! The folder `report/`, which users write in too. A record of digests tells our files from theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};
use smtquake_files::records::digest;
use tempfile::TempDir;

use super::dossier::File;
use super::regression::TriedTests;
use super::unrecorded;

const RECORD: &str = ".smtquake-report.json";
const STAGING_PREFIX: &str = ".smtquake-staging-";
/// Where the files of a report with no record are copied before they are replaced.
const PREVIOUS: &str = "previous";

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    /// What we wrote under each name. A name has two digests while its file is being replaced.
    files: BTreeMap<String, BTreeSet<String>>,
    #[serde(default)]
    tried_tests: TriedTests,
}

pub struct Folder {
    path: PathBuf,
    record: Record,
    has_record: bool,
    _lock: fs::File,
}

#[derive(Default)]
pub struct Published {
    /// Where each file is, by the name that was asked for.
    pub paths: BTreeMap<String, PathBuf>,
    /// The user's files that stand where ours would.
    pub kept: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub errors: Vec<String>,
}

impl Folder {
    /// Waits for any other report that is being written there.
    pub fn open(path: &Path) -> Result<Folder> {
        match fs::create_dir(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created.with_context(|| format!("cannot create {}", path.display()))?,
        }
        ensure!(
            is_folder(path),
            "{} is a link or a file, and not a folder; move it away",
            path.display()
        );
        let lock =
            fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        // Some file systems have no locks.
        let _ = flock(&lock, FlockOperation::LockExclusive);
        let record =
            text_of(&path.join(RECORD)).and_then(|text| serde_json::from_str::<Record>(&text).ok());
        let has_record = record.is_some();
        Ok(Folder {
            path: path.to_owned(),
            record: record.unwrap_or_default(),
            has_record,
            _lock: lock,
        })
    }

    pub fn tried_tests(&mut self) -> &mut TriedTests {
        &mut self.record.tried_tests
    }

    /// Puts these files in the place of the old report, but spares the old files of the bugs that `spares` names.
    /// All that needs room on the disk is done before the first old file is touched.
    pub fn publish(mut self, files: &[File], spares: impl Fn(&str) -> bool) -> Result<Published> {
        let staging = Staging::new(&self.path)?;
        let mut published = Published::default();
        let copies = if self.has_record {
            None
        } else {
            self.adopt_unrecorded(&staging)?
        };

        let (mut moves, mut current) = (Vec::new(), BTreeMap::new());
        for file in files {
            if let Some(obstacle) = self.obstacle(&file.name) {
                published.errors.push(format!(
                    "nothing is written in {obstacle}: it is a link or a file"
                ));
                continue;
            }
            let name = self.free_name(file);
            let (wanted, path) = (self.path.join(&file.name), self.path.join(&name));
            if path != wanted {
                let (theirs, ours) = (wanted.display(), path.display());
                published.notes.push(format!(
                    "kept {theirs}, which is not as we wrote it; ours is {ours}"
                ));
                published.kept.push(wanted);
            }
            if text_of(&path).as_ref() != Some(&file.text) {
                moves.push((staging.add(&file.text, &path)?, path.clone()));
            }
            current.insert(name, BTreeSet::from([fingerprint(&file.text)]));
            published.paths.insert(file.name.clone(), path);
        }
        published.errors.dedup();

        let is_spared = |name: &str| {
            name.strip_prefix("bugs/")
                .and_then(|it| it.split('/').next())
                .is_some_and(&spares)
        };
        let recorded = self.record.files.keys();
        let old = recorded.filter(|name| !current.contains_key(*name));
        let replaceable = old.filter(|name| self.is_ours(name) && !is_spared(name));
        let stale: Vec<String> = replaceable.cloned().collect();
        let (mut during, mut after) = (self.record.clone(), self.record.clone());
        after
            .files
            .retain(|name, _| !stale.contains(name) && self.path.join(name).exists());
        for (name, digests) in current {
            let entry = during.files.entry(name.clone()).or_default();
            entry.extend(digests.clone());
            after.files.insert(name, digests);
        }
        let record = self.path.join(RECORD);
        let during = staging.add(&serde_json::to_string_pretty(&during)?, &record)?;
        let after = staging.add(&serde_json::to_string_pretty(&after)?, &record)?;
        for folder in moves.iter().filter_map(|(_, path)| path.parent()) {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }

        if let Some(copies) = copies {
            let mut names = (1..)
                .map(|number| format!("{PREVIOUS}-{number}"))
                .map(|it| self.path.join(it));
            let previous = names
                .find(|path| path.symlink_metadata().is_err())
                .unwrap_or_default();
            rename(&copies, &previous)?;
            published.notes.push(format!(
                "the old report does not say which of its files were edited, so {} has a copy of it",
                previous.display()
            ));
        }
        rename(&during, &record)?;
        // The page comes first in the list, and links to the others.
        moves
            .iter()
            .rev()
            .try_for_each(|(staged, path)| rename(staged, path))?;
        stale.iter().for_each(|name| self.remove(name));
        rename(&after, &record)?;
        Ok(published)
    }

    /// Takes an earlier version's files for ours. Gives the staged folder that has a copy of each.
    fn adopt_unrecorded(&mut self, staging: &Staging) -> Result<Option<PathBuf>> {
        let copies = staging.0.path().join(PREVIOUS);
        let files = unrecorded::our_files(&self.path);
        for file in &files {
            let copy = copies.join(&file.name);
            fs::create_dir_all(copy.parent().unwrap_or(&copies))?;
            rename(
                &staging.add(&file.text, &self.path.join(&file.name))?,
                &copy,
            )?;
            self.record
                .files
                .insert(file.name.clone(), BTreeSet::from([fingerprint(&file.text)]));
        }
        Ok((!files.is_empty()).then_some(copies))
    }

    /// What stands on the way to a name in place of a folder.
    fn obstacle(&self, name: &str) -> Option<String> {
        let folders = name
            .match_indices('/')
            .map(|(end, _)| self.path.join(&name[..end]));
        let mut present = folders.filter(|path| path.symlink_metadata().is_ok());
        present
            .find(|path| !is_folder(path))
            .map(|path| path.display().to_string())
    }

    /// Whether we wrote it, and it is unchanged. A record may come from anywhere, so its names are checked.
    fn is_ours(&self, name: &str) -> bool {
        let is_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let is_recorded = |digests: &BTreeSet<String>| {
            text_of(&self.path.join(name)).is_some_and(|text| digests.contains(&fingerprint(&text)))
        };
        is_inside
            && self.obstacle(name).is_none()
            && self.record.files.get(name).is_some_and(is_recorded)
    }

    /// The first of `report.md`, `report.new.md`, `report.new2.md` and so on that holds nothing of the user's.
    fn free_name(&self, file: &File) -> String {
        let (stem, extensions) = file.name.split_once('.').unwrap_or((&file.name, ""));
        let mut names = (0..).map(|number| match number {
            0 => file.name.clone(),
            1 => format!("{stem}.new.{extensions}"),
            _ => format!("{stem}.new{number}.{extensions}"),
        });
        let is_free = |name: &String| {
            let path = self.path.join(name);
            path.symlink_metadata().is_err()
                || self.is_ours(name)
                || text_of(&path).as_ref() == Some(&file.text)
        };
        names.find(is_free).unwrap_or_default()
    }

    /// Also removes the folders that this leaves empty.
    fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path.join(name));
        for (end, _) in name.rmatch_indices('/') {
            let _ = fs::remove_dir(self.path.join(&name[..end]));
        }
    }
}

/// A hidden folder in which the new report is made whole.
struct Staging(TempDir);

impl Staging {
    fn new(folder: &Path) -> Result<Staging> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        // A run that was killed has left its own.
        for entry in
            entries.filter(|it| it.file_name().to_string_lossy().starts_with(STAGING_PREFIX))
        {
            let _ = fs::remove_dir_all(entry.path());
        }
        let staging = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .tempdir_in(folder);
        Ok(Staging(staging.with_context(|| {
            format!("cannot write to {}", folder.display())
        })?))
    }

    /// Writes what will replace `target`, with that file's permissions.
    fn add(&self, text: &str, target: &Path) -> Result<PathBuf> {
        let write = || -> std::io::Result<PathBuf> {
            let created = tempfile::Builder::new()
                .make_in(self.0.path(), |path| fs::File::create_new(path))?;
            let (mut file, path) = created.keep()?;
            if let Some(old) = target.symlink_metadata().ok().filter(fs::Metadata::is_file) {
                file.set_permissions(old.permissions())?;
            }
            file.write_all(text.as_bytes())?;
            file.sync_data()?;
            Ok(path)
        };
        write().with_context(|| {
            format!(
                "cannot write {}, so the old report is as it was",
                target.display()
            )
        })
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot write {}", to.display()))
}

fn fingerprint(text: &str) -> String {
    digest(text, 32)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

/// Of a plain file. A link is the user's, whatever it leads to.
pub fn text_of(path: &Path) -> Option<String> {
    let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file);
    metadata.and_then(|_| fs::read_to_string(path).ok())
}
