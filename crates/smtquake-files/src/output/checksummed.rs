//! Files of S-expressions that end in a checksum, by which a later run knows that they are its own and unedited.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Readers, ensure_folder_exists, present_contents, replace_durably};
use crate::records::digest;

const COMMENT: &str = "; smtquake replaces this file only while it has the checksum ";
const DIGITS: usize = 16;

pub struct ChecksummedFile {
    path: PathBuf,
    /// What the file is for. It goes into the checksum, so a file written for something else is left alone.
    purpose: String,
    readers: Readers,
}

impl ChecksummedFile {
    /// Refuses a path at which something would be lost.
    pub fn claim(path: &Path, purpose: &str, readers: Readers) -> Result<ChecksummedFile> {
        ensure_folder_exists(path)?;
        let file = ChecksummedFile {
            path: path.to_owned(),
            purpose: purpose.to_owned(),
            readers,
        };
        file.ensure_ours().map(|()| file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.ensure_ours()?;
        replace_durably(
            &self.path,
            with_checksum(text, &self.purpose).as_bytes(),
            self.readers,
        )
    }

    /// Does nothing if the file is absent, or has been edited.
    pub fn remove(&self) -> Result<()> {
        if !self.path.exists() || self.ensure_ours().is_err() {
            return Ok(());
        }
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }

    fn ensure_ours(&self) -> Result<()> {
        let present = present_contents(&self.path)?.unwrap_or_default();
        ensure!(
            present.is_empty() || is_intact(&present, &self.purpose),
            "will not replace {}: it was edited, or smtquake did not write it as {}; move it away, or choose \
             another output",
            self.path.display(),
            self.purpose
        );
        Ok(())
    }
}

fn with_checksum(text: &str, purpose: &str) -> String {
    let body = split_checksum(text)
        .map_or(text, |(body, _)| body)
        .trim_end();
    format!(
        "{body}\n{COMMENT}{}\n",
        digest(&format!("{purpose}\n{body}"), DIGITS)
    )
}

fn split_checksum(text: &str) -> Option<(&str, &str)> {
    let (body, last_line) = text.trim_end().rsplit_once('\n')?;
    Some((body, last_line.strip_prefix(COMMENT)?))
}

fn is_intact(contents: &[u8], purpose: &str) -> bool {
    str::from_utf8(contents).is_ok_and(|text| text == with_checksum(text, purpose))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_or_another_purpose_breaks_the_checksum() {
        let text = with_checksum("(a)\n(b)\n", "a grammar");
        assert!(
            is_intact(text.as_bytes(), "a grammar") && !is_intact(text.as_bytes(), "a witness")
        );
        for edited in [
            text.replace("(b)", "(c)"),
            format!("{text}(c)"),
            format!("; x\n{text}"),
            "(a)".into(),
        ] {
            assert!(!is_intact(edited.as_bytes(), "a grammar"), "{edited}");
        }
        assert_eq!(
            with_checksum(&text, "a witness").matches(COMMENT).count(),
            1
        );
    }
}
