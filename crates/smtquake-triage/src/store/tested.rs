//! What a campaign's tests covered. "No bug found" is worth no more than this.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::totals::add_counts;

/// Further reasons are counted together. A message that quotes its input is a new one each time.
const MOST_REJECTIONS: usize = 100;
const OTHER_REJECTIONS: &str = "other reasons";

/// Tests, and their seconds of solver time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub tests: u64,
    pub seconds: f64,
}

impl Effort {
    pub fn add(&mut self, more: Effort) {
        self.tests = self.tests.saturating_add(more.tests);
        self.seconds += more.seconds;
    }
}

pub type Efforts = BTreeMap<String, Effort>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tested {
    pub tiers: Efforts,
    pub logics: Efforts,
    /// A test counts for each theory, option and tactic that it has.
    pub theories: Efforts,
    pub options: Efforts,
    pub tactics: Efforts,
    /// Those in a case that a solver read, and the others that it is not known to lack.
    pub operators_reached: BTreeSet<String>,
    pub operators_never_reached: BTreeSet<String>,
    /// How often a solver refused a case, by its message.
    pub rejections: BTreeMap<String, u64>,
}

impl Tested {
    pub fn is_empty(&self) -> bool {
        self.tiers.is_empty()
    }

    /// Each table with what its rows are, and those rows with the most solver time first.
    pub fn tables(&self) -> [(&'static str, Vec<(&str, Effort)>); 5] {
        let tables = [
            ("tier", &self.tiers),
            ("logic", &self.logics),
            ("theory", &self.theories),
            ("option", &self.options),
            ("tactic", &self.tactics),
        ];
        tables.map(|(name, table)| {
            let mut rows = Vec::from_iter(table.iter().map(|(row, effort)| (&**row, *effort)));
            rows.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
            (name, rows)
        })
    }

    pub fn seconds(&self) -> f64 {
        self.tiers.values().map(|effort| effort.seconds).sum()
    }

    /// The commonest comes first.
    pub fn common_rejections(&self) -> Vec<(&str, u64)> {
        let mut all = Vec::from_iter(
            self.rejections
                .iter()
                .map(|(reason, count)| (&**reason, *count)),
        );
        all.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        all
    }

    pub fn add_rejection(&mut self, reason: String) {
        let has_room =
            self.rejections.len() < MOST_REJECTIONS || self.rejections.contains_key(&reason);
        *self
            .rejections
            .entry(if has_room {
                reason
            } else {
                OTHER_REJECTIONS.into()
            })
            .or_default() += 1;
    }

    pub(super) fn add(&mut self, more: &Tested) {
        for (sums, more) in [
            (&mut self.tiers, &more.tiers),
            (&mut self.logics, &more.logics),
            (&mut self.theories, &more.theories),
            (&mut self.options, &more.options),
            (&mut self.tactics, &more.tactics),
        ] {
            more.iter()
                .for_each(|(name, effort)| sums.entry(name.clone()).or_default().add(*effort));
        }
        self.operators_reached
            .extend(more.operators_reached.iter().cloned());
        self.operators_never_reached = &(&self.operators_never_reached
            | &more.operators_never_reached)
            - &self.operators_reached;
        add_counts(&mut self.rejections, &more.rejections);
    }
}

#[test]
fn an_operator_is_never_reached_only_if_no_run_reached_it() {
    let run = |reached: &str, never: &str| Tested {
        operators_reached: reached.split(' ').map(String::from).collect(),
        operators_never_reached: never.split(' ').map(String::from).collect(),
        ..Tested::default()
    };
    let mut sum = run("+", "* abs");
    sum.add(&run("*", "+ mod"));
    assert_eq!(sum, run("+ *", "abs mod"));
}
