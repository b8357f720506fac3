//! All that the reports say of one bug, gathered once.

use std::fs;
use std::path::Path;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_solver::{Ending, Plan, Reply, Run};

use super::{printable, proof, regression};
use crate::input::read_text;
use crate::oracle::{Document, Kind};
use crate::store::{Listed, shell_words};

const MOST_OUTPUT: usize = 4000;

pub struct File {
    pub name: String,
    pub text: String,
}

pub struct Dossier {
    pub bug: Listed,
    pub input: String,
    /// What the solver printed, cut to a length that can be read.
    pub output: String,
    /// The witness, or for an invalid model that model.
    pub model: Option<String>,
    /// The input with that model asserted.
    pub asserted: Option<String>,
    pub theories: Vec<&'static str>,
    pub regression: Vec<File>,
}

impl Dossier {
    pub fn of(bug: Listed) -> Result<Dossier> {
        let input = read_text(Path::new(&bug.file))?;
        let stdout = fs::read(Path::new(&bug.file).with_extension("out")).unwrap_or_default();
        let whole = String::from_utf8_lossy(&stdout).into_owned();
        let mut output = printable(&whole.chars().take(MOST_OUTPUT).collect::<String>());
        output.extend((whole.chars().count() > MOST_OUTPUT).then_some("\n…"));

        let document = Document::read(&input).ok();
        let script = document.as_ref().and_then(Document::script);
        let plan = Plan { checks: document.as_ref().map_or(0, Document::check_count), models: true };
        let (wall, cpu) = Default::default();
        let reply = Reply::of(&Run { stdout, stderr: Vec::new(), ending: Ending::Exit(0), wall, cpu }, &plan);
        let own_model = reply.checks.get(bug.finding.check).and_then(|check| check.model.clone());
        let model = match &bug.witness {
            Some(path) => Some(read_text(Path::new(path))?),
            None => own_model.filter(|_| bug.finding.kind == Kind::InvalidModel && bug.finding.proved),
        };
        let asserted = script
            .zip(model.as_ref())
            .and_then(|(script, model)| proof::asserted(&input, script, &bug, model, &reply));
        let mut theories: Vec<Theory> =
            script.map(Features::of_script).unwrap_or_default().theories.into_iter().collect();
        theories.retain(|theory| *theory != Theory::Core);
        let theories = match theories[..] {
            [] => vec![if script.is_some() { "core" } else { "unsorted" }],
            _ => theories.into_iter().map(Theory::name).collect(),
        };
        let regression =
            document.as_ref().map(|document| regression::files(document, &bug, &reply)).unwrap_or_default();
        Ok(Dossier { bug, input: input.clone(), output, model, asserted, theories, regression })
    }

    pub fn files(&self) -> Vec<File> {
        let file = |name: &str, text: &String| File { name: name.into(), text: text.clone() };
        let own = [
            Some(file("input.smt2", &self.input)),
            self.asserted.as_ref().map(|text| file("asserted.smt2", text)),
        ];
        let tests = self.regression.iter().map(|it| file(&format!("regression/{}", it.name), &it.text));
        own.into_iter().flatten().chain(tests).collect()
    }

    /// `z3 4.8.7`.
    pub fn release(&self) -> String {
        match &self.bug.release {
            Some(release) => format!("{} {release}", self.bug.family),
            None => self.bug.finding.solver.clone(),
        }
    }

    pub fn title(&self) -> String {
        let finding = &self.bug.finding;
        let what = match finding.kind {
            Kind::WrongUnsat => "Unsat on a satisfiable formula",
            Kind::WrongSat => "Sat on an unsatisfiable formula",
            Kind::InvalidModel => "Invalid model",
            Kind::InvalidCore => "Satisfiable unsat core",
            Kind::Crash => "Crash",
            Kind::Disagreement => "Contradicted answer",
            Kind::Incomplete => "Unknown in a decidable logic",
            Kind::Slow => "Slowdown",
        };
        let parts = self.bug.standing.form.iter().take(4).map(String::as_str).collect::<Vec<_>>().join(", ");
        let parts = if parts.is_empty() { self.theories.join(", ") } else { parts };
        let detail = match &finding.site {
            Some(signal) if finding.telling_site().is_none() => format!("{signal} with {parts}"),
            site => site.clone().unwrap_or(parts),
        };
        let detail: String = detail.chars().take(90).collect();
        printable(&format!("{what}: {detail}")).replace(['\n', '\t'], " ")
    }

    pub fn expected(&self) -> &'static str {
        match (self.bug.finding.kind, self.bug.finding.answer.as_str()) {
            (Kind::WrongUnsat, _) => "sat",
            (Kind::WrongSat, _) => "unsat",
            (Kind::InvalidModel, _) => "a model that satisfies the assertions, or unsat if there is none",
            (Kind::InvalidCore, _) => "a core that is unsatisfiable",
            (Kind::Crash, _) => "an answer or an error message",
            (Kind::Disagreement, "sat") => "probably unsat",
            (Kind::Disagreement, _) => "probably sat",
            (Kind::Incomplete, _) => "sat or unsat",
            (Kind::Slow, _) => "an answer about as fast as another release gives it",
        }
    }

    /// Shell lines that write the input and run the solver on it, in any folder.
    pub fn command(&self) -> String {
        let name = format!("bug-{}.smt2", self.bug.id);
        let mut end = "END_OF_INPUT".to_owned();
        while self.input.contains(&end) {
            end.push('_');
        }
        let run = shell_words(&[&self.bug.command[..], std::slice::from_ref(&name)].concat());
        format!("cat > {name} <<'{end}'\n{}\n{end}\n{run}", self.input.trim_end())
    }

    /// The releases at hand that show it, with runs of them joined: `4.8.5 to 4.8.9, 4.8.12`.
    pub fn affected(&self) -> Option<String> {
        let tested: Vec<_> =
            self.bug.standing.releases.iter().filter(|release| release.status != "skipped").collect();
        let runs = tested.chunk_by(|a, b| a.status == b.status).filter(|run| run[0].status == "bad");
        let spans: Vec<String> = runs
            .map(|run| match run {
                [first, _, .., last] => format!("{} to {}", first.version, last.version),
                _ => run.iter().map(|release| release.version.as_str()).collect::<Vec<_>>().join(", "),
            })
            .collect();
        let bad = if spans.is_empty() { "none".into() } else { spans.join(", ") };
        let fix = self
            .bug
            .standing
            .fixed_in
            .as_ref()
            .map(|release| format!("; fixed in {release}"))
            .unwrap_or_default();
        (tested.len() > 1).then(|| format!("{bad} (of {} tested){fix}", tested.len()))
    }
}
