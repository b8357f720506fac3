//! When to ask a server again that has failed, and when to give up.

use std::time::Duration;

const USUAL_RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Short, so that work starts soon after a model has been loaded.
const LONGEST_PAUSE_WHILE_LOADING: Duration = Duration::from_secs(5);

/// A failure that may pass.
pub struct Failure {
    pub problem: String,
    /// None if there was no answer.
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    /// 502 is what a proxy says while the server behind it starts.
    fn is_loading(&self) -> bool {
        let problem = self.problem.to_lowercase();
        let mut words = problem.split(|c: char| !c.is_alphabetic());
        matches!(self.status, Some(425 | 502 | 503))
            || words.any(|word| ["loading", "starting", "warming"].contains(&word))
    }
}

/// For one question.
pub struct Retries {
    /// What the user allows, for failures of any kind.
    most: Option<u8>,
    loading_time: Duration,
    while_loading: u32,
    others: u32,
}

impl Retries {
    pub fn new(most: Option<u8>, loading_time: Duration) -> Retries {
        Retries {
            most,
            loading_time,
            while_loading: 0,
            others: 0,
        }
    }

    /// The pause before the next try, or None to give up. `elapsed` counts from the first try.
    pub fn after(&mut self, failure: &Failure, elapsed: Duration) -> Option<Duration> {
        let doubled = |times: u32| FIRST_PAUSE * (1 << times.min(8));
        let is_loading = failure.is_loading();
        let is_allowed = match self.most {
            Some(most) => self.while_loading + self.others < most.into(),
            None if is_loading => elapsed < self.loading_time,
            None => self.others < USUAL_RETRIES,
        };
        let pause = if is_loading {
            self.while_loading += 1;
            let usual = doubled(self.while_loading - 1).min(LONGEST_PAUSE_WHILE_LOADING);
            failure.retry_after.unwrap_or(usual).max(FIRST_PAUSE)
        } else {
            self.others += 1;
            failure.retry_after.unwrap_or(doubled(self.others - 1))
        };
        is_allowed.then_some(pause.min(LONGEST_PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tries and the whole seconds that a server gets which always fails like this.
    fn spent(most: Option<u8>, status: u16, problem: &str) -> (u32, u64) {
        let failure = Failure {
            problem: problem.into(),
            status: Some(status),
            retry_after: None,
        };
        let mut retries = Retries::new(most, Duration::from_secs(300));
        let mut tries = 1;
        let mut elapsed = Duration::ZERO;
        while let Some(pause) = retries.after(&failure, elapsed) {
            (tries, elapsed) = (tries + 1, elapsed + pause);
        }
        (tries, elapsed.as_secs())
    }

    #[test]
    fn a_loading_server_gets_minutes_and_a_broken_one_seconds() {
        assert_eq!(
            [spent(None, 503, ""), spent(None, 500, "Loading model")],
            [(64, 302); 2]
        );
        assert_eq!(
            [spent(None, 500, "broken"), spent(None, 429, "slow down")],
            [(5, 7); 2]
        );
        assert_eq!(spent(Some(1), 503, "Loading model"), (2, 0));
    }
}
