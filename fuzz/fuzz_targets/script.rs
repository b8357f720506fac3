//! A script is read, printed, made a seed and evaluated.
#![no_main]

use smtquake_lang::eval::satisfies_within;
use smtquake_lang::print::print_script;
use smtquake_lang::read::read_script;
use smtquake_lang::{Dialect, Model};
use smtquake_strategy::Seed;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(script) = read_script(text) else {
        return;
    };
    let _ = read_script(&print_script(&script, Dialect::standard()));
    let _ = Seed::new(&script, Dialect::standard());
    satisfies_within(
        &script,
        &script.query(0),
        &script.terms,
        &Model::default(),
        2000,
    );
});
