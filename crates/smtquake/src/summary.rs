//! What `fuzz` prints at its end.

mod reach;

use smtquake_campaign::{Plan, Summary};
use smtquake_files::count;
use smtquake_oracle::StepCounts;
use smtquake_report::printable;
use smtquake_solver::tier::Tier;
use smtquake_triage::store::{Effort, Listed, Store, Tested};

use crate::console::{COLUMNS, say};

const MOST_REJECTIONS: usize = 3;
const MOST_EXTENTS: usize = 3;
const RULE_LINES: usize = 3;
const LABEL_WIDTH: usize = 12;

pub fn describe(summary: &Summary, bugs: &[Listed], plan: &Plan, store: &Store) {
    say(format_args!(
        "{} of {} in {:.1} s: {}, {} rejected, {}",
        count(summary.tests, "test"),
        count(summary.seeds_used, "seed"),
        summary.seconds,
        count(summary.solver_calls, "solver call"),
        summary.rejected,
        count(summary.timeouts, "time-out"),
    ));
    let answers = |word| summary.answers.get(word).copied().unwrap_or(0);
    let [sat, unsat, unknown] = ["sat", "unsat", "unknown"].map(answers);
    let delta_sat = summary
        .answers
        .get("delta-sat")
        .map(|number| format!("{number} delta-sat, "))
        .unwrap_or_default();
    say(format_args!(
        "answers: {sat} sat, {delta_sat}{unsat} unsat, {unknown} unknown, {} unreadable",
        summary.unreadable
    ));
    if !summary.unjudged.is_empty() {
        let parts: Vec<String> = summary
            .unjudged
            .iter()
            .map(|(what, number)| format!("{number} {what}"))
            .collect();
        say(format_args!("not judged: {}", parts.join(", ")));
    }
    if !summary.tested.is_empty() {
        describe_tested(&summary.tested, summary.self_checked);
    }
    describe_batches(summary, plan.targets.len() > 1);
    describe_reasoning(&summary.reasoning);
    if summary.edges.is_some() {
        store.edge_records().iter().for_each(reach::describe_edges);
    }
    if let Some((diff, files)) = plan.diff.as_ref().zip(summary.changed.as_ref()) {
        reach::describe_changes(&diff.revision, files);
    }
    let targets = plan.targets.iter();
    for idle in
        targets.filter(|it| !summary.solvers.is_empty() && !summary.solvers.contains_key(it.name()))
    {
        say(format_args!(
            "{} got no test: it reads none of the cases",
            idle.name()
        ));
    }
    store.unlisted().iter().for_each(say);
    let folder = plan.folder.display().to_string();
    let folder = shlex::try_quote(&folder).unwrap_or_default();
    if summary.seeds_waiting > 0 {
        say(format_args!(
            "{} got no turn within the share of their tier; see --tier",
            count(summary.seeds_waiting, "seed")
        ));
    }
    if bugs.is_empty() {
        say(format_args!(
            "`smtquake report {folder}` writes a page of what was tested"
        ));
        let (tests, answered) = summary
            .solvers
            .values()
            .fold((0, 0), |sum, it| (sum.0 + it.tests, sum.1 + it.answered));
        return match &summary.untested {
            Some(_) => say("not tested"),
            None if 2 * answered < tests => say(format_args!(
                "no bug found, but only {answered} of {tests} runs gave sat or unsat"
            )),
            None => say("no bug found"),
        };
    }
    let proved = bugs.iter().filter(|bug| bug.finding.proved).count();

    let new = bugs.iter().filter(|bug| !bug.known).count();
    let new = if plan.known.is_given || plan.base.is_some() {
        format!(", {new} new")
    } else {
        String::new()
    };
    let in_tier = |tier| {
        format!(
            "{} {tier}",
            bugs.iter()
                .filter(|bug| bug.finding.rating.tier == tier)
                .count()
        )
    };
    say(format_args!(
        "bugs by tier: {}",
        Tier::ALL.map(in_tier).join(", ")
    ));
    say(format_args!(
        "{}, {proved} proved{new}; `smtquake bugs {folder}` lists them",
        count(bugs.len(), "bug")
    ));
    say(format_args!(
        "`smtquake report {folder}` writes a page, and a report for each"
    ));
}

fn describe_batches(
    Summary {
        batched,
        enumerated,
        ..
    }: &Summary,
    names_solvers: bool,
) {
    if batched.checks + batched.questions > 0 {
        say(format_args!(
            "in batches: {} and {}",
            count(batched.checks, "check"),
            count(batched.questions, "rewrite")
        ));
    }
    for extent in enumerated.iter().take(MOST_EXTENTS) {
        let solver = if names_solvers {
            format!("on {}, ", extent.solver)
        } else {
            String::new()
        };
        say(format_args!("{solver}{extent}"));
    }
    if enumerated.len() > MOST_EXTENTS {
        say(format_args!(
            "  the page has {} more such lines",
            enumerated.len() - MOST_EXTENTS
        ));
    }
}

fn describe_reasoning(counts: &StepCounts) {
    if counts.proofs == 0 {
        return;
    }
    say(format_args!(
        "in {}, {counts}",
        count(counts.proofs, "proof")
    ));
    let mut rules = Vec::from_iter(&counts.rules);
    rules.sort_by_key(|(_, count)| std::cmp::Reverse(count.steps));
    let mut rules = Vec::from_iter(rules.iter().map(|(rule, _)| printable(rule)));
    for row in 1..=RULE_LINES {
        let mut width = LABEL_WIDTH;
        let fitting = rules
            .iter()
            .take_while(|rule| {
                width += rule.len() + 2;
                width <= COLUMNS
            })
            .count();
        let shown = if row == RULE_LINES {
            rules.len()
        } else {
            fitting.max(1).min(rules.len())
        };
        if shown > 0 {
            say(line(
                if row == 1 { "rules" } else { "" },
                &Vec::from_iter(rules.drain(..shown)),
                ", ",
            ));
        }
    }
    counts
        .describe_unjudged()
        .iter()
        .for_each(|it| say(format_args!("  not tried {}", printable(it))));
}

/// As many of the items as fit in a line.
fn line(label: &str, items: &[String], separator: &str) -> String {
    let with = |shown: usize| {
        let more = (shown < items.len()).then(|| format!("and {} more", items.len() - shown));
        format!(
            "  {label:<10}{}",
            Vec::from_iter(items[..shown].iter().cloned().chain(more)).join(separator)
        )
    };
    let fitting = (1..=items.len().min(COLUMNS))
        .rev()
        .find(|&shown| with(shown).len() <= COLUMNS);
    if items.is_empty() {
        format!("  {label:<10}none")
    } else {
        with(fitting.unwrap_or(1))
    }
}

fn describe_tested(tested: &Tested, self_checked: u64) {
    say("tested, as a share of solver time (tests):");
    for (kind, rows) in tested.tables() {
        let item = |(name, Effort { tests, seconds }): (&str, Effort)| {
            format!(
                "{name} {:.0}% ({tests})",
                100.0 * seconds / tested.seconds().max(1e-9)
            )
        };
        say(line(
            kind,
            &Vec::from_iter(rows.into_iter().map(item)),
            ", ",
        ));
    }
    say(line(
        "unreached",
        &Vec::from_iter(tested.operators_never_reached.iter().cloned()),
        " ",
    ));
    if self_checked > 0 {
        say(format_args!(
            "  {} ran again with the solver's own checks",
            count(self_checked, "unsat case")
        ));
    }
    for (reason, times) in tested.common_rejections().into_iter().take(MOST_REJECTIONS) {
        say(format_args!("rejected {}: {reason}", count(times, "time")));
    }
}
