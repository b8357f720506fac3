//! The numbers that decide where triage's time goes. A share runs from 0 to 1.

use std::time::Duration;

use smtquake_oracle::Kind;

// Rewards. A new bug earns the product of these.

/// For each tier, the best first.
pub const TIER_REWARDS: [f64; 3] = [1.0, 0.5, 0.15];
pub const KIND_REWARDS: [(Kind, f64); 10] = [
    (Kind::WrongUnsat, 1.0),
    (Kind::WrongSat, 0.9),
    (Kind::InvalidModel, 0.7),
    (Kind::WrongRewrite, 0.7),
    (Kind::WrongOptimum, 0.7),
    (Kind::InvalidCore, 0.7),
    (Kind::InvalidInterpolant, 0.6),
    (Kind::InvalidAbduct, 0.6),
    (Kind::InvalidProof, 0.6),
    (Kind::Crash, 0.5),
];
pub const OTHER_KIND_REWARD: f64 = 0.3;
/// For each other bug in the same theory or option. One broken feature gives bugs without end.
pub const NEAR_FACTOR: f64 = 0.5;

// Confirming.

/// A second run gets this, and ten times what the first took. A fault in memory may crash one run and hang the next.
pub const CONFIRM_TIME: Duration = Duration::from_secs(2);
/// The share of the time that may go to running transcripts again, after a start that short campaigns need.
pub const REPLAY_SHARE: f64 = 0.02;
pub const REPLAY_HEAD_START: Duration = Duration::from_secs(2);

// Repeats.

/// How many findings that use the same operators are listed while they wait for their reduction. More are queued.
pub const MOST_WAITING: usize = 2;
/// Cases with all of a bug's signature are skipped once it has been found this often.
pub const COMMON: u64 = 5;
/// The largest share of those that is skipped: they may hold other bugs.
pub const MOST_SKIPPED: f64 = 0.75;
/// In bugs. Most findings that have to wait for their reduction turn out to be repeats.
pub const UNREDUCED_REWARD: f64 = 0.1;
/// The share of the time for reduction that may go to the queue: while it has findings that only a wide signature
/// explains, and while all have a specific one. The second are mostly repeats.
pub const QUEUE_SHARES: [f64; 2] = [0.6, 0.15];

// Reducing.

/// A campaign with no `--time` counts as this much longer than it has run, so that short ones reduce too.
pub const HEAD_START: Duration = Duration::from_secs(60);
/// One large trigger must not take the time of all others, and in less than the shortest nothing shrinks.
pub const LONGEST_REDUCTION: Duration = Duration::from_secs(60);
pub const SHORTEST_REDUCTION: Duration = Duration::from_millis(200);
/// A bug first gets this share of one job's time for reduction, and at least the time in which most are reduced.
pub const FIRST_SLICE_SHARE: f64 = 0.08;
pub const LEAST_SLICE: Duration = Duration::from_secs(5);
/// It gets more while reduction has used less than this share of what it might have by then.
pub const PAUSED_SHARE: f64 = 0.5;
/// What a reduction reaches in this time is final. A shorter one that is cut off is left to the next run.
pub const FULL_REDUCTION: Duration = Duration::from_secs(10);
/// With `--known`, a bug has to be reduced to be recognised, so reductions may go on this long past the end.
pub const OVERTIME: Duration = Duration::from_secs(120);
/// How many reference solvers back an unproved finding. Each is run at every step.
pub const MOST_REFERENCES: usize = 2;
/// For each other release. A reduced trigger is answered at once, or not at all.
pub const RELEASE_TIME: Duration = Duration::from_secs(1);
/// Of wall time, with room for a busy machine.
pub const DEBUGGER_TIME: Duration = Duration::from_secs(20);
/// The candidates that may go to ridding a trigger of experimental features. Most triggers that have one need it.
pub const LIFTING_CANDIDATES: usize = 300;
