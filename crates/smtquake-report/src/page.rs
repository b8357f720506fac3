//! The page and the JUnit file. Both come of templates that escape every value.

use std::collections::BTreeSet;
use std::slice;

use anyhow::Result;
use minijinja::{Environment, Value, context};
use smtquake_solver::secrets::shell_words;
use smtquake_triage::store::Store;

use super::dossier::Dossier;
use super::highlight::pieces;
use super::{markdown, plot, printable};

/// The name's extension turns escaping on.
fn render(name: &'static str, template: &'static str, values: Value) -> Result<String> {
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
        evidence => printable(&finding.evidence),
    }
}

pub fn html(dossiers: &[Dossier], store: &Store) -> Result<String> {
    let (totals, timeline) = (&store.totals, &store.timeline);
    let entry = |dossier: &Dossier| {
        let bug = &dossier.bug;
        let makers = [slice::from_ref(&bug.origin.strategy), &bug.origin.layers].concat();
        context! {
                    theories => dossier.theories,
                    count => bug.count,
                    reduced => bug.reduced,
        flaky => bug.finding.flaky.is_some(),
                    expected => dossier.expected(),
                    experts => bug.finding.expert_options,
                    affected => dossier.affected(),
                    origin => printable(&format!("{} from {}", makers.join(" + "), bug.origin.seed)),
                    command => printable(&shell_words(&bug.command)) + " input.smt2",
                    input => pieces(&dossier.input),
                    model => bug.witness.as_ref().and(dossier.model.as_deref()).filter(|model| model.contains("define-fun")).map(pieces),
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
    let values = context! {
            bugs => dossiers.iter().map(entry).collect::<Vec<_>>(),
            proved => dossiers.iter().filter(|dossier| dossier.bug.finding.proved).count(),
            tests => totals.tests,
            time => plot::clock(timeline.end()),
    untested => totals.untested.as_deref().map(printable),
    notes => store.unlisted().iter().chain(&store.damage).map(|note| printable(note)).collect::<Vec<_>>(),
            filters,
            lines => [("Bugs over time", plot::bugs_over_time(dossiers, timeline)), ("Tests a second", plot::tests_a_second(timeline))],
            bars => [("Answers", plot::answers(totals)), ("Yield: bugs in tests", plot::yields(dossiers, totals))],
        };
    render("page.html", include_str!("page.html"), values)
}

pub fn junit(dossiers: &[Dossier], store: &Store) -> Result<String> {
    let totals = &store.totals;
    let reasons = totals.untested.iter();
    let untested = reasons.map(|reason| format!("not tested: {reason}"));
    let errors: Vec<String> = untested.chain(store.damage.iter().cloned()).collect();
    let entry = |dossier: &Dossier| context! { report => printable(&markdown::report(dossier)), ..facts(dossier) };
    let values = context! {
            bugs => dossiers.iter().map(entry).collect::<Vec<_>>(),
            known => dossiers.iter().filter(|dossier| dossier.bug.known).count(),
            tests => totals.tests,
            error => printable(&errors.join("; ")),
    notes => store.unlisted(),
    seconds => format!("{:.1}", totals.seconds),
        };
    render("junit.xml", include_str!("junit.xml"), values)
}
