//! The solvers whose makers publish wheels.

use crate::Family;

pub struct Package {
    pub family: Family,
    /// Its name on the package index.
    pub project: &'static str,
    /// Our Python program, for a wheel that holds only the library.
    pub driver: Option<&'static str>,
    /// Published versions that we do not offer, since their wheel has nothing that runs a file.
    pub unusable_versions: &'static [&'static str],
}

impl Package {
    pub const ALL: &[Package] = &[
        Package {
            family: Family::Z3,
            project: "z3-solver",
            driver: None,
            unusable_versions: &["4.4.2.1"],
        },
        Package {
            family: Family::Cvc5,
            project: "cvc5",
            driver: Some(include_str!("../../drivers/run_cvc5.py")),
            unusable_versions: &["1.0.7", "1.0.8"],
        },
        Package {
            family: Family::Bitwuzla,
            project: "bitwuzla",
            driver: Some(include_str!("../../drivers/run_bitwuzla.py")),
            unusable_versions: &[],
        },
    ];

    pub fn named(name: &str) -> Option<&'static Package> {
        Package::ALL
            .iter()
            .find(|package| package.family.name().eq_ignore_ascii_case(name))
    }

    pub fn program_name(&self) -> &'static str {
        self.family.quirks().program
    }
}
