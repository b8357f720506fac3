//! Tells a regression from a brittle query, by variations of the file that mean the same.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtquake_lang::Rng;
use smtquake_lang::sexpr::Forest;
use smtquake_oracle::variation::{Renaming, reseeded, shuffled};
use smtquake_oracle::{Document, Target, Timed, takes_option};

use crate::file::run_both;
use crate::{Class, FileResult, Plan};

const CHANGES: [&str; 3] = ["shuffled", "renamed", "reseeded"];
/// A change is the release's if it shows in this share of the variations, the file itself among them.
const STEADY_SHARE: f64 = 0.8;

#[derive(Serialize, Deserialize)]
pub struct Variation {
    pub change: String,
    /// One for each solver.
    pub runs: Vec<Timed>,
}

/// The same in every run of ours.
fn text_of(number: u32, forest: &Forest, target: &Target) -> String {
    let mut rng = Rng::new(number.into());
    match CHANGES[number as usize % CHANGES.len()] {
        "shuffled" => shuffled(forest, &mut rng),
        "renamed" => Renaming::of(
            forest,
            (0..).map(|it| format!("v{:x}_{it}", rng.word() >> 44)),
        )
        .apply(forest),
        _ => {
            let options = target.solver().family.seed_options().iter().copied();
            reseeded(
                forest,
                &Vec::from_iter(options.filter(|it| takes_option(target.dialect(), it, "1"))),
                rng.between(1, 1 << 30),
            )
        }
    }
}

/// Runs the variations of a suspect, or with one solver those of any file, and finds the unstable checks.
pub fn judge(result: &mut FileResult, document: &Document, plan: &Plan) -> Result<()> {
    let is_suspect = |class| {
        matches!(class, Class::Lost | Class::Slower)
            || (plan.targets.len() == 1 && class == Class::Same)
    };
    if !result.checks.iter().any(|it| is_suspect(it.class)) {
        return Ok(());
    }
    let forest = Forest::read(document.text())?;
    for number in 0..plan.variations {
        let texts = Vec::from_iter(plan.targets.iter().map(|it| text_of(number, &forest, it)));
        let documents = texts
            .iter()
            .map(|it| Document::read(it))
            .collect::<Result<Vec<_>, _>>()?;
        let runs = match (&documents[..], &plan.targets[..]) {
            ([first, second], [old, new]) => run_both([first, second], [old, new], plan)?.into(),
            _ => vec![time_steadily(&documents[0], &result.runs[0][0], plan)?],
        };
        // A variation that is refused where the file is not has failed to keep its meaning.
        if runs
            .iter()
            .zip(&result.runs)
            .all(|(run, own)| run.rejection.is_none() || own[0].rejection.is_some())
        {
            result.variations.push(Variation {
                change: CHANGES[number as usize % CHANGES.len()].into(),
                runs,
            });
        }
    }
    let own = Vec::from_iter(result.runs.iter().filter_map(|it| it.last().cloned()));
    let all = Vec::from_iter(
        [&own]
            .into_iter()
            .chain(result.variations.iter().map(|it| &it.runs)),
    );
    for (check, own) in result
        .checks
        .iter_mut()
        .enumerate()
        .filter(|it| is_suspect(it.1.class))
    {
        let is_steady = if plan.targets.len() == 1 {
            is_stable(&all, check, plan)
        } else {
            worse(&all, check, plan) as f64 >= STEADY_SHARE * all.len() as f64
        };
        own.class = if is_steady {
            own.class
        } else {
            Class::Unstable
        };
        if own.class != Class::Same {
            own.note = rates(&all, check, plan);
        }
    }
    Ok(())
}

/// The quicker of two runs, if the first is much slower than the file itself.
fn time_steadily(document: &Document, original: &Timed, plan: &Plan) -> Result<Timed> {
    let time = || document.time(&plan.targets[0], &plan.limits).map(|it| it.0);
    let first = time()?;
    let second = (plan.slowdown.is_between(original, &first) && !first.has_timed_out())
        .then(time)
        .transpose()?;
    Ok(second
        .filter(|it| it.seconds < first.seconds)
        .unwrap_or(first))
}

fn worse(all: &[&Vec<Timed>], check: usize, plan: &Plan) -> usize {
    let is_worse = |old: &Timed, new: &Timed| {
        Class::of(old, new, check, plan.slowdown).is_worse()
            || (old.decides(check) && plan.slowdown.is_between(old, new))
    };
    all.iter()
        .filter(|runs| is_worse(&runs[0], &runs[1]))
        .count()
}

fn is_stable(all: &[&Vec<Timed>], check: usize, plan: &Plan) -> bool {
    let (first, runs) = (&all[0][0], || all.iter().map(|it| &it[0]));
    let is_timed = check + 1 == first.answers.len() && first.decides(check);
    runs().all(|run| {
        run.answers[check] == first.answers[check] || !(run.decides(check) || first.decides(check))
    }) && !(is_timed
        && runs().any(|quick| runs().any(|slow| plan.slowdown.is_between(quick, slow))))
}

fn rates(all: &[&Vec<Timed>], check: usize, plan: &Plan) -> String {
    let of_solver = |(side, target): (usize, &Target)| {
        let decided = || {
            all.iter()
                .map(|it| &it[side])
                .filter(|it| it.decides(check))
        };
        let extreme = |pick: fn(f64, f64) -> f64| decided().map(|it| it.seconds).reduce(pick);
        let times = extreme(f64::min)
            .zip(extreme(f64::max))
            .map(|(least, most)| format!(" ({least:.2} to {most:.2} s)"));
        let is_mixed = ["sat", "unsat"]
            .iter()
            .all(|word| decided().any(|it| it.answers[check] == *word));
        format!(
            "{} answers {}{}{}",
            target.name(),
            decided().count(),
            times.unwrap_or_default(),
            if is_mixed { ", both sat and unsat" } else { "" }
        )
    };
    let solvers = Vec::from_iter(plan.targets.iter().enumerate().map(of_solver)).join(", ");
    let worse = (plan.targets.len() > 1).then(|| format!("; worse in {}", worse(all, check, plan)));
    format!(
        "Of {} variations, {solvers}{}.",
        all.len(),
        worse.unwrap_or_default()
    )
}
