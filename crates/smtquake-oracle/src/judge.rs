//! The rules that turn the solvers' replies to one script into findings.

use std::collections::HashSet;

use smtquake_lang::Script;
use smtquake_lang::eval::{DEFAULT_BUDGET, doubtful_definition};
use smtquake_lang::logic::Features;
use smtquake_lang::script::Query;
use smtquake_solver::Answer;

use super::models::{
    has_wide_character, judge_model_at, name_assertion, refute_at, sample_witness, touches_dispute,
};
use super::queries::{CORE_QUERIES, GET_VALUE, claimed_unsat, judge_values};
use super::{Finding, Hearing, Kind, ModelVerdict, Optional, Unjudged, judge_model, optional};

/// How far apart two checks of one run may be to be held against each other.
const NEARBY: usize = 4;

/// What is known of a script apart from the replies.
#[derive(Clone, Copy, Default)]
pub struct Subject<'s> {
    /// `None` leaves only crashes.
    pub script: Option<&'s Script>,
    /// Models that may satisfy a check. Each is evaluated before it counts.
    pub witnesses: &'s [String],
    /// The answer that the script was built to have, on the word of a solver or a seed.
    pub presumed: Option<Answer>,
    /// How many assignments of our own to try on a check that was answered unsat.
    pub samples: usize,
    /// Fewer steps than usual for evaluating a check that was answered sat.
    pub steps: Option<u64>,
    pub oracles: &'s [Optional],
}

#[derive(Default)]
pub struct Judgement {
    /// At most one for each hearing and check. A crash counts as proved; the caller repeats it.
    pub findings: Vec<Finding>,
    /// The replies that evaluation could neither confirm nor refute.
    pub unjudged: Vec<Unjudged>,
}

pub fn judge(subject: &Subject, hearings: &[Hearing]) -> Vec<Finding> {
    assess(subject, hearings).findings
}

pub fn assess(subject: &Subject, hearings: &[Hearing]) -> Judgement {
    let mut judgement = Judgement::default();
    judgement.findings.extend((0..hearings.len()).filter_map(|at| crash(hearings, at)));
    if let Some(script) = subject.script {
        let answered = hearings.iter().map(|hearing| hearing.reply.checks.len()).max().unwrap_or(0);
        for index in 0..answered {
            let check = Check { subject, script, query: script.query(index), index, hearings };
            let findings = check.findings(&mut judgement.unjudged);
            judgement.findings.extend(findings);
        }
    }
    let Judgement { findings, unjudged } = &mut judgement;
    findings.extend(optional::findings(subject.oracles, subject.script, hearings));
    findings.sort_by_key(|finding| (finding.check, finding.hearing, !finding.proved, finding.kind));
    findings.dedup_by_key(|finding| (finding.check, finding.hearing));
    let guilty: HashSet<_> = findings.iter().map(|finding| (Some(finding.check), finding.hearing)).collect();
    unjudged.retain(|it| !guilty.contains(&(it.check, it.hearing)));
    judgement
}

fn crash(hearings: &[Hearing], at: usize) -> Option<Finding> {
    let Hearing { reply, question, .. } = &hearings[at];
    let crash = reply.crash.as_ref()?;
    let check = reply.checks.len().min(question.plan.checks.saturating_sub(1));
    let evidence = format!("The solver crashed: {}.", crash.summary.trim_end_matches('.'));
    Some(Finding {
        site: Some(crash.signature.clone()),
        ..Finding::new(hearings, at, check, Kind::Crash, evidence)
    })
}

struct Check<'c> {
    subject: &'c Subject<'c>,
    script: &'c Script,
    query: Query,
    index: usize,
    hearings: &'c [Hearing<'c>],
}

/// The verdict on the model of a hearing that said sat, or why there is none.
type JudgedModel = (usize, Result<ModelVerdict, String>);

/// A model that satisfies a query.
struct Witness {
    source: String,
    text: String,
}

impl Check<'_> {
    fn findings(&self, unjudged: &mut Vec<Unjudged>) -> Vec<Finding> {
        let (sat, unsat) = (self.saying(Answer::Sat), self.saying(Answer::Unsat));
        let models: Vec<JudgedModel> = sat.iter().map(|&at| (at, self.model_of(at))).collect();
        let has_true_model = models.iter().any(|(_, model)| matches!(model, Ok(ModelVerdict::True(_))));

        let mut findings = Vec::new();
        for (at, model) in &models {
            let wrong_sat = if has_true_model { None } else { self.wrong_sat(*at) };
            findings.extend(wrong_sat.or_else(|| self.bad_model(*at, model, unjudged)));
        }
        if findings.iter().any(|finding| finding.kind == Kind::WrongSat) {
            return findings;
        }
        findings.extend(unsat.iter().filter_map(|&at| self.bad_unsat(at, &models, unjudged)));
        if !findings.iter().any(|finding| finding.proved) && !sat.is_empty() && !unsat.is_empty() {
            match self.excuse_for_conflict(&models) {
                None => findings.extend(self.disagreement(&sat, &unsat)),
                Some(excuse) => {
                    let what = format!("its conflict with the sat of {}", self.names(&sat));
                    unjudged.extend(unsat.iter().map(|&at| self.unjudged(at, &what, &excuse)));
                }
            }
        }
        findings
    }

    /// Why one solver's sat and another's unsat may both be right.
    fn excuse_for_conflict(&self, models: &[JudgedModel]) -> Option<String> {
        let of_model = |(_, model): &JudgedModel| match model {
            Ok(ModelVerdict::True(_)) => {
                Some("the model holds only as one solver reads the script".to_owned())
            }
            Ok(ModelVerdict::Unknown { is_disputed: true, reason, .. }) => Some(reason.clone()),
            _ => None,
        };
        let is_approximate = |(at, _): &JudgedModel| {
            Features::of_terms(&self.script.terms, &self.query.assertions)
                .has(smtquake_lang::theory::Theory::Transcendentals)
                && self.hearings[*at].target.solver().tolerance().is_some()
        };
        let excuse = if !self.has_one_meaning() {
            Some("solvers give an operator or a recursion in it different meanings")
        } else {
            models.iter().any(is_approximate).then_some("sat holds only within a tolerance")
        };
        models.iter().find_map(of_model).or(excuse.map(String::from))
    }

    /// Solvers differ on some operators, and on whether a recursion with no end is an axiom or a macro.
    fn has_one_meaning(&self) -> bool {
        let terms = &self.script.terms;
        !Features::of_terms(terms, &self.query.assertions).is_disputed()
            && doubtful_definition(self.script, &self.query, terms).is_none()
    }

    fn steps(&self) -> u64 {
        self.subject.steps.unwrap_or(DEFAULT_BUDGET)
    }

    fn saying(&self, answer: Answer) -> Vec<usize> {
        (0..self.hearings.len()).filter(|&at| self.hearings[at].said(self.index, answer)).collect()
    }

    fn names(&self, side: &[usize]) -> String {
        side.iter().map(|&at| self.hearings[at].target.name()).collect::<Vec<_>>().join(" and ")
    }

    fn finding(&self, at: usize, kind: Kind, evidence: String) -> Finding {
        Finding::new(self.hearings, at, self.index, kind, evidence)
    }

    fn unjudged(&self, at: usize, what: &str, reason: &str) -> Unjudged {
        Unjudged::new(self.hearings, at, Some(self.index), what, reason)
    }

    /// Judges a model as this hearing's solver means it.
    fn judge_as(
        &self,
        at: usize,
        text: &str,
        script: &Script,
        query: &Query,
    ) -> Result<ModelVerdict, String> {
        let target = self.hearings[at].target;
        let maybe_legacy = || !target.dialect().standard_strings;
        judge_model_at(self.hearings[at].precision(), text, script, query, maybe_legacy, self.steps())
            .map_err(|error| format!("we cannot read line {} of its model: {}", error.line, error.cause))
    }

    fn model_of(&self, at: usize) -> Result<ModelVerdict, String> {
        let text = self.hearings[at].judged(self.index).and_then(|reply| reply.model.as_ref());
        self.judge_as(at, text.ok_or("it gave no model")?, self.script, &self.query)
    }

    fn wrong_sat(&self, at: usize) -> Option<Finding> {
        let (terms, assertions) = (&self.script.terms, &self.query.assertions);
        let position = refute_at(self.hearings[at].precision(), terms, assertions, self.steps())?;
        let assertion = name_assertion(self.script, &self.query, position);
        let scope = if assertions.len() == 1 { "under every reading" } else { "wherever the others hold" };
        Some(self.finding(at, Kind::WrongSat, format!("It answered sat, but {assertion} is false {scope}.")))
    }

    fn bad_model(
        &self,
        at: usize,
        model: &Result<ModelVerdict, String>,
        unjudged: &mut Vec<Unjudged>,
    ) -> Option<Finding> {
        let reply = self.hearings[at].judged(self.index)?;
        let invalid =
            |fault: &str| self.finding(at, Kind::InvalidModel, format!("It answered sat, but {fault}."));
        match model {
            Ok(ModelVerdict::False(fault)) => return Some(invalid(fault)),
            Ok(ModelVerdict::True(_)) if reply.self_check_failed => {
                let evidence = "Its own check rejects its model, though every assertion is true under it.";
                let site = Some("its own check of a valid model".into());
                return Some(Finding { site, ..self.finding(at, Kind::Crash, evidence.into()) });
            }
            Ok(ModelVerdict::True(_)) => {}
            Ok(ModelVerdict::Unknown { reason, is_open: false, .. }) if reply.self_check_failed => {
                let evidence = format!("Its own check rejects its model; we cannot tell, since {reason}.");
                return Some(Finding { proved: false, ..self.finding(at, Kind::InvalidModel, evidence) });
            }
            Ok(ModelVerdict::Unknown { reason, .. }) | Err(reason) => {
                unjudged.push(self.unjudged(at, Unjudged::SAT, reason))
            }
        }

        let judge = |text: &str, script: &Script, query: &Query| self.judge_as(at, text, script, query).ok();
        let models = reply.responses.iter().filter(|it| it.command == "get-model").filter_map(|it| it.list());
        for text in models.filter(|text| Some(*text) != reply.model.as_deref()) {
            if let Some(ModelVerdict::False(fault)) = judge(text, self.script, &self.query) {
                return Some(invalid(&format!("{fault} that a later `get-model` gives")));
            }
        }
        reply.responses.iter().find(|response| response.command == GET_VALUE)?;
        let values = judge_values(self.script, &self.query, self.index, reply, &judge);
        unjudged.extend(values.unjudged.map(|reason| self.unjudged(at, "`get-value`", &reason)));
        values.fault.as_deref().map(invalid)
    }

    fn bad_unsat(&self, at: usize, models: &[JudgedModel], unjudged: &mut Vec<Unjudged>) -> Option<Finding> {
        let theirs = models.iter().filter_map(|(other, model)| match model {
            Ok(ModelVerdict::True(text)) => Some(Witness {
                source: format!("the model of {}", self.hearings[*other].target.name()),
                text: text.clone(),
            }),
            _ => None,
        });
        let narrower = self.narrower_sat_check(at);
        let own = narrower.and_then(|check| self.hearings[at].judged(check)?.model.clone());
        let as_witness = |text| Witness { source: "its own model of a narrower check".into(), text };
        match self.witness(at, self.script, &self.query, theirs.chain(own.clone().map(as_witness))) {
            Ok(Witness { source, text }) => {
                let evidence = format!("It answered unsat, but every assertion is true under {source}.");
                return Some(Finding { witness: Some(text), ..self.finding(at, Kind::WrongUnsat, evidence) });
            }
            Err(reason) => unjudged.push(self.unjudged(at, Unjudged::UNSAT, &reason)),
        }
        // A false model of the narrower check is that check's own finding.
        let is_undecided = |text: &String| {
            let verdict = judge_model(text, self.script, &self.query, || true);
            matches!(verdict, Ok(ModelVerdict::Unknown { is_disputed: false, .. }))
        };
        if let Some(check) =
            narrower.filter(|_| own.as_ref().is_none_or(is_undecided) && self.has_one_meaning())
        {
            let which = if check < self.index { "an earlier" } else { "a later" };
            let evidence =
                format!("It answered unsat, and sat at {which} check that has these assertions too.");
            return Some(Finding { proved: false, ..self.finding(at, Kind::Disagreement, evidence) });
        }
        CORE_QUERIES.iter().find_map(|command| self.bad_core(at, command, unjudged))
    }

    fn bad_core(&self, at: usize, command: &str, unjudged: &mut Vec<Unjudged>) -> Option<Finding> {
        let (reply, family) =
            (self.hearings[at].judged(self.index)?, self.hearings[at].target.solver().family);
        reply.responses.iter().find(|response| response.command == command)?;
        let witness = match claimed_unsat(self.script, self.index, reply, command, family).transpose()? {
            Ok(core) => self.witness(at, &core, &core.query(0), std::iter::empty()),
            Err(reason) => Err(reason.to_owned()),
        };
        let witness = witness
            .map_err(|reason| unjudged.push(self.unjudged(at, &format!("`{command}`"), &reason)))
            .ok()?;
        let evidence = match command == CORE_QUERIES[0] {
            true => "Its unsat core is satisfiable: all of it is true under the witness.",
            false => {
                "Its unsat assumptions are satisfiable: they and the assertions are true under the witness."
            }
        };
        Some(Finding { witness: Some(witness.text), ..self.finding(at, Kind::InvalidCore, evidence.into()) })
    }

    /// A nearby check that the same run called sat, though it has all of this one's assertions.
    fn narrower_sat_check(&self, at: usize) -> Option<usize> {
        let nearby = self.index.saturating_sub(NEARBY)..=self.index + NEARBY;
        nearby.filter(|&check| self.hearings[at].said(check, Answer::Sat)).find(|&check| {
            let other = self.script.query(check);
            let assertions: HashSet<_> = other.assertions.into_iter().collect();
            other.declarations.starts_with(&self.query.declarations)
                && self.query.assertions.iter().all(|assertion| assertions.contains(assertion))
        })
    }

    /// The first model that satisfies the query, of `offered` and then of ours. Otherwise why the first is none.
    fn witness(
        &self,
        at: usize,
        script: &Script,
        query: &Query,
        offered: impl Iterator<Item = Witness>,
    ) -> Result<Witness, String> {
        let tries = Some(self.subject.samples).filter(|&tries| tries > 0);
        let sampled = tries.into_iter().filter_map(|tries| sample_witness(script, query, tries));
        let ours = self.subject.witnesses.iter().cloned().chain(sampled);
        let mut first_flaw = None;
        for Witness { source, text } in
            offered.chain(ours.map(|text| Witness { source: "the witness".into(), text }))
        {
            let flaw = match judge_model(&text, script, query, || true) {
                Ok(ModelVerdict::True(text))
                    if has_wide_character(&text) && !self.hearings[at].target.dialect().standard_strings =>
                {
                    "it needs a character that this release may not have".into()
                }
                Ok(ModelVerdict::True(text)) if touches_dispute(&text, script, query) => {
                    "it applies an operator where that has no agreed meaning".into()
                }
                Ok(ModelVerdict::True(text)) => return Ok(Witness { source, text }),
                Ok(ModelVerdict::False(reason) | ModelVerdict::Unknown { reason, .. }) => reason,
                Err(error) => format!("we cannot read its line {}: {}", error.line, error.cause),
            };
            first_flaw.get_or_insert(format!("{source} proves nothing, since {flaw}"));
        }
        Err(first_flaw.unwrap_or(Unjudged::NO_WITNESS.into()))
    }

    /// The minority is the suspect, unless the case was built to have an answer. In a tie both sides are.
    fn disagreement(&self, sat: &[usize], unsat: &[usize]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (side, others, answer, [said, they_said], wrong) in [
            (sat, unsat, Answer::Sat, ["sat", "unsat"], Kind::WrongSat),
            (unsat, sat, Answer::Unsat, ["unsat", "sat"], Kind::WrongUnsat),
        ] {
            let (kind, conclusion) = match self.subject.presumed {
                Some(presumed) if presumed != answer => (wrong, ""),
                None if side.len() < others.len() => (Kind::Disagreement, ""),
                None if side.len() == others.len() => {
                    (Kind::Disagreement, ", and we do not know which is wrong")
                }
                _ => continue,
            };
            let evidence = format!(
                "It answered {said} and {} answered {they_said}; evaluation cannot settle it{conclusion}.",
                self.names(others)
            );
            let unproved =
                |&at: &usize| Finding { proved: false, ..self.finding(at, kind, evidence.clone()) };
            findings.extend(side.iter().map(unproved));
        }
        findings
    }
}
