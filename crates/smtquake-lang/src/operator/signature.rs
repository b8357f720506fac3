//! The signatures in the operator table, which serve both to check sorts and to generate terms.
//!
//! A signature reads `ARGUMENTS -> RESULT`. A capital letter is a sort variable: `N` is Int or Real,
//! `V` and `W` are bit-vectors, `F` and `G` floats, `K` a finite field, `T` and `U` tuples, `R` a tuple
//! that the operator's own rule works out, and any other letter any sort.
//! `#0` is the operator's first index. `...` repeats the last argument. `(lit S)` marks an argument
//! that is generated as a literal.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::rng::Rng;
use crate::sexpr::{Forest, Sexpr};
use crate::sort::{Signature, Sort, random};

pub struct Typing {
    pub result: Sort,
    /// The integer arguments that have to become reals.
    pub to_real: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub indices: Vec<u32>,
    pub args: Vec<Sort>,
    pub result: Sort,
}

#[derive(Debug)]
enum Pattern {
    Exact(Sort),
    Var(u8),
    /// A bit-vector as wide as the first index.
    IndexedBitVec,
    /// A float whose format is the two indices.
    IndexedFloat,
    Applied(Compound, Vec<Pattern>),
}

#[derive(Clone, Copy, Debug)]
enum Compound {
    Array,
    Fun,
    Seq,
    Set,
    Bag,
    Tuple,
    Nullable,
}

#[derive(Default)]
struct Bound {
    sorts: SmallVec<[(u8, Sort); 4]>,
    indices: SmallVec<[u32; 2]>,
    /// Whether indices follow the sorts, as in generation, rather than decide them.
    chooses_indices: bool,
}

pub(crate) struct Shape {
    args: Vec<(Pattern, bool)>,
    variadic: bool,
    result: Pattern,
    pub result_is_free: bool,
}

fn admits(letter: u8, sort: &Sort) -> bool {
    match letter {
        b'N' => sort.is_numeric(),
        b'V' | b'W' => matches!(sort, Sort::BitVec(_)),
        b'F' | b'G' => matches!(sort, Sort::Float(_)),
        b'K' => matches!(sort, Sort::Field(_)),
        b'T' | b'U' | b'R' => matches!(sort, Sort::Tuple(_)),
        _ => true,
    }
}

impl Pattern {
    /// Panics on a slip in the table, which any test that reads a script would meet.
    fn parse(sexpr: Sexpr) -> Pattern {
        let applied = |compound| {
            Pattern::Applied(
                compound,
                sexpr.items().skip(1).map(Pattern::parse).collect(),
            )
        };
        match sexpr.head().unwrap_or(sexpr.text()) {
            "Bool" => Pattern::Exact(Sort::Bool),
            "Int" => Pattern::Exact(Sort::Int),
            "Real" => Pattern::Exact(Sort::Real),
            "String" => Pattern::Exact(Sort::String),
            "RegLan" => Pattern::Exact(Sort::RegLan),
            "RM" => Pattern::Exact(Sort::RoundingMode),
            "BitVec" => match sexpr.item(1).and_then(|width| width.text().parse().ok()) {
                Some(width) => Pattern::Exact(Sort::BitVec(width)),
                None => Pattern::IndexedBitVec,
            },
            "Float" => Pattern::IndexedFloat,
            "Array" => applied(Compound::Array),
            "->" => applied(Compound::Fun),
            "Seq" => applied(Compound::Seq),
            "Set" => applied(Compound::Set),
            "Bag" => applied(Compound::Bag),
            "Tuple" => applied(Compound::Tuple),
            "Nullable" => applied(Compound::Nullable),
            "lit" => Pattern::parse(sexpr.item(1).expect("`lit` takes a sort")),
            letter if letter.len() == 1 => Pattern::Var(letter.as_bytes()[0]),
            other => panic!("`{other}` in the operator table is no sort"),
        }
    }

    fn letters(&self) -> Vec<u8> {
        match self {
            Pattern::Var(letter) => vec![*letter],
            Pattern::Applied(_, parts) => parts.iter().flat_map(Pattern::letters).collect(),
            _ => Vec::new(),
        }
    }

    fn bind(&self, sort: &Sort, bound: &mut Bound) -> bool {
        match (self, sort) {
            (Pattern::Exact(exact), _) => exact == sort,
            (Pattern::Var(letter), _) => {
                match bound.sorts.iter().find(|known| known.0 == *letter) {
                    Some(known) => known.1 == *sort,
                    None => {
                        bound.sorts.push((*letter, sort.clone()));
                        admits(*letter, sort)
                    }
                }
            }
            (Pattern::IndexedBitVec, Sort::BitVec(width)) => bound.set_indices(&[*width]),
            (Pattern::IndexedFloat, Sort::Float(format)) => {
                bound.set_indices(&[format.exponent, format.significand])
            }
            (Pattern::Applied(Compound::Array, parts), Sort::Array(_))
            | (Pattern::Applied(Compound::Fun, parts), Sort::Fun(_))
            | (Pattern::Applied(Compound::Seq, parts), Sort::Seq(_))
            | (Pattern::Applied(Compound::Set, parts), Sort::Set(_))
            | (Pattern::Applied(Compound::Bag, parts), Sort::Bag(_))
            | (Pattern::Applied(Compound::Tuple, parts), Sort::Tuple(_)) => {
                parts.len() == sort.parts().count()
                    && parts
                        .iter()
                        .zip(sort.parts())
                        .all(|(part, sort)| part.bind(sort, bound))
            }
            (Pattern::Applied(Compound::Nullable, parts), _) if sort.is_nullable() => parts
                .iter()
                .zip(sort.parts())
                .all(|(part, sort)| part.bind(sort, bound)),
            _ => false,
        }
    }

    fn resolve(&self, bound: &Bound) -> Option<Sort> {
        match self {
            Pattern::Exact(sort) => Some(sort.clone()),
            Pattern::Var(letter) => bound
                .sorts
                .iter()
                .find(|known| known.0 == *letter)
                .map(|known| known.1.clone()),
            Pattern::IndexedBitVec => Sort::bit_vec((*bound.indices.first()?).into()),
            Pattern::IndexedFloat => Sort::float(*bound.indices.first()?, *bound.indices.get(1)?),
            Pattern::Applied(compound, parts) => {
                let resolved = parts.iter().map(|part| part.resolve(bound));
                let mut parts = resolved.collect::<Option<Vec<_>>>()?;
                if let Compound::Tuple = compound {
                    return Some(Sort::tuple(parts));
                }
                let last = parts.pop()?;
                Some(match compound {
                    Compound::Array => Sort::Array(Arc::new(Signature {
                        params: parts,
                        result: last,
                    })),
                    Compound::Nullable => Sort::nullable(last),
                    Compound::Seq => Sort::Seq(Arc::new(last)),
                    Compound::Set => Sort::Set(Arc::new(last)),
                    Compound::Bag => Sort::Bag(Arc::new(last)),
                    _ => Sort::function(parts, last),
                })
            }
        }
    }
}

impl Bound {
    fn set_indices(&mut self, indices: &[u32]) -> bool {
        if self.chooses_indices {
            self.indices = indices.into();
        }
        self.indices[..] == *indices
    }

    /// Binds the pattern's free letters at random.
    fn complete(
        &mut self,
        pattern: &Pattern,
        rng: &mut Rng,
        any_sort: &mut dyn FnMut(&mut Rng) -> Sort,
    ) -> Option<Sort> {
        for letter in pattern.letters() {
            if self.sorts.iter().all(|known| known.0 != letter) {
                let offered = (0..6)
                    .map(|_| any_sort(rng))
                    .find(|sort| admits(letter, sort));
                let sort = offered.unwrap_or_else(|| match letter {
                    b'N' => rng.one_of([Sort::Int, Sort::Real]),
                    b'V' | b'W' => random::bit_vec_sort(rng),
                    b'F' | b'G' => random::float_sort(rng),
                    b'T' | b'U' | b'R' => {
                        Sort::tuple((0..=rng.below(3)).map(|_| any_sort(rng)).collect())
                    }
                    _ => random::field_sort(rng),
                });
                self.sorts.push((letter, sort));
            }
        }
        pattern.resolve(self)
    }
}

impl Shape {
    pub fn parse(signature: &str) -> Shape {
        let forest = Forest::read(signature).expect("a signature is a list of S-expressions");
        let items: Vec<Sexpr> = forest.roots().collect();
        let [args @ .., _arrow, result] = &items[..] else {
            panic!("`{signature}` has no result")
        };
        let variadic = args.last().is_some_and(|last| last.text() == "...");
        let args = args[..args.len() - usize::from(variadic)].iter();
        let args: Vec<_> = args
            .map(|&arg| (Pattern::parse(arg), arg.head() == Some("lit")))
            .collect();
        let result = Pattern::parse(*result);
        // A bare letter that no argument binds stands for what the operator's own rule gives.
        let result_is_free = (matches!(result, Pattern::Applied(..)) || args.is_empty())
            && result.letters().iter().any(|letter| {
                *letter != b'R' && args.iter().all(|arg| !arg.0.letters().contains(letter))
            });
        Shape {
            args,
            variadic,
            result,
            result_is_free,
        }
    }

    fn arg(&self, position: usize) -> Option<&(Pattern, bool)> {
        self.args.get(position).or(self.args.last())
    }

    pub fn wants_literal(&self, position: usize) -> bool {
        self.arg(position).is_some_and(|arg| arg.1)
    }

    pub fn may_give(&self, sort: &Sort) -> bool {
        self.result.bind(
            sort,
            &mut Bound {
                chooses_indices: true,
                ..Bound::default()
            },
        )
    }

    /// Whether a sort is a set or a bag where the signature's result is.
    pub fn has_form_of(&self, sort: &Sort) -> bool {
        match self.result {
            Pattern::Applied(Compound::Set, _) => matches!(sort, Sort::Set(_)),
            Pattern::Applied(Compound::Bag, _) => matches!(sort, Sort::Bag(_)),
            _ => true,
        }
    }

    /// The commonest case, quickly: fixed sorts and at most one letter, with nothing to convert.
    fn check_plain(&self, args: &[&Sort]) -> Option<Sort> {
        let mut bound = None;
        for (position, &sort) in args.iter().enumerate() {
            let fits = match &self.arg(position)?.0 {
                Pattern::Exact(exact) => exact == sort,
                Pattern::Var(letter) => {
                    *bound.get_or_insert((letter, sort)) == (letter, sort) && admits(*letter, sort)
                }
                _ => false,
            };
            fits.then_some(())?;
        }
        match (&self.result, bound) {
            (Pattern::Exact(sort), _) => Some(sort.clone()),
            (Pattern::Var(letter), Some((known, sort))) if letter == known => Some(sort.clone()),
            _ => None,
        }
    }

    pub fn check(
        &self,
        indices: &[u32],
        args: &[&Sort],
        ascribed: Option<&Sort>,
    ) -> Option<Typing> {
        if args.len() < self.args.len() || (args.len() > self.args.len() && !self.variadic) {
            return None;
        }
        if let (None, Some(result)) = (ascribed, self.check_plain(args)) {
            return Some(Typing {
                result,
                to_real: Vec::new(),
            });
        }
        let mut bound = Bound {
            indices: indices.into(),
            ..Bound::default()
        };
        if ascribed.is_some_and(|sort| !self.result.bind(sort, &mut bound)) {
            return None;
        }
        // Integers go last, so that one real among them makes them all real.
        let mut to_real = Vec::new();
        for integers in [false, true] {
            let numbered = args.iter().enumerate();
            for (position, sort) in numbered.filter(|(_, sort)| (***sort == Sort::Int) == integers)
            {
                let pattern = &self.arg(position)?.0;
                if integers && pattern.resolve(&bound) == Some(Sort::Real) {
                    to_real.push(position);
                } else if !pattern.bind(sort, &mut bound) {
                    return None;
                }
            }
        }
        Some(Typing {
            result: self.result.resolve(&bound)?,
            to_real,
        })
    }

    pub fn instantiate(
        &self,
        indices: SmallVec<[u32; 2]>,
        wanted: Option<&Sort>,
        rng: &mut Rng,
        any_sort: &mut dyn FnMut(&mut Rng) -> Sort,
    ) -> Option<Instance> {
        let mut bound = Bound {
            indices,
            chooses_indices: true,
            ..Bound::default()
        };
        let result = match (wanted, &self.result) {
            (Some(sort), _) => sort.clone(),
            (None, Pattern::IndexedFloat) => random::float_sort(rng),
            (None, pattern) => bound.complete(pattern, rng, any_sort)?,
        };
        if !self.result.bind(&result, &mut bound) {
            return None;
        }
        let count = self.args.len() + usize::from(self.variadic && rng.chance(0.2));
        let args = (0..count).map(|position| bound.complete(&self.arg(position)?.0, rng, any_sort));
        Some(Instance {
            args: args.collect::<Option<_>>()?,
            indices: bound.indices.to_vec(),
            result,
        })
    }
}
