//! The folder of cases. A list of checksums in it tells the files of earlier runs from the user's own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use smtquake_files::output::{Readers, file_id, present_contents, replace};

const LIST: &str = ".smtquake-generated";
const HEADING: &str =
    "# `smtquake generate` replaces a file here only while it has its SHA-256 hash below.\n";

pub struct CaseFolder {
    path: PathBuf,
    readers: Readers,
    /// By file name. After a run that was killed, a file can have either of two hashes.
    hashes: BTreeMap<String, BTreeSet<String>>,
    /// The names of the files that each case had before this run.
    earlier_files: BTreeMap<usize, Vec<String>>,
    /// The list, open for adding to from the first case on.
    list: Option<File>,
}

impl CaseFolder {
    /// Writes nothing, and refuses a folder in which `count` cases would replace a seed or a user's file.
    pub fn claim(path: &Path, count: usize, seeds: &[&Path]) -> Result<CaseFolder> {
        let readers = Readers::of(seeds.iter().copied());
        let hashes = read_list(&path.join(LIST))?;
        let earlier_files = case_files(path, count)?;
        let folder = CaseFolder {
            path: path.to_owned(),
            readers,
            hashes,
            earlier_files,
            list: None,
        };
        let seeds: HashSet<_> = seeds.iter().filter_map(|seed| file_id(seed)).collect();
        for name in folder.earlier_files.values().flatten() {
            let file = path.join(name);
            let is_seed = file_id(&file).is_some_and(|id| seeds.contains(&id));
            ensure!(
                !is_seed,
                "will not replace {}: it is a seed; choose another --out",
                file.display()
            );
            folder.ensure_ours(name)?;
        }
        Ok(folder)
    }

    /// `witnesses` has an entry for each check.
    pub fn write_case(
        &mut self,
        number: usize,
        script: &str,
        witnesses: &[Option<String>],
    ) -> Result<()> {
        let witnesses = witnesses.iter().enumerate();
        let files: Vec<(String, &str)> = witnesses
            .filter_map(|(check, witness)| Some((witness_name(number, check), witness.as_deref()?)))
            .chain([(script_name(number), script)])
            .collect();
        // A witness left by an earlier run would seem to belong to the new case.
        for stale in self.earlier_files.remove(&number).unwrap_or_default() {
            if files.iter().all(|(name, _)| *name != stale) {
                self.remove(&stale)?;
            }
        }
        files
            .into_iter()
            .try_for_each(|(name, text)| self.write(name, text))
    }

    /// Drops from the list the hashes of what this run has replaced.
    pub fn finish(self) -> Result<()> {
        if self.list.is_some() {
            self.write_list()
        } else {
            Ok(())
        }
    }

    fn write(&mut self, name: String, text: &str) -> Result<()> {
        self.ensure_ours(&name)?;
        let hash = hash(text.as_bytes());
        // Listed first, so that a run that is killed leaves no file that the next one would refuse.
        self.open_list()?
            .write_all(list_line(&name, &hash).as_bytes())
            .with_context(|| self.cannot_write())?;
        replace(&self.path.join(&name), text.as_bytes(), self.readers)?;
        self.hashes.insert(name, [hash].into());
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.ensure_ours(name)?;
        self.hashes.remove(name);
        fs::remove_file(self.path.join(name)).with_context(|| self.cannot_write())
    }

    fn ensure_ours(&self, name: &str) -> Result<()> {
        let file = self.path.join(name);
        let Some(contents) = present_contents(&file)? else {
            return Ok(());
        };
        let known = self.hashes.get(name);
        ensure!(
            known.is_some_and(|hashes| hashes.contains(&hash(&contents))),
            "will not replace {}: {}; move it away, or choose another --out",
            file.display(),
            if known.is_some() {
                "it was edited"
            } else {
                "`generate` has no record of writing it"
            }
        );
        Ok(())
    }

    fn open_list(&mut self) -> Result<&File> {
        let list = match self.list.take() {
            Some(list) => list,
            None => {
                fs::create_dir_all(&self.path).with_context(|| self.cannot_write())?;
                self.write_list()?;
                File::options()
                    .append(true)
                    .open(self.path.join(LIST))
                    .with_context(|| self.cannot_write())?
            }
        };
        Ok(self.list.insert(list))
    }

    fn write_list(&self) -> Result<()> {
        let lines = self
            .hashes
            .iter()
            .flat_map(|(name, hashes)| hashes.iter().map(move |hash| list_line(name, hash)));
        let text = HEADING.to_owned() + &lines.collect::<String>();
        replace(&self.path.join(LIST), text.as_bytes(), self.readers)
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.path.display())
    }
}

fn read_list(path: &Path) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let contents = present_contents(path)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&contents);
    ensure!(
        text.is_empty() || text.starts_with(HEADING),
        "will not replace {}: `generate` did not write it",
        path.display()
    );
    let mut hashes = BTreeMap::<_, BTreeSet<_>>::new();
    for (hash, name) in text.lines().filter_map(|line| line.split_once("  ")) {
        hashes
            .entry(name.to_owned())
            .or_default()
            .insert(hash.to_owned());
    }
    Ok(hashes)
}

/// As `sha256sum` prints it.
fn list_line(name: &str, hash: &str) -> String {
    format!("{hash}  {name}\n")
}

fn hash(contents: &[u8]) -> String {
    hex::encode(Sha256::digest(contents))
}

/// What the folder holds under the names of the first `count` cases.
fn case_files(folder: &Path, count: usize) -> Result<BTreeMap<usize, Vec<String>>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    if !folder.exists() {
        return Ok(files);
    }
    let cannot_read = || format!("cannot read {}", folder.display());
    for entry in fs::read_dir(folder).with_context(cannot_read)? {
        let file_name = entry.with_context(cannot_read)?.file_name();
        let name = file_name.to_string_lossy().into_owned();
        if let Some(number) = case_number(&name).filter(|number| *number < count) {
            files.entry(number).or_default().push(name);
        }
    }
    Ok(files)
}

fn script_name(number: usize) -> String {
    format!("{number}.smt2")
}

fn witness_name(number: usize, check: usize) -> String {
    smtquake_files::input::witness_path(script_name(number).as_ref(), check)
        .display()
        .to_string()
}

fn case_number(name: &str) -> Option<usize> {
    let mut numbers = name.split('.').map(|part| part.parse().ok());
    let (number, check) = (numbers.next()??, numbers.next()?.unwrap_or(0));
    (name == script_name(number) || name == witness_name(number, check)).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_we_write_belong_to_a_case() {
        assert_eq!(
            ["7.smt2", "7.model", "7.2.model"].map(case_number),
            [Some(7); 3]
        );
        let others = [
            "07.smt2",
            "+7.model",
            "7.0.model",
            "7.2.smt2",
            "7.smt2.gz",
            "7",
            "x.model",
        ];
        assert_eq!(others.map(case_number), [None; 7]);
    }

    #[test]
    fn a_run_that_never_finished_is_no_obstacle() {
        let folder = tempfile::tempdir().unwrap();
        for script in ["(a)", "(b)", "(c)"] {
            let mut cases = CaseFolder::claim(folder.path(), 2, &[]).unwrap();
            cases
                .write_case(0, script, &[None, Some("()".into())])
                .unwrap();
        }
        assert_eq!(
            fs::read_to_string(folder.path().join("0.smt2")).unwrap(),
            "(c)"
        );
    }
}
