//! A script, a line `;;;`, and a model, which is read in both kinds of escapes and evaluated.
#![no_main]

use smtquake_lang::eval::satisfies_within;
use smtquake_lang::read::{Escapes, read_model, read_script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((script, model)) = text.split_once("\n;;;\n") else {
        return;
    };
    let Ok(script) = read_script(script) else {
        return;
    };
    let query = script.query(0);
    for escapes in [Escapes::Standard, Escapes::Legacy] {
        if let Ok(read) = read_model(model, &script, &query, escapes) {
            satisfies_within(&script, &query, &read.terms, &read.model, 2000);
        }
    }
});
