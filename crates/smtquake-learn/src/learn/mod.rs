//! A language model turns a theory's documentation into a grammar, as in Once4All.
//!
//! The model gives a `summary`, then each operator's `rank`; the `writer` makes a file of those, and
//! `rounds` of self-correction mend it. Nothing that the model writes is run.

mod destination;
mod documentation;
mod rank;
mod rounds;
mod summary;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use smtquake_files::count;
use smtquake_lang::Rng;
use tracing::info;

use crate::chat::{Chat, Usage};
use crate::reading::{Validators, refusal_by_all, refusal_of_text};
use destination::Destination;
use documentation::Documentation;
use rounds::{Lesson, Version};

pub use rounds::{Round, Unused};

pub struct Task<'t> {
    pub documents: &'t [PathBuf],
    pub out: &'t Path,
    /// The most rounds of self-correction, and the samples of each.
    pub rounds: u32,
    pub samples: u32,
    /// The most characters of documentation that the model gets to sum up.
    pub excerpt: usize,
    pub rng_seed: u64,
}

impl Validators {
    /// Why none of them reads these commands.
    fn refusal(&self, commands: &str) -> Result<Option<String>> {
        let text = format!("(set-logic ALL)\n{commands}\n");
        refusal_by_all(&self.targets, |target| {
            refusal_of_text(&text, target, &self.limits)
        })
    }
}

#[derive(Serialize)]
pub struct Learnt {
    pub out: String,
    pub sorts: Vec<String>,
    /// How many operators the documentation has, and how many of them the model's summary listed.
    pub operators: usize,
    pub summarised: usize,
    pub rounds: Vec<Round>,
    /// The round whose generator was kept, from 1.
    pub best_round: usize,
    pub used: Vec<String>,
    pub unused: Vec<Unused>,
    #[serde(flatten)]
    pub usage: Usage,
}

pub fn learn(task: &Task, mut chat: Chat, validators: &Validators) -> Result<Learnt> {
    let destination = Destination::claim(task.out, task.documents)?;
    let documentation = Documentation::new(&read_documents(task.documents)?);

    if let Some(reason) = validators.refusal("")? {
        anyhow::bail!("no solver reads even an empty script: {reason}");
    }
    let mut rng = Rng::new(task.rng_seed);
    let summary = summary::summarise(
        &documentation,
        task.excerpt,
        &mut chat,
        validators,
        rng.between(0, 1 << 30),
    )?;
    ensure!(
        !summary.operators.is_empty(),
        "neither the model nor we find an operator in the documentation"
    );
    info!(
        "sorts: {}\noperators: {}",
        summary.sorts.join(", "),
        summary.operators.join(" ")
    );

    let mut lesson = Lesson::new(&documentation, &summary, validators, rng)?;
    let (mut rounds, mut best): (Vec<Round>, Option<(usize, Version)>) = Default::default();
    while lesson.is_open() && rounds.len() < task.rounds as usize {
        let is_last = rounds.len() + 1 == task.rounds as usize;
        let (round, version) = match lesson.round(&mut chat, task.samples, is_last) {
            Ok(outcome) => outcome,
            Err(error) => {
                save_accepted(&lesson, best.map(|(_, version)| version), &destination)?;
                return Err(error);
            }
        };
        let (
            number,
            Round {
                valid,
                samples,
                accepted,
                dropped,
                ..
            },
        ) = (rounds.len() + 1, &round);
        let operators = summary.operators.len();
        info!(
            "round {number}: {valid} of {samples} samples valid; {accepted} of {operators} operators accepted, {dropped} dropped"
        );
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
    Ok(Learnt {
        out: task.out.display().to_string(),
        sorts: summary.sorts.clone(),
        operators: summary.operators.len(),
        summarised: summary.listed,
        rounds,
        best_round: at + 1,
        used,
        unused,
        usage: chat.usage,
    })
}

/// Keeps the work of a round that could not end, unless an earlier round had more operators.
fn save_accepted(lesson: &Lesson, best: Option<Version>, destination: &Destination) -> Result<()> {
    let all_versions = best.into_iter().chain([lesson.accepted_so_far()?]);
    let versions = all_versions.filter(|it| !it.used.is_empty());
    if let Some(Version { text, used, .. }) = versions.max_by_key(|it| it.used.len()) {
        let path = destination.save_unfinished(&text)?;
        info!(
            "{} holds the {} learnt so far",
            path.display(),
            count(used.len(), "operator")
        );
    }
    Ok(())
}

fn read_documents(paths: &[PathBuf]) -> Result<String> {
    let mut text = String::new();
    for path in paths {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        text += &String::from_utf8_lossy(&bytes);
        text.push('\n');
    }
    ensure!(!text.trim().is_empty(), "the documentation is empty");
    Ok(text)
}
