//! Finding seeds, and reading one into a script that is safe to hand to a solver.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use smtquake_lang::read::read_script;
use smtquake_lang::{Command, Script};
use smtquake_solver::options;
use walkdir::WalkDir;

use super::{embedded, in_file, read_text};

#[derive(Clone)]
pub struct SeedFile {
    pub path: PathBuf,
    /// The text of a seed that is part of the program.
    embedded: Option<&'static str>,
}

impl SeedFile {
    pub fn at(path: PathBuf) -> SeedFile {
        SeedFile { path, embedded: None }
    }

    /// The seed's text, and its script without the options that are unsafe.
    pub fn read(&self) -> Result<(Cow<'static, str>, Script)> {
        let text = match self.embedded {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(read_text(&self.path)?),
        };
        let mut script = read_script(&text).map_err(|error| in_file(&self.path, &error))?;
        script.commands.retain(|command| match command {
            Command::SetOption(name, value) => options::is_safe(name, value) && name != "produce-models",
            _ => true,
        });
        Ok((text, script))
    }
}

/// The seeds at these paths, or with no path the embedded ones. Never empty.
pub fn find_seeds(paths: &[PathBuf]) -> Result<Vec<SeedFile>> {
    if paths.is_empty() {
        let seed = |&(name, text)| SeedFile { path: Path::new("built-in").join(name), embedded: Some(text) };
        return Ok(embedded::SEEDS.iter().map(seed).collect());
    }
    let (mut seeds, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let new = files_under(path)?.into_iter().filter(|file| seen.insert(file.clone()));
        seeds.extend(new.map(SeedFile::at));
    }
    Ok(seeds)
}

/// A folder's `.smt2` files at any depth, in order of name. Any other path stands for itself.
pub fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_script = |file: &PathBuf| {
        // macOS leaves a `._` companion beside each file of an archive.
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("smt2"))
            && file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"._"))
    };
    let files = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_map(|entry| {
        match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            // A broken link is kept, so that it is counted and explained with the other bad files.
            Err(error) => error.path().filter(|_| error.loop_ancestor().is_none()).map(Path::to_owned),
        }
    });
    let files: Vec<PathBuf> = files.filter(is_script).collect();
    ensure!(!files.is_empty(), "{} holds no .smt2 file", path.display());
    Ok(files)
}
