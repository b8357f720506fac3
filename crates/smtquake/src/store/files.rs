//! Files that are whole or absent, never half written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask narrows these.
        let mut file =
            builder.prefix(".part-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, serde_json::to_string_pretty(value)? + "\n")
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", path.display()))
}

/// The first `digits` hexadecimal digits of the text's SHA-256 hash.
pub fn digest(text: &str, digits: usize) -> String {
    format!("{:x}", Sha256::digest(text))[..digits].to_owned()
}
