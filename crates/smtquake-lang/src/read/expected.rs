//! The sorts that a value's parts must have, worked out from the top. z3's models write `nil` where the
//! standard wants `(as nil (List Int))`.

use rustc_hash::FxHashMap;

use super::Reader;
use super::scope::Binding;
use crate::sexpr::Sexpr;
use crate::sort::Sort;

/// The result sorts of identifiers, by where they start in the text.
pub(super) type Expected = FxHashMap<usize, Sort>;

impl Reader {
    pub(super) fn expected_sorts(&self, root: Sexpr, sort: &Sort) -> Expected {
        let mut expected = Expected::default();
        let mut pending = vec![(root, sort.clone())];
        while let Some((sexpr, sort)) = pending.pop() {
            let parts = sexpr.items().skip(1).enumerate();
            pending.extend(parts.filter_map(|(position, part)| {
                Some((part, self.part_sort(sexpr, position, &sort)?))
            }));
            expected.insert(sexpr.item(0).unwrap_or(sexpr).span().start, sort);
        }
        expected
    }

    fn part_sort(&self, whole: Sexpr, position: usize, sort: &Sort) -> Option<Sort> {
        let Some(name) = whole.item(0)?.symbol() else {
            // `((as const …) element)`.
            return Some(sort.signature()?.result.clone());
        };
        match (name, position) {
            ("ite", 0) => Some(Sort::Bool),
            ("ite" | "and" | "or" | "not" | "seq.++", _) | ("let", 1) | ("store", 0) => {
                Some(sort.clone())
            }
            ("store" | "seq.unit", _) => sort.parts().nth(position.saturating_sub(1)).cloned(),
            ("=", 1) => match self.scope.terms.get(whole.item(1)?.symbol()?).last()? {
                Binding::Term(variable) => Some(self.terms.sort(*variable).clone()),
                _ => None,
            },
            _ => {
                let datatype = sort.datatype()?;
                let mut constructors = datatype.constructors().iter();
                let index = constructors.position(|known| &*known.name == name)?;
                let field = datatype.fields(index as u32).into_iter().nth(position);
                field.filter(|sort| !sort.is_too_large())
            }
        }
    }
}
