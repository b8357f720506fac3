//! Finding scripts in folders and archives, and reading one into a seed that is safe to hand to a solver.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use smtquake_lang::read::read_source_within;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Command, Rng, Script};
use smtquake_solver::options;
use walkdir::WalkDir;

use super::archive::read_members;
use super::limits::{MAX_SCRIPT, MAX_SEED_NODES, MAX_SEED_TERM_BYTES, too_large};
use super::packing::{has_extension, read_file, unpacked_name};
use super::slice::slice;
use super::spool::{Spool, Spooled};
use super::{encoding, in_file, is_standard_stream};

/// In bytes. A solver takes longer over a larger seed than a turn has.
const LARGEST_WHOLE: usize = 1 << 20;

/// The seeds that are part of the program.
static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/seeds");

#[derive(Clone)]
pub struct SeedFile {
    /// For a member of an archive: the archive's path, and then its own.
    pub path: PathBuf,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Disk,
    Embedded(&'static str),
    Spool(Spooled),
    /// An archive or a member that cannot be read, and why. It counts as one bad file.
    Nowhere(String),
}

impl SeedFile {
    pub fn at(path: PathBuf) -> SeedFile {
        SeedFile {
            path,
            place: Place::Disk,
        }
    }

    /// Whether another command can read it by its path.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.place, Place::Disk)
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.place, Place::Embedded(_))
    }

    pub fn text(&self) -> Result<Cow<'static, str>> {
        self.text_within(MAX_SCRIPT)
    }

    pub(super) fn text_within(&self, most: u64) -> Result<Cow<'static, str>> {
        let (text, has_invalid_bytes) = self.decode_within(most)?;
        if has_invalid_bytes {
            encoding::refuse_invalid_atoms(&text).map_err(|error| in_file(&self.path, &error))?;
        }
        Ok(text)
    }

    pub(super) fn decode_within(&self, most: u64) -> Result<(Cow<'static, str>, bool)> {
        let bytes = match &self.place {
            Place::Embedded(text) => return Ok((Cow::Borrowed(text), false)),
            Place::Disk => read_file(&self.path, most),
            Place::Spool(spooled) if spooled.size <= most => spooled.read(),
            Place::Spool(_) => Err(io::Error::other(too_large(most))),
            Place::Nowhere(reason) => Err(io::Error::other(reason.clone())),
        };
        let bytes = bytes.with_context(|| format!("cannot read {}", self.path.display()))?;
        encoding::decode(&bytes)
            .map(|(text, has_invalid_bytes)| (text.into(), has_invalid_bytes))
            .map_err(|error| in_file(&self.path, &error))
    }

    /// The seed's text, and its script without the options that are unsafe.
    pub fn read(&self) -> Result<(Cow<'static, str>, Script)> {
        self.read_within(MAX_SCRIPT)
    }

    /// As `read`, for a seed of at most this many bytes.
    pub fn read_within(&self, most: u64) -> Result<(Cow<'static, str>, Script)> {
        self.script_of(self.text_within(most)?)
    }

    /// As `read_within`, but of a large seed only some of the assertions, others each time.
    pub fn read_slice(&self, most: u64, rng: &mut Rng) -> Result<(Cow<'static, str>, Script)> {
        let text = self.text_within(most)?;
        let forest = (text.len() > LARGEST_WHOLE)
            .then(|| Forest::read(&text))
            .transpose()
            .map_err(|error| in_file(&self.path, &error))?;
        let slice = forest.and_then(|forest| slice(&forest, rng));
        // A slice can lack what only a reader of sorts would see that it needs.
        slice
            .and_then(|slice| self.script_of(slice.into()).ok())
            .map_or_else(|| self.script_of(text), Ok)
    }

    fn script_of(&self, text: Cow<'static, str>) -> Result<(Cow<'static, str>, Script)> {
        let source = Forest::read_within(&text, MAX_SEED_NODES)
            .and_then(|forest| read_source_within(&forest, MAX_SEED_TERM_BYTES));
        let mut script = source.map_err(|error| in_file(&self.path, &error))?.script;
        script.commands.retain(|command| match command {
            Command::SetOption(name, value) => {
                options::is_safe(name, value) && name != "produce-models"
            }
            _ => true,
        });
        Ok((text, script))
    }
}

/// The seeds at these paths, or with no path the embedded ones. Never empty.
pub fn find_seeds(paths: &[PathBuf]) -> Result<Vec<SeedFile>> {
    if paths.is_empty() {
        let mut files: Vec<_> = BUILT_IN.files().collect();
        files.sort_by_key(|file| file.path().file_stem());
        let seed = |file: &'static include_dir::File<'static>| SeedFile {
            path: Path::new("built-in").join(file.path()),
            place: Place::Embedded(file.contents_utf8().unwrap_or_default()),
        };
        return Ok(files.into_iter().map(seed).collect());
    }
    ensure_present(paths)?;
    let (mut seeds, mut seen) = (find_scripts(paths)?, HashSet::new());
    seeds.retain(|seed| seen.insert(seed.path.clone()));
    Ok(seeds)
}

pub fn ensure_present(paths: &[PathBuf]) -> Result<()> {
    for path in paths.iter().filter(|it| !is_standard_stream(it)) {
        path.metadata()
            .with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(())
}

/// The scripts in folders and archives at any depth, in order of name. Any other path stands for itself.
pub fn find_scripts(paths: &[PathBuf]) -> Result<Vec<SeedFile>> {
    let (mut scripts, mut spool) = (Vec::new(), None);
    for path in paths {
        let before = scripts.len();
        for file in if path.is_dir() {
            files_under(path)
        } else {
            vec![path.clone()]
        } {
            // A pipe gives its text once.
            let is_stream =
                is_standard_stream(&file) || file.metadata().is_ok_and(|it| !it.is_file());
            if !is_archive(&file) && !is_stream {
                scripts.push(SeedFile::at(file));
                continue;
            }
            let spool = match &mut spool {
                Some(spool) => spool,
                None => spool.insert(Spool::new().context("cannot create a temporary file")?),
            };
            let members = match is_archive(&file) {
                true => read_members(&file, is_script, spool),
                false => read_file(&file, MAX_SCRIPT)
                    .and_then(|bytes| Ok(vec![(file.clone(), Ok(spool.add(&bytes)?))])),
            };
            for (path, member) in
                members.unwrap_or_else(|error| vec![(file, Err(error.to_string()))])
            {
                scripts.push(SeedFile {
                    path,
                    place: member.map_or_else(Place::Nowhere, Place::Spool),
                });
            }
        }
        ensure!(
            scripts.len() > before,
            "{} holds no .smt2 file",
            path.display()
        );
    }
    Ok(scripts)
}

/// The one script that a path stands for.
pub(super) fn only_script(path: &Path) -> Result<SeedFile> {
    if !is_archive(path) {
        return Ok(SeedFile::at(path.to_owned()));
    }
    match &find_scripts(&[path.to_owned()])?[..] {
        [script] => Ok(script.clone()),
        [
            ..,
            fault @ SeedFile {
                place: Place::Nowhere(_),
                ..
            },
        ] => Ok(fault.clone()),
        scripts => bail!(
            "{} holds {} scripts, and this command takes one",
            path.display(),
            scripts.len()
        ),
    }
}

fn is_script(path: &Path) -> bool {
    // macOS leaves a `._` companion beside each file of an archive.
    has_extension(&unpacked_name(path), &["smt2"])
        && path
            .file_name()
            .is_some_and(|name| !name.as_encoded_bytes().starts_with(b"._"))
}

fn is_archive(path: &Path) -> bool {
    has_extension(&unpacked_name(path), &["tar", "tgz", "txz", "tzst"])
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let files = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_map(|entry| {
            match entry {
                Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
                // A broken link is kept, so that it is counted and explained with the other bad files.
                Err(error) => error
                    .path()
                    .filter(|_| error.loop_ancestor().is_none())
                    .map(Path::to_owned),
            }
        });
    files
        .filter(|file| is_script(file) || is_archive(file))
        .collect()
}
