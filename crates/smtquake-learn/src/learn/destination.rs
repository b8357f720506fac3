//! Where the grammar goes. An earlier run's grammar stays until the new one is finished.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use smtquake_files::output::{ChecksummedFile, Readers, file_id};

const PURPOSE: &str = "a learnt grammar";

pub struct Destination {
    out: ChecksummedFile,
    /// Takes the work in progress, if `out` holds an earlier grammar.
    beside: Option<ChecksummedFile>,
}

impl Destination {
    /// Refuses now, and not after the model's work.
    pub fn claim(out: &Path, documents: &[PathBuf]) -> Result<Destination> {
        let claim = |path: &Path| {
            for document in documents {
                let is_other = !path.exists() || file_id(path) != file_id(document);
                ensure!(is_other, "--out would overwrite {}", document.display());
            }
            ChecksummedFile::claim(
                path,
                PURPOSE,
                Readers::of(documents.iter().map(PathBuf::as_path).chain([out])),
            )
        };
        let mut beside = out.as_os_str().to_owned();
        beside.push(".unfinished");
        let holds_grammar = out.metadata().is_ok_and(|file| file.len() > 0);
        Ok(Destination {
            out: claim(out)?,
            beside: holds_grammar.then(|| claim(beside.as_ref())).transpose()?,
        })
    }

    /// Gives the file's path.
    pub fn save_unfinished(&self, text: &str) -> Result<&Path> {
        let file = self.beside.as_ref().unwrap_or(&self.out);
        file.write(text).map(|()| file.path())
    }

    pub fn finish(&self, text: &str) -> Result<()> {
        self.out.write(text)?;
        self.beside.iter().try_for_each(ChecksummedFile::remove)
    }
}
