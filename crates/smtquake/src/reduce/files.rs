//! IN, which is only read, and OUT, which is whole at every moment.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use smtquake_reduce::Document;

use crate::input::{in_file, read_text};
use crate::store::write_atomically;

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
    /// For a command, which has to get the very bytes.
    pub fn as_bytes(path: &Path) -> Result<Input> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        match String::from_utf8(bytes) {
            Ok(text) => Input::new(path, text, Encoding::Utf8),
            Err(error) => {
                Input::new(path, error.as_bytes().iter().copied().map(char::from).collect(), Encoding::Latin1)
            }
        }
    }

    /// For the oracle, which reads it as `check` does.
    pub fn as_text(path: &Path) -> Result<Input> {
        Input::new(path, read_text(path)?, Encoding::Utf8)
    }

    fn new(path: &Path, text: String, encoding: Encoding) -> Result<Input> {
        let input = Input { path: path.to_owned(), text, encoding };
        ensure!(
            input.document()?.tokens() > 0,
            "{}: it is empty, so there is nothing to shrink",
            path.display()
        );
        Ok(input)
    }

    pub fn document(&self) -> Result<Document> {
        Document::read(&self.text).map_err(|error| in_file(&self.path, &error))
    }

    /// Solvers choose their language by the extension, so copies keep the name.
    pub fn name(&self) -> OsString {
        self.path.file_name().unwrap_or("case.smt2".as_ref()).to_owned()
    }
}

/// A file that is replaced in one step.
pub struct Destination(PathBuf);

impl Destination {
    /// Refuses a path that is one of `inputs` under any name.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Destination> {
        let Ok(existing) = fs::metadata(path) else {
            ensure!(folder_of(path).is_dir(), "cannot write {}: its folder does not exist", path.display());
            return Ok(Destination(path.to_owned()));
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
        Ok(Destination(fs::canonicalize(path)?))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        write_atomically(&self.0, bytes)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
