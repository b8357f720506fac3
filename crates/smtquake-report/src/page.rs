//! The page and the JUnit file. Both come of templates that escape every value.

use std::collections::BTreeSet;
use std::slice;

use anyhow::Result;
use minijinja::{Environment, Value, context};
use smtquake_solver::secrets::shell_words;
use smtquake_solver::tier::Tier;
use smtquake_triage::signature::{Heading, headings};
use smtquake_triage::store::Store;

use super::dossier::Dossier;
use super::highlight::pieces;
use super::reach::Reach;
use super::{markdown, plot, printable};

pub const STYLE: &str = include_str!("page.css");
const MOST_REJECTIONS: usize = 10;

/// The name's extension turns escaping on.
pub fn render(name: &'static str, template: &'static str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.add_template(name, template)?;
    Ok(environment.get_template(name)?.render(values)? + "\n")
}

fn facts(dossier: &Dossier) -> Value {
    let (bug, finding) = (&dossier.bug, &dossier.bug.finding);
    context! {
        id => bug.id,
        kind => finding.kind.name(),
        proved => finding.proved,
        known => bug.known,
        title => dossier.title(),
        solver => printable(&dossier.release()),
        evidence => dossier.evidence, tier => finding.rating.tier, report => printable(&markdown::report(dossier)),
    }
}

/// What the search looks in. It leaves out the sentences and commands that every bug has.
fn search_words(dossier: &Dossier) -> String {
    let (bug, finding) = (&dossier.bug, &dossier.bug.finding);
    let mut own = vec![
        bug.id.to_string(),
        dossier.release(),
        finding.solver.clone(),
        finding.kind.name().into(),
        finding.rating.tier.name().into(),
        dossier.environment.flags.clone(),
    ];
    own.extend(
        [&finding.rating.feature, &finding.site, &finding.signal]
            .into_iter()
            .flatten()
            .cloned(),
    );
    own.extend(
        bug.aliases
            .iter()
            .map(ToString::to_string)
            .chain(bug.signature.stack.clone()),
    );
    own.extend(
        dossier
            .theories
            .iter()
            .map(ToString::to_string)
            .chain(finding.flaky.map(|_| "flaky".into())),
    );
    let atoms = dossier
        .input
        .split(|it: char| it.is_whitespace() || "()".contains(it));
    let is_common = |atom: &str| {
        [
            "check-",
            "get-",
            "set-",
            "declare-",
            "define-",
            ":produce-",
            "assert",
        ]
        .iter()
        .any(|it| atom.starts_with(it))
    };
    let words = own
        .iter()
        .map(String::as_str)
        .chain(atoms.filter(|atom| !is_common(atom)));
    printable(
        &Vec::from_iter(BTreeSet::from_iter(words))
            .join(" ")
            .to_lowercase(),
    )
}

pub fn html(dossiers: &[Dossier], store: &Store) -> Result<String> {
    let (totals, timeline) = (&store.totals, &store.timeline);
    let entry = |dossier: &Dossier| {
        let bug = &dossier.bug;
        let makers = [slice::from_ref(&bug.origin.strategy), &bug.origin.layers].concat();
        context! {
                            theories => dossier.theories,
                            count => bug.count,
                            on_release => bug.on_release.as_ref().map(|it| printable(&it.to_string())),
                            instrumentation => bug.instrumentation,
                            reduced => bug.reduced,
                flaky => bug.finding.flaky.is_some(),
                            expected => dossier.expected(),
                            experts => bug.finding.expert_options,
                            builds => printable(&bug.signature.builds.join(", ")), in_base => bug.signature.in_base, decision => bug.decision.as_ref().map(|it| printable(&it.to_string())),
                            affected => dossier.affected(),
                            origin => printable(&format!("{} from {}", makers.join(" + "), bug.origin.seed)),
                            command => printable(&dossier.environment.command),
        local_command => printable(&shell_words(&[&bug.command[..], &[bug.file.display().to_string()]].concat())),
        tier_reason => printable(&bug.finding.rating.tier_reason), aliases => bug.aliases, words => search_words(dossier),
        stack => printable(&bug.signature.stack.join("\n")), caveat => dossier.fault.caveat(), text => printable(&dossier.input),
                            input => pieces(&dossier.input),
                            instances => dossier.instances.as_deref().map(pieces), model => bug.witness.as_ref().and(dossier.model.as_deref()).filter(|model| model.contains("define-fun")).map(pieces),
                            output => dossier.output.trim_end(),
                            files => dossier.files().into_iter().map(|file| file.name).collect::<Vec<_>>(),
                            ..facts(dossier)
                        }
    };
    let choices = |values: fn(&Dossier) -> Vec<String>| {
        dossiers.iter().flat_map(values).collect::<BTreeSet<_>>()
    };
    let filters = [
        (
            "tier",
            choices(|dossier| vec![dossier.bug.finding.rating.tier.name().into()]),
        ),
        (
            "solver",
            choices(|dossier| vec![printable(&dossier.release())]),
        ),
        (
            "kind",
            choices(|dossier| vec![dossier.bug.finding.kind.name().into()]),
        ),
        (
            "theory",
            choices(|dossier| {
                dossier
                    .theories
                    .iter()
                    .map(|name| name.to_string())
                    .collect()
            }),
        ),
    ];
    let group = |heading: &Heading| {
        let first = &dossiers[heading.bugs[0]];
        context! { feature => heading.feature.as_deref().map(printable), solver => printable(&first.release()), tier => first.bug.finding.rating.tier, bugs => heading.bugs.iter().map(|&at| entry(&dossiers[at])).collect::<Vec<_>>() }
    };
    let in_tier = |tier| {
        dossiers
            .iter()
            .filter(|it| it.bug.finding.rating.tier == tier)
            .count()
    };
    let values = context! { style => STYLE, script => include_str!("page.js"), count => dossiers.len(), groups => headings(dossiers.iter().map(|it| &it.bug)).iter().map(group).collect::<Vec<_>>(),
        tiers => Tier::ALL.map(|tier| (tier, in_tier(tier))),
        tables => plot::tested(&totals.tested), unreached => totals.tested.operators_never_reached, reached => totals.tested.operators_reached.len(),
        rejections => totals.tested.common_rejections().iter().take(MOST_REJECTIONS).map(|(reason, count)| (printable(reason), *count)).collect::<Vec<_>>(),
        checks => totals.answers.values().sum::<u64>(), timeouts => totals.timeouts, rejected => totals.rejected,
        proved => dossiers.iter().filter(|dossier| dossier.bug.finding.proved).count(),
                    tests => totals.tests,
                    time => plot::clock(timeline.end()),
            untested => totals.untested.as_deref().map(printable),
            notes => store.unlisted().iter().chain(&store.damage).map(|note| printable(note)).collect::<Vec<_>>(),
                    filters,
    enumerated => store.enumerated().iter().map(|it| (printable(&it.solver), printable(&it.to_string()), it.sampled * u64::from(it.tested > 0))).collect::<Vec<_>>(),
                    reaches => store.edge_records().iter().map(Reach::of).collect::<Vec<_>>(),
                    lines => [("Bugs over time", plot::bugs_over_time(dossiers, timeline)), ("Tests a second", plot::tests_a_second(timeline))],
                    answers => plot::answers(totals), yields => plot::yields(dossiers, totals),
                };
    render("page.html", include_str!("page.html"), values)
}

pub fn junit(dossiers: &[Dossier], store: &Store, failing: Tier) -> Result<String> {
    let totals = &store.totals;
    let reasons = totals.untested.iter();
    let untested = reasons.map(|reason| format!("not tested: {reason}"));
    let errors: Vec<String> = untested.chain(store.damage.iter().cloned()).collect();
    let excuse = |Dossier { bug, .. }: &Dossier| match bug.finding.rating.tier {
        _ if bug.known => Some("known bug".to_owned()),
        tier => (tier > failing).then(|| format!("the tier {tier} does not fail this job")),
    };
    let entry = |dossier: &Dossier| context! { excuse => excuse(dossier), ..facts(dossier) };
    let values = context! {
            bugs => dossiers.iter().map(entry).collect::<Vec<_>>(),
            skipped => dossiers.iter().filter_map(excuse).count(),
            tests => totals.tests,
            error => printable(&errors.join("; ")),
    notes => store.unlisted(),
    seconds => format!("{:.1}", totals.seconds),
        };
    render("junit.xml", include_str!("junit.xml"), values)
}
