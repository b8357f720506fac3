//! Reading what the user gives us: files, folders of seeds, and witnesses.

mod archive;
mod encoding;
mod limits;
mod packing;
mod seeds;
mod slice;
mod spool;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

pub use seeds::{SeedFile, ensure_present, find_scripts, find_seeds};

/// Whether it is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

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

/// As `read_text`, for a grammar file.
pub fn read_grammar_text(path: &Path) -> Result<String> {
    let file = SeedFile::at(path.to_owned());
    Ok(file.text_within(limits::MAX_SETTINGS)?.into_owned())
}

/// A configuration file's text, with U+FFFD for each invalid byte.
pub fn read_settings(path: &Path) -> Result<String> {
    let file = SeedFile::at(path.to_owned());
    Ok(file.decode_within(limits::MAX_SETTINGS)?.0.into_owned())
}

/// The text of a list of known bugs, which holds scripts.
pub fn read_text_of_list(path: &Path) -> Result<String> {
    Ok(SeedFile::at(path.to_owned())
        .decode_within(limits::MAX_SCRIPT)?
        .0
        .into_owned())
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
