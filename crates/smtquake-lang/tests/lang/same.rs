//! Comparing two scripts' terms, up to the names of bound variables.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::print::print_term;
use smtquake_lang::{Head, Script};

pub fn same_terms(left: &Script, right: &Script) -> Result<(), String> {
    let kinds = left.commands.iter().map(discriminant);
    if !kinds.eq(right.commands.iter().map(discriminant)) {
        return Err("the commands differ".into());
    }
    let mut pending: Vec<_> = left.roots().into_iter().zip(right.roots()).collect();
    let (mut seen, mut originals) = (FxHashSet::default(), FxHashMap::default());
    while let Some((a, b)) = pending.pop() {
        if !seen.insert((a, b)) {
            continue;
        }
        let (old, new) = (left.terms.node(a), right.terms.node(b));
        let same_head = match (&old.head, &new.head) {
            (Head::Var(old), Head::Var(new)) => *originals.entry(*new).or_insert(*old) == *old,
            (Head::Call(old), Head::Call(new)) => {
                left.terms.symbol(*old).name == right.terms.symbol(*new).name
            }
            (old, new) => old == new,
        };
        if !same_head || old.sort != new.sort || old.args.len() != new.args.len() {
            return Err(format!(
                "{:.200} became {:.200}",
                print_term(&left.terms, a),
                print_term(&right.terms, b)
            ));
        }
        pending.extend(old.args.iter().copied().zip(new.args.iter().copied()));
    }
    Ok(())
}
