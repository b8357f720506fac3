//! Formulas that a grammar gives.

use std::sync::Arc;

use smtquake_lang::{Command, Dialect, Rng, Script, TermId, Terms};
use smtquake_strategy::grammar::{Grammar, Reach, ScriptBuilder};
use smtquake_strategy::{Context, NoSolvers, Settings};

/// Failures in a row after which a grammar is taken to give nothing.
const MOST_FAILURES: usize = 20;

pub struct Samples {
    builder: ScriptBuilder,
    terms: Arc<Terms>,
    pub formulas: Vec<TermId>,
}

impl Samples {
    /// Fewer than `count` only if the dialect has too little of the grammar.
    pub fn draw(grammar: &Grammar, count: u32, dialect: &Dialect, rng: &mut Rng) -> Samples {
        let context = &mut Context {
            rng,
            dialect,
            settings: &Settings::default(),
            solvers: &NoSolvers,
        };
        let mut builder = ScriptBuilder::new(Reach::Solver, context);
        let formula =
            |_| (0..MOST_FAILURES).find_map(|_| grammar.formula(&mut builder, &[], context));
        let formulas = (0..count).map_while(formula).collect();
        Samples {
            terms: builder.freeze(),
            builder,
            formulas,
        }
    }

    pub fn script(&self, formulas: &[TermId], with_check: bool) -> Script {
        let mut script = self.builder.script(&self.terms, formulas);
        script.commands.extend(with_check.then_some(Command::Check));
        script
    }
}
