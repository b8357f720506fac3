//! How far generated terms may go: to what one solver reads, or to what all of them do.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::{OpRef, Theory};
use smtquake_lang::{Dialect, Sort, TermId, Terms};

use crate::{Context, Focus};

/// Standard operators that releases in common use lack, most of them new in SMT-LIB 2.7.
const NOT_YET_COMMON: &str = "divisible ubv_to_int sbv_to_int int_to_bv bvnego bvuaddo bvusubo bvumulo bvsaddo bvssubo bvsmulo bvsdivo";

#[derive(Clone, Debug)]
pub enum Reach {
    /// What the dialect has.
    Solver,
    /// The SMT-LIB that both z3 and cvc5 read, and what the user asks for beyond it.
    Common(Focus),
}

impl Reach {
    /// The solver's dialect if there is a solver. A user's own grammars ask for all that they hold.
    pub fn of(context: &Context) -> Reach {
        match context.dialect.is_probed() || !context.settings.grammars.is_empty() {
            true => Reach::Solver,
            false => Reach::Common(context.settings.focus.clone()),
        }
    }

    pub(crate) fn allows(&self, features: &Features, dialect: &Dialect) -> bool {
        match self {
            Reach::Solver => dialect.lacks(features).is_none(),
            Reach::Common(focus) => {
                let asked = |theory| asks_for(focus, theory);
                let is_extended = Theory::ALL.iter().any(|&(theory, _)| asked(theory));
                let is_fine = |op: &OpRef| {
                    is_common_op(op) || asked(op.theory) || focus.operators.contains(op)
                };
                dialect.admits(features)
                    && features.ops.iter().all(is_fine)
                    && (is_extended || features.sorts.iter().all(is_common_sort))
                    && features
                        .syntax
                        .iter()
                        .all(|&syntax| is_common_syntax(syntax))
            }
        }
    }

    /// Whether a mutant may bring the operator into a seed with these features.
    pub(crate) fn allows_op(&self, op: OpRef, seed: &Features) -> bool {
        let Reach::Common(focus) = self else {
            return true;
        };
        let is_seed_s_own =
            seed.ops.contains(&op) || (seed.has(op.theory) && !is_common_theory(op.theory));
        is_common_op(op)
            || is_seed_s_own
            || asks_for(focus, op.theory)
            || focus.operators.contains(&op)
    }

    pub(crate) fn allows_term(&self, terms: &Terms, term: TermId, dialect: &Dialect) -> bool {
        self.allows(&Features::of_terms(terms, &[term]), dialect)
    }

    pub(crate) fn allows_theory(&self, theory: Theory) -> bool {
        !matches!(self, Reach::Common(focus) if !is_common_theory(theory) && !asks_for(focus, theory))
    }
}

/// Whether the focus needs this theory, which is not a common one.
fn asks_for(focus: &Focus, theory: Theory) -> bool {
    let chosen = focus.theories.iter().copied();
    let named = chosen.chain(focus.operators.iter().map(|op| op.theory));
    named.into_iter().any(|named| match (named, theory) {
        // Tuples belong to the datatypes, and relations are sets of them.
        (Theory::Relations, Theory::Sets | Theory::Datatypes) => true,
        (Theory::Datatypes, Theory::Datatypes) => {
            focus.operators.iter().any(|op| op.theory == theory)
        }
        _ => named == theory && !is_common_theory(theory),
    })
}

fn is_common_theory(theory: Theory) -> bool {
    use Theory::*;
    !matches!(
        theory,
        Transcendentals | HigherOrder | Sequences | Sets | Relations | Bags | FiniteFields
    )
}

fn is_common_op(op: OpRef) -> bool {
    // A row that is not generated is a wider form, which some solvers refuse.
    op.standard
        && op.generated
        && is_common_theory(op.theory)
        && !NOT_YET_COMMON.split(' ').any(|name| name == op.name())
}

fn is_common_sort(sort: &Sort) -> bool {
    match sort {
        Sort::Float(format) => matches!((format.exponent, format.significand), (8, 24) | (11, 53)),
        Sort::Array(map) => matches!(&map.params[..], [index] if !matches!(index, Sort::Array(_))),
        Sort::Field(_)
        | Sort::Fun(_)
        | Sort::Seq(_)
        | Sort::Set(_)
        | Sort::Bag(_)
        | Sort::Tuple(_) => false,
        _ => !sort.is_nullable(),
    }
}

fn is_common_syntax(syntax: Syntax) -> bool {
    use Syntax::*;
    matches!(
        syntax,
        Quantifier | Datatype | Match | Recursion | Function | Definition
    )
}
