//! Reading what the user gives us: files, folders of seeds, and witnesses.

mod archive;
mod encoding;
mod limits;
mod packing;
mod seeds;
mod spool;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

pub use seeds::{SeedFile, ensure_present, find_scripts, find_seeds};

/// A file's text, however it is packed and encoded.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(seeds::only_script(path)?.text()?.into_owned())
}

/// As `read_text`, for a model.
pub fn read_model_text(path: &Path) -> Result<String> {
    Ok(SeedFile::at(path.to_owned())
        .text_within(limits::MAX_MODEL)?
        .into_owned())
}

/// As `read_text`, for a configuration or grammar file.
pub fn read_settings(path: &Path) -> Result<String> {
    Ok(SeedFile::at(path.to_owned())
        .text_within(limits::MAX_SETTINGS)?
        .into_owned())
}

/// A script's bytes as they are on disk.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = packing::open(path, limits::MAX_SCRIPT).and_then(|(file, mut bytes)| {
        packing::read_into(&mut bytes, file, limits::MAX_SCRIPT).map(|()| bytes)
    });
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// `file:line:column: cause`.
pub fn in_file(path: &Path, error: &smtquake_lang::Error) -> anyhow::Error {
    anyhow!("{}:{error}", path.display())
}

/// Where the witness of a script's check is kept: `N.model` for the first, `N.K.model` for later ones.
pub fn witness_path(script: &Path, check: usize) -> PathBuf {
    packing::unpacked_name(script).with_extension(if check == 0 {
        "model".into()
    } else {
        format!("{check}.model")
    })
}

/// The witness that the user named, or else those that lie beside the script.
pub fn read_witnesses(script: &Path, checks: usize, named: Option<&Path>) -> Result<Vec<String>> {
    let beside = (0..checks.max(1))
        .map(|check| witness_path(script, check))
        .filter(|path| path.is_file());
    let paths: Vec<PathBuf> = named.map_or_else(|| beside.collect(), |path| vec![path.to_owned()]);
    let read = |path: &PathBuf| {
        let text = read_model_text(path)?;
        smtquake_lang::sexpr::Forest::read(&text).map_err(|error| in_file(path, &error))?;
        Ok(text)
    };
    paths.iter().map(read).collect()
}
