//! A package's wheels that run on this machine, or its source archives, and the choice among them.

use super::{Client, Distribution, Package, Platform, Settings, Version, index};
use crate::Error;

pub struct Catalogue {
    pub client: Client,
    pub platform: Platform,
    package: &'static Package,
    /// Oldest first, and of one version the best last.
    wheels: Vec<Distribution>,
    /// Why wheels may be missing: the first source that could not be read.
    failure: Option<Error>,
}

impl Catalogue {
    pub fn fetch(package: &'static Package, of_source: bool) -> Result<Catalogue, Error> {
        let settings = Settings::load()?;
        let client = Client::new(&settings)?;
        let platform = Platform::detect(package.driver.is_some() && !of_source)?;
        let (mut wheels, failure) = index::wheels(&client, &settings, package.project);
        if crate::interrupt::requested() {
            return Err(Error::Interrupted);
        }
        wheels.retain(|it| {
            if of_source {
                it.is_source()
            } else {
                platform.runs(it)
            }
        });
        wheels.sort_by_key(|wheel| {
            let is_local = wheel.location.is_local();
            (
                wheel.version.clone(),
                !wheel.yanked,
                wheel.post_release,
                is_local,
                wheel.sha256.is_some(),
            )
        });
        Ok(Catalogue {
            client,
            platform,
            package,
            wheels,
            failure,
        })
    }

    /// No version means the latest, which is unknown while a source cannot be read. As with pip, a withdrawn
    /// release is installed only when it is asked for by number.
    pub fn choose(&mut self, wanted: Option<&Version>) -> Result<Distribution, Error> {
        let is_wanted = |wheel: &&Distribution| {
            wanted.map_or(!wheel.yanked, |version| *version == wheel.version)
        };
        match (
            self.wheels.iter().rfind(is_wanted).cloned(),
            self.failure.take(),
        ) {
            (_, Some(failure)) if wanted.is_none() => Err(Error::LatestUnknown {
                family: self.package.family.name(),
                cause: failure.into(),
            }),
            (Some(wheel), _) => Ok(wheel),
            (None, Some(failure)) => Err(failure),
            (None, None) => Err(Error::NoSuchRelease {
                release: format!(
                    "{}@{}",
                    self.package.family,
                    wanted.map_or("latest".into(), Version::to_string)
                ),
                available: Some(self.offered().join(", "))
                    .filter(|list| !list.is_empty())
                    .unwrap_or("none".into()),
            }),
        }
    }

    /// All that can be installed, or an error if the list would have gaps.
    pub fn versions(mut self) -> Result<Vec<String>, Error> {
        self.failure.take().map_or_else(|| Ok(self.offered()), Err)
    }

    fn offered(&self) -> Vec<String> {
        let present = self.wheels.iter().filter(|wheel| !wheel.yanked);
        let mut versions: Vec<_> = present.map(|wheel| wheel.version.to_string()).collect();
        versions.dedup();
        versions.retain(|version| !self.package.unusable_versions.contains(&version.as_str()));
        versions
    }
}
