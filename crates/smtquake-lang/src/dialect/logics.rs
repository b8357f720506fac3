//! The logics that a solver has. Not every solver has `ALL`, and not every `ALL` allows all that its solver can do.

use super::{Dialect, Syntax};
use crate::logic::{Features, NAMED_LOGICS};
use crate::read::read_script;
use crate::theory::Theory;

pub(super) const SET_ALL: &str = "(set-logic ALL)";
pub(super) const EMPTY_IN_ALL: &str = "(set-logic ALL)(check-sat)";
const QUANTIFIED: &str = "(assert (forall ((p Bool)) (exists ((q Bool)) (= p q))))";
const NONLINEAR: [(Theory, &str); 2] = [
    (
        Theory::Reals,
        "(declare-fun x () Real)(declare-fun y () Real)(assert (= (* x y) 6.0))",
    ),
    (
        Theory::Ints,
        "(declare-fun i () Int)(declare-fun j () Int)(assert (= (* i j) 6))",
    ),
];
/// How many logics a probe that `ALL` refuses is tried in.
const MOST_TRIED: usize = 2;

impl Dialect {
    pub fn has_logic(&self, logic: &str) -> bool {
        self.reads_in(logic, "")
    }

    /// If not, a probe that fails says nothing of what it asks about.
    pub fn answers_probes(&self) -> bool {
        self.accepts(EMPTY_IN_ALL)
    }

    fn reads_in(&self, logic: &str, commands: &str) -> bool {
        self.ask(&format!("(set-logic {logic}){commands}(check-sat)")) == Some(true)
    }

    /// Whether no other logic could take what `ALL` refuses.
    pub(super) fn is_all_widest(&self) -> bool {
        let ask = || {
            [QUANTIFIED, NONLINEAR[0].1]
                .iter()
                .all(|commands| self.reads_in("ALL", commands))
        };
        self.learnt
            .as_ref()
            .is_none_or(|learnt| *learnt.is_all_widest.get_or_init(ask))
    }

    pub(super) fn accepts_in_named_logic(&self, probe: &str) -> bool {
        let Ok(script) = read_script(probe) else {
            return false;
        };
        let features = Features::of_script(&script);
        let mut logics = self.named_logics(&features).take(MOST_TRIED);
        logics.any(|logic| {
            self.ask(&probe.replace(SET_ALL, &format!("(set-logic {logic})"))) == Some(true)
        })
    }

    fn named_logics(&self, features: &Features) -> impl Iterator<Item = &'static str> {
        NAMED_LOGICS
            .split_whitespace()
            .filter(|logic| features.fits(logic) && self.takes_in(logic, features))
    }

    /// Whether the solver has the logic, and in it the quantifiers and the nonlinear arithmetic of these features.
    pub fn takes_in(&self, logic: &str, features: &Features) -> bool {
        let has = |syntax| features.syntax.contains(&syntax);
        if !(features.nonlinear || has(Syntax::Quantifier)) || self.is_all_widest() {
            return self.has_logic(logic);
        }
        // These may take a procedure of their own, which is not incremental.
        let mut commands = String::new();
        commands.extend(has(Syntax::Push).then_some("(push 1)"));
        commands.extend(has(Syntax::Checks).then_some("(check-sat)"));
        commands.extend(has(Syntax::Quantifier).then_some(QUANTIFIED));
        let nonlinear = NONLINEAR
            .iter()
            .filter(|(theory, _)| features.nonlinear && features.has(*theory));
        commands.extend(nonlinear.map(|(_, commands)| *commands));
        self.has_logic(logic) && self.reads_in(logic, &commands)
    }

    /// `ALL` if the solver takes these features in it, and else a logic in which it does.
    pub fn widest_logic(&self, features: &Features) -> Option<&'static str> {
        match self.is_all_widest() || self.takes_in("ALL", features) {
            true => Some(features.widest_logic()),
            false => self.named_logics(features).next(),
        }
    }
}
