//! Random values, with the edge values well represented. The evaluator tries them as instances.

use std::sync::Arc;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Evaluator;
use crate::domain::float::{Float, Format, Rounding};
use crate::domain::regex::{MAX_CHAR, Regex};
use crate::model::Model;
use crate::rng::Rng;
use crate::sort::Sort;
use crate::term::{TermId, Terms};
use crate::value::{BitVec, Entries, Fill, Value};

/// The most bits of a number that is sampled for a symbol, since a script may declare very many.
const MAX_SAMPLED_BITS: u32 = 8192;

/// The values that sampling favours besides the edge values, like the dictionary of a byte fuzzer.
#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    favoured: rustc_hash::FxHashMap<Sort, Vec<Value>>,
    /// Whether strings may hold characters that need an escape.
    pub any_character: bool,
}

impl Dictionary {
    /// The literals in these terms and in the definitions that they call.
    pub fn of_literals(terms: &Terms, roots: &[TermId], any_character: bool) -> Self {
        let mut dictionary = Dictionary {
            any_character,
            ..Dictionary::default()
        };
        let reachable = terms.reachable(roots);
        for node in reachable.into_iter().map(|term| terms.node(term)) {
            dictionary.add(&node.sort, node.constant().cloned());
        }
        dictionary
    }

    pub fn add(&mut self, sort: &Sort, values: impl IntoIterator<Item = Value>) {
        match self.favoured.get_mut(sort) {
            Some(known) => known.extend(values),
            None => drop(
                self.favoured
                    .insert(sort.clone(), values.into_iter().collect()),
            ),
        }
    }

    pub fn of(&self, sort: &Sort) -> &[Value] {
        self.favoured.get(sort).map_or(&[], Vec::as_slice)
    }
}

fn integer(rng: &mut Rng) -> IBig {
    let size = match rng.below(20) {
        0..=3 => IBig::ZERO,
        4..=8 => IBig::ONE,
        9..=15 => rng.between(2, 9).into(),
        16 | 17 => rng.between(10, 300).into(),
        18 => {
            (IBig::ONE << rng.one_of([7, 8, 16, 31, 32, 63, 64])) + IBig::from(rng.between(0, 2))
                - IBig::ONE
        }
        _ => rng.bits(70).into(),
    };
    if rng.chance(0.35) { -size } else { size }
}

fn rational(rng: &mut Rng) -> RBig {
    RBig::from_parts(
        integer(rng),
        rng.one_of([1u32, 1, 1, 1, 2, 2, 3, 4, 10, 1000]).into(),
    )
}

fn bit_vec(width: u32, rng: &mut Rng) -> BitVec {
    let sign_bit = IBig::ONE << (width as usize - 1);
    let number = match rng.below(10) {
        0 => IBig::NEG_ONE,
        1 => sign_bit,
        2 => sign_bit - IBig::ONE,
        3 => width.into(),
        4..=6 => integer(rng),
        _ => rng.bits(width.min(4096)).into(),
    };
    BitVec::wrap(width, number)
}

fn float(format: Format, rng: &mut Rng) -> Float {
    let (fraction_bits, negative) = (format.significand - 1, rng.chance(0.4));
    let top = UBig::ones(format.exponent as usize);
    let exponent = match rng.below(12) {
        0 => return Float::nan(format),
        1 => return Float::infinity(format, negative),
        2 => return Float::zero(format, negative),
        3..=5 => return Float::from_rational(format, Rounding::Rne, &rational(rng)),
        6 => UBig::ZERO,
        7 => UBig::ONE,
        8 => top - UBig::ONE,
        9 => top >> 1,
        _ => rng.bits(format.exponent),
    };
    let fraction = [
        UBig::ZERO,
        UBig::ONE,
        UBig::ones(fraction_bits as usize),
        rng.bits(fraction_bits),
        rng.bits(fraction_bits),
    ];
    let sign = UBig::from(u8::from(negative)) << format.exponent as usize;
    Float::from_bits(
        format,
        &(((sign | exponent) << fraction_bits as usize) | rng.one_of(fraction)),
    )
}

pub fn string(dictionary: &Dictionary, rng: &mut Rng) -> Vec<u32> {
    let alphabet = rng.one_of::<&[u8], 5>([b"ab", b"ab", b"abcAZ", b"0019", b"a0- /:\"~"]);
    let length = rng.one_of([0, 0, 1, 1, 1, 2, 2, 3, 4, 7]);
    let character = |_| match dictionary.any_character && rng.chance(0.04) {
        true => rng.one_of([0, 0x0a, 0x5c, 0x7f, 0x80, 0xff, 0x100, 0xd800, MAX_CHAR]),
        false => alphabet[rng.below(alphabet.len())].into(),
    };
    (0..length).map(character).collect()
}

/// A value of the sort; `None` where none could be built, as for a very deep datatype.
pub fn value(sort: &Sort, model: &Model, dictionary: &Dictionary, rng: &mut Rng) -> Option<Value> {
    ValueSampler {
        model,
        dictionary,
        rng,
        fuel: 400,
    }
    .value(sort, 0)
}

struct ValueSampler<'s> {
    model: &'s Model,
    dictionary: &'s Dictionary,
    rng: &'s mut Rng,
    fuel: u32,
}

impl ValueSampler<'_> {
    fn all(&mut self, sorts: &[Sort], depth: u32) -> Option<Vec<Value>> {
        sorts
            .iter()
            .map(|sort| self.value(sort, depth + 1))
            .collect()
    }

    fn several(&mut self, sort: &Sort, depth: u32) -> Option<Vec<Value>> {
        let count = if depth > 2 { 0 } else { self.rng.below(4) };
        (0..count).map(|_| self.value(sort, depth + 1)).collect()
    }

    fn keys(&mut self, sort: &Sort, depth: u32) -> Option<Vec<Value>> {
        Some(
            self.several(sort, depth)?
                .into_iter()
                .filter(Value::is_canonical)
                .collect(),
        )
    }

    fn value(&mut self, sort: &Sort, depth: u32) -> Option<Value> {
        let left = self.fuel.checked_sub(1);
        self.fuel = left.filter(|_| depth < 24 && !sort.is_too_large())?;
        let is_small = |value: &&Value| value.cloned_bytes() <= MAX_SAMPLED_BITS as usize / 8;
        let literal = self.rng.pick(self.dictionary.of(sort));
        if let Some(favoured) = literal.filter(|_| self.rng.chance(0.5)).filter(is_small) {
            return Some(favoured.clone());
        }
        let rng = &mut *self.rng;
        Some(match sort {
            Sort::Bool => rng.chance(0.5).into(),
            Sort::Int => integer(rng).into(),
            Sort::Real => Value::rational(rational(rng)),
            Sort::String => string(self.dictionary, rng).into(),
            Sort::RegLan => Regex::word(&string(self.dictionary, rng)).into(),
            Sort::RoundingMode => Value::Rounding(rng.one_of(Rounding::ALL)),
            Sort::BitVec(width) => {
                BitVec::new(*width, bit_vec((*width).min(MAX_SAMPLED_BITS), rng).bits).into()
            }
            Sort::Float(format) if format.significand > MAX_SAMPLED_BITS => {
                Float::zero(*format, rng.chance(0.5)).into()
            }
            Sort::Float(format) => float(*format, rng).into(),
            Sort::Field(order) => Value::Field(dashu_base::RemEuclid::rem_euclid(
                integer(rng),
                IBig::from((**order).clone()),
            )),
            Sort::Uninterpreted(_) if sort.is_foreign() => return None,
            Sort::Uninterpreted(_) => {
                Value::Member(rng.below(self.model.known_members(sort) as usize) as u32)
            }
            Sort::Seq(element) => self.several(element, depth)?.into(),
            Sort::Set(element) => {
                Value::Set(Arc::new(self.keys(element, depth)?.into_iter().collect()))
            }
            Sort::Bag(element) => {
                let members = self.keys(element, depth)?.into_iter();
                Value::Bag(Arc::new(
                    members
                        .map(|member| (member, self.rng.between(1, 3).into()))
                        .collect(),
                ))
            }
            Sort::Tuple(parts) => Value::record(0, self.all(parts, depth)?).ok()?,
            Sort::Datatype(datatype) => {
                let mut order: Vec<u32> = (0..datatype.constructors().len() as u32).collect();
                rng.shuffle(&mut order);
                if depth > 2 {
                    let is_nested = |sort: &Sort| sort.contains(&|part| part.datatype().is_some());
                    order.sort_by_cached_key(|&constructor| {
                        let fields = datatype.fields(constructor);
                        fields.iter().filter(|sort| is_nested(sort)).count()
                    });
                }
                order.into_iter().find_map(|constructor| {
                    Value::record(constructor, self.all(&datatype.fields(constructor), depth)?).ok()
                })?
            }
            Sort::Array(map) | Sort::Fun(map) => {
                let mut entries = Entries::new();
                for element in self.several(&map.result, depth)? {
                    let key = self.all(&map.params, depth)?;
                    if key.iter().all(Value::is_canonical) {
                        entries.insert(key, element);
                    }
                }
                let fill = Fill::Value(self.value(&map.result, depth + 1)?);
                Evaluator::new(&Terms::default(), self.model)
                    .table(sort, fill, entries)
                    .ok()?
            }
            Sort::Parameter(_) | Sort::Sibling(_) => return None,
        })
    }
}

/// A canonical value that is none of these, which are in order. For an open universe it may be one
/// that does not exist: it stands for whichever others do.
pub(crate) fn other_than(taken: &[Value], sort: &Sort, model: &Model) -> Option<Value> {
    let is_free = |value: &Value| value.is_canonical() && taken.binary_search(value).is_err();
    match sort {
        Sort::Uninterpreted(_) => Some(Value::Member(u32::MAX)),
        Sort::Int => (0..=taken.len()).map(Value::int).find(is_free),
        _ => {
            let mut rng = Rng::new(0);
            (0..64)
                .filter_map(|_| value(sort, model, &Dictionary::default(), &mut rng))
                .find(is_free)
        }
    }
}
