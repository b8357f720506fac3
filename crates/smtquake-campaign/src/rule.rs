//! The rules by which a campaign spends its time. Each can be left out, to measure what it brings.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Seeds, strategies and layers are drawn by what they have yielded.
    Scores,
    /// Some turns go to the best seeds and to kept cases, and not round the user's.
    Favourites,
    /// What times out gives way while time-outs are over their share.
    TimeoutPenalty,
    /// A few cases that time out run again with a longer limit.
    Retries,
    /// A seed whose turn was cut short sits out some rounds.
    Resting,
    /// Most cases that look like a common bug are passed over.
    Skipping,
}

impl Rule {
    pub const ALL: [(Rule, &'static str); 6] = [
        (Rule::Scores, "scores"),
        (Rule::Favourites, "favourites"),
        (Rule::TimeoutPenalty, "timeout-penalty"),
        (Rule::Retries, "retries"),
        (Rule::Resting, "resting"),
        (Rule::Skipping, "skipping"),
    ];
}
