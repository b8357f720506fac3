//! What the tests with each option and tactic have gained, as a chance of using that name again.

use std::collections::HashMap;

use smtquake_lang::{Command, Script};

use crate::cases::tactic_names;
use crate::tuning;

#[derive(Default)]
pub struct NameYields {
    /// For each name: its tests, and their rewards in units of what was usual at the time.
    by_name: HashMap<String, (f64, f64)>,
    /// The same for the recent tests that had any name, with the rewards as they were.
    recent: (f64, f64),
}

impl NameYields {
    pub fn credit(&mut self, script: &Script, reward: f64) {
        let options = script.commands.iter().filter_map(|command| match command {
            Command::SetOption(name, _) if !name.starts_with("produce-") => Some(name.clone()),
            _ => None,
        });
        self.credit_names(options.chain(tactic_names(script)).collect(), reward);
    }

    fn credit_names(&mut self, names: Vec<String>, reward: f64) {
        if names.is_empty() {
            return;
        }
        let fade = |sum: f64| sum * (1.0 - 1.0 / tuning::NAME_MEMORY);
        self.recent = (fade(self.recent.0) + 1.0, fade(self.recent.1) + reward);
        let relative = reward * self.recent.0 / self.recent.1.max(f64::MIN_POSITIVE);
        for name in names {
            let (tests, rewards) = self.by_name.entry(name).or_default();
            (*tests, *rewards) = (fade(*tests) + 1.0, fade(*rewards) + relative);
        }
    }

    /// A name that no test has had is taken to be among the best.
    pub fn acceptance(&self, name: &str) -> f64 {
        let (tests, rewards) = self.by_name.get(name).copied().unwrap_or_default();
        let share =
            (rewards / tuning::MOST_SCORE + tuning::NAME_PRIOR) / (tests + tuning::NAME_PRIOR);
        share.clamp(tuning::MOST_SCORE.powi(-2), 1.0)
    }
}

#[test]
fn a_name_that_gains_is_used_more_and_an_untried_one_most() {
    let mut yields = NameYields::default();
    for _ in 0..50 {
        yields.credit_names(vec!["rich".into()], 1.0);
        yields.credit_names(vec!["poor".into()], 0.0);
    }
    let [untried, rich, poor] = ["untried", "rich", "poor"].map(|name| yields.acceptance(name));
    assert!(
        untried > rich && rich > 4.0 * poor && poor > 0.0,
        "{rich} {poor}"
    );
}
