//! A grammar file is read, and its productions are printed as a script.
#![no_main]

use smtquake_lang::Dialect;
use smtquake_lang::print::print_script;
use smtquake_strategy::grammar::Grammar;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(grammar) = Grammar::read(text) else {
        return;
    };
    grammar.unreachable();
    print_script(&grammar.probe(grammar.productions()), Dialect::standard());
});
