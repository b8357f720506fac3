//! `grammar learn`: a language model turns a theory's documentation into a grammar, as in Once4All.
//!
//! The model gives a `summary`, then each operator's `rank`; the `writer` makes a file of those, and
//! `rounds` of self-correction mend it. Nothing that the model writes is run.

mod destination;
mod documentation;
mod rank;
mod rounds;
mod summary;
mod writer;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use destination::Destination;
use documentation::Documentation;
use rounds::{Lesson, Round, Unused, Version};
use serde::Serialize;
use smtquake_lang::Rng;
use smtquake_solver::Limits;

use super::chat::{ChatFlags, Usage};
use super::reading::{ReaderFlags, refusal_by_all, refusal_of_text};
use crate::Status;
use crate::console::{count, note, say, say_json};
use crate::target::Target;

#[derive(Args)]
#[command(after_help = "Example:\n  smtquake grammar learn sequences.rst --solver cvc5 \
    --url http://127.0.0.1:8080/v1 --out seq.grammar")]
pub struct Arguments {
    /// The documentation of one theory, as text in any markup
    #[arg(required = true, value_name = "DOCS")]
    documents: Vec<PathBuf>,
    /// Where the grammar goes. Only an unedited grammar of an earlier run is replaced
    #[arg(long, value_name = "FILE", default_value = "learnt.grammar")]
    out: PathBuf,
    /// The most rounds of self-correction
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// How many samples each round tests
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: u32,
    /// The most characters of documentation that the model gets to sum up
    #[arg(long, value_name = "N", default_value_t = 8000)]
    excerpt: usize,
    /// The start of the random numbers, ours and the model's
    #[arg(long, value_name = "K", default_value_t = 0)]
    rng_seed: u64,
    #[command(flatten)]
    solvers: ReaderFlags,
    #[command(flatten)]
    chat: ChatFlags,
}

/// The solvers that say what is valid.
struct Judges {
    targets: Vec<Target>,
    limits: Limits,
}

impl Judges {
    /// Why none of them reads these commands.
    fn refusal(&self, commands: &str) -> Result<Option<String>> {
        let text = format!("(set-logic ALL)\n{commands}\n");
        refusal_by_all(&self.targets, |target| refusal_of_text(&text, target, &self.limits))
    }
}

#[derive(Serialize)]
struct Learnt<'l> {
    out: String,
    sorts: &'l [String],
    /// How many operators the documentation has, and how many of them the model's summary listed.
    operators: usize,
    summarised: usize,
    rounds: Vec<Round>,
    /// The round whose generator was kept, from 1.
    best_round: usize,
    used: Vec<String>,
    unused: Vec<Unused>,
    #[serde(flatten)]
    usage: Usage,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let mut chat = arguments.chat.open()?;
    let destination = Destination::claim(&arguments.out, &arguments.documents)?;
    let documentation = Documentation::new(&read_documents(&arguments.documents)?);
    let judges = Judges { targets: arguments.solvers.open()?, limits: arguments.solvers.limits() };
    if let Some(reason) = judges.refusal("")? {
        anyhow::bail!("no solver reads even an empty script: {reason}");
    }
    let mut rng = Rng::new(arguments.rng_seed);
    let summary =
        summary::summarise(&documentation, arguments.excerpt, &mut chat, &judges, rng.between(0, 1 << 30))?;
    ensure!(!summary.operators.is_empty(), "neither the model nor we find an operator in the documentation");
    note(format_args!("sorts: {}\noperators: {}", summary.sorts.join(", "), summary.operators.join(" ")));

    let mut lesson = Lesson::new(&documentation, &summary, &judges, rng)?;
    let (mut rounds, mut best): (Vec<Round>, Option<(usize, Version)>) = Default::default();
    while lesson.is_open() && rounds.len() < arguments.rounds as usize {
        let is_last = rounds.len() + 1 == arguments.rounds as usize;
        let (round, version) = match lesson.round(&mut chat, arguments.samples, is_last) {
            Ok(outcome) => outcome,
            Err(error) => {
                save_accepted(&lesson, best.map(|(_, version)| version), &destination)?;
                return Err(error);
            }
        };
        let (number, Round { valid, samples, accepted, dropped, .. }) = (rounds.len() + 1, &round);
        let operators = summary.operators.len();
        note(format_args!(
            "round {number}: {valid} of {samples} samples valid; {accepted} of {operators} operators accepted, {dropped} dropped"
        ));
        // In a tie the later one wins, as it has fewer rejected productions.
        let is_better = |(at, old): &(usize, Version)| {
            (*valid, version.used.len()) >= (rounds[*at].valid, old.used.len())
        };
        if !version.used.is_empty() && best.as_ref().is_none_or(is_better) {
            // At once, in case the run is killed.
            destination.save_unfinished(&version.text)?;
            best = Some((rounds.len(), version));
        }
        rounds.push(round);
    }

    let (at, Version { text, used, unused }) = best.with_context(|| {
        format!(
            "the model gave no operator a rank that can be used{}",
            lesson.first_failure().unwrap_or_default()
        )
    })?;
    destination.finish(&text)?;
    let learnt = Learnt {
        out: arguments.out.display().to_string(),
        sorts: &summary.sorts,
        operators: summary.operators.len(),
        summarised: summary.listed,
        rounds,
        best_round: at + 1,
        used,
        unused,
        usage: chat.usage,
    };
    if json {
        say_json(&learnt)
    } else {
        describe(&learnt)
    }
    Ok(Status::Clean)
}

/// Keeps the work of a round that could not end, unless an earlier round had more operators.
fn save_accepted(lesson: &Lesson, best: Option<Version>, destination: &Destination) -> Result<()> {
    let versions = best.into_iter().chain([lesson.accepted_so_far()?]).filter(|it| !it.used.is_empty());
    if let Some(Version { text, used, .. }) = versions.max_by_key(|it| it.used.len()) {
        let path = destination.save_unfinished(&text)?;
        note(format_args!("{} holds the {} learnt so far", path.display(), count(used.len(), "operator")));
    }
    Ok(())
}

fn read_documents(paths: &[PathBuf]) -> Result<String> {
    let mut text = String::new();
    for path in paths {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        text += &String::from_utf8_lossy(&bytes);
        text.push('\n');
    }
    ensure!(!text.trim().is_empty(), "the documentation is empty");
    Ok(text)
}

fn describe(learnt: &Learnt) {
    let Learnt { out, operators, best_round, used, usage, .. } = learnt;
    for Unused { operator, reason } in &learnt.unused {
        say(format_args!("not learnt: {operator}: {reason}"));
    }
    let Round { valid, samples, .. } = &learnt.rounds[best_round - 1];
    say(format_args!(
        "wrote {out} from round {best_round}: {valid} of {samples} samples valid, {} of {}",
        used.len(),
        count(*operators, "operator")
    ));
    say(format_args!(
        "tokens: {} read and {} written; replies: {}, {} of them cut off",
        usage.prompt_tokens, usage.completion_tokens, usage.replies, usage.cut_off
    ));
}
