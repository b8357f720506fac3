//! What became of the steps of some proofs.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// How many unknown symbols a sentence names.
const MOST_NAMED: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RuleCount {
    pub steps: u64,
    /// Those that follow by their form, or against which an assignment was looked for.
    pub tried: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct StepCounts {
    /// The proofs and logs that were read.
    pub proofs: u64,
    pub by_form: u64,
    pub searched: u64,
    /// Those of a long proof that got no search of their own, only a few assignments in common.
    pub sampled: u64,
    /// The other steps, by why they were not judged.
    pub unjudged: BTreeMap<&'static str, u64>,
    pub unknown_symbols: BTreeMap<String, u64>,
    pub rules: BTreeMap<String, RuleCount>,
    /// Hashes of a rule with the operators at the top of a conclusion.
    #[serde(skip)]
    pub shapes: Vec<u64>,
}

impl StepCounts {
    pub fn steps(&self) -> u64 {
        self.by_form + self.searched + self.sampled + self.unjudged.values().sum::<u64>()
    }

    /// Leaves the shapes out.
    pub fn add(&mut self, more: &StepCounts) {
        self.proofs += more.proofs;
        self.by_form += more.by_form;
        self.searched += more.searched;
        self.sampled += more.sampled;
        more.unjudged
            .iter()
            .for_each(|(reason, count)| *self.unjudged.entry(reason).or_default() += count);
        more.unknown_symbols.iter().for_each(|(name, count)| {
            *self.unknown_symbols.entry(name.clone()).or_default() += count
        });
        for (rule, count) in &more.rules {
            let own = self.rules.entry(rule.clone()).or_default();
            (own.steps, own.tried) = (own.steps + count.steps, own.tried + count.tried);
        }
    }

    /// A clause for each reason, such as "3 for which no promise is made".
    pub fn describe_unjudged(&self) -> Option<String> {
        let mut symbols = Vec::from_iter(&self.unknown_symbols);
        symbols.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let named = Vec::from_iter(
            symbols
                .iter()
                .take(MOST_NAMED)
                .map(|(name, _)| name.as_str()),
        )
        .join(" ");
        let clause = |(reason, count): (&&str, &u64)| match *reason {
            super::refute::UNKNOWN_SYMBOL => format!("{count} {reason} ({named})"),
            _ => format!("{count} {reason}"),
        };
        (!self.unjudged.is_empty())
            .then(|| Vec::from_iter(self.unjudged.iter().map(clause)).join(", "))
    }
}

impl fmt::Display for StepCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (tried, steps) = (self.by_form + self.searched + self.sampled, self.steps());
        write!(
            formatter,
            "{tried} of {steps} steps were tried, {} of them by their form",
            self.by_form
        )?;
        if self.sampled > 0 {
            write!(formatter, " and {} at only a few assignments", self.sampled)
        } else {
            Ok(())
        }
    }
}
