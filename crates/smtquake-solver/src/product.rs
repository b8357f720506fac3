//! Which solver a command runs, whatever the release. Bugs of two products are never one.

use std::fmt;
use std::path::Path;

use crate::Family;

/// The files that a launcher such as `java` or `python3` runs.
const LAUNCHED: [&str; 6] = ["jar", "py", "js", "pl", "rb", "exe"];

/// A family, and for an unknown solver that a launcher runs, the name of its file without a version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Product {
    pub family: Family,
    file: Option<String>,
}

impl Product {
    pub fn of(family: Family, command: &[String]) -> Product {
        let file = launched_file(command)
            .filter(|_| family == Family::Other)
            .map(|at| {
                let stem = Path::new(&command[at])
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy();
                let is_version = |part: &&str| {
                    part.trim_start_matches('v')
                        .starts_with(|it: char| it.is_ascii_digit())
                };
                let parts = stem.split(['-', '_']).enumerate();
                parts
                    .take_while(|(place, part)| *place == 0 || !is_version(part))
                    .map(|(_, part)| part)
                    .collect::<Vec<_>>()
                    .join("-")
            });
        Product { family, file }
    }
}

impl fmt::Display for Product {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.file.as_deref().unwrap_or(self.family.name()))
    }
}

/// The position of the solver's own file, if the command starts with its launcher.
pub(crate) fn launched_file(command: &[String]) -> Option<usize> {
    (1..command.len()).find(|&at| {
        let (word, before) = (&command[at], &command[at - 1]);
        let is_launched = Path::new(word)
            .extension()
            .is_some_and(|own| LAUNCHED.iter().any(|it| own == *it));
        before == "-jar"
            || (is_launched && !word.contains('=') && !["-cp", "-classpath"].contains(&&**before))
    })
}

#[test]
fn two_jars_are_two_products_and_two_versions_one() {
    let name = |line: &str| Product::of(Family::Other, &shlex::split(line).unwrap()).to_string();
    assert_eq!(
        name("java -Xss8m -jar lib/interpol-2.5-1256.jar -q"),
        "interpol"
    );
    assert_eq!(name("java -jar princess-all.jar"), "princess-all");
    assert_eq!(name("python3 ../mine.py"), "mine");
    assert_eq!(name("./mine --log out.txt"), "other");
}
