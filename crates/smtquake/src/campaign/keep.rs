//! From a finding to a stored bug.

use anyhow::Result;
use smtquake_strategy::Case;

use super::{Campaign, group};
use crate::oracle::{Finding, Hearing, confirm};
use crate::store::{Added, Evidence, Origin, bug_id};
use crate::sync::lock;

impl Campaign<'_> {
    /// A finding that does not repeat in a fresh process is dropped. A new bug is printed once it is on disk.
    pub(super) fn keep(
        &self,
        finding: &Finding,
        hearing: &Hearing,
        case: &Case,
        origin: &Origin,
    ) -> Result<()> {
        let cause = group::cause(finding, hearing, &case.script);
        let id = bug_id(finding.kind, hearing.target.solver().family, &cause);
        if lock(&self.store).count_repeat(&id, hearing.question.text.len()) {
            return Ok(());
        }
        let Some((finding, hearing)) = confirm(finding, hearing, &self.plan.limits)? else {
            self.explain(
                "dropped",
                Some(format!("what did not repeat: {finding} It came of {}.", origin.seed)),
            );
            return Ok(());
        };
        let added = lock(&self.store).add(&id, &Evidence { finding: &finding, hearing: &hearing, origin })?;
        if added == Added::NewBug { self.announce_bug(&id) } else { Ok(()) }
    }
}
