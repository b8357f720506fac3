//! Sorts. Each describes itself, a datatype's constructors included, so none needs a context.

pub(crate) mod random;
mod text;

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use dashu_int::UBig;

pub(crate) use text::write_sort;
pub use text::{foreign_name, is_foreign, symbol};

use crate::domain::float::Format;
use crate::memory::if_unshared;

/// The widest bit-vector.
pub const MAX_WIDTH: u32 = 1 << 24;
/// The most nodes in a sort written out; it bounds every recursion over sorts.
pub const MAX_SORT_NODES: usize = 500;

pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Real,
    String,
    RegLan,
    RoundingMode,
    BitVec(u32),
    Float(Format),
    Field(Arc<UBig>),
    Array(Arc<Signature>),
    Fun(Arc<Signature>),
    Seq(Arc<Sort>),
    /// Finite sets. z3's `Set` is an array of Booleans.
    Set(Arc<Sort>),
    Bag(Arc<Sort>),
    Tuple(Arc<Vec<Sort>>),
    Uninterpreted(Arc<(Name, Vec<Sort>)>),
    Datatype(Arc<DatatypeSort>),
    Parameter(Arc<String>),
    /// Inside a group's own declaration: its datatype at this index.
    Sibling(Arc<(usize, Vec<Sort>)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Sort>,
    pub result: Sort,
}

/// Datatypes declared together.
#[derive(Debug)]
pub struct Group {
    /// Tells groups of one script apart.
    pub serial: usize,
    pub datatypes: Vec<Datatype>,
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl Eq for Group {}

impl Hash for Group {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.serial.hash(state);
    }
}

#[derive(Debug)]
pub struct Datatype {
    pub name: Name,
    pub params: Vec<Arc<String>>,
    pub constructors: Vec<Constructor>,
}

#[derive(Debug)]
pub struct Constructor {
    pub name: Name,
    pub fields: Vec<(Name, Sort)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DatatypeSort {
    pub group: Arc<Group>,
    pub index: usize,
    pub args: Vec<Sort>,
}

impl DatatypeSort {
    pub fn declaration(&self) -> &Datatype {
        &self.group.datatypes[self.index]
    }

    pub fn constructors(&self) -> &[Constructor] {
        &self.declaration().constructors
    }

    pub fn field(&self, constructor: u32, field: u32) -> Sort {
        let params = self.declaration().params.iter().cloned();
        let bindings: Bindings = params.zip(self.args.iter().cloned()).collect();
        self.constructors()[constructor as usize].fields[field as usize]
            .1
            .instantiate(&bindings, Some(&self.group))
    }

    pub fn fields(&self, constructor: u32) -> Vec<Sort> {
        let count = self.constructors()[constructor as usize].fields.len() as u32;
        (0..count)
            .map(|field| self.field(constructor, field))
            .collect()
    }
}

pub type Bindings = Vec<(Arc<String>, Sort)>;

/// cvc5's `Nullable`, a datatype that needs no declaration.
static NULLABLE: LazyLock<Arc<Group>> = LazyLock::new(|| {
    let param = Arc::new(String::from("T"));
    let held = ("nullable.val".into(), Sort::Parameter(param.clone()));
    let constructors = vec![
        Constructor {
            name: "nullable.null".into(),
            fields: Vec::new(),
        },
        Constructor {
            name: "nullable.some".into(),
            fields: vec![held],
        },
    ];
    let datatype = Datatype {
        name: "Nullable".into(),
        params: vec![param],
        constructors,
    };
    Arc::new(Group {
        serial: usize::MAX,
        datatypes: vec![datatype],
    })
});

impl Sort {
    pub fn nullable(element: Sort) -> Sort {
        Sort::Datatype(Arc::new(DatatypeSort {
            group: NULLABLE.clone(),
            index: 0,
            args: vec![element],
        }))
    }

    pub fn is_nullable(&self) -> bool {
        self.datatype()
            .is_some_and(|datatype| datatype.group == *NULLABLE)
    }

    pub fn array(index: Sort, element: Sort) -> Sort {
        Sort::Array(Arc::new(Signature {
            params: vec![index],
            result: element,
        }))
    }

    /// A function sort in its one form: curried results are flattened, and no parameters is no function.
    pub fn function(mut params: Vec<Sort>, result: Sort) -> Sort {
        match result {
            _ if params.is_empty() => result,
            Sort::Fun(inner) => {
                params.extend(inner.params.iter().cloned());
                Sort::Fun(Arc::new(Signature {
                    params,
                    result: inner.result.clone(),
                }))
            }
            _ => Sort::Fun(Arc::new(Signature { params, result })),
        }
    }

    pub fn tuple(parts: Vec<Sort>) -> Sort {
        Sort::Tuple(Arc::new(parts))
    }

    pub fn bit_vec(width: u64) -> Option<Sort> {
        (1..=u64::from(MAX_WIDTH))
            .contains(&width)
            .then_some(Sort::BitVec(width as u32))
    }

    pub fn float(exponent: u32, significand: u32) -> Option<Sort> {
        ((2..=60).contains(&exponent) && (2..=65536).contains(&significand)).then_some(Sort::Float(
            Format {
                exponent,
                significand,
            },
        ))
    }

    pub fn width(&self) -> Option<u32> {
        match self {
            Sort::BitVec(width) => Some(*width),
            _ => None,
        }
    }

    /// What an array or a function maps from and to.
    pub fn signature(&self) -> Option<&Arc<Signature>> {
        match self {
            Sort::Array(signature) | Sort::Fun(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn element(&self) -> Option<&Sort> {
        match self {
            Sort::Seq(element) | Sort::Set(element) | Sort::Bag(element) => Some(element),
            _ => None,
        }
    }

    pub fn datatype(&self) -> Option<&DatatypeSort> {
        match self {
            Sort::Datatype(datatype) => Some(datatype),
            _ => None,
        }
    }

    /// Whether it is a solver's own sort, of whose members we know nothing.
    pub fn is_foreign(&self) -> bool {
        matches!(self, Sort::Uninterpreted(applied) if is_foreign(&applied.0))
    }

    /// The heap memory that this sort alone holds.
    pub(crate) fn unshared_bytes(&self) -> usize {
        let parts = || {
            self.parts()
                .map(|part| size_of::<Sort>() + part.unshared_bytes())
                .sum::<usize>()
        };
        match self {
            Sort::Array(map) | Sort::Fun(map) => if_unshared(map, |it| size_of_val(it) + parts()),
            Sort::Seq(element) | Sort::Set(element) | Sort::Bag(element) => {
                if_unshared(element, |_| parts())
            }
            Sort::Tuple(fields) => if_unshared(fields, |it| size_of_val(it) + parts()),
            Sort::Uninterpreted(applied) => if_unshared(applied, |it| size_of_val(it) + parts()),
            Sort::Sibling(applied) => if_unshared(applied, |it| size_of_val(it) + parts()),
            Sort::Datatype(datatype) => if_unshared(datatype, |it| size_of_val(it) + parts()),
            _ => 0,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Sort::Int | Sort::Real)
    }

    /// The sorts that this one is applied to.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = &Sort> {
        let (many, last): (&[Sort], Option<&Sort>) = match self {
            Sort::Array(signature) | Sort::Fun(signature) => {
                (&signature.params, Some(&signature.result))
            }
            Sort::Seq(element) | Sort::Set(element) | Sort::Bag(element) => (&[], Some(element)),
            Sort::Tuple(parts) => (parts, None),
            Sort::Uninterpreted(applied) => (&applied.1, None),
            Sort::Sibling(applied) => (&applied.1, None),
            Sort::Datatype(datatype) => (&datatype.args, None),
            _ => (&[], None),
        };
        many.iter().chain(last)
    }

    pub fn contains(&self, test: &dyn Fn(&Sort) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.contains(test))
    }

    #[inline]
    pub fn is_too_large(&self) -> bool {
        fn spend(sort: &Sort, fuel: &mut usize) -> bool {
            fuel.checked_sub(1).is_some_and(|left| {
                *fuel = left;
                sort.parts().all(|part| spend(part, fuel))
            })
        }
        self.parts().next().is_some() && !spend(self, &mut { MAX_SORT_NODES })
    }

    /// Replaces parameters by their bindings, and siblings by the datatypes of `group`.
    pub fn instantiate(&self, bindings: &Bindings, group: Option<&Arc<Group>>) -> Sort {
        let one = |sort: &Sort| sort.instantiate(bindings, group);
        let all = |sorts: &[Sort]| sorts.iter().map(one).collect::<Vec<_>>();
        match self {
            Sort::Parameter(name) => bindings
                .iter()
                .find(|bound| bound.0 == *name)
                .map_or(self, |bound| &bound.1)
                .clone(),
            Sort::Array(map) => Sort::Array(Arc::new(Signature {
                params: all(&map.params),
                result: one(&map.result),
            })),
            Sort::Fun(map) => Sort::function(all(&map.params), one(&map.result)),
            Sort::Seq(element) => Sort::Seq(Arc::new(one(element))),
            Sort::Set(element) => Sort::Set(Arc::new(one(element))),
            Sort::Bag(element) => Sort::Bag(Arc::new(one(element))),
            Sort::Tuple(parts) => Sort::tuple(all(parts)),
            Sort::Uninterpreted(applied) if !applied.1.is_empty() => {
                Sort::Uninterpreted(Arc::new((applied.0.clone(), all(&applied.1))))
            }
            Sort::Datatype(datatype) if !datatype.args.is_empty() => {
                Sort::Datatype(Arc::new(DatatypeSort {
                    args: all(&datatype.args),
                    ..(**datatype).clone()
                }))
            }
            Sort::Sibling(applied) => {
                let (index, args) = (applied.0, all(&applied.1));
                match group {
                    Some(group) => Sort::Datatype(Arc::new(DatatypeSort {
                        group: group.clone(),
                        index,
                        args,
                    })),
                    None => Sort::Sibling(Arc::new((index, args))),
                }
            }
            _ => self.clone(),
        }
    }

    /// Binds this sort's parameters as `actual` suggests. The caller compares the instance with it.
    pub fn infer(&self, actual: &Sort, bindings: &mut Bindings) {
        match self {
            Sort::Parameter(name) if bindings.iter().all(|bound| bound.0 != *name) => {
                bindings.push((name.clone(), actual.clone()));
            }
            _ => self
                .parts()
                .zip(actual.parts())
                .for_each(|(part, actual)| part.infer(actual, bindings)),
        }
    }
}
