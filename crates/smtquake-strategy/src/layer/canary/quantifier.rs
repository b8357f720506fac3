//! Partition by quantifiers: some of a formula's constants become universal, existential or alternating variables.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::term::Binder;
use smtquake_lang::{Head, Sort, TermId, Terms};

use super::reassert;
use crate::witness::{Sampler, fit_logic};
use crate::{Case, Context};

const MAX_VARIABLES: u32 = 3;

/// Says whether the case had a constant to bind.
pub fn inject(case: &mut Case, sampler: &Sampler, context: &mut Context) -> bool {
    let mut terms = Terms::fork(&case.script.terms);
    let mut assertions = case.script.query(0).assertions;
    if assertions.is_empty() || context.dialect.syntax(Syntax::Quantifier).is_none() {
        return false;
    }
    // The whole formula, as in the paper, or a part, which leaves the case easier and more often sat.
    context.rng.shuffle(&mut assertions);
    let kept = if context.rng.chance(0.5) {
        0
    } else {
        context.rng.below(assertions.len())
    };
    let formula = terms.and(&assertions.split_off(kept));

    let is_constant = |term: &TermId| {
        let node = terms.node(*term);
        matches!(node.head, Head::Call(symbol) if node.args.is_empty() && terms.symbol(symbol).definition.is_none())
            && !matches!(node.sort, Sort::Fun(_) | Sort::RegLan)
    };
    let subterms = terms.postorder(&[formula]).into_iter();
    let mut constants: Vec<TermId> = subterms.filter(is_constant).collect();
    context.rng.shuffle(&mut constants);
    constants.truncate(context.rng.between(1, MAX_VARIABLES) as usize);
    if constants.is_empty() {
        return false;
    }
    let variables: Vec<TermId> = constants
        .iter()
        .map(|&constant| terms.fresh_variable("q", terms.sort(constant).clone()))
        .collect();
    let bind = |_: &mut Terms, term| {
        let position = constants.iter().position(|&c| c == term);
        position.map_or(term, |at| variables[at])
    };
    let mut formula = terms.rewrite(&[formula], bind)[0];

    let group = if context.rng.chance(0.5) {
        1
    } else {
        variables.len()
    };
    let alternating = [Binder::Forall, Binder::Exists].into_iter().cycle();
    let binders = alternating.skip(context.rng.below(2));
    for (variables, binder) in variables.chunks(group).zip(binders) {
        formula = terms.bind(binder, variables, &[formula], Sort::Bool);
    }
    assertions.push(formula);
    reassert(&mut case.script, terms, &assertions);
    fit_logic(&mut case.script, &assertions, context);
    case.expect[0] = sampler.expect(&case.script, &case.expect[0], 1, context);
    true
}
