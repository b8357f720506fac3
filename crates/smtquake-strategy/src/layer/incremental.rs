//! STORM's incremental mode: a case's assertions spread over `push`, `pop` and several checks.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::{Command, TermId};

use super::Layer;
use crate::{Case, Context, Expect};

pub struct Incremental;

impl Layer for Incremental {
    fn name(&self) -> &'static str {
        "incremental"
    }

    fn about(&self) -> &'static str {
        "spreads the assertions over push, pop and several checks"
    }

    fn default_chance(&self) -> f64 {
        0.15
    }

    fn apply(&self, case: &mut Case, context: &mut Context) {
        let ([whole], Some((check, rest))) = (&case.expect[..], case.script.commands.split_last())
        else {
            return;
        };
        if !check.is_check()
            || context.dialect.syntax(Syntax::Push).is_none()
            || case.script.has_push()
        {
            return;
        }
        let mut commands: Vec<Command> = rest
            .iter()
            .filter(|command| !matches!(command, Command::Assert(_)))
            .cloned()
            .collect();
        let mut pending: Vec<TermId> = case.script.query(0).assertions;
        // Part of a satisfiable case is satisfiable; of any other case nothing is known.
        let partial = if matches!(whole, Expect::Sat(_) | Expect::PresumedSat) {
            whole.clone()
        } else {
            Expect::Nothing
        };

        let rng = &mut *context.rng;
        let mut levels: Vec<Vec<TermId>> = Vec::new();
        let mut expect = Vec::new();
        for round in 0..rng.between(1, 4) {
            if round == 0 || rng.chance(0.7) {
                let for_good = rng.below(pending.len() / 3 + 1) * usize::from(levels.is_empty());
                let asserted = pending.drain(..for_good).map(Command::Assert);
                commands.extend(asserted.chain([Command::Push(1)]));
                levels.push(Vec::new());
            }
            rng.shuffle(&mut pending);
            let batch: Vec<TermId> = pending.drain(..rng.below(pending.len() + 1)).collect();
            let asserted = batch.iter().copied().map(Command::Assert);
            commands.extend(asserted.chain([check.clone()]));
            expect.push(partial.clone());
            if let Some(level) = levels.last_mut() {
                level.extend(batch);
                if rng.chance(0.6) {
                    let count = 1 + rng.below(levels.len());
                    pending.extend(levels.drain(levels.len() - count..).flatten());
                    commands.push(Command::Pop(count));
                }
            }
        }
        // The last check sees every assertion again.
        let asserted = pending.into_iter().map(Command::Assert);
        commands.extend(asserted.chain([check.clone()]));
        expect.push(whole.clone());
        (case.script.commands, case.expect) = (commands, expect);
    }
}
