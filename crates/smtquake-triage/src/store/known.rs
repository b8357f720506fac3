//! The bugs of the lists and campaigns that `--known` names.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{KnownList, Listed, Store};

#[derive(Default)]
pub struct Known {
    /// Each bug as each of its triggers shows it, smallest first. Never empty.
    bugs: Vec<Vec<Listed>>,
    pub is_given: bool,
}

impl Known {
    pub fn read(paths: &[PathBuf]) -> Result<Known> {
        let mut bugs = Vec::new();
        for path in paths {
            if path.is_file() || path.extension().is_some_and(|it| it == "toml") && !path.exists() {
                bugs.extend(KnownList::open(path)?.bugs.into_iter().map(|it| vec![it]));
                continue;
            }
            let store = Store::open(path)?;
            ensure!(store.damage.is_empty(), "{}", store.damage.join("\n"));
            bugs.extend(store.list().iter().map(|bug| store.triggers(bug.id)));
        }
        Ok(Known {
            bugs,
            is_given: !paths.is_empty(),
        })
    }

    /// The known bugs that this one is, unless its build is found not to have them.
    pub fn matching<'k>(&'k self, bug: &Listed) -> impl Iterator<Item = &'k [Listed]> + use<'k> {
        let is_same_script = |old: &Listed| {
            (old.bytes, old.finding.kind) == (bug.bytes, bug.finding.kind)
                && old.family == bug.family
                && old
                    .evidence()
                    .is_ok_and(|old| bug.evidence().is_ok_and(|new| new.script == old.script))
        };
        let is_match = move |triggers: &&Vec<Listed>| {
            let old = &triggers[0];

            !bug.signature.differs_from.contains(&old.id)
                && (bug.is_known_as(old) || triggers.iter().any(is_same_script))
        };
        let matching = self.bugs.iter().filter(is_match).map(Vec::as_slice);
        matching.collect::<Vec<_>>().into_iter()
    }

    pub fn mark(&self, bugs: Vec<Listed>) -> Vec<Listed> {
        bugs.into_iter()
            .map(|bug| {
                let old = self.matching(&bug).next();
                Listed {
                    known: bug.known || old.is_some(),
                    decision: old.and_then(|it| it[0].decision.clone()),
                    ..bug
                }
            })
            .collect()
    }
}
