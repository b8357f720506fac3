//! What has become of one check.

use serde::{Deserialize, Serialize};
use smtquake_oracle::{Slowdown, Timed};

/// The worst comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Wrong,
    Disagreement,
    Crash,
    Rejected,
    Lost,
    Slower,
    Unstable,
    Fixed,
    Gained,
    Faster,
    #[default]
    Same,
}

impl Class {
    pub fn is_worse(self) -> bool {
        self < Class::Unstable
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Class::Wrong => ("wrong", "a wrong answer or an invalid model, proved"),
            Class::Disagreement => (
                "disagreement",
                "opposite answers, and neither is proved wrong",
            ),
            Class::Crash => ("crash", "a new crash"),
            Class::Rejected => ("rejected", "a new error on the file"),
            Class::Lost => ("lost", "no answer now, in its variations too"),
            Class::Slower => ("slower", "slower, in its variations too"),
            Class::Unstable => ("unstable", "it hangs on order, names, seed or chance"),
            Class::Fixed => ("fixed", "the baseline was wrong or crashed"),
            Class::Gained => ("gained", "the baseline had no answer"),
            Class::Faster => ("faster", "faster in two runs"),
            Class::Same => ("same", "no change"),
        }
    }

    /// By one run of each build, with no model judged. A file's time counts for its last check.
    pub fn of(old: &Timed, new: &Timed, check: usize, slowdown: Slowdown) -> Class {
        let (before, now, is_last) = (
            old.answers[check].as_str(),
            new.answers[check].as_str(),
            check + 1 == new.answers.len(),
        );
        let has_crashed =
            |run: &Timed| run.crash.is_some() && (is_last || run.answers[check] == "crash");
        // A solver that has left an assertion out may say sat to the rest.
        let is_void = |run: &Timed, other: &Timed| {
            run.answers[check] == "sat"
                && run.refusal(check).is_some()
                && other.refusal(check).is_none()
        };
        match (
            old.decides(check) && (before == now || !is_void(old, new)),
            new.decides(check),
        ) {
            _ if has_crashed(new) && !has_crashed(old) => Class::Crash,
            _ if new.refusal(check).is_some()
                && old.rejection.is_none()
                && !has_crashed(old)
                && before != "timeout" =>
            {
                Class::Rejected
            }
            (true, true) if (before == "unsat") != (now == "unsat") => Class::Disagreement,
            (true, false) => Class::Lost,
            _ if has_crashed(old) && !has_crashed(new) => Class::Fixed,
            (false, true) => Class::Gained,
            _ if !is_last
                || old.decided().next().is_none()
                || old.has_timed_out()
                || new.has_timed_out() =>
            {
                Class::Same
            }
            _ if slowdown.is_between(old, new) => Class::Slower,
            _ if slowdown.is_between(new, old) => Class::Faster,
            _ => Class::Same,
        }
    }
}

#[test]
fn each_change_has_its_class() {
    let run = |text: &str| {
        let (answer, seconds) = text.split_once(' ').unwrap_or((text, "0.01"));
        Timed {
            answers: vec![answer.trim_end_matches('!').into()],
            seconds: seconds.parse().unwrap(),
            rejection: (answer.ends_with('!') || answer == "rejected")
                .then(|| ("no such option".into(), 0)),
            crash: (answer == "crash").then(String::new),
        }
    };
    for (old, new, class) in [
        ("unsat", "unsat 0.2", Class::Same),
        ("unsat 1", "unsat 2.9", Class::Same),
        ("unsat", "unsat 0.5", Class::Slower),
        ("unsat 4", "unsat 1", Class::Faster),
        ("unsat", "unknown", Class::Lost),
        ("unsat!", "unknown!", Class::Lost),
        ("sat", "timeout 10", Class::Lost),
        ("unknown", "timeout 10", Class::Same),
        ("timeout 10", "sat", Class::Gained),
        ("sat!", "unsat", Class::Gained),
        ("sat!", "unknown", Class::Same),
        ("unsat", "sat", Class::Disagreement),
        ("unsat", "sat!", Class::Rejected),
        ("rejected", "rejected", Class::Same),
        ("unknown", "crash", Class::Crash),
        ("crash", "crash", Class::Same),
        ("crash", "unknown", Class::Fixed),
    ] {
        assert_eq!(
            Class::of(&run(old), &run(new), 0, Slowdown::USUAL),
            class,
            "{old} to {new}"
        );
    }
}
