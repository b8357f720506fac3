//! When two findings are one bug. No other file decides that.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use smtquake_lang::logic::Features;
use smtquake_lang::question::Objective;
use smtquake_lang::script::HORN;
use smtquake_lang::sexpr::{self, Forest};
use smtquake_lang::theory::{self, Theory};
use smtquake_lang::{Command, Script, Tactic};
use smtquake_oracle::{Finding, Kind};
use smtquake_solver::Product;
use smtquake_solver::releases::Version;

use crate::BugId;
use crate::store::{Common, Listed};

/// With this many releases at hand, the same first fix is strong evidence of the same cause.
const MANY_RELEASES: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Signature {
    /// The settings, or else the operators, that the reduced trigger needs.
    #[serde(rename = "form")]
    pub needed: Vec<String>,
    /// Of a signature that names only theories: what else its trigger needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// The bugs of `--known` that it looks like, and that its build does not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differs_from: Vec<BugId>,
    /// The names of the solvers under test that show it, and of the base, where that is more than one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<String>,
    /// With `--base`: whether that build has it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_base: Option<bool>,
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

/// Whether a part of a signature says more than which theory it is in.
fn is_specific_part(part: &str) -> bool {
    Theory::ALL.iter().all(|(_, name)| *name != part)
}

/// One bad rewrite gives a wrong answer on one formula and a false model on the next.
fn may_share_cause(kinds: [Kind; 2]) -> bool {
    let is_wrong = |kind: &Kind| {
        matches!(
            kind,
            Kind::WrongUnsat | Kind::WrongSat | Kind::InvalidModel | Kind::WrongRewrite
        )
    };
    kinds[0] == kinds[1] || kinds.iter().all(is_wrong)
}

/// `releases` are oldest first. A fault that no release is seen to have was fixed in none.
pub fn first_fix(releases: &[Release], found_in: &str) -> Option<String> {
    let tested: Vec<&Release> = releases
        .iter()
        .filter(|release| release.status != "skipped")
        .collect();
    let is_later =
        |release: &Release| Version::of_build(&release.version) > Version::of_build(found_in);
    let first_good = tested
        .iter()
        .position(|release| release.status == "good" && is_later(release))?;
    (tested[first_good.checked_sub(1)?].status == "bad").then(|| tested[first_good].version.clone())
}

impl Signature {
    /// Whether its signature could be that of many bugs.
    pub fn is_wide(&self) -> bool {
        !self.needed.iter().any(|part| is_specific_part(part))
    }

    /// Whether a case that uses these has its whole signature.
    pub fn is_within(&self, uses: &BTreeSet<String>) -> bool {
        self.needed.iter().all(|part| uses.contains(part))
    }

    pub fn add_details(&mut self, finding: &Finding, text: &str) {
        if self.is_wide() && finding.specific_site().is_none() {
            self.details = details(text);
        }
    }

    /// Whether the release that fixes one still shows the other.
    pub fn is_apart_from(&self, other: &Signature) -> bool {
        let outlives = |a: &Signature, b: &Signature| {
            a.releases.iter().any(|release| {
                release.status == "bad" && Some(&release.version) == b.fixed_in.as_ref()
            })
        };
        outlives(self, other) || outlives(other, self)
    }
}

impl Listed {
    pub fn has_id(&self, id: BugId) -> bool {
        self.id == id || self.aliases.contains(&id)
    }

    /// Whether it is a bug of another campaign. Before a reduction, an id that comes of no site is only a guess.
    pub fn is_known_as(&self, old: &Listed) -> bool {
        let has_cause = |bug: &Listed| {
            bug.reduced || bug.finding.specific_site().is_some() || bug.finding.flaky.is_some()
        };
        has_cause(self)
            && has_cause(old)
            && old.has_cause_of(
                self.id,
                &self.finding,
                &self.trigger.product(),
                &self.signature,
            )
    }

    /// Whether a reduced finding, which would have this id alone, is this bug.
    pub fn has_cause_of(
        &self,
        id: BugId,
        finding: &Finding,
        product: &Product,
        signature: &Signature,
    ) -> bool {
        let (own, has_id) = (&self.signature, self.has_id(id));
        if finding.specific_site().is_some() {
            return has_id
                || (self.finding.site == finding.site && self.trigger.product() == *product);
        } else if finding.flaky.is_some() {
            return has_id;
        }
        let is_alike = (self.finding.kind, self.finding.proved, &self.finding.site)
            == (finding.kind, finding.proved, &finding.site)
            && self.trigger.product() == *product;
        let has_features = own.needed == signature.needed && !own.needed.is_empty();
        let has_signature = match own.is_wide() && signature.is_wide() {
            true => {
                ((has_id || (is_alike && has_features))
                    && are_compatible(&own.details, &signature.details))
                    || (is_alike && share_a_literal(&own.details, &signature.details))
            }
            false => has_id || (is_alike && has_features),
        };
        (has_signature && !own.is_apart_from(signature))
            || self.has_same_cause(finding, product, signature)
    }

    /// Whether a finding with another signature has this bug's cause: it faults in the same place, or one release fixes
    /// both and their signatures overlap.
    fn has_same_cause(&self, finding: &Finding, product: &Product, signature: &Signature) -> bool {
        let own = &self.signature;
        let own_parts = own.needed.iter();
        let shared = own_parts.filter(|part| signature.needed.contains(part));
        let holds_other = shared.clone().count() == own.needed.len().min(signature.needed.len());
        let shares_cause = shared.clone().any(|part| is_specific_part(part));
        let kinds = [self.finding.kind, finding.kind];
        let overlaps = match own.releases.len() {
            MANY_RELEASES.. => may_share_cause(kinds) && (holds_other || shares_cause),
            _ => kinds[0] == kinds[1] && holds_other && shares_cause,
        };
        let has_same_fix = own.fixed_in.is_some() && own.fixed_in == signature.fixed_in;
        let has_same_stack =
            !own.stack.is_empty() && own.stack == signature.stack && !own.is_apart_from(signature);
        (self.finding.proved, &self.finding.site) == (finding.proved, &finding.site)
            && self.trigger.product() == *product
            && (has_same_stack || (has_same_fix && overlaps))
    }
}

/// Bugs that probably share one broken feature, or a bug that stands alone.
pub struct Heading {
    /// Such as "finite sets". `None` for a single bug.
    pub feature: Option<String>,
    /// Positions in the list.
    pub bugs: Vec<usize>,
}

/// Each heading stands where its first bug does.
pub fn headings<'b>(ranked: impl IntoIterator<Item = &'b Listed>) -> Vec<Heading> {
    let (mut headings, mut places) = (Vec::<Heading>::new(), HashMap::new());
    for (position, bug) in ranked.into_iter().enumerate() {
        let feature = bug.feature();
        let key = feature.clone().map(|feature| {
            (
                bug.trigger.product().to_string(),
                bug.finding.rating.tier,
                feature,
            )
        });
        match key
            .map(|key| *places.entry(key).or_insert(headings.len()))
            .and_then(|place| headings.get_mut(place))
        {
            Some(heading) => {
                heading.feature = feature;
                heading.bugs.push(position);
            }
            None => headings.push(Heading {
                feature: None,
                bugs: vec![position],
            }),
        }
    }
    headings
}

impl Listed {
    /// What keeps it from being supported, or else the operators that its reduced trigger needs.
    fn feature(&self) -> Option<String> {
        let needed = &self.signature.needed;
        let are_operators =
            !needed.is_empty() && needed.iter().all(|part| !theory::named(part).is_empty());
        self.finding
            .rating
            .feature
            .clone()
            .or_else(|| are_operators.then(|| needed.join(" and ")))
    }

    /// Whether the two lie in one part of a solver: one feature or option, or else the same theories or operators.
    pub fn is_near(&self, other: &Listed) -> bool {
        let (own, theirs) = (&self.finding.rating.feature, &other.finding.rating.feature);
        let shares_part = || {
            self.signature
                .needed
                .iter()
                .any(|part| other.signature.needed.contains(part))
        };
        self.trigger.product() == other.trigger.product()
            && own == theirs
            && (own.is_some() || shares_part())
    }
}

/// Operators that only tie a formula together, or spell a constant. Triggers of one bug differ in them.
const GLUE: &str = "< <= > >= + - str.++ str.len seq.++ seq.len seq.unit \
                    seq.empty str.to_re fp +zero -zero +oo -oo NaN";

/// The tactics, options and other engines of a script and of its text.
fn settings(script: &Script, text: &str) -> BTreeSet<String> {
    let commands = script.commands.iter().flat_map(|command| match command {
        Command::SetOption(name, value) if name != "produce-models" => {
            vec![format!("{name}={value}")]
        }
        Command::Objective(Objective::Soft { .. }) => vec!["assert-soft".into()],
        // A trigger may have either sense.
        Command::Objective(_) => vec!["objectives".into()],
        Command::Consequences(..) => vec!["get-consequences".into()],
        Command::Reach(..) => vec![HORN.into()],
        Command::SetLogic(logic) if logic == HORN => vec![HORN.into()],
        _ => command
            .tactic()
            .into_iter()
            .flat_map(Tactic::words)
            .map(String::from)
            .collect(),
    });
    let flags = text
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("; COMMAND-LINE:"))
        .unwrap_or_default();
    commands
        .chain(flags.split_whitespace().map(String::from))
        .collect()
}

fn operators(features: &Features) -> impl Iterator<Item = String> {
    let specific = features
        .ops
        .iter()
        .filter(|op| op.theory != Theory::Core && !GLUE.split(' ').any(|name| name == op.name()));
    specific.map(|op| op.name().to_owned())
}

fn theories(features: &Features) -> impl Iterator<Item = String> {
    features
        .theories
        .iter()
        .filter(|theory| **theory != Theory::Core)
        .map(|theory| theory.name().to_owned())
}

/// All that could be part of a bug's signature.
pub fn uses(script: &Script, features: &Features, text: &str) -> BTreeSet<String> {
    settings(script, text)
        .into_iter()
        .chain(operators(features))
        .chain(theories(features))
        .collect()
}

/// A reduced trigger without what varies between the triggers of one bug: its names, constants, Boolean
/// structure and glue. Where settings survived reduction, they and the theories stand for it.
pub fn needed_features(script: &Script, text: &str) -> Vec<String> {
    let (features, mut needed) = (Features::of_script(script), settings(script, text));
    if needed.is_empty() && operators(&features).next().is_some() {
        return BTreeSet::from_iter(operators(&features))
            .into_iter()
            .collect();
    }
    if needed.is_empty() {
        needed.extend(script.commands.iter().filter_map(|command| match command {
            Command::Push(_) => Some("push".to_owned()),
            Command::CheckAssuming(_) => Some("check-sat-assuming".to_owned()),
            _ => None,
        }));
    }
    needed.into_iter().chain(theories(&features)).collect()
}

/// A false step's rule and shape, which say more than its script does.
pub fn of_step(finding: &Finding) -> Option<Vec<String>> {
    let step = finding.step.as_ref()?;
    let is_specific = |name: &&String| {
        theory::named(name)
            .first()
            .is_some_and(|op| op.theory != Theory::Core)
            && !GLUE.split(' ').any(|it| it == *name)
    };
    Some(
        [&step.rule]
            .into_iter()
            .chain(step.operators.iter().filter(is_specific))
            .cloned()
            .collect(),
    )
}

/// A crash's site, or else all that the unreduced trigger uses.
pub fn guessed_cause(finding: &Finding, uses: &BTreeSet<String>) -> String {
    cause(finding, "guess", &Vec::from_iter(uses.iter().cloned()))
}

/// A crash's site, or else the signature.
pub fn reduced_cause(finding: &Finding, needed: &[String]) -> String {
    cause(finding, "reduced", needed)
}

/// What cannot be reduced has no signature. Crashes go by their site or signal, and each wrong answer stands alone.
pub fn flaky_id(finding: &Finding, product: &Product, script: &str) -> BugId {
    let cause = match (finding.kind, finding.specific_site()) {
        (_, Some(site)) => site.to_owned(),
        (Kind::Crash, None) => format!("flaky, {}", finding.site.as_deref().unwrap_or_default()),
        _ => script.to_owned(),
    };
    BugId::of(finding.kind, product, &cause)
}

fn cause(finding: &Finding, stage: &str, parts: &[String]) -> String {
    finding
        .specific_site()
        .map(String::from)
        .unwrap_or_else(|| {
            let proof = if finding.proved { "proved" } else { "unproved" };
            format!(
                "{stage}, {proof}, {}: {}",
                finding.site.as_deref().unwrap_or("no signal"),
                parts.join(" ")
            )
        })
}

/// The operators that a signature leaves out, other than comparisons, which any formula needs.
const COMMON_OPERATORS: [&str; 8] = [
    "+",
    "-",
    "str.++",
    "str.len",
    "seq.++",
    "seq.len",
    "seq.unit",
    "str.to_re",
];
/// A literal of this many digits or characters outlasts a reduction only if the bug needs it.
const LONG_LITERAL: usize = 3;

/// The script's long numerals and strings, or if it has none its common operators.
fn details(text: &str) -> Vec<String> {
    let Ok(forest) = Forest::read(text) else {
        return Vec::new();
    };
    let literals = forest.preorder().filter_map(|atom| match atom.kind() {
        sexpr::Kind::Numeral | sexpr::Kind::Decimal => {
            Some(atom.text().trim_end_matches(".0")).filter(|digits| digits.len() >= LONG_LITERAL)
        }
        sexpr::Kind::String => Some(atom.text()).filter(|quoted| quoted.len() >= LONG_LITERAL + 2),
        _ => None,
    });
    let mut found: BTreeSet<&str> = literals.collect();
    if found.is_empty() {
        // A minus before one numeral only spells a constant.
        let applications = forest
            .preorder()
            .filter(|it| it.head() != Some("-") || it.item(2).is_some());
        let heads = applications.filter_map(|it| it.head());
        found.extend(heads.filter(|name| COMMON_OPERATORS.contains(name)));
    }
    found.into_iter().map(String::from).collect()
}

fn share_a_literal(first: &[String], second: &[String]) -> bool {
    first
        .iter()
        .any(|detail| !COMMON_OPERATORS.contains(&detail.as_str()) && second.contains(detail))
}

fn are_compatible(first: &[String], second: &[String]) -> bool {
    (first.is_empty() && second.is_empty()) || first.iter().any(|detail| second.contains(detail))
}

/// The reduced bug that an unreduced finding looks most like, and whether that is by more than a theory. It is a
/// guess, and only decides when the finding is reduced.
pub fn most_alike<'b>(
    bugs: impl Iterator<Item = Common<'b>>,
    finding: &Finding,
    uses: &BTreeSet<String>,
    text: &str,
) -> Option<(BugId, bool)> {
    let own_details = details(text);
    let has_literal = |bug: &Common| share_a_literal(&bug.signature.details, &own_details);
    let is_specific = |bug: &Common| !bug.signature.is_wide() || has_literal(bug);
    let has_like_kind = |bug: &Common| {
        bug.kind == finding.kind || (is_specific(bug) && may_share_cause([bug.kind, finding.kind]))
    };
    let same_kind = bugs.filter(|bug| *bug.site == finding.site && has_like_kind(bug));
    let alike = same_kind.filter(|bug| bug.signature.is_within(uses) || has_literal(bug));
    alike
        .max_by_key(|bug| (is_specific(bug), bug.count))
        .map(|bug| (bug.id, is_specific(&bug)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_release_that_follows_a_bad_one_is_a_fix() {
        let fix = |statuses: [&str; 3], found_in| {
            let release = |(version, status): (&str, &str)| Release {
                version: version.into(),
                status: status.into(),
            };
            first_fix(
                &["1.0", "2.0", "3.0"]
                    .into_iter()
                    .zip(statuses)
                    .map(release)
                    .collect::<Vec<_>>(),
                found_in,
            )
        };
        assert_eq!(
            fix(["bad", "skipped", "good"], "1.0").as_deref(),
            Some("3.0")
        );
        assert_eq!(fix(["bad", "good", "good"], "1.5").as_deref(), Some("2.0"));
        assert_eq!(fix(["good", "good", "good"], "1.0"), None);
        assert_eq!(fix(["bad", "good", "good"], "2.5"), None);
        assert_eq!(fix(["skipped", "good", "good"], "0.5"), None);
    }

    #[test]
    fn another_wrong_result_is_alike_only_by_more_than_a_theory() {
        let finding: Finding = serde_json::from_str(
            r#"{"kind": "wrong-unsat", "solver": "z3", "proved": true, "check": 0, "evidence": ""}"#,
        )
        .unwrap();
        let uses = BTreeSet::from(["ints", "div"].map(String::from));
        let is_like = |kind, needed: &str| {
            let signature = &Signature {
                needed: vec![needed.into()],
                ..Signature::default()
            };
            let bug = Common {
                id: "0123456789ab".parse().unwrap(),
                kind,
                site: &None,
                signature,
                count: 1,
            };
            most_alike([bug].into_iter(), &finding, &uses, "").is_some()
        };
        assert!(is_like(Kind::InvalidModel, "div") && is_like(Kind::WrongUnsat, "ints"));
        assert!(!is_like(Kind::InvalidModel, "ints") && !is_like(Kind::WrongOptimum, "div"));
    }

    #[test]
    fn long_literals_come_before_operators() {
        assert_eq!(
            details("(assert (< (+ 4242.0 7) (str.len \"abc\" \"a\")))"),
            ["\"abc\"", "4242"]
        );
        assert_eq!(details("(assert (< (+ x 7) (- 1)))"), ["+"]);
        assert!(!are_compatible(
            &details("(= 4242 0)"),
            &details("(= 9191 0)")
        ));
        assert!(are_compatible(&details("(= 2 0)"), &details("(< 7 0)")));
    }
}
