//! One run of a script with many parts, read as if each had had a run of its own.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::Command;
use smtquake_lang::logic::Features;
use smtquake_lang::read::read_script;
use smtquake_solver::{Ending, Limits, Pace, Plan, Reply, Run, Served, Transcript};

use crate::{Execution, Invocation, Target};

const MARK: &str = "smtquake-part";

/// It follows the head and each part.
pub fn separator() -> Command {
    Command::Other {
        name: "echo".into(),
        text: format!("(echo \"{MARK}\")"),
    }
}

pub struct BatchRun {
    /// With the run's cost and edges, and no output.
    pub whole: Execution,
    /// Those that the solver began. If it stopped early, the last is the one in which it did.
    /// `None` if something went wrong that we cannot place in a part.
    pub parts: Option<Vec<Execution>>,
}

impl Invocation {
    /// The text has a `separator` after its head and after each part. `checks` are those of each part.
    pub fn execute_in_parts(
        mut self,
        checks: &[usize],
        target: &Target,
        limits: &Limits,
        pace: Pace,
    ) -> Result<BatchRun> {
        let mut served = target.run(
            &self.arguments,
            &self.text,
            limits,
            Pace {
                is_batch: true,
                ..pace
            },
        )?;
        let (text, stdout) = (
            std::mem::take(&mut self.text),
            std::mem::take(&mut served.run.stdout),
        );
        let parts = split(&stdout, &served.run, checks.len(), pace).map(|runs| {
            let texts = text.split(MARK).skip(1).map(|it| {
                it.trim_start_matches(['"', ')'])
                    .trim_end_matches("(echo \"")
            });
            let read = |((run, text), &checks): ((Run, &str), &usize)| {
                // What killed the process may have come before the batch.
                let transcript = if run.ending == Ending::Exit(0) {
                    Transcript::default()
                } else {
                    served.transcript.clone()
                };
                Invocation {
                    text: text.into(),
                    plan: Plan {
                        checks,
                        ..self.plan
                    },
                    ..self.clone()
                }
                .answered(
                    target,
                    Served {
                        transcript,
                        ..run.into()
                    },
                )
            };
            runs.into_iter().zip(texts).zip(checks).map(read).collect()
        });
        self.plan.checks = 0;
        let whole = self.answered(
            target,
            Served {
                run: Run {
                    stderr: Vec::new(),
                    ending: Ending::Exit(0),
                    ..served.run
                },
                ..served
            },
        );
        Ok(BatchRun { whole, parts })
    }
}

/// A part that hangs is charged the limit, and the others share the rest of the time.
fn split(stdout: &[u8], run: &Run, count: usize, pace: Pace) -> Option<Vec<Run>> {
    let (mut outputs, mut start) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(stdout, MARK) {
        // Some solvers print it in quotes.
        let quotes = usize::from(stdout[..at].ends_with(b"\""));
        outputs.push(&stdout[start.min(at - quotes)..at - quotes]);
        start = stdout.len().min(at + MARK.len() + quotes);
    }
    let is_sound = |stdout: &[u8], stderr: &[u8], ending| {
        let run = Run {
            stdout: stdout.into(),
            stderr: stderr.into(),
            ending,
            ..*run
        };
        let reply = Reply::of(
            &run,
            &Plan {
                checks: 0,
                models: true,
            },
        );
        reply.rejection.is_none() && reply.crash.is_none()
    };
    let is_whole = outputs.len() > count;
    let is_placed = outputs
        .first()
        .is_some_and(|head| is_sound(head, &[], Ending::Exit(0)))
        && (!is_whole || is_sound(&stdout[start..], &run.stderr, run.ending));
    if !is_placed {
        return (count == 1).then(|| {
            outputs.push(&stdout[start..]);
            vec![Run {
                stdout: outputs.concat(),
                ..run.clone()
            }]
        });
    }
    let hung = |time: Duration| {
        if run.ending == Ending::TimeLimit && !is_whole {
            time.min(pace.soft_limit)
        } else {
            Default::default()
        }
    };
    let [wall, cpu] = [run.wall, run.cpu].map(|time| (time - hung(time)) / outputs.len() as u32);
    let ended = |output: &&[u8]| Run {
        stdout: output.to_vec(),
        stderr: Vec::new(),
        ending: Ending::Exit(0),
        wall,
        cpu,
    };
    let last = (!is_whole).then(|| Run {
        stdout: stdout[start..].into(),
        wall: wall + hung(run.wall),
        cpu: cpu + hung(run.cpu),
        ..run.clone()
    });
    Some(
        outputs[1..]
            .iter()
            .take(count)
            .map(ended)
            .chain(last)
            .collect(),
    )
}

/// Whether the solver answers the parts of a small batch rightly, each in its place.
pub(crate) fn is_taken_by(target: &Target, limits: &Limits) -> Result<bool> {
    let echo = format!("(echo \"{MARK}\")");
    let text = format!(
        "(declare-fun p () Bool){echo}(push 1)(assert (and p (not p)))(check-sat)(pop 1){echo}(push 1)(assert p)(check-sat)(pop 1){echo}"
    );
    let script = read_script(&format!("(set-logic ALL){text}"))?;
    let features = Features::of_script(&script);
    let run = Invocation::of_script(&script, &features, target, &[], false).execute_in_parts(
        &[1, 1],
        target,
        limits,
        Pace::UNHURRIED,
    )?;
    Ok(run
        .parts
        .is_some_and(|parts| parts.iter().map(|it| it.word(0)).eq(["unsat", "sat"])))
}

#[test]
fn an_ending_goes_to_the_part_in_which_it_came() {
    let parts = |stdout: &str, stderr: &str, ending, count| {
        let (wall, cpu) = Default::default();
        let run = Run {
            stdout: Vec::new(),
            stderr: stderr.into(),
            ending,
            wall,
            cpu,
        };
        let runs = split(
            stdout.replace('|', MARK).as_bytes(),
            &run,
            count,
            Pace::UNHURRIED,
        )?;
        Some(Vec::from_iter(runs.iter().map(|it| {
            format!(
                "{} {:?}",
                String::from_utf8_lossy(&it.stdout).trim(),
                it.ending
            )
        })))
    };
    assert_eq!(
        parts("\"|\"\nsat\n\"|\"\nunsat\n\"|\"\n", "", Ending::Exit(0), 2).unwrap(),
        ["sat Exit(0)", "unsat Exit(0)"]
    );
    assert_eq!(
        parts("|\nsat\n|\nsat\n", "", Ending::Signal(11), 3).unwrap(),
        ["sat Exit(0)", "sat Signal(11)"]
    );
    assert_eq!(parts("", "", Ending::TimeLimit, 2), None);
    assert_eq!(
        parts(
            "(error \"no such logic\")\n|\nsat\n|\nsat\n|\n",
            "",
            Ending::Exit(0),
            2
        ),
        None
    );
    assert_eq!(
        parts("|\nsat\n|\nsat\n|\n", "", Ending::Signal(11), 2),
        None
    );
    assert_eq!(
        parts("|\nsat\n|\n", "", Ending::Signal(11), 1).unwrap(),
        ["sat Signal(11)"]
    );
}
