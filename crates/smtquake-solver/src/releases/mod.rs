//! Installs and finds solver releases, taken from their makers' wheels on the Python package index.

mod catalogue;
mod client;
mod index;
mod location;
mod package;
mod page;
mod platform;
mod settings;
mod store;
mod unpack;
mod version;

use std::path::{Path, PathBuf};

use crate::{Error, Family};
use catalogue::Catalogue;
use client::Client;
use index::Wheel;
pub(crate) use package::Package;
use platform::Platform;
use settings::Settings;
use store::Store;
pub use version::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub family: Family,
    pub version: String,
    /// Takes the solver's usual arguments and a file.
    pub program: PathBuf,
}

/// Installs `z3@4.8.7`, `cvc5@latest` or a bare `bitwuzla`. A version that is there needs no network, but
/// `latest` always asks the index.
pub fn install(spec: &str) -> Result<Release, Error> {
    let (package, wanted) = parse(spec).ok_or_else(|| Error::NotARelease(spec.to_owned()))?;
    let store = Store::from_environment()?;
    let reuse =
        |release: Release| unpack::refresh_driver(package, &release.program).map(|()| release);
    if let Some(release) = wanted
        .as_ref()
        .and_then(|version| store.find(package, version))
    {
        return reuse(release);
    }

    let mut catalogue = Catalogue::fetch(package)?;
    let wheel = catalogue.choose(wanted.as_ref())?;
    let release = match store.find(package, &wheel.version) {
        Some(release) => reuse(release)?,
        None => store.add(package, &wheel.version, |folder| {
            let archive = catalogue.client.download(&wheel, folder)?;
            unpack::set_up(
                package,
                &wheel.version,
                archive,
                &catalogue.platform,
                folder,
            )
        })?,
    };
    if wanted.is_none() {
        store.set_latest(package, &wheel.version)?;
    }
    Ok(release)
}

/// The installed releases, by family and then oldest first.
pub fn installed() -> Vec<Release> {
    let Ok(store) = Store::from_environment() else {
        return Vec::new();
    };
    Package::all()
        .flat_map(|package| store.list(package))
        .collect()
}

/// The versions that the package index has for this machine, oldest first.
pub fn available(family: Family) -> Result<Vec<String>, Error> {
    let package = Package::named(family.name())
        .ok_or_else(|| Error::NotARelease(family.name().to_owned()))?;
    Catalogue::fetch(package)?.versions()
}

/// The installed release that a word like `z3@4.8.7` names, or `None` if the word is an ordinary command.
pub fn resolve(word: &str) -> Result<Option<Release>, Error> {
    let names_family = word
        .split_once('@')
        .is_some_and(|(name, _)| Package::named(name).is_some());
    if !names_family || word.contains('/') {
        refresh_driver_at(Path::new(word));
        return Ok(None);
    }
    let (package, version) = parse(word).ok_or_else(|| Error::NotARelease(word.to_owned()))?;
    let store = Store::from_environment()?;
    let release = version.map_or_else(
        || store.latest(package),
        |version| store.find(package, &version),
    );
    let release = release.ok_or_else(|| Error::NotInstalled(word.to_owned()))?;
    // In a folder that we cannot write to, the driver that is there still runs files.
    let _ = unpack::refresh_driver(package, &release.program);
    Ok(Some(release))
}

/// A stored bug names a release by its path, and should get this build's driver too.
fn refresh_driver_at(program: &Path) {
    if is_driver(program)
        && let Ok(program) = program.canonicalize()
        && let Some(package) = Store::from_environment()
            .ok()
            .and_then(|store| store.package_of(&program))
    {
        let _ = unpack::refresh_driver(package, &program);
    }
}

/// Whether this program is our driver of a library.
pub(crate) fn is_driver(program: &Path) -> bool {
    [unpack::DRIVER_FILE, "driver.py"]
        .iter()
        .all(|file| program.with_file_name(file).is_file())
}

/// No version means the latest.
fn parse(spec: &str) -> Option<(&'static Package, Option<Version>)> {
    let (name, version) = spec.split_once('@').unwrap_or((spec, "latest"));
    Some((
        Package::named(name)?,
        if version == "latest" {
            None
        } else {
            Some(Version::parse(version)?)
        },
    ))
}
