//! Reading sorts.

use std::sync::Arc;

use dashu_int::UBig;

use super::scope::SortBinding;
use super::{Flavour, Reader, Result, list, malformed, numeral, parts, symbol};
use crate::sexpr::Sexpr;
use crate::sort::{DatatypeSort, MAX_SORT_NODES, MAX_WIDTH, Signature, Sort};

impl Reader {
    pub(super) fn sort(&self, sexpr: Sexpr) -> Result<Sort> {
        self.ensure_room(sexpr)?;
        let too_large = || sexpr.error(format!("this sort has more than {MAX_SORT_NODES} parts"));
        if sexpr.descendants().len() > 2 * MAX_SORT_NODES {
            return Err(too_large());
        }
        let sort = match sexpr.head() {
            Some("_") => indexed(sexpr)?,
            Some(_) => {
                let read = sexpr.items().skip(1).map(|arg| self.sort(arg));
                let args = read.collect::<Result<_>>()?;
                self.applied(sexpr.item(0).unwrap_or(sexpr), args)?
            }
            None => self.applied(sexpr, Vec::new())?,
        };
        if sort.is_too_large() {
            Err(too_large())
        } else {
            Ok(sort)
        }
    }

    pub(super) fn sorts(&self, sexpr: Sexpr) -> Result<Vec<Sort>> {
        list(sexpr)?.map(|sort| self.sort(sort)).collect()
    }

    /// `((name sort) …)`.
    pub(super) fn sorted_names<'f>(&self, sexpr: Sexpr<'f>) -> Result<Vec<(&'f str, Sort)>> {
        let pair = |pair| {
            parts(pair, "(name sort)")
                .and_then(|[name, sort]| Ok((symbol(name)?, self.sort(sort)?)))
        };
        list(sexpr)?.map(pair).collect()
    }

    fn applied(&self, at: Sexpr, args: Vec<Sort>) -> Result<Sort> {
        let (name, count) = (symbol(at)?, args.len());
        let sort = match self.scope.sorts.get(name).last() {
            Some(SortBinding::Uninterpreted(arity)) => {
                (count == *arity).then(|| Sort::Uninterpreted(Arc::new((name.into(), args))))
            }
            Some(SortBinding::Alias(params, sort)) if params.is_empty() => {
                (count == 0).then(|| sort.clone())
            }
            Some(SortBinding::Alias(params, sort)) => (count == params.len()).then(|| {
                let instance = sort.instantiate(&params.iter().cloned().zip(args).collect(), None);
                self.alias_bytes
                    .set(self.alias_bytes.get() + instance.unshared_bytes());
                instance
            }),
            Some(SortBinding::Datatype(group, index)) => {
                (count == group.datatypes[*index].params.len()).then(|| {
                    Sort::Datatype(Arc::new(DatatypeSort {
                        group: group.clone(),
                        index: *index,
                        args,
                    }))
                })
            }
            Some(SortBinding::Sibling(index, arity)) => {
                (count == *arity).then(|| Sort::Sibling(Arc::new((*index, args))))
            }
            None => self.built_in(name, args),
        };
        sort.ok_or_else(|| match count {
            0 => at.error(format!("`{name}` is not a known sort, or needs arguments")),
            _ => at.error(format!("`{name}` is not a known sort of {count} arguments")),
        })
    }

    fn built_in(&self, name: &str, args: Vec<Sort>) -> Option<Sort> {
        Some(match (name, &args[..]) {
            ("Bool" | "bool", []) => Sort::Bool,
            ("Int", []) => Sort::Int,
            ("Real", []) => Sort::Real,
            ("String", []) => Sort::String,
            ("RegLan", []) | ("RegEx", [Sort::String]) => Sort::RegLan,
            ("RoundingMode", []) => Sort::RoundingMode,
            ("Float16", []) => Sort::float(5, 11)?,
            ("Float32", []) => Sort::float(8, 24)?,
            ("Float64", []) => Sort::float(11, 53)?,
            ("Float128", []) => Sort::float(15, 113)?,
            ("Array" | "=>" | "->", [params @ .., result])
                if !params.is_empty() && (name != "->" || self.flavour == Flavour::Z3) =>
            {
                Sort::Array(Arc::new(Signature {
                    params: params.to_vec(),
                    result: result.clone(),
                }))
            }
            ("->", [params @ .., result]) => Sort::function(params.to_vec(), result.clone()),
            ("Seq", [element]) => Sort::Seq(Arc::new(element.clone())),
            ("Set", [element]) if self.flavour == Flavour::Z3 => {
                Sort::array(element.clone(), Sort::Bool)
            }
            ("Set" | "FiniteSet", [element]) => Sort::Set(Arc::new(element.clone())),
            ("Bag", [element]) => Sort::Bag(Arc::new(element.clone())),
            ("Nullable", [element]) => Sort::nullable(element.clone()),
            ("Tuple", _) | ("UnitTuple", []) => Sort::tuple(args),
            ("Relation", _) => Sort::Set(Arc::new(Sort::tuple(args))),
            ("Table", _) => Sort::Bag(Arc::new(Sort::tuple(args))),
            _ => return None,
        })
    }
}

fn indexed(sexpr: Sexpr) -> Result<Sort> {
    let items: Vec<Sexpr> = sexpr.items().skip(1).collect();
    let (name, indices) = items
        .split_first()
        .ok_or_else(|| malformed(sexpr, "(_ name index…)"))?;
    match (symbol(*name)?, indices) {
        ("BitVec", &[width]) => Sort::bit_vec(numeral(width)?)
            .ok_or_else(|| width.error(format!("a width must be from 1 to {MAX_WIDTH}"))),
        ("FloatingPoint", &[exponent, significand]) => {
            Sort::float(numeral(exponent)?, numeral(significand)?).ok_or_else(|| {
                sexpr.error("a float needs 2 to 60 exponent bits and 2 to 65536 significand bits")
            })
        }
        ("FiniteField", &[order]) => match numeral::<UBig>(order)? {
            small if small < UBig::from(2u8) => Err(order.error("a field's order must be a prime")),
            order => Ok(Sort::Field(Arc::new(order))),
        },
        _ => Err(sexpr.error(format!("`{}` is not a known sort", sexpr.brief()))),
    }
}
