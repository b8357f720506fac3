//! A case inside one `push`. A solver can take such cases one after another without a reset, many times faster.

use smtquake_lang::Command;
use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::Features;

use super::Layer;
use crate::terms::choose_logic;
use crate::{Case, Context};

pub struct Scope;

impl Layer for Scope {
    fn name(&self) -> &'static str {
        "scope"
    }

    fn about(&self) -> &'static str {
        "the whole case inside one push, which spares the solver a reset"
    }

    fn default_chance(&self) -> f64 {
        0.5
    }

    fn apply(&self, case: &mut Case, context: &mut Context) {
        if context.dialect.syntax(Syntax::Push).is_none() {
            return;
        }
        let commands = &mut case.script.commands;
        // Options and tactics are about the paths that a `push` leaves out.
        if commands.iter().any(|it| {
            matches!(
                it,
                Command::SetOption(..) | Command::Push(_) | Command::CheckUsing(_)
            )
        }) {
            return;
        }
        let start = commands
            .iter()
            .position(|command| matches!(command, Command::SetLogic(_)));
        commands.insert(start.map_or(0, |logic| logic + 1), Command::Push(1));
        // A change of logic would take a reset after all.
        if case
            .script
            .logic()
            .is_some_and(|logic| !logic.ends_with("ALL"))
        {
            let features = Features::of_script(&case.script);
            case.script.set_logic(&choose_logic(
                &features,
                Some(features.widest_logic()),
                context,
            ));
        }
    }
}
