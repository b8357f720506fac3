//! The numbers that decide where a campaign's time goes. A share or a chance runs from 0 to 1.

use std::time::Duration;

// Turns.

/// A seed's first turn is short, so that a run soon reaches all its seeds.
pub const FIRST_TURN_TIME: Duration = Duration::from_millis(120);
/// It is shorter, down to this, where the run is too short to give each seed that much.
pub const SHORTEST_FIRST_TURN: Duration = Duration::from_millis(15);
pub const TURN_TIME: Duration = Duration::from_millis(400);
/// A later turn that was slow to set up goes on for this many times as long, up to `LONGEST_TURN`.
pub const SET_UP_FACTOR: u32 = 6;
pub const LONGEST_TURN: Duration = Duration::from_secs(2);
/// A turn ends after this many time-outs, rejections and findings, since its next cases would mostly end alike.
pub const MAX_FAILURES: u32 = 3;
/// This many cases that are skipped for looking like a common bug count as one failure.
pub const SKIPS_IN_A_FAILURE: u32 = 16;
/// Asking for models turns some of a solver's simplifications off, so some cases go without.
pub const NO_MODEL_CHANCE: f64 = 0.15;
/// In bytes. Cases grow from one generation of kept seeds to the next, and this stops them.
pub const LARGEST_KEPT: usize = 8 << 10;

// Aims.

/// The least share of the solvers' time for supported cases, and the most for experimental ones. The manual promises
/// 65% and 15%. The difference is room for the turns under way.
pub const SUPPORTED_SHARE: f64 = 0.73;
pub const EXPERIMENTAL_SHARE: f64 = 0.10;
/// After this many seeds in a row whose tier has had its share, the user's seeds are taken to leave no choice.
pub const MOST_DEFERRED: u32 = 100;
/// While a tier has time to spare, the share of turns for its seeds that have yet to have one.
pub const WAITING_CHANCE: f64 = 0.5;
/// This many cases keep their seed's logic for each that may leave it.
pub const KEPT_FOR_EACH_LEFT: u64 = 2;
/// The share of turns whose cases may leave it, as far as that allows.
pub const FREE_TURN_CHANCE: f64 = 0.45;
pub const OWN_TACTIC_CHANCE: f64 = 0.85;
/// A generator whose cases miss the aim this often in a row is given up.
pub const TRIES_FOR_A_CASE: usize = 60;
/// Checking a proof and a core takes about this many times as long as solving.
pub const SELF_CHECK_FACTOR: u32 = 4;

// Seeds.

/// A strategy's start can fail by chance, so it gets this many tries on a seed.
pub const MAX_REFUSALS: u8 = 2;
/// The most rounds that a wasteful seed sits out, so that each still comes back.
pub const MAX_REST: u32 = 64;
/// A seed whose cases mostly timed out in this many turns in a row is dropped, while there are others.
pub const MAX_SLOW_TURNS: u8 = 3;
/// That can be bad luck, so it gets one more turn after this many rounds.
pub const RETRY_ROUNDS: u64 = 50;
/// With this few seeds, each has a turn before any has a second.
pub const FEW_SEEDS: usize = 100;
/// The largest share of the time that goes to favourites while some seeds have had no turn.
pub const FIRST_ROUND_FAVOURITES: f64 = 0.3;
/// A favourite is drawn by weight among this many seeds, so that a draw is quick with any number.
pub const CANDIDATES: usize = 24;
/// The least share of turns for the round and for the favourites, so that neither starves.
pub const LEAST_SOURCE_CHANCE: f64 = 0.15;

// The bandit.

/// The bounds on a layer's share of the turns, so that cases come both with and without it.
pub const LAYER_CHANCES: (f64, f64) = (0.05, 0.75);
/// In the running mean of the length of a strategy's turns.
pub const LAST_TURN_WEIGHT: f64 = 0.15;
/// In bugs, cases with new behaviour, tests, and tests of changed code: what an arm is taken to have had at the usual rate before its
/// first turn, and the most that it remembers.
pub const PRIOR: [f64; 4] = [1.0, 6.0, 20.0, 3.0];
pub const MEMORY: [f64; 4] = [8.0, 80.0, 20_000.0, 200.0];
/// The same for seconds of solver time.
pub const PRIOR_SECONDS: f64 = 0.1;
pub const MEMORY_SECONDS: f64 = 30.0;
/// The power of each yield in a score. Bugs are the goal, and new behaviour leads to them. Where nothing else is
/// known, more tests find more bugs.
pub const EXPONENTS: [f64; 4] = [1.0, 0.7, 0.3, 0.0];
/// The same where edges steer. Most new ones come of cases that take long, so a test as such earns nothing.
pub const EXPONENTS_WITH_EDGES: [f64; 4] = [1.0, 1.2, 0.0, 1.5];
/// No choice gets more than this many times its usual weight, or less than the inverse.
pub const MOST_SCORE: f64 = 5.0;

// Edges.

/// A case with this many new edges earns as much as one with new statistics.
pub const EDGES_OF_A_FIND: f64 = 64.0;
/// A turn finds most in its first tests. So it ends after this many in a row whose gain and nearness are under
/// `LEAST_FIND`. As finds get rare, it gets this share of the tests that usually lie between two.
pub const LEAST_PATIENCE: f64 = 4.0;
pub const PATIENCE_SHARE: f64 = 0.6;
pub const LEAST_FIND: f64 = 0.2;
/// In tests: how far back that rate of finds looks.
pub const FIND_MEMORY: f64 = 2000.0;
/// How many of a kept case's rarest edges, and of its goals, are watched for what it is still worth.
pub const WATCHED: usize = 16;
/// A case that is quicker than this, or has fewer bytes, is no better for it.
pub const QUICK_CASE: Duration = Duration::from_millis(50);
pub const SMALL_CASE: f64 = 1500.0;
/// The share of the favourites' turns that go to kept cases by the rarity of their edges.
pub const CORPUS_CHANCE: f64 = 0.85;
/// The share of such a case's turns that go to the strategy which made it, and so knows its commands.
pub const SAME_STRATEGY_CHANCE: f64 = 0.3;
/// The most of a resumed run's time that goes to running the kept cases again.
pub const MEASURING_SHARE: f64 = 0.3;
/// In tests: what an option or a tactic is taken to have had before its first, and the most that it remembers.
pub const NAME_PRIOR: f64 = 1.0;
pub const NAME_MEMORY: f64 = 200.0;

// Changed code.

/// Of a changed line, of its function, and of another function in its file.
pub const GOAL_WEIGHTS: [f64; 3] = [1.0, 0.1, 0.001];
/// The share of the turns that go to kept cases which run changed code: while some seeds have had no turn, and
/// later. The others look for the rest of it.
pub const CHANGES_CHANCES: [f64; 2] = [0.5, 0.85];
/// The share of those others that go to cases which run a changed file.
pub const CHANGED_FILES_CHANCE: f64 = 0.4;
/// Until a change has had this many tests, each case that runs it is kept.
pub const FEW_TESTS: u64 = 20;
/// What running the neediest change earns an option or a tactic, beside 1 for a good find.
pub const NEARNESS_REWARD: f64 = 2.0;

// Failed checks.

/// What a release gets for a trigger, and the turns that the trigger's mutants get.
pub const RELEASE_TIME: Duration = Duration::from_secs(2);
pub const TRIGGER_TURNS: usize = 6;

// Time limits.

/// The share of the solvers' time that time-outs may take.
pub const TIMEOUT_SHARE: f64 = 0.10;
/// The same where edges steer. A case that times out has reached as many new ones for its time as any other.
pub const TIMEOUT_SHARE_WITH_EDGES: f64 = 0.25;
/// The largest exponent of the penalty for time-outs. Where every choice has them, more would only starve the
/// better ones.
pub const MOST_TIMEOUT_PENALTY: f64 = 14.0;
/// The share of that exponent for a strategy. Those that find most time out most, and their seeds and aims can give way.
pub const STRATEGY_PENALTY_SHARE: f64 = 0.35;
/// A case gets this many times what is usual for its seed: as a rule, and while time-outs are over their share.
/// Few cases that take longer end at all.
pub const LIMIT_FACTORS: [f64; 2] = [5.0, 3.0];
/// The least limit for a case and for a seed's first run, in processor time of a process that is reused. Below
/// that, the noise of a solver's set-up would decide.
pub const LEAST_REUSED: [Duration; 2] = [Duration::from_millis(12), Duration::from_millis(50)];
/// The same in wall time, for a solver that starts afresh.
pub const LEAST_FRESH: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
/// The share of the solvers' time that may go to retries which time out again. It is small, since most do.
pub const RETRY_SHARE: f64 = 0.025;
/// A retry is this many times longer, or a power of that. Each power gets the same share of time.
pub const RETRY_FACTOR: u32 = 8;

// Searching for the proof of a finding.

/// Steps of the evaluator for each search. The most is under what confirming a finding takes, so that it finds the same.
pub const LEAST_SEARCH_STEPS: u64 = 20_000;
pub const MOST_SEARCH_STEPS: u64 = 1_000_000;
/// Random assignments for Horn clauses of unknown answer. With any at all, a trace or an invariant is looked for.
pub const HORN_SAMPLES: usize = 1;
/// Of the cases whose model a quantifier leaves open, the solver is asked for an instance in one of this many.
pub const ONE_ASKED_IN: usize = 4;

// Batches.

/// For the bandit, this many parts of a batch are one test.
pub const PARTS_IN_A_TEST: f64 = 32.0;
/// A batch went well if no more than this share of its parts did not.
pub const FAILING_SHARE: f64 = 0.125;
/// Unless it is of the listing, the rest of a batch is left after this many time-outs, crashes and fatal refusals,
/// and one more for so many parts. The second number is for a batch that runs again under the solver's own checks.
pub const MOST_STOPS: [usize; 2] = [3, 1];
pub const PARTS_FOR_A_STOP: usize = 64;
/// A part gets this many times the mean of those before it, or else what a seed gets: a time-out costs a restart.
pub const PART_FACTOR: u32 = 10;
/// The numbers of parts, up to its own, with which a finding that does not show alone is tried.
pub const HISTORIES: [usize; 3] = [2, 16, usize::MAX];
/// The random assignments, and the least and the most steps, of the search for a witness of a small formula.
pub const SMALL_SAMPLES: usize = 12;
pub const LEAST_PART_STEPS: u64 = 400;
pub const SMALL_SEARCH_STEPS: u64 = 4_000;

// Reasoning.

/// The evaluator's steps for one proof. Most of its steps have been tried before, and cost none.
pub const PROOF_STEPS: u64 = 400_000;
/// What a rule and a step's shape earn when they are first seen, beside 1 for a case with new statistics.
pub const NEW_RULE_GAIN: f64 = 0.5;
pub const NEW_SHAPE_GAIN: f64 = 0.02;
/// The share of the cases with no proof that run for a log of clauses. Each takes a fresh process.
pub const LOG_CHANCE: f64 = 0.2;
/// How many of a batch's parts run again alone, for their proofs.
pub const PROOFS_OF_A_BATCH: usize = 8;
