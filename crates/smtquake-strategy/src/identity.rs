//! The seed itself as the only case.

use std::sync::Arc;

use smtquake_lang::question::Extension;
use smtquake_lang::script::HORN;
use smtquake_lang::{Command, Request};

use crate::{Case, Context, Expect, Generator, Seed, Strategy};

pub struct Identity;

impl Strategy for Identity {
    fn name(&self) -> &'static str {
        "identity"
    }

    fn about(&self) -> &'static str {
        "each seed's own assertions, once"
    }

    fn default_share(&self) -> u32 {
        0
    }

    fn is_endless(&self) -> bool {
        false
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        context.settings.focus.require(&seed.features)?;
        let (mut script, has) = (seed.script(), |it: &&Command| {
            it.extension().is_some_and(|it| context.solvers.has(it))
        });
        let (questions, objectives): (Vec<_>, Vec<_>) = seed
            .requests
            .iter()
            .filter(has)
            .cloned()
            .partition(Command::is_side_command);
        let optima = (!objectives.is_empty()).then_some(Command::Get(Request::Objectives));
        script.commands.pop();
        script.commands.extend(
            objectives
                .into_iter()
                .chain([Command::Check])
                .chain(optima)
                .chain(questions),
        );
        if script.extensions().next().is_some() {
            script.commands.splice(
                0..0,
                seed.requests
                    .iter()
                    .filter(|it| it.is_option_of_extension())
                    .cloned(),
            );
        }
        if seed.is_horn && context.solvers.has(Extension::Horn) {
            script.set_logic(HORN);
        }
        Ok(Box::new(Some(Case {
            script,
            expect: vec![Expect::Nothing],
        })))
    }
}

impl Generator for Option<Case> {
    fn next(&mut self, _: &mut Context) -> Option<Case> {
        self.take()
    }
}
