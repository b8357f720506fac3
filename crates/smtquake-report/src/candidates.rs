//! The tests that might catch a bug, whatever the suite. A correct solver passes each of them.

use std::cell::Cell;

use smtquake_lang::eval::{partial_applications, refute};
use smtquake_lang::logic::Features;
use smtquake_lang::print::symbol;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::term::Attribute;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Head, Script, TermId};
use smtquake_oracle::{ModelVerdict, is_sampled_sat, judge_model};
use smtquake_solver::Answer;

use super::asserted_model::AssertedModel;
use super::build::{self, Builds};
use super::dossier::Output;
use super::fault::Fault;
use super::forced;
use super::proof::Asserted;
use super::trigger::Trigger;

/// How many members of a core are tried as its only one.
const MOST_MEMBERS: usize = 4;

#[derive(Clone)]
pub enum Step {
    /// A command that prints nothing.
    Silent(String),
    Check(String, Answer),
    /// A query whose reply we cannot foretell.
    Ignored(String),
    /// `get-value` of a Boolean name, with its right value.
    Truth(String, bool),
    /// `get-unsat-core`, with its only member.
    Core(String),
}

/// What the solver is told to check itself.
#[derive(Clone, Copy)]
pub enum OwnCheck {
    Model,
    Core,
}

#[derive(Clone, Default)]
pub struct Test {
    pub steps: Vec<Step>,
    pub own_check: Option<OwnCheck>,
    /// Replies that no correct solver gives together. If there are any, nothing else is compared.
    pub faulty_replies: Vec<String>,
    /// Whether it has the commands of the stored run up to the fault, so that the run shows it to fail.
    pub is_as_stored: bool,
    /// Whether an expected answer is only the solver's own.
    pub trusts_solver: bool,
}

pub struct Case<'c> {
    pub trigger: &'c Trigger,
    pub check: usize,
    pub fault: Fault,
    pub stored: &'c Output,
    pub has_witness: bool,
    /// The witness, or else the solver's own model.
    pub model: Option<&'c AssertedModel>,
    pub asserted: Option<&'c Asserted>,
    pub builds: &'c Builds,
}

impl Case<'_> {
    /// Those that a maintainer would rather have come first.
    pub fn tests(&self) -> Vec<Test> {
        if self.fault.is_of_response() {
            return self.tests_of_counterexample();
        }
        let mut tests = Vec::new();
        let trusts_solver = Cell::new(false);
        let checks = self.trigger.script.check_count().min(self.check + 1);
        let answers: Option<Vec<Answer>> = (0..checks)
            .map(|check| self.answer(check, &trusts_solver))
            .collect();
        if let Some(answers) = answers {
            let [bare, whole] = [false, true].map(|has_queries| Test {
                trusts_solver: trusts_solver.get(),
                ..self.with_answers(&answers, has_queries)
            });
            tests.push(bare.clone());
            tests.extend((whole.steps.len() > bare.steps.len()).then(|| whole.clone()));
            match (self.fault, answers.last()) {
                (
                    Fault::FalseModel | Fault::IllSortedModel | Fault::WrongValue,
                    Some(Answer::Sat),
                ) => {
                    tests.extend(self.tests_of_model(&bare, &whole));
                    tests.extend(self.test_of_replies(&whole));
                }
                (Fault::SatisfiableCore, Some(Answer::Unsat)) => {
                    tests.push(Test {
                        own_check: Some(OwnCheck::Core),
                        ..whole.clone()
                    });
                    tests.extend(self.tests_of_core(&bare));
                    tests.extend(self.test_of_replies(&whole));
                }
                _ => {}
            }
        }
        tests.extend(self.test_of_asserted());
        tests
    }

    /// A right reply has many forms, so none can be expected. But a faulty rewrite may also make the solver call the
    /// counterexample, which is then the trigger, unsat.
    fn tests_of_counterexample(&self) -> Vec<Test> {
        let as_it_is = || Test {
            is_as_stored: false,
            ..self.with_answers(&[Answer::Sat], false)
        };
        let is_rewrite =
            self.has_witness && matches!(self.fault, Fault::WrongRewrite | Fault::InvalidProof);
        is_rewrite
            .then(|| [as_it_is()].into_iter().chain(self.test_of_asserted()))
            .into_iter()
            .flatten()
            .collect()
    }

    /// What a correct solver answers. Where nothing proves it, an answer that is not in question stands.
    fn answer(&self, check: usize, trusts_solver: &Cell<bool>) -> Option<Answer> {
        let (script, query) = (&self.trigger.script, self.trigger.script.query(check));
        let stored = self.stored.checks.get(check);
        match self.fault {
            Fault::WrongSat | Fault::WronglyReached if check == self.check => {
                return Some(Answer::Unsat);
            }
            Fault::WronglyUnreached if check == self.check => return Some(Answer::Sat),
            // What else we could work out of it would be the wrong way round, or is only one of many optima.
            _ if !script.commands[query.position].gives_model()
                || (check > 0 && !query.objectives.is_empty()) =>
            {
                return None;
            }
            _ if refute(&script.terms, &query.assertions).is_some() => return Some(Answer::Unsat),
            _ => {}
        }
        let is_witness = |model: &str| {
            matches!(
                judge_model(model, script, &query, || true),
                Ok(ModelVerdict::True(_))
            )
        };
        if (check == self.check && self.fault == Fault::WrongUnsat && self.has_witness)
            || stored
                .and_then(|it| it.model.as_deref())
                .is_some_and(is_witness)
            || is_sampled_sat(script, check)
        {
            return Some(Answer::Sat);
        }
        let stands =
            check < self.check || matches!(self.fault, Fault::SatisfiableCore | Fault::Crash);
        if let Some(stored) = stored.filter(|it| stands && it.answer != Answer::Unknown) {
            trusts_solver.set(true);
            return Some(stored.answer);
        }
        let statement = self.trigger.statement(check, &query.assertions)?;
        let commands = AssertedModel::default().commands(&statement, false);
        let logic = Features::of_script(script).widest_logic();
        let asking = format!(
            "(set-option :produce-models true)(set-logic {logic}){commands}(check-sat)(get-model)"
        );
        let references = self.builds.references().iter();
        let mut runs = references.filter_map(|solver| build::run(solver, &[], &asking));
        runs.any(|run| is_witness(&String::from_utf8_lossy(&run.stdout)))
            .then_some(Answer::Sat)
    }

    /// The trigger up to the fault, with or without its queries.
    fn with_answers(&self, answers: &[Answer], has_queries: bool) -> Test {
        let script = &self.trigger.script;
        let is_in_queries = !matches!(
            self.fault,
            Fault::WrongUnsat | Fault::WrongSat | Fault::Incomplete
        );
        let is_crash = self.fault == Fault::Crash;
        let check_position = self.trigger.position(self.check);
        let after_check = check_position.map_or(0, |position| position + 1);
        let following = script.live().skip(after_check);
        let end = after_check
            + following
                .take_while(|it| {
                    if is_crash {
                        !it.is_check()
                    } else {
                        is_in_queries && it.is_side_command()
                    }
                })
                .count();
        // What follows the check matters to the fault only if the solver crashed after its answer.
        let crashed_later = is_crash && (self.stored.checks.len() > self.check || after_check == 0);
        let fault_end = if crashed_later { end } else { after_check };

        let mut test = Test {
            is_as_stored: true,
            ..Test::default()
        };
        let (mut checks, mut answer) = (0, None);
        for (position, command) in script.commands[..if is_crash { fault_end } else { end }]
            .iter()
            .enumerate()
        {
            let text = self.trigger.texts[position].clone();
            if command.is_check() {
                answer = Some(answers[checks]);
                test.is_as_stored &= checks == self.check
                    || self.stored.checks.get(checks).map(|it| it.answer) == answer;
                test.steps.push(Step::Check(text, answers[checks]));
                checks += 1;
            } else if !command.is_side_command() {
                test.steps.push(Step::Silent(text));
            } else if is_refused(&text, answer) {
                // A solver that gave the same answer refused it too, and did nothing.
                let stored = checks
                    .checked_sub(1)
                    .and_then(|check| self.stored.checks.get(check));
                test.is_as_stored &= position >= fault_end || stored.map(|it| it.answer) == answer;
            } else if has_queries {
                test.steps.push(Step::Ignored(text));
            } else {
                test.is_as_stored &= position >= fault_end;
            }
        }
        let stored = self.stored.checks.get(self.check).map(|it| it.answer);
        test.is_as_stored &= is_crash || stored.is_some_and(|stored| Some(stored) != answer);
        test
    }

    fn tests_of_model(&self, bare: &Test, whole: &Test) -> Vec<Test> {
        let query = self.trigger.script.query(self.check);
        let plain: Vec<TermId> = query
            .assertions
            .iter()
            .copied()
            .filter(|&it| self.is_plain(it))
            .collect();
        let mut tests = Vec::new();
        if plain.len() == query.assertions.len() {
            tests.push(Test {
                own_check: Some(OwnCheck::Model),
                ..bare.clone()
            });
        }
        let written = self.trigger.formulas(self.check, &plain);
        let formulas = written.unwrap_or_default();
        let texts = formulas.iter().filter_map(|(_, formula)| unnamed(formula));
        let holding: Vec<String> = texts.collect();
        let constants = self
            .model
            .map(|it| it.equations.clone())
            .unwrap_or_default();
        let values = self.values();
        let impossible = [[&constants[..], &values].concat(), constants, values];
        let impossible = impossible
            .into_iter()
            .filter(|equations| self.contradict(&query, equations));
        let claims = impossible.map(|equations| ("is_faulty_model", equations, false));
        for (name, formulas, truth) in [("assertions_hold", holding, true)]
            .into_iter()
            .chain(claims)
        {
            tests.extend(
                [bare, whole]
                    .into_iter()
                    .filter_map(|test| self.asking(test, name, &formulas, truth)),
            );
        }
        tests
    }

    /// Whether every solver evaluates it to true or false under a model.
    fn is_plain(&self, formula: TermId) -> bool {
        let terms = &self.trigger.script.terms;
        let features = Features::of_terms(terms, &[formula]);
        ![
            Theory::Quantifiers,
            Theory::Transcendentals,
            Theory::HigherOrder,
        ]
        .iter()
        .any(|it| features.has(*it))
            && !features.is_disputed()
            && partial_applications(terms, &[formula]).is_empty()
    }

    /// The stored replies to `get-value`, as equations. Their terms are the script's, which a solver may echo otherwise.
    fn values(&self) -> Vec<String> {
        let check_position = self.trigger.position(self.check);
        let start = check_position.map_or(0, |position| position + 1);
        let commands = self.trigger.script.commands.iter().zip(&self.trigger.texts);
        let following = commands.skip(start);
        let queries = following.take_while(|(command, _)| command.is_side_command());
        let asked = queries.filter(|(command, _)| matches!(command, Command::GetValue(_)));
        let stored_check = self.stored.checks.get(self.check);
        let lists = stored_check.map_or(&[][..], |check| &check.lists);
        asked
            .flat_map(|(_, query)| lists.iter().filter_map(|reply| equations(query, reply)))
            .flatten()
            .collect()
    }

    /// Whether no model of the check satisfies all these equations.
    fn contradict(&self, query: &Query, equations: &[String]) -> bool {
        self.trigger
            .statement(self.check, &query.assertions)
            .is_some_and(|statement| {
                let commands =
                    AssertedModel::of_equations(equations.to_vec()).commands(&statement, false);
                forced::decide(&format!("{}{commands}(check-sat)", self.logic()))
                    == Some(Answer::Unsat)
            })
    }

    fn logic(&self) -> String {
        self.trigger.before(self.check, |command| {
            matches!(command, Command::SetLogic(_))
        })
    }

    /// Asks for a conjunction's value after the last check. It gets a name, since solvers echo a term variously.
    fn asking(&self, test: &Test, name: &str, formulas: &[String], truth: bool) -> Option<Test> {
        (!self.trigger.script.terms.has_name(name)).then_some(())?;
        let conjunction = match formulas {
            [] => return None,
            [only] => only.clone(),
            _ => format!("(and {})", formulas.join(" ")),
        };
        let mut steps = test.steps.clone();
        let last_check = steps
            .iter()
            .rposition(|step| matches!(step, Step::Check(..)))?;
        steps.insert(
            last_check,
            Step::Silent(format!("(define-fun {name} () Bool {conjunction})")),
        );
        steps.push(Step::Truth(name.into(), truth));
        Some(Test {
            steps,
            is_as_stored: false,
            ..test.clone()
        })
    }

    /// For a named assertion or an assumption without which the check is sat: with the others asserted
    /// outright, it is the only core.
    fn tests_of_core(&self, bare: &Test) -> Vec<Test> {
        let (script, query) = (&self.trigger.script, self.trigger.script.query(self.check));
        let (Some(formulas), Some(end)) = (
            self.trigger.formulas(self.check, &query.assertions),
            self.trigger.position(self.check),
        ) else {
            return Vec::new();
        };
        let test = |(member, (position, formula)): (usize, &(usize, String))| {
            let name = match &script.terms.node(query.assertions[member]).head {
                Head::Note(notes) => match &notes[..] {
                    [Attribute::Named(name)] => symbol(name).into_owned(),
                    _ => return None,
                },
                _ if *position == end && !formula.starts_with('(') => formula.clone(),
                _ => return None,
            };
            let mut others = query.assertions.clone();
            others.remove(member);
            let positions = query.declarations.iter();
            let declarations = positions.map(|&at| script.commands[at].clone());
            let commands = declarations
                .chain(others.into_iter().map(Command::Assert))
                .collect();
            is_sampled_sat(
                &Script {
                    commands,
                    ..script.clone()
                },
                0,
            )
            .then_some(())?;

            // Without queries, the steps are the other commands in their order.
            let step_at = |position: usize| {
                let before = script.commands[..position].iter();
                before.filter(|it| !it.is_side_command()).count()
            };
            let mut steps = bare.steps[..step_at(end)].to_vec();
            let numbered = formulas.iter().enumerate();
            for (_, (at, other)) in numbered.filter(|(index, _)| *index != member) {
                let assertion = Step::Silent(format!("(assert {})", unnamed(other)?));
                if *at == end {
                    steps.push(assertion)
                } else {
                    steps[step_at(*at)] = assertion
                }
            }
            let check = match &script.commands[end] {
                Command::CheckAssuming(_) if *position == end => {
                    format!("(check-sat-assuming ({formula}))")
                }
                Command::CheckAssuming(_) => "(check-sat)".into(),
                _ => self.trigger.texts[end].clone(),
            };
            steps.extend([Step::Check(check, Answer::Unsat), Step::Core(name)]);
            Some(Test {
                steps,
                is_as_stored: false,
                ..bare.clone()
            })
        };
        let tests = formulas.iter().enumerate().filter_map(test);
        tests.take(MOST_MEMBERS).collect()
    }

    /// The solver must not give the stored replies again. An earlier check could rightly give them.
    fn test_of_replies(&self, whole: &Test) -> Option<Test> {
        let mut all_steps = whole.steps.iter();
        let last_check = all_steps.rposition(|step| matches!(step, Step::Check(..)))?;
        let is_kept =
            |(at, step): &(usize, &Step)| *at > last_check || !matches!(step, Step::Ignored(_));
        let kept = whole.steps.iter().enumerate().filter(is_kept);
        let steps: Vec<Step> = kept.map(|it| it.1.clone()).collect();
        let stored = self.stored.checks.get(self.check)?;
        let all_lists = stored.lists.iter();
        let lists = all_lists.filter(|_| self.fault != Fault::FalseModel);
        let faulty_replies: Vec<String> = stored.model.iter().chain(lists).cloned().collect();
        let is_as_stored = self.check == 0 && steps.len() == whole.steps.len();
        (!faulty_replies.is_empty()).then(|| Test {
            steps,
            faulty_replies,
            is_as_stored,
            ..whole.clone()
        })
    }

    /// The script with the model asserted, under the trigger's options and tactic.
    fn test_of_asserted(&self) -> Option<Test> {
        let commands = &self.asserted?.commands;
        let answer = forced::decide(&format!("{}{commands}(check-sat)", self.logic()))?;
        let position = self.trigger.position(self.check)?;
        let check = match self.trigger.script.commands[position] {
            Command::CheckUsing(_) => &self.trigger.texts[position],
            _ => "(check-sat)",
        };
        let options = self.trigger.before(self.check, |command| {
            matches!(command, Command::SetOption(..))
        });
        let text = format!("{options}{}{commands}", self.logic());
        let forest = Forest::read(&text).ok()?;
        let steps = forest
            .roots()
            .map(|command| Step::Silent(command.text().into()));
        Some(Test {
            steps: steps.chain([Step::Check(check.into(), answer)]).collect(),
            ..Test::default()
        })
    }
}

/// `None` if the reply does not fit this `get-value`.
fn equations(query: &str, reply: &str) -> Option<Vec<String>> {
    let (query, reply) = (Forest::read(query).ok()?, Forest::read(reply).ok()?);
    let (terms, pairs) = (query.roots().next()?.item(1)?, reply.roots().next()?);
    (terms.items().count() == pairs.items().count()).then_some(())?;
    let equation = |(term, pair): (Sexpr, Sexpr)| {
        Some(format!(
            "(= {} {})",
            term.text(),
            pair.exactly::<2>()?[1].text()
        ))
    };
    terms.items().zip(pairs.items()).map(equation).collect()
}

/// Whether a solver that gave this answer has to refuse the query.
fn is_refused(query: &str, answer: Option<Answer>) -> bool {
    let is_any = |starts: &[&str]| starts.iter().any(|start| query.starts_with(start));
    (is_any(&["(get-model", "(get-value", "(get-assignment", "(eval"])
        && answer != Some(Answer::Sat))
        || (is_any(&["(get-unsat-", "(get-proof"]) && answer != Some(Answer::Unsat))
}

/// The formula without its name. `None` if a part of it has one, which a copy would declare again.
fn unnamed(formula: &str) -> Option<String> {
    let forest = Forest::read(formula).ok()?;
    let root = forest.roots().next()?;
    let bare = if root.head() == Some("!") {
        root.item(1)?
    } else {
        root
    };
    bare.descendants()
        .all(|atom| atom.text() != ":named")
        .then(|| bare.text().to_owned())
}
