//! All that the reports say of one bug, gathered and checked once.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use smtquake_lang::logic::Features;
use smtquake_lang::script::Query;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Script, Tactic};
use smtquake_oracle::{
    Document, ModelVerdict, core_script, judge_model, read_reply, stored_instances,
};

use smtquake_solver::{Answer, Ending, Family, Plan, Run};
use smtquake_triage::signature::{needed_features, of_step};
use smtquake_triage::store::Listed;

use super::asserted_model::AssertedModel;
use super::build::{self, Builds};
use super::candidates::Case;
use super::environment::Environment;
use super::fault::Fault;
use super::paths::without_paths;
use super::printable;
use super::proof::{Asserted, Proof};
use super::regression::{self, Regression, TriedTests};
use super::trigger::Trigger;

const MOST_OUTPUT: usize = 4000;

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl File {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> File {
        File {
            name: name.into(),
            text: text.into(),
        }
    }
}

/// What the reports need of a solver's output.
#[derive(Default)]
pub struct Output {
    pub checks: Vec<CheckOutput>,
    pub is_rejected: bool,
    pub has_crashed: bool,
}

pub struct CheckOutput {
    pub answer: Answer,
    pub model: Option<String>,
    /// The replies to the other queries after it.
    pub lists: Vec<String>,
    /// The check with only what its unsat core has.
    pub core: Option<Script>,
}

/// The only place in the reports that reads a solver's replies.
pub fn read_output(run: &Run, script: &str, family: Family) -> Output {
    let document = Document::read(script).ok();
    let plan = document.as_ref().map_or(
        Plan {
            checks: 0,
            models: false,
        },
        Document::plan,
    );
    let reply = read_reply(script, run, &plan);
    let script = document.as_ref().and_then(Document::script);
    let mut queries = script.into_iter().flat_map(Script::queries);
    let checks = reply.checks.iter().map(|check| CheckOutput {
        answer: check.answer,
        model: check.model.clone(),
        lists: check
            .lists
            .iter()
            .filter(|list| Some(*list) != check.model.as_ref())
            .cloned()
            .collect(),
        core: (script.zip(queries.next()))
            .and_then(|(script, query)| core_script(script, &query, check, family)),
    });
    Output {
        checks: checks.collect(),
        is_rejected: reply.rejection.is_some(),
        has_crashed: reply.crash.is_some(),
    }
}

/// In the input's spellings, and checked after the tactic that the input applies, which may show the fault again.
fn counterexample_of(input: &Trigger, text: &str, family: Family) -> Option<Trigger> {
    let applied = input
        .script
        .commands
        .iter()
        .filter(|it| !it.is_check())
        .find_map(Command::tactic);
    let check = applied.map_or("(check-sat)".into(), |tactic| {
        format!(
            "(check-sat-using {})",
            Tactic::before_core(&[tactic.text()])
        )
    });
    Trigger::read(&input.respell(text).replace("(check-sat)", &check), family)
}

pub struct Dossier {
    pub bug: Listed,
    pub fault: Fault,
    /// Empty if it is lost.
    pub input: String,
    /// What the solver printed, cut to a length that can be read.
    pub output: String,
    /// The witness, which is true of the input, of its unsat core or of the finding's counterexample.
    pub model: Option<String>,
    /// The instances of quantifiers that the proof needs, one on each line.
    pub instances: Option<String>,
    /// The input with the witness or the invalid model asserted, or why that is left out.
    pub asserted: Option<Result<Asserted, &'static str>>,
    pub theories: Vec<&'static str>,
    /// The options, operators or theories that set the input apart, as it spells them.
    pub subjects: Vec<String>,
    /// The finding's, in the input's spellings and with a crash's signal.
    pub evidence: String,
    pub environment: Environment,
    /// The test, or why there is none.
    pub regression: Result<Regression, &'static str>,
    /// What is wrong with the bug's stored files.
    pub damage: Vec<String>,
}

impl Dossier {
    pub fn of(bug: Listed, builds: &Builds, tried: &mut TriedTests) -> Dossier {
        let mut dossier = Dossier {
            fault: Fault::of(&bug.finding),
            evidence: bug.finding.evidence.clone(),
            subjects: Vec::new(),
            environment: Environment::of(&bug, builds.of(&bug).as_ref()),
            bug,
            input: String::new(),
            output: String::new(),
            model: None,
            instances: None,
            asserted: None,
            theories: vec!["unsorted"],
            regression: Err("the bug's input is lost"),
            damage: Vec::new(),
        };
        let (file, bytes) = (dossier.bug.file.clone(), dossier.bug.bytes);
        let output_file = file.with_extension("out");
        let stdout = dossier.read(&output_file);
        let may_be_silent = matches!(
            dossier.fault,
            Fault::Crash | Fault::FlakyCrash | Fault::Slow
        );
        if stdout.as_ref().is_some_and(Vec::is_empty) && !may_be_silent {
            dossier
                .damage
                .push(format!("{} is empty", output_file.display()));
        }
        let stdout = stdout.unwrap_or_default();
        let whole = dossier
            .bug
            .trigger
            .secrets
            .hide(&String::from_utf8_lossy(&stdout));

        match dossier.read(&file).map(String::from_utf8) {
            Some(Ok(input)) if input.len() == bytes && Document::read(&input).is_ok() => {
                let (wall, cpu) = Default::default();
                let run = Run {
                    stdout,
                    stderr: Vec::new(),
                    ending: Ending::Exit(0),
                    wall,
                    cpu,
                };
                let stored = read_output(&run, &input, dossier.bug.family);
                dossier.input = input;
                dossier.examine(&stored, builds, tried);
            }
            Some(_) => dossier.damage.push(format!(
                "{} is not the script of {bytes} bytes that was stored",
                file.display()
            )),
            None => {}
        }
        let shown = without_paths(
            &whole.chars().take(MOST_OUTPUT).collect::<String>(),
            &dossier.input,
        );
        dossier.output = printable(&shown);
        dossier
            .output
            .extend((whole.chars().count() > MOST_OUTPUT).then_some("\n…"));
        dossier.evidence = printable(&without_paths(&dossier.evidence, &dossier.input));
        if let Some(signal) = dossier
            .bug
            .finding
            .signal
            .as_ref()
            .filter(|signal| !dossier.evidence.contains(*signal))
        {
            dossier.evidence += &format!(" It was ended by {signal}.");
        }
        dossier
    }

    fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        fs::read(path)
            .map_err(|error| {
                self.damage
                    .push(format!("cannot read {}: {error}", path.display()))
            })
            .ok()
    }

    fn examine(&mut self, stored: &Output, builds: &Builds, tried: &mut TriedTests) {
        let Some(trigger) = Trigger::read(&self.input, self.bug.family) else {
            self.regression =
                Err("we cannot judge this input, so we do not know what a fixed build prints");
            return;
        };
        let mut features = Features::of_terms(&trigger.script.terms, &trigger.script.roots());
        if features
            .theories
            .iter()
            .all(|theory| *theory == Theory::Core)
        {
            features = Features::of_script(&trigger.script);
        }
        let beyond_core = features
            .theories
            .into_iter()
            .filter(|theory| *theory != Theory::Core);
        self.theories = beyond_core.map(Theory::name).collect();
        self.theories
            .extend(self.theories.is_empty().then_some("core"));

        // The bug's signature may be that of another of its triggers.
        let needed = of_step(&self.bug.finding).or_else(|| {
            self.bug
                .reduced
                .then(|| needed_features(&trigger.script, &self.input))
        });
        let is_in_input = |part: &&String| {
            Theory::ALL.iter().all(|(_, name)| name != part)
                || self.theories.contains(&part.as_str())
        };
        self.subjects = needed
            .iter()
            .flatten()
            .filter(is_in_input)
            .map(|part| trigger.spelling(part).into())
            .collect();
        let check = self.bug.finding.check;
        self.evidence = trigger.respell_sentence(&self.evidence, check);
        let flags = build::program_and_flags(&self.bug).1;
        let flags = &flags.to_vec();
        let proof = self.bug.witness.clone().and_then(|path| self.read(&path));
        let proof = proof.map(|bytes| trigger.respell(&String::from_utf8_lossy(&bytes)));
        self.instances = stored_instances(proof.as_slice());
        // The witness against a response is one of another script, which then takes the input's place.
        let counterexample = self
            .bug
            .finding
            .counterexample
            .as_ref()
            .and_then(|text| counterexample_of(&trigger, text, self.bug.family));
        let has_counterexample = counterexample.is_some();
        let (trigger, check, replies) = match counterexample {
            Some(counterexample) => (counterexample, 0, None),
            None => (trigger, check, stored.checks.get(check)),
        };

        let mut query = trigger.script.query(check);
        let core = replies
            .and_then(|it| it.core.as_ref())
            .filter(|_| self.fault == Fault::SatisfiableCore);
        if let Some(core) = core {
            // The same text reads to the same terms.
            query.assertions = core.query(0).assertions;
        }
        let is_of_query = matches!(self.fault, Fault::WrongUnsat | Fault::WronglyReached)
            || core.is_some()
            || has_counterexample;
        self.model = proof
            .filter(|_| is_of_query)
            .and_then(|text| self.checked_witness(text, &trigger, &query));

        let build = builds
            .of(&self.bug)
            .filter(|_| !build::names_a_path(flags, &self.input));
        let own_model = replies.and_then(|it| it.model.as_ref());
        let text = self.model.as_ref().or(own_model);
        let model = text.and_then(|it| AssertedModel::of(&trigger, &query, it));
        let model = model
            .ok_or("we cannot write the model as commands")
            .and_then(|model| {
                let is_read = || {
                    self.input.contains("\\u")
                        || build.as_ref().is_some_and(build::reads_standard_escapes)
                };
                match model.has_escapes() && !is_read() {
                    true => {
                        Err("the model needs string escapes that this release may read otherwise")
                    }
                    false => Ok(model),
                }
            });
        if (self.model.is_some() && self.fault != Fault::WronglyReached)
            || self.fault == Fault::FalseModel
        {
            let proof = Proof {
                trigger: &trigger,
                check,
                query: &query,
                fault: self.fault,
                build: build.as_ref(),
                flags,
            };
            self.asserted = Some(
                model
                    .as_ref()
                    .map_err(|reason| *reason)
                    .and_then(|it| proof.asserted(it)),
            );
        }
        let case = Case {
            trigger: &trigger,
            check,
            fault: self.fault,
            stored,
            has_witness: self.model.is_some(),
            model: model.as_ref().ok(),
            asserted: self.asserted.as_ref().and_then(|it| it.as_ref().ok()),
            builds,
        };
        self.regression = regression::of(&self.bug, &self.input, &case, build.as_ref(), tried);
    }

    /// The stored witness in the input's spellings, if that text makes every assertion true.
    fn checked_witness(
        &mut self,
        text: String,
        trigger: &Trigger,
        query: &Query,
    ) -> Option<String> {
        let path = self.bug.witness.clone()?;
        if matches!(
            judge_model(&text, &trigger.script, query, || false),
            Ok(ModelVerdict::True(_))
        ) {
            return Some(text);
        }
        self.damage.push(format!(
            "{} does not make every assertion true",
            path.display()
        ));
        None
    }

    pub fn files(&self) -> Vec<File> {
        let input = (!self.input.is_empty()).then(|| File::new("input.smt2", &self.input));
        let proof = self.asserted.iter().flatten();
        let asserted = proof.map(|it| File::new("asserted.smt2", &it.text));
        let found = self.regression.iter();
        let tests = found.flat_map(|regression| &regression.files);
        let tests = tests.map(|file| File::new(format!("regression/{}", file.name), &file.text));
        input.into_iter().chain(asserted).chain(tests).collect()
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
        let needed = self.subjects.iter().take(4).map(String::as_str);
        let parts = needed.collect::<Vec<_>>().join(", ");
        let parts = if parts.is_empty() {
            self.theories.join(", ")
        } else {
            parts
        };
        let detail = match finding
            .site
            .as_ref()
            .filter(|_| self.fault != Fault::RejectedValidModel)
        {
            Some(signal) if finding.specific_site().is_none() => {
                match self.bug.signature.stack.first() {
                    Some(function) => format!("{signal} in {function}, with {parts}"),
                    None => format!("{signal} with {parts}"),
                }
            }
            site => site.cloned().unwrap_or(parts),
        };
        let detail: String = without_paths(&detail, &self.input)
            .chars()
            .take(90)
            .collect();
        let damage = if self.damage.is_empty() {
            ""
        } else {
            " (its files are damaged)"
        };
        printable(&format!("{}: {detail}{damage}", self.fault.title())).replace(['\n', '\t'], " ")
    }

    pub fn expected(&self) -> &'static str {
        self.fault.expected()
    }

    /// The releases at hand that show it. A range speaks only for those in it that were tested.
    pub fn affected(&self) -> Option<String> {
        let tested: Vec<_> = self
            .bug
            .signature
            .releases
            .iter()
            .filter(|release| release.status != "skipped")
            .collect();
        let runs = tested
            .chunk_by(|a, b| a.status == b.status)
            .filter(|run| run[0].status == "bad");
        let spans: Vec<String> = runs
            .map(|run| match run {
                [first, _, _, .., last] => {
                    format!(
                        "the {} tested from {} to {}",
                        run.len(),
                        first.version,
                        last.version
                    )
                }
                _ => run
                    .iter()
                    .map(|release| release.version.as_str())
                    .collect::<Vec<_>>()
                    .join(", "),
            })
            .collect();
        let bad = if spans.is_empty() {
            "none".into()
        } else {
            spans.join(", ")
        };
        // Without proof, a release that answers otherwise may be the one that is wrong.
        let change = if self.bug.finding.proved {
            "fixed in"
        } else {
            "not seen in"
        };
        let fixed_in = self.bug.signature.fixed_in.as_ref();
        let fix = fixed_in.map(|release| format!("; {change} {release}"));
        (tested.len() > 1).then(|| {
            format!(
                "{bad} (of {} tested){}",
                tested.len(),
                fix.unwrap_or_default()
            )
        })
    }
}
