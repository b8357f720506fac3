//! Writes cases to files, and tests no solver.

mod folder;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use smtquake_files::input::SeedFile;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;

use smtquake_lang::{Command, Rng, Script};
use smtquake_oracle::{
    Invocation, ReferenceSolvers, Target, can_set, command_line_comment, take_flags,
};
use smtquake_solver::{Limits, interrupt};
use smtquake_strategy::enumerate::{Enumeration, Share};
use smtquake_strategy::{NoSolvers, Outcome, Seed, Solvers, Strategy};

use crate::Recipe;
use crate::aim::SolverAim;
use crate::cases::{LogicCount, Made, Order, Refusals};
use crate::helper_solvers::{CaseHelpers, HelperSolvers};
use crate::test::with_only;
pub use folder::CaseFolder;

/// Long enough for a solver to refuse its options.
const TRIAL_TIME: Duration = Duration::from_millis(500);
/// The most cases of one turn, so that even those of a single seed come of several strategies and logics.
const TURN_CASES: usize = 50;

/// Writes in the first solver's dialect. Gives the number of cases, and why seeds were skipped.
pub fn generate(
    recipe: &Recipe,
    seeds: &[SeedFile],
    targets: &[Target],
    count: usize,
    folder: CaseFolder,
) -> Result<(usize, Vec<String>)> {
    let references = ReferenceSolvers::new(targets);
    targets.iter().for_each(Target::allow_reuse);
    let helpers = HelperSolvers::new(&references, &Limits::default(), None);
    let case_helpers = targets
        .first()
        .map(|target| CaseHelpers::new(&helpers, target, Duration::MAX));
    let aim = &recipe.aim.on(targets.first(), &recipe.settings)?;
    let mut writer = Writer {
        recipe,
        seeds,
        folder,
        aim,
        solvers: case_helpers
            .as_ref()
            .map_or(&NoSolvers, |it| it as &dyn Solvers),
        rng: Rng::new(recipe.rng_seed),
        enumeration: aim.enumeration(
            Share {
                number: 0,
                count: 1,
            },
            [],
        ),
        logic_count: LogicCount::default(),
        refusals: Refusals::default(),
        written: 0,
    };
    let skipped = writer.write_all(count)?;
    writer.folder.finish()?;
    writer.refusals.warn(&recipe.aim);
    if let (0, Some(reason)) = (writer.written, skipped.first()) {
        bail!("no seed can be used; the first: {reason}");
    }
    Ok((writer.written, skipped))
}

struct Writer<'w> {
    recipe: &'w Recipe,
    seeds: &'w [SeedFile],
    folder: CaseFolder,
    aim: &'w SolverAim<'w>,
    solvers: &'w dyn Solvers,
    rng: Rng,
    enumeration: Arc<Enumeration>,
    logic_count: LogicCount,
    refusals: Refusals,
    written: usize,
}

impl Writer<'_> {
    /// Goes round the seeds until there are enough cases. Says why seeds were skipped.
    fn write_all(&mut self, count: usize) -> Result<Vec<String>> {
        let (mut round, mut skipped, mut is_first) = (Vec::from_iter(self.seeds), Vec::new(), true);
        self.rng.shuffle(&mut round);
        while !round.is_empty() && self.written < count {
            let each = (count - self.written).div_ceil(round.len()).min(TURN_CASES);
            for file in std::mem::take(&mut round) {
                if self.written == count {
                    break;
                }
                if interrupt::requested() {
                    bail!("interrupted");
                }
                match self.take_turn(file, count.min(self.written + each), is_first)? {
                    None => round.push(file),
                    Some(reason) => skipped.extend(is_first.then_some(reason)),
                }
            }
            is_first = false;
        }
        Ok(skipped)
    }

    /// Tries the strategies in a random order until one makes cases of the seed. Otherwise says why none does.
    fn take_turn(
        &mut self,
        file: &SeedFile,
        last: usize,
        is_first_round: bool,
    ) -> Result<Option<String>> {
        let in_seed = |reason| format!("{}: {reason}", file.path.display());
        let read = file.read().map_err(|error| format!("{error:#}"));
        let seed = match read.and_then(|(_, script)| self.aim.seed(file, &script).map_err(in_seed))
        {
            Ok(seed) => Arc::new(seed),
            Err(reason) => return Ok(Some(reason)),
        };
        let recipe = self.recipe;
        let mut is_open = Vec::from_iter(
            recipe
                .strategies
                .iter()
                .map(|(strategy, _)| is_first_round || recipe.is_endless(*strategy)),
        );
        let mut reason = String::new();
        while let Some(position) = recipe.draw_strategy(&mut self.rng, |position| is_open[position])
        {
            let strategy = recipe.strategies[position].0;
            let refusal = self.write_cases(strategy, &seed, last)?;
            self.refusals.record(strategy, refusal.as_deref());
            match refusal {
                None => return Ok(None),
                Some(refusal) => (is_open[position], reason) = (false, refusal),
            }
        }
        Ok(Some(in_seed(reason)))
    }

    fn write_cases(
        &mut self,
        strategy: &'static dyn Strategy,
        seed: &Arc<Seed>,
        last: usize,
    ) -> Result<Option<String>> {
        let order = Order {
            recipe: self.recipe,
            aim: self.aim,
            solvers: self.solvers,
            seed: seed.clone(),
            partners: self.seeds,
            strategy,
            enumeration: self.enumeration.clone(),
            solvers_take_batches: None,
            layers: self.recipe.chosen_layers(strategy, |_| true),
            tier: self.aim.most,
            allowance: self.logic_count.draw_allowance(&mut self.rng),
        };
        let mut cases = match order.start(&mut self.rng) {
            Ok(cases) => cases,
            Err(refusal) => return Ok(Some(refusal)),
        };
        let (before, mut refused) = (self.written, 0);
        while self.written < last
            && refused < TURN_CASES
            && let Some(mut made) = cases.next(&mut self.rng)
        {
            let is_taken = settle_options(&mut made, self.aim.rater.0)?;
            if is_taken {
                self.write_case(made)?;
            }
            refused += usize::from(!is_taken);
            cases.observe(is_taken);
            cases.learn(&[Outcome::default()], &mut self.rng);
        }
        self.logic_count.add(cases.logic_count);

        Ok(
            (self.written == before)
                .then(|| "the solver refuses its cases under the option".into()),
        )
    }

    fn write_case(
        &mut self,
        Made {
            mut case, features, ..
        }: Made,
    ) -> Result<()> {
        let queries = case.script.queries().enumerate();
        let witnesses =
            Vec::from_iter(queries.map(|(check, query)| case.witness_for(check, &query)));
        let words: Vec<&str> = case.expected_answers();
        let dialect = self.aim.rater.dialect();
        dialect.lower(&mut case.script, &features);
        let target = self.aim.rater.0;
        let flags = target.map_or_else(Vec::new, |it| take_flags(&mut case.script, it));
        let script = format!(
            "; expect: {}\n{}{}",
            words.join(" "),
            command_line_comment(&flags),
            print_script(&case.script, dialect)
        );
        self.folder.write_case(self.written, &script, &witnesses)?;
        self.written += 1;
        Ok(())
    }
}

const STANDARD_REQUESTS: [&str; 4] = [
    "produce-models",
    "produce-unsat-cores",
    "produce-unsat-assumptions",
    "produce-assignments",
];

/// Keeps the options that the solver takes for this case, or with no solver those of the standard. Says whether it
/// takes those that the user named.
fn settle_options(
    Made {
        case,
        features,
        named,
        ..
    }: &mut Made,
    target: Option<&Target>,
) -> Result<bool> {
    let script = &mut case.script;
    script.commands.retain(|command| match (command, target) {
        (Command::SetOption(name, value), Some(target)) => {
            can_set(target, name, value) && !target.solver().user_has_set(name)
        }
        (Command::SetOption(name, _), None) => {
            STANDARD_REQUESTS.contains(&name.as_str()) || command.is_option_of_extension()
        }
        _ => true,
    });
    let Some(target) = target else {
        return Ok(true);
    };
    if refuses_options(target, script, features)? {
        *script = with_only(named, script);
        return Ok(!refuses_options(target, script, features)?);
    }
    Ok(true)
}

fn refuses_options(target: &Target, script: &Script, features: &Features) -> Result<bool> {
    if !script
        .commands
        .iter()
        .any(|it| matches!(it, Command::SetOption(..)))
    {
        return Ok(false);
    }
    let invocation = Invocation::of_script(script, features, target, &[], false);
    Ok(invocation
        .execute(target, &Limits::default().with_time(TRIAL_TIME))?
        .is_rejected())
}
