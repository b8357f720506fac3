//! IN, OUT, and the copies that commands run on.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use smtquake_reduce::Document;

/// Input that is not UTF-8 is read as Latin-1, which gives every byte back as it was.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Latin1,
}

impl Encoding {
    pub fn bytes(self, text: &str) -> Cow<'_, [u8]> {
        match self {
            Encoding::Utf8 => text.as_bytes().into(),
            Encoding::Latin1 => text.chars().map(|character| character as u8).collect(),
        }
    }
}

pub struct Input {
    pub path: PathBuf,
    pub text: String,
    pub encoding: Encoding,
}

impl Input {
    /// Reads a file of S-expressions.
    pub fn read(path: &Path) -> Result<Input> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let (text, encoding) = match String::from_utf8(bytes) {
            Ok(text) => (text, Encoding::Utf8),
            Err(error) => (error.as_bytes().iter().copied().map(char::from).collect(), Encoding::Latin1),
        };
        let input = Input { path: path.to_owned(), text, encoding };
        ensure!(
            input.document()?.tokens() > 0,
            "{}: it is empty, so there is nothing to shrink",
            path.display()
        );
        Ok(input)
    }

    pub fn document(&self) -> Result<Document> {
        Document::read(&self.text).map_err(|error| anyhow!("{}:{error}", self.path.display()))
    }

    /// Solvers choose their language by the extension, so copies keep the name.
    pub fn name(&self) -> OsString {
        self.path.file_name().unwrap_or("case.smt2".as_ref()).to_owned()
    }
}

/// A file that is replaced in one step, so that it is whole at every moment.
pub struct Target(PathBuf);

impl Target {
    /// Refuses a path that is one of `inputs` under any name.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Target> {
        let Ok(existing) = fs::metadata(path) else {
            ensure!(folder_of(path).is_dir(), "cannot write {}: its folder does not exist", path.display());
            return Ok(Target(path.to_owned()));
        };
        ensure!(existing.is_file(), "cannot write {}: it is not a regular file", path.display());
        for input in inputs {
            let is_same =
                fs::metadata(input).is_ok_and(|it| (it.dev(), it.ino()) == (existing.dev(), existing.ino()));
            ensure!(
                !is_same,
                "writing {} would change the input {}; choose another OUT",
                path.display(),
                input.display()
            );
        }
        Ok(Target(fs::canonicalize(path)?))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut builder = tempfile::Builder::new();
            let mut file =
                builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder_of(&self.0))?;
            file.write_all(bytes)?;
            file.persist(&self.0).map(drop).map_err(|error| error.error)
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
