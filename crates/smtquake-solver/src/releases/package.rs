//! The solvers whose makers publish wheels.

use super::Recipe;
use crate::Family;

pub struct Package {
    pub family: Family,
    /// Its name on the package index.
    pub project: &'static str,
    /// Our Python program, for a wheel that holds only the library.
    pub driver: Option<&'static str>,
    /// How to build it, if they publish its source too.
    pub recipe: Option<Recipe>,
    /// Published versions that we do not offer, since their wheel has nothing that runs a file.
    pub unusable_versions: &'static [&'static str],
}

impl Package {
    pub fn all() -> impl Iterator<Item = &'static Package> {
        let known = Family::KNOWN.iter();
        known.filter_map(|family| family.quirks().package.as_ref())
    }

    pub fn named(name: &str) -> Option<&'static Package> {
        Package::all().find(|package| package.family.name().eq_ignore_ascii_case(name))
    }

    pub fn program_name(&self) -> &'static str {
        self.family.quirks().program
    }
}
