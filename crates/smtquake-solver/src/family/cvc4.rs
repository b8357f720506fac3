//! CVC4: cvc5's flags and reports, with two flags of its own.

use super::tracker::Tracker;
use super::{Flag, Needs, Quirks, cvc5};
use crate::instrument::Assertions;

pub const QUIRKS: Quirks = Quirks {
    name: "cvc4",
    program: "cvc4",
    assertions: Some(Assertions {
        define: Some("CVC4_ASSERTIONS"),
        own_switch: "./configure.sh production --assertions, or ./configure.sh debug",
    }),
    banners: &["This is CVC4 version "],
    package: None,
    tracker: Tracker::PLAIN,
    flags,
    ..cvc5::QUIRKS
};

fn flags(needs: &Needs) -> Vec<Flag> {
    // It reads a file that does not end in `.smt2` as its own language.
    let own: [Flag; 2] = [(true, &["--lang=smt2"]), (needs.higher_order, &["--uf-ho"])];
    own.into_iter().chain(cvc5::flags(needs)).collect()
}
