//! Regular expressions as more than the second argument of `str.in_re`. The standard allows that, and few solvers do.

use smtquake_lang::logic::Features;
use smtquake_lang::{Dialect, Sort, TermId};

use super::Maker;

/// Whether two languages are equal depends on the alphabet, and some old releases have their own.
fn reads(dialect: &Dialect, commands: &str) -> bool {
    dialect.is_probed()
        && dialect.standard_strings
        && dialect.accepts(&format!("(set-logic ALL){commands}(check-sat)"))
}

pub(super) fn has_regex_variables(dialect: &Dialect) -> bool {
    let features = Features {
        has_regex_variable: true,
        ..Features::default()
    };
    dialect.admits(&features)
        && reads(
            dialect,
            "(declare-const r RegLan)(assert (str.in_re \"\" r))",
        )
}

impl Maker<'_> {
    /// Its sides have no variable, since z3 promises to decide only such equations.
    pub(super) fn regex_equation(&mut self, size: u32) -> Option<TermId> {
        let equation = "(assert (= (re.* (str.to_re \"a\")) (re.opt (re.+ (str.to_re \"a\")))))";
        (self.vocabulary.sorts.contains(&Sort::RegLan) && reads(self.dialect, equation))
            .then_some(())?;
        let sides = self.arguments(&[Sort::RegLan, Sort::RegLan], size + 2)?;
        let sides = [sides[0], sides[1]].map(|it| self.with_edge_values(it));
        let is_ground = sides.iter().all(|&it| self.terms.node(it).is_closed())
            && self.terms.declared_in(&sides).is_empty();
        is_ground.then(|| self.op("=", &sides))?
    }
}
