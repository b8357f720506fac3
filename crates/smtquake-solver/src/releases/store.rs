//! The folder of installed releases: `solvers/FAMILY/LABEL/PROGRAM`.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use rustix::fs::{FlockOperation, flock};

use super::unpack::is_part_of_release;
use super::{Label, Package, Release, Version};
use crate::Error;

pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn from_environment() -> Result<Store, Error> {
        Ok(Store {
            root: home()?.join("solvers"),
        })
    }

    pub fn find(&self, package: &Package, label: &Label) -> Option<Release> {
        Some(self.release(package, label)).filter(|release| release.program.is_file())
    }

    pub fn list(&self, package: &Package) -> Vec<Release> {
        let listing = fs::read_dir(self.folder(package)).into_iter().flatten();
        let entries = listing.flatten();
        let mut labels: Vec<_> = entries
            .filter_map(|entry| Label::parse(entry.file_name().to_str()?))
            .collect();
        labels.sort();
        labels
            .iter()
            .filter_map(|label| self.find(package, label))
            .collect()
    }

    /// What `latest` meant when it was last installed. The newest one here might be years old.
    pub fn latest(&self, package: &Package) -> Option<Version> {
        Version::parse(
            fs::read_to_string(self.folder(package).join("latest"))
                .ok()?
                .trim(),
        )
    }

    /// Where a build from source is kept until it is whole.
    pub fn build_folder(&self, package: &Package, label: &Label) -> PathBuf {
        self.folder(package).join(format!(".{label}.build"))
    }

    pub fn set_latest(&self, package: &Package, version: &Version) -> Result<(), Error> {
        let path = self.folder(package).join("latest");
        let holds_version =
            || fs::read_to_string(&path).is_ok_and(|text| Version::parse(text.trim()).is_some());
        let metadata = path.symlink_metadata();
        if metadata.is_ok_and(|present| !present.is_file() || !holds_version()) {
            return Err(Error::NotOurs(path));
        }
        replace_file(&path, &format!("{version}\n"))
    }

    /// The package of the installed release whose program has this canonical path.
    pub fn package_of(&self, program: &Path) -> Option<&'static Package> {
        let is_it = |release: &Release| {
            let resolved = release.program.canonicalize();
            resolved.is_ok_and(|own| own == program)
        };
        Package::all().find(|package| self.list(package).iter().any(is_it))
    }

    /// Lets `fill` build the release in a hidden folder, then moves it into place whole.
    pub fn add(
        &self,
        package: &Package,
        label: &Label,
        fill: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<Release, Error> {
        let folder = self.folder(package);
        let failed = Error::at(&folder);
        fs::create_dir_all(&folder).map_err(&failed)?;
        let lock = folder.join(format!(".{label}.lock"));
        let opened = File::options().create(true).append(true).open(lock);
        let lock = opened.map_err(&failed)?;
        rustix::io::retry_on_intr(|| flock(&lock, FlockOperation::LockExclusive))
            .map_err(|errno| failed(errno.into()))?;
        if let Some(release) = self.find(package, label) {
            return Ok(release);
        }

        let staging = folder.join(format!(".{label}.partial"));
        let target = folder.join(label.to_string());
        let listing = fs::read_dir(&target).into_iter().flatten().flatten();
        let mut entries = listing.map(|entry| entry.path());
        if let Some(foreign) = entries.find(|entry| !is_part_of_release(package, entry)) {
            return Err(Error::NotOurs(foreign));
        } else if target
            .symlink_metadata()
            .is_ok_and(|present| !present.is_dir())
        {
            return Err(Error::NotOurs(target));
        }
        // With the lock held, these are left from an install that was killed, or one that has lost its program.
        for leftover in [&staging, &target] {
            let _ = fs::remove_dir_all(leftover);
        }
        fs::create_dir(&staging).map_err(&failed)?;
        let outcome = fill(&staging).and_then(|()| fs::rename(&staging, &target).map_err(&failed));
        if outcome.is_err() {
            let _ = fs::remove_dir_all(&staging);
        }
        outcome.map(|()| self.release(package, label))
    }

    fn folder(&self, package: &Package) -> PathBuf {
        self.root.join(package.family.name())
    }

    fn release(&self, package: &Package, label: &Label) -> Release {
        let release_folder = self.folder(package).join(label.to_string());
        let program = release_folder.join(package.program_name());
        Release {
            family: package.family,
            version: label.version.to_string(),
            instrumentation: label.instrumentation.clone(),
            program,
        }
    }
}

/// The folder for all that we keep between runs.
pub fn home() -> Result<PathBuf, Error> {
    let folder = |variable| {
        env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let home = folder("SMTQUAKE_HOME")
        .or_else(|| Some(folder("XDG_DATA_HOME")?.join("smtquake")))
        .or_else(|| Some(env::home_dir()?.join(".local/share/smtquake")))
        .ok_or(Error::NoHome)?;
    path::absolute(&home).map_err(Error::at(&home))
}

/// Gives a file this text in one step, and leaves it alone if it has it already.
pub fn replace_file(path: &Path, text: &str) -> Result<(), Error> {
    if fs::read_to_string(path).is_ok_and(|present| present == text) {
        return Ok(());
    }
    let replace = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(text.as_bytes())?;
        file.as_file()
            .set_permissions(Permissions::from_mode(0o644))?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(Error::at(path))
}
