//! The rules that turn the solvers' replies to one script into findings.

use std::collections::HashSet;

use smtquake_lang::Script;
use smtquake_lang::eval::{DEFAULT_BUDGET, doubtful_definition, refute_within};
use smtquake_lang::logic::Features;
use smtquake_lang::script::Query;
use smtquake_solver::Answer;

use super::models::{has_wide_character, name_assertion, sample_witness, touches_dispute};
use super::queries::{core_script, wrong_value};
use super::{Finding, Hearing, Kind, ModelVerdict, Optional, judge_model, judge_model_within, optional};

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

/// At most one finding for each hearing and check. A crash counts as proved; the caller repeats it.
pub fn judge(subject: &Subject, hearings: &[Hearing]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = (0..hearings.len()).filter_map(|at| crash(hearings, at)).collect();
    if let Some(script) = subject.script {
        let answered = hearings.iter().map(|hearing| hearing.reply.checks.len()).max().unwrap_or(0);
        for index in 0..answered {
            findings
                .extend(Check { subject, script, query: script.query(index), index, hearings }.findings());
        }
    }
    findings.extend(optional::findings(subject.oracles, subject.script, hearings));
    findings.sort_by_key(|finding| (finding.check, finding.hearing, !finding.proved, finding.kind));
    findings.dedup_by_key(|finding| (finding.check, finding.hearing));
    findings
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

impl Check<'_> {
    fn findings(&self) -> Vec<Finding> {
        let (sat, unsat) = (self.saying(Answer::Sat), self.saying(Answer::Unsat));
        let models: Vec<(usize, Option<ModelVerdict>)> =
            sat.iter().map(|&at| (at, self.model_of(at))).collect();
        let is_true = |model: &Option<ModelVerdict>| matches!(model, Some(ModelVerdict::True(_)));
        if !sat.is_empty()
            && !models.iter().any(|(_, model)| is_true(model))
            && let Some(position) = refute_within(&self.script.terms, &self.query.assertions, self.steps())
        {
            let assertion = name_assertion(self.script, &self.query, position);
            let is_alone = self.query.assertions.len() == 1;
            let scope = if is_alone { "under every reading" } else { "wherever the others hold" };
            let evidence = format!("It answered sat, but {assertion} is false {scope}.");
            return sat.iter().map(|&at| self.finding(at, Kind::WrongSat, evidence.clone())).collect();
        }

        let mut findings: Vec<Finding> =
            models.iter().filter_map(|(at, model)| self.bad_model(*at, model.as_ref()?)).collect();
        findings.extend(unsat.iter().filter_map(|&at| self.bad_unsat(at, &models)));
        // A true model that gave no finding needs characters that the other side does not have.
        let is_settled = |model: &Option<ModelVerdict>| {
            is_true(model) || matches!(model, Some(ModelVerdict::Unknown { is_disputed: true, .. }))
        };
        if !findings.iter().any(|finding| finding.proved)
            && !sat.is_empty()
            && !unsat.is_empty()
            && !models.iter().any(|(_, model)| is_settled(model))
            && self.has_one_meaning()
        {
            findings.extend(self.disagreement(&sat, &unsat));
        }
        findings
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

    fn finding(&self, at: usize, kind: Kind, evidence: String) -> Finding {
        Finding::new(self.hearings, at, self.index, kind, evidence)
    }

    /// `None` if it gave no model that we can read.
    fn model_of(&self, at: usize) -> Option<ModelVerdict> {
        let hearing = &self.hearings[at];
        let text = hearing.judged(self.index)?.model.as_ref()?;
        judge_model_within(
            text,
            self.script,
            &self.query,
            || !hearing.target.dialect().standard_strings,
            self.steps(),
        )
        .ok()
    }

    fn bad_model(&self, at: usize, model: &ModelVerdict) -> Option<Finding> {
        let failed_own_check = self.hearings[at].judged(self.index)?.self_check_failed;
        match model {
            ModelVerdict::False(fault) => {
                Some(self.finding(at, Kind::InvalidModel, format!("It answered sat, but {fault}.")))
            }
            ModelVerdict::True(_) if failed_own_check => {
                let evidence = "Its own check rejects its model, though every assertion is true under it.";
                let site = Some("its own check of a valid model".into());
                Some(Finding { site, ..self.finding(at, Kind::Crash, evidence.into()) })
            }
            ModelVerdict::Unknown { reason, is_open: false, .. } if failed_own_check => {
                let evidence = format!("Its own check rejects its model; we cannot tell, since {reason}.");
                Some(Finding { proved: false, ..self.finding(at, Kind::InvalidModel, evidence) })
            }
            _ => {
                let (hearing, reply) = (&self.hearings[at], self.hearings[at].judged(self.index)?);
                let maybe_legacy = !reply.lists.is_empty() && !hearing.target.dialect().standard_strings;
                let fault = wrong_value(self.script, &self.query, self.index, reply, maybe_legacy)?;
                Some(self.finding(at, Kind::InvalidModel, format!("It answered sat, but {fault}.")))
            }
        }
    }

    fn bad_unsat(&self, at: usize, models: &[(usize, Option<ModelVerdict>)]) -> Option<Finding> {
        let theirs = models.iter().filter_map(|(other, model)| match model {
            Some(ModelVerdict::True(text)) => {
                Some((format!("the model of {}", self.hearings[*other].target.name()), text.clone()))
            }
            _ => None,
        });
        let narrower = self.narrower_sat_check(at);
        let own = narrower.and_then(|check| self.hearings[at].judged(check)?.model.clone());
        let own = own.map(|text| ("its own model of a narrower check".to_owned(), text));
        if let Some((source, witness)) = self.witness(at, self.script, &self.query, theirs.chain(own.clone()))
        {
            let evidence = format!("It answered unsat, but every assertion is true under {source}.");
            return Some(Finding { witness: Some(witness), ..self.finding(at, Kind::WrongUnsat, evidence) });
        }
        // A false model of the narrower check is that check's own finding.
        let is_undecided = |(_, text): &(String, String)| {
            let verdict = judge_model(text, self.script, &self.query, || true);
            matches!(verdict, Ok(ModelVerdict::Unknown { is_disputed: false, .. }))
        };
        if let Some(check) =
            narrower.filter(|_| own.as_ref().is_none_or(is_undecided) && self.has_one_meaning())
        {
            let evidence =
                format!("It answered unsat, and sat at check {check}, which has these assertions too.");
            return Some(Finding { proved: false, ..self.finding(at, Kind::Disagreement, evidence) });
        }
        let core = core_script(self.script, self.index, self.hearings[at].judged(self.index)?)?;
        let (_, witness) = self.witness(at, &core, &core.query(0), std::iter::empty())?;
        let evidence = "Its unsat core is satisfiable: all of it is true under the witness.".into();
        Some(Finding { witness: Some(witness), ..self.finding(at, Kind::InvalidCore, evidence) })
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

    /// The first model that satisfies the query, and where it is from: `offered`, or ours.
    fn witness(
        &self,
        at: usize,
        script: &Script,
        query: &Query,
        offered: impl Iterator<Item = (String, String)>,
    ) -> Option<(String, String)> {
        let tries = Some(self.subject.samples).filter(|&tries| tries > 0);
        let sampled = tries.into_iter().filter_map(|tries| sample_witness(script, query, tries));
        let ours = self
            .subject
            .witnesses
            .iter()
            .cloned()
            .chain(sampled)
            .map(|text| ("the witness".to_owned(), text));
        offered.chain(ours).find_map(|(source, text)| {
            let Ok(ModelVerdict::True(text)) = judge_model(&text, script, query, || true) else {
                return None;
            };
            let is_in_reach =
                !has_wide_character(&text) || self.hearings[at].target.dialect().standard_strings;
            (is_in_reach && !touches_dispute(&text, script, query)).then_some((source, text))
        })
    }

    fn disagreement(&self, sat: &[usize], unsat: &[usize]) -> Vec<Finding> {
        let names = |side: &[usize]| {
            side.iter().map(|&at| self.hearings[at].target.name()).collect::<Vec<_>>().join(" and ")
        };
        // In a tie the unsat side is the suspect: the other has at least offered a model.
        let blames_sat =
            self.subject.presumed.map_or(sat.len() < unsat.len(), |answer| answer == Answer::Unsat);
        let (suspects, said, others, they_said) =
            if blames_sat { (sat, "sat", unsat, "unsat") } else { (unsat, "unsat", sat, "sat") };
        let kind = match self.subject.presumed {
            None => Kind::Disagreement,
            Some(_) if blames_sat => Kind::WrongSat,
            Some(_) => Kind::WrongUnsat,
        };
        let evidence = format!(
            "It answered {said} and {} answered {they_said}; evaluation cannot settle it.",
            names(others)
        );
        suspects
            .iter()
            .map(|&at| Finding { proved: false, ..self.finding(at, kind, evidence.clone()) })
            .collect()
    }
}
