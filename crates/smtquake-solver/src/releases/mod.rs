//! Installs and finds solver releases, taken from their makers' wheels and source on the Python package index.

mod catalogue;
mod client;
mod index;
mod label;
mod location;
mod package;
mod page;
mod platform;
mod settings;
mod source;
mod store;
mod unpack;
mod version;

use std::path::{Path, PathBuf};

use crate::instrument::Instrumentation;
use crate::{Error, Family};
use catalogue::Catalogue;
use client::Client;
use index::Distribution;
use label::Label;
pub(crate) use package::Package;
use platform::Platform;
use settings::Settings;
pub(crate) use source::Recipe;
use source::SourceBuild;
pub use source::Step;
use store::Store;
pub use store::home;
pub(crate) use store::replace_file;
pub use version::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub family: Family,
    pub version: String,
    /// Of a build from source.
    pub instrumentation: Option<Instrumentation>,
    /// Takes the solver's usual arguments and a file.
    pub program: PathBuf,
}

impl Release {
    /// What `--solver` takes.
    pub fn name(&self) -> String {
        let build = self.instrumentation.as_ref().map(|it| format!("+{it}"));
        format!(
            "{}@{}{}",
            self.family,
            self.version,
            build.unwrap_or_default()
        )
    }
}

/// Installs `z3@4.8.7`, `cvc5@latest` or a bare `bitwuzla`. A version that is there needs no network, but
/// `latest` always asks the index.
pub fn install(spec: &str) -> Result<Release, Error> {
    install_with(spec, None, &|_| {})
}

/// As `install`. With an instrumentation, here or in the name as in `z3@5.5.0+assertions`, it builds the source.
pub fn install_with(
    spec: &str,
    more: Option<&Instrumentation>,
    on_step: &dyn Fn(Step),
) -> Result<Release, Error> {
    let (package, wanted, mut instrumentation) =
        parse(spec).ok_or_else(|| Error::NotARelease(spec.to_owned()))?;
    if let Some(more) = more {
        let all = instrumentation.get_or_insert_with(|| more.clone());
        all.has_coverage &= more.has_coverage;
        all.checks.extend(&more.checks);
    }
    let recipe = || {
        package
            .recipe
            .as_ref()
            .ok_or(Error::NoSource(package.family.name()))
    };
    let from_source = instrumentation
        .as_ref()
        .map(|it| recipe().map(|recipe| (recipe, it)))
        .transpose()?;
    let label = |version: &Version| Label {
        version: version.clone(),
        instrumentation: instrumentation.clone(),
    };
    let store = Store::from_environment()?;
    let reuse =
        |release: Release| unpack::refresh_driver(package, &release.program).map(|()| release);
    if let Some(release) = wanted
        .as_ref()
        .and_then(|version| store.find(package, &label(version)))
    {
        return reuse(release);
    }

    let mut catalogue = Catalogue::fetch(package, from_source.is_some())?;
    let chosen = catalogue.choose(wanted.as_ref())?;
    let label = label(&chosen.version);
    let build_folder = store.build_folder(package, &label);
    let fill = |folder: &Path| {
        let download = || catalogue.client.download(&chosen, folder);
        let Some((recipe, instrumentation)) = from_source else {
            return unpack::set_up(
                package,
                &chosen.version,
                download()?,
                &catalogue.platform,
                folder,
            );
        };
        let name = format!("{}@{label}", package.family);
        let build = SourceBuild {
            name,
            recipe,
            instrumentation,
            folder: &build_folder,
            on_step,
        };
        build.run(download, &folder.join(package.program_name()))
    };
    let release = match store.find(package, &label) {
        Some(release) => reuse(release)?,
        None => store.add(package, &label, fill)?,
    };
    // Its objects take gigabytes.
    let _ = std::fs::remove_dir_all(&build_folder);
    // A build must not take the name `latest` from the release that has it.
    if wanted.is_none() && (from_source.is_none() || store.latest(package).is_none()) {
        store.set_latest(package, &chosen.version)?;
    }
    Ok(release)
}

/// The installed releases as their makers built them, by family and then oldest first.
pub fn installed() -> Vec<Release> {
    let all = installed_with_builds().into_iter();
    all.filter(|release| release.instrumentation.is_none())
        .collect()
}

/// The same, each followed by its instrumented builds.
pub fn installed_with_builds() -> Vec<Release> {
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
    Catalogue::fetch(package, false)?.versions()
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
    let (package, version, instrumentation) =
        parse(word).ok_or_else(|| Error::NotARelease(word.to_owned()))?;
    let store = Store::from_environment()?;
    let version = version.or_else(|| store.latest(package));
    let release = version.and_then(|version| {
        store.find(
            package,
            &Label {
                version,
                instrumentation,
            },
        )
    });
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
fn parse(spec: &str) -> Option<(&'static Package, Option<Version>, Option<Instrumentation>)> {
    let (release, instrumentation) = label::split(spec)?;
    let (name, version) = release.split_once('@').unwrap_or((release, "latest"));
    let version = if version == "latest" {
        None
    } else {
        Some(Version::parse(version)?)
    };
    Some((Package::named(name)?, version, instrumentation))
}
