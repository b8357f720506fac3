//! What the name of a logic allows.

use super::{Features, Syntax};
use crate::sort::Sort;
use crate::theory::{OpRef, Theory};

/// The logics that solvers commonly know. None allows all of one that comes before it.
pub const NAMED_LOGICS: &str = "QF_UF QF_BV QF_LIA QF_LRA QF_LIRA QF_NIA QF_NRA QF_NIRA QF_AX QF_ABV QF_UFBV QF_AUFBV \
    QF_ALIA QF_UFLIA QF_UFLRA QF_AUFLIA QF_UFLIRA QF_AUFLIRA QF_ANIA QF_UFNIA QF_UFNRA QF_AUFNIA QF_UFNIRA QF_AUFNIRA \
    QF_FP QF_BVFP QF_ABVFP QF_AUFBVFP QF_BVFPLRA QF_S QF_SLIA QF_SNIA QF_DT QF_UFDT QF_UFDTLIA QF_FF \
    UF BV LIA LRA NIA NRA UFBV UFLIA UFLRA UFNIA AUFLIA AUFLIRA AUFNIRA FP BVFP UFDT UFDTLIA";

/// The parts of a name, in the order in which they are tried.
const PARTS: [(&str, &[Theory]); 18] = {
    use Theory::*;
    [
        ("AX", &[Arrays, Uninterpreted]),
        ("A", &[Arrays]),
        ("UF", &[Uninterpreted]),
        ("BV", &[BitVectors]),
        ("FP", &[Floats]),
        ("FF", &[FiniteFields]),
        ("FS", &[Sets]),
        ("DT", &[Datatypes]),
        ("S", &[Strings]),
        ("IDL", &[Ints]),
        ("RDL", &[Reals]),
        ("LIA", &[Ints]),
        ("LRA", &[Reals]),
        ("LIRA", &[Ints, Reals]),
        ("NIA", &[Ints]),
        ("NRA", &[Reals]),
        ("NIRA", &[Ints, Reals]),
        ("T", &[Transcendentals]),
    ]
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Logic {
    /// A bit for each `Theory`.
    theories: u32,
    is_all: bool,
    has_functions: bool,
    is_nonlinear: bool,
    has_only_differences: bool,
}

impl Logic {
    pub fn named(name: &str) -> Option<Logic> {
        let mut logic = Logic::default();
        let first_order = name
            .strip_prefix("HO_")
            .inspect(|_| logic.add(Theory::HigherOrder));
        let name = first_order.unwrap_or(name);
        let mut rest = name.strip_prefix("QF_").unwrap_or(name);
        if rest == name {
            logic.add(Theory::Quantifiers);
        }
        logic.is_all = name == "ALL";
        while !logic.is_all && !rest.is_empty() {
            let (part, theories) = PARTS.iter().find(|(part, _)| rest.starts_with(part))?;
            theories.iter().for_each(|&theory| logic.add(theory));
            logic.has_functions |= *part == "UF";
            logic.is_nonlinear |= part.starts_with('N');
            logic.has_only_differences |= part.ends_with("DL");
            rest = &rest[part.len()..];
        }
        (!["", "QF_"].contains(&name)).then_some(logic)
    }

    fn add(&mut self, theory: Theory) {
        self.theories |= 1 << theory as u32;
    }

    /// Whether its name has the theory. `ALL` names only quantifiers.
    pub fn names(self, theory: Theory) -> bool {
        self.theories & 1 << theory as u32 != 0
    }

    /// Whether a strict solver takes all this. In doubt, no.
    pub fn allows(self, features: &Features) -> bool {
        if self.is_all {
            return self.names(Theory::HigherOrder) || !features.has(Theory::HigherOrder);
        }
        // Strings have lengths, and floats are made of literals, also where nothing computes with those.
        let has_sorts_of = |&theory: &Theory| match theory {
            Theory::Core => true,
            Theory::Ints if self.names(Theory::Strings) => true,
            Theory::BitVectors | Theory::Reals
                if self.names(Theory::Floats)
                    && features.term_theories & 1 << theory as u32 == 0 =>
            {
                true
            }
            _ => self.names(theory),
        };
        features.theories.iter().all(has_sorts_of)
            && !features.foreign
            && (self.has_arithmetic() || !features.has_compound_number)
            && (self.is_nonlinear || !features.nonlinear)
            && !(self.has_only_differences && features.beyond_differences)
            && features.ops.iter().all(|op| self.allows_op(op))
            && features.sorts.iter().all(|sort| self.allows_sort(sort))
            && features
                .syntax
                .iter()
                .all(|&syntax| self.allows_syntax(syntax))
    }

    fn has_arithmetic(self) -> bool {
        self.names(Theory::Ints) || self.names(Theory::Reals)
    }

    fn allows_op(self, op: OpRef) -> bool {
        let is_portable = op.standard && op.names.len() == 1;
        match op.theory {
            Theory::Core => is_portable,
            Theory::Ints => is_portable && self.has_arithmetic(),
            // Their operators have older names, or no standard at all.
            Theory::Strings | Theory::FiniteFields | Theory::Sets | Theory::Transcendentals => {
                self.names(op.theory)
            }
            theory => is_portable && self.names(theory),
        }
    }

    fn allows_sort(self, sort: &Sort) -> bool {
        match sort {
            Sort::Array(map) => {
                let has_only_bits = self.names(Theory::BitVectors)
                    && ![
                        Theory::Ints,
                        Theory::Reals,
                        Theory::Floats,
                        Theory::Datatypes,
                    ]
                    .into_iter()
                    .any(|it| self.names(it));
                let is_fine = |part: &Sort| match part {
                    Sort::BitVec(_) => true,
                    Sort::Bool => false,
                    Sort::Array(_) => self.names(Theory::Quantifiers) && !has_only_bits,
                    _ => !has_only_bits,
                };
                map.params.len() == 1 && sort.parts().all(is_fine)
            }
            Sort::Tuple(_) => false,
            _ => !sort.is_nullable(),
        }
    }

    fn allows_syntax(self, syntax: Syntax) -> bool {
        use Syntax::*;
        match syntax {
            Quantifier => self.names(Theory::Quantifiers),
            Function => self.has_functions,
            Datatype | Match => self.names(Theory::Datatypes),
            SetSort => self.names(Theory::Sets),
            _ => matches!(syntax, Tactic | Definition | Push | Checks | Assumptions),
        }
    }
}
