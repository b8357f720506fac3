//! The `reduce` command: chooses what to keep, runs the reducer, and says how it went.

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use smtquake_reduce::{Reduction, Stop, reduce};
use smtquake_solver::interrupt;

use super::arguments::Arguments;
use super::behaviour::Behaviour;
use super::budget::Budget;
use super::files::{Input, Target};
use super::progress::Reporter;
use crate::Status;
use crate::console::{count, note, say, say_json};

#[derive(Serialize)]
struct Summary {
    bytes_in: usize,
    bytes_out: usize,
    solver_calls: usize,
    seconds: f64,
    /// False after Ctrl-C, `--max-time` or `--max-calls`.
    finished: bool,
    flaky: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    interrupt::install();
    if arguments.dump_config {
        note(format_args!("{arguments:#?}"));
    }
    let input = Input::read(&arguments.input)?;
    if arguments.parser_test {
        say(input.document()?.text().trim_end());
        return Ok(Status::Clean);
    }
    let budget = Budget::new(arguments.max_time, arguments.max_calls);
    if arguments.command.is_empty() {
        bail!("give a COMMAND after OUT");
    }
    let summary = keep_behaviour(arguments, &input, &budget)?;
    if arguments.json {
        say_json(&summary);
    } else if arguments.verbosity() >= 0 {
        let Summary { bytes_in, bytes_out, solver_calls, seconds, .. } = summary;
        let (output, calls) = (arguments.output.display(), count(solver_calls, "solver call"));
        say(format_args!("{output}: {bytes_out} of {bytes_in} bytes, after {calls} in {seconds:.1} s"));
    }
    Ok(Status::Clean)
}

fn keep_behaviour(arguments: &Arguments, input: &Input, budget: &Budget) -> Result<Summary> {
    let output = Target::new(&arguments.output, &[&input.path])?;
    let behaviour = Behaviour::observe(arguments, input, budget)?;
    let save = |text: &str, (): &()| output.write(&input.encoding.bytes(text));
    save(&input.text, &())?;
    let mut reporter = Reporter::new(arguments, budget, &input.text, save);
    let reduction = reduce(&input.text, (), &behaviour, &arguments.settings(), &mut reporter);
    drop(reporter);
    let reduction = reduction.map_err(|error| anyhow!("{}:{error}", input.path.display()))?;
    let flakiness = if reduction.stopped.is_none() { behaviour.confirm(&reduction.text)? } else { None };
    summarize(arguments, input, budget, &reduction, flakiness)
}

fn summarize<Evidence>(
    arguments: &Arguments,
    input: &Input,
    budget: &Budget,
    reduction: &Reduction<Evidence>,
    flakiness: Option<String>,
) -> Result<Summary> {
    let output = arguments.output.display();
    match &reduction.stopped {
        Some(Stop::Failed(cause)) => bail!("{cause}; {output} holds the best result so far"),
        Some(Stop::Interrupted) => note(format_args!("interrupted; {output} holds the best result so far")),
        Some(Stop::OutOfTime) => {
            note(format_args!("the budget ran out; {output} holds the best result so far"))
        }
        None => {}
    }
    if let Some(flakiness) = &flakiness {
        note(format_args!("warning: {flakiness}"));
    }
    for (mutator, payoff) in reduction.payoffs.iter().filter(|_| arguments.profile) {
        note(format_args!("{mutator:<28} {:>5} of {:>5} checks passed", payoff.successes, payoff.checks));
    }
    Ok(Summary {
        bytes_in: input.encoding.bytes(&input.text).len(),
        bytes_out: input.encoding.bytes(&reduction.text).len(),
        solver_calls: budget.calls(),
        seconds: budget.elapsed().as_secs_f64(),
        finished: reduction.stopped.is_none(),
        flaky: flakiness.is_some(),
    })
}
