//! Files that are whole or absent, never half written.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::output::{Readers, replace_durably};

/// When this returns, the file outlasts a power cut. One that is replaced keeps its mode.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_durably(path, contents.as_ref(), Readers::Anyone)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, serde_json::to_string_pretty(value)? + "\n")
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", path.display()))
}

/// Refuses a record whose `version` is later than ours, before anything else in it can be misread.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, ours: u32) -> Result<T> {
    let version = read_json::<serde_json::Value>(path)?["version"].as_u64();
    if let Some(version) = version.filter(|&version| version > ours.into()) {
        let folder = path.parent().unwrap_or(path).display();
        bail!("{folder} has format {version}, and this smtquake reads up to {ours}; upgrade it");
    }
    read_json(path)
}

/// The first `digits` hexadecimal digits of the text's SHA-256 hash.
pub fn digest(text: &str, digits: usize) -> String {
    hex::encode(Sha256::digest(text))[..digits].to_owned()
}
