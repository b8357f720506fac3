use std::sync::Arc;

use smtquake_lang::print::print_script;
use smtquake_lang::read::read_script;
use smtquake_lang::{Dialect, Rng, Script};
use smtquake_strategy::grammar::{Grammar, Reach, ScriptBuilder};
use smtquake_strategy::{Case, Context, NoSolvers, STRATEGIES, Seed, Settings};

fn with_context<T>(settings: &Settings, work: impl FnOnce(&mut Context) -> T) -> T {
    work(&mut Context {
        rng: &mut Rng::new(1),
        dialect: Dialect::standard(),
        settings,
        solvers: &NoSolvers,
    })
}

pub fn text(script: &Script) -> String {
    print_script(script, Dialect::standard())
}

pub fn grammar(rules: &str) -> Arc<Grammar> {
    Arc::new(Grammar::read(&format!("(grammar 1)\n{rules}")).unwrap())
}

/// One script that asserts so many formulas.
pub fn samples(grammar: &Grammar, count: usize) -> String {
    with_context(&Settings::default(), |context| {
        let mut builder = ScriptBuilder::new(Reach::Solver, context);
        let formulas: Vec<_> = (0..count)
            .map(|_| grammar.formula(&mut builder, &[], context).unwrap())
            .collect();
        let terms = builder.freeze();
        text(&builder.script(&terms, &formulas))
    })
}

pub fn mutants(seed: &str, settings: &Settings, count: usize) -> Result<Vec<Case>, String> {
    let seed = Arc::new(Seed::new(&read_script(seed).unwrap(), Dialect::standard()).unwrap());
    let strategy = STRATEGIES
        .iter()
        .find(|strategy| strategy.name() == "once4all")
        .unwrap();
    with_context(settings, |context| {
        let mut generator = strategy.start(&seed, context)?;
        Ok((0..count)
            .map(|_| generator.next(context).unwrap())
            .collect())
    })
}
