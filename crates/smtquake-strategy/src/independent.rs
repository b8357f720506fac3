//! A generator whose cases do not build on each other.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Script, Terms};

use crate::terms::choose_logic;
use crate::{Case, Context, Generator};

const CASES: usize = 500;
/// Making a case may fail by chance, or miss the user's focus.
const TRIES: usize = 30;

struct Independent<M> {
    make: M,
    left: usize,
}

pub fn generator(make: impl FnMut(&mut Context) -> Option<Case> + 'static) -> Box<dyn Generator> {
    Box::new(Independent { make, left: CASES })
}

impl<M: FnMut(&mut Context) -> Option<Case>> Generator for Independent<M> {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.left = self.left.checked_sub(1)?;
        (0..TRIES).find_map(|_| {
            (self.make)(context).filter(|case| {
                context
                    .settings
                    .focus
                    .require(&Features::of_script(&case.script))
                    .is_ok()
            })
        })
    }
}

/// A script of these commands, with a logic that allows them after their options.
pub fn script_of(terms: Terms, commands: Vec<Command>, context: &mut Context) -> Script {
    let mut script = Script {
        terms: Arc::new(terms),
        commands,
        doubt: None,
    };
    let logic = choose_logic(&Features::of_script(&script), None, context);
    let options = script
        .commands
        .iter()
        .take_while(|it| matches!(it, Command::SetOption(..)))
        .count();
    script.commands.insert(options, Command::SetLogic(logic));
    script
}
