//! What tells reduced bugs apart besides their id, and which bugs earlier campaigns already have.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use smtquake_lang::theory::Theory;

use super::{Listed, Store};
use crate::oracle::{Finding, Kind};

/// With this many releases at hand, the same first fix is strong evidence of the same cause.
const MANY_RELEASES: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// The settings, or else the operators, that the reduced trigger needs.
    pub form: Vec<String>,
    /// The releases at hand that it was run on, oldest first.
    pub releases: Vec<Release>,
    /// The first of those, after the one where it was found, that does not show it.
    pub fixed_in: Option<String>,
    /// Of a crash by a bare signal: the innermost functions, if gdb could tell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub version: String,
    /// `bad`, `good` or `skipped`.
    pub status: String,
}

/// The numbers of a version, for putting releases in order.
pub fn version_key(version: &str) -> Vec<u64> {
    version.split(|it: char| !it.is_ascii_digit()).map_while(|number| number.parse().ok()).collect()
}

/// Whether a part of a form says more than which theory it is in.
pub fn is_telling(part: &str) -> bool {
    Theory::ALL.iter().all(|(_, name)| *name != part)
}

impl Standing {
    /// Whether the release that fixes one still shows the other.
    pub fn is_apart_from(&self, other: &Standing) -> bool {
        let outlives = |a: &Standing, b: &Standing| {
            a.releases
                .iter()
                .any(|release| release.status == "bad" && Some(&release.version) == b.fixed_in.as_ref())
        };
        outlives(self, other) || outlives(other, self)
    }
}

impl Listed {
    /// Whether a finding with another form has this bug's cause: it faults in the same place, or one release fixes
    /// both and their forms overlap.
    pub fn is_kin(&self, finding: &Finding, family: &str, standing: &Standing) -> bool {
        let own = &self.standing;
        let shared = own.form.iter().filter(|part| standing.form.contains(part));
        let holds_other = shared.clone().count() == own.form.len().min(standing.form.len());
        let (shares_cause, kinds) =
            (shared.clone().any(|part| is_telling(part)), [self.finding.kind, finding.kind]);
        // One bad rewrite gives a wrong answer on one formula and a false model on the next.
        let is_wrong = |kind: &Kind| matches!(kind, Kind::WrongUnsat | Kind::WrongSat | Kind::InvalidModel);
        let overlaps = match own.releases.len() {
            MANY_RELEASES.. => {
                (kinds[0] == kinds[1] || kinds.iter().all(is_wrong)) && (holds_other || shares_cause)
            }
            _ => kinds[0] == kinds[1] && holds_other && shares_cause,
        };
        let has_same_fix = own.fixed_in.is_some() && own.fixed_in == standing.fixed_in;
        let has_same_stack =
            !own.stack.is_empty() && own.stack == standing.stack && !own.is_apart_from(standing);
        (self.finding.proved, &self.finding.site) == (finding.proved, &finding.site)
            && self.family == family
            && (has_same_stack || (has_same_fix && overlaps))
    }
}

/// The bugs of the campaigns that `--known` names.
#[derive(Default)]
pub struct Known {
    pub bugs: Vec<Listed>,
    pub is_given: bool,
}

impl Known {
    pub fn read(folders: &[PathBuf]) -> Result<Known> {
        let lists =
            folders.iter().map(|folder| Ok(Store::open(folder)?.list())).collect::<Result<Vec<_>>>()?;
        Ok(Known { bugs: lists.into_iter().flatten().collect(), is_given: !folders.is_empty() })
    }

    pub fn has(&self, bug: &Listed) -> bool {
        let is_named = |bug: &Listed, id: &String| bug.id == *id || bug.aliases.contains(id);
        self.bugs.iter().any(|old| {
            let has_id = is_named(old, &bug.id) || is_named(bug, &old.id);
            (has_id && !old.standing.is_apart_from(&bug.standing))
                || old.is_kin(&bug.finding, &bug.family, &bug.standing)
        })
    }

    pub fn mark(&self, bugs: Vec<Listed>) -> Vec<Listed> {
        bugs.into_iter().map(|bug| Listed { known: self.has(&bug), ..bug }).collect()
    }
}
