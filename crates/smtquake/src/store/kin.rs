//! What tells reduced bugs apart besides their id.

use serde::{Deserialize, Serialize};

use smtquake_lang::theory::Theory;

use super::{Listed, details};
use crate::oracle::{Finding, Kind};

/// With this many releases at hand, the same first fix is strong evidence of the same cause.
const MANY_RELEASES: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// The settings, or else the operators, that the reduced trigger needs.
    pub form: Vec<String>,
    /// Of a form that names only theories: what else its trigger needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// The bugs of `--known` that it looks like, and that its build does not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differs_from: Vec<String>,
    /// The releases at hand that it was run on, oldest first.
    pub releases: Vec<Release>,
    /// The first of those, after the one where it was found, that does not show it though the one before does.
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

/// `releases` are oldest first. A fault that no release is seen to have was fixed in none.
pub fn first_fix(releases: &[Release], found_in: &str) -> Option<String> {
    let tested: Vec<&Release> = releases.iter().filter(|release| release.status != "skipped").collect();
    let is_later = |release: &Release| version_key(&release.version) > version_key(found_in);
    let first_good = tested.iter().position(|release| release.status == "good" && is_later(release))?;
    (tested[first_good.checked_sub(1)?].status == "bad").then(|| tested[first_good].version.clone())
}

impl Standing {
    /// Whether its form could be that of many bugs.
    pub fn is_wide(&self) -> bool {
        !self.form.iter().any(|part| is_telling(part))
    }

    pub fn add_details(&mut self, finding: &Finding, text: &str) {
        if self.is_wide() && finding.telling_site().is_none() {
            self.details = details::details(text);
        }
    }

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
    /// Whether a reduced finding, which would have this id alone, is this bug.
    pub fn has_cause_of(&self, id: &str, finding: &Finding, family: &str, standing: &Standing) -> bool {
        let (own, has_id) = (&self.standing, self.id == id || self.aliases.iter().any(|alias| alias == id));
        if finding.telling_site().is_some() || finding.flaky.is_some() {
            return has_id;
        }
        let is_alike = (self.finding.kind, self.finding.proved, &self.finding.site)
            == (finding.kind, finding.proved, &finding.site)
            && self.family == family;
        let has_form = own.form == standing.form && !own.form.is_empty();
        let has_signature = match own.is_wide() && standing.is_wide() {
            true => {
                ((has_id || (is_alike && has_form))
                    && details::are_compatible(&own.details, &standing.details))
                    || (is_alike && details::share_a_literal(&own.details, &standing.details))
            }
            false => has_id || (is_alike && has_form),
        };
        (has_signature && !own.is_apart_from(standing)) || self.is_kin(finding, family, standing)
    }

    /// Whether a finding with another form has this bug's cause: it faults in the same place, or one release fixes
    /// both and their forms overlap.
    fn is_kin(&self, finding: &Finding, family: &str, standing: &Standing) -> bool {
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

#[test]
fn only_a_release_that_follows_a_bad_one_is_a_fix() {
    let fix = |statuses: [&str; 3], found_in| {
        let release =
            |(version, status): (&str, &str)| Release { version: version.into(), status: status.into() };
        first_fix(&["1.0", "2.0", "3.0"].into_iter().zip(statuses).map(release).collect::<Vec<_>>(), found_in)
    };
    assert_eq!(fix(["bad", "skipped", "good"], "1.0").as_deref(), Some("3.0"));
    assert_eq!(fix(["bad", "good", "good"], "1.5").as_deref(), Some("2.0"));
    assert_eq!(fix(["good", "good", "good"], "1.0"), None);
    assert_eq!(fix(["bad", "good", "good"], "2.5"), None);
    assert_eq!(fix(["skipped", "good", "good"], "0.5"), None);
}
