//! Strings and regular expressions.

use dashu_base::Signed;
use dashu_int::IBig;

use super::word::{
    extract, find, index_of, last_index_of, position, power, replace, replace_all, reverse, update,
};
use super::{Call, Op, decided, op, opaque, own, value};
use crate::domain::regex::{MAX_CHAR, Regex};
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

pub(super) fn rows() -> Vec<Op> {
    let mut rows = vec![
        op("str.++ | seq.++", "String String ... -> String", |c| {
            value(c.all(Call::string)?.concat())
        })
        .or_single(),
        op("str.len | seq.len", "String -> Int", |c| {
            Ok(Value::int(c.string(0)?.len()))
        }),
        op("str.<", "String String -> Bool", |c| {
            value(c.string(0)? < c.string(1)?)
        }),
        op("str.<=", "String String -> Bool", |c| {
            value(c.string(0)? <= c.string(1)?)
        }),
        op("str.<", "String String String ... -> Bool", |c| {
            value(c.all(Call::string)?.is_sorted_by(|a, b| a < b))
        })
        .read_only(),
        op("str.<=", "String String String ... -> Bool", |c| {
            value(c.all(Call::string)?.is_sorted())
        })
        .read_only(),
        op("str.at | seq.at", "String Int -> String", |c| {
            value(extract(c.string(0)?, c.int(1)?, &IBig::ONE))
        }),
        op(
            "str.substr | seq.extract",
            "String Int Int -> String",
            |c| value(extract(c.string(0)?, c.int(1)?, c.int(2)?)),
        ),
        op(
            "str.prefixof | seq.prefixof",
            "String String -> Bool",
            |c| value(c.string(1)?.starts_with(c.string(0)?)),
        ),
        op(
            "str.suffixof | seq.suffixof",
            "String String -> Bool",
            |c| value(c.string(1)?.ends_with(c.string(0)?)),
        ),
        op(
            "str.contains | seq.contains",
            "String String -> Bool",
            |c| value(find(c, c.string(0)?, c.string(1)?)?.is_some()),
        ),
        op(
            "str.indexof | seq.indexof",
            "String String Int -> Int",
            |c| value(index_of(c, c.string(0)?, c.string(1)?, c.int(2)?)?),
        ),
        own("str.indexof | seq.indexof", "String String -> Int", |c| {
            value(index_of(c, c.string(0)?, c.string(1)?, &IBig::ZERO)?)
        })
        .read_only(),
        op(
            "str.replace | seq.replace",
            "String String String -> String",
            |c| value(replace(c, c.string(0)?, c.string(1)?, c.string(2)?)?),
        ),
        op(
            "str.replace_all str.replaceall | seq.replace_all",
            "String String String -> String",
            |c| value(replace_all(c, c.string(0)?, c.string(1)?, c.string(2)?)?),
        ),
        op(
            "str.replace_re",
            "String RegLan String -> String",
            replace_re,
        ),
        op(
            "str.replace_re_all",
            "String RegLan String -> String",
            replace_re_all,
        )
        .disputed(),
        op("str.is_digit", "String -> Bool", |c| {
            value(matches!(c.string(0)?, [0x30..=0x39]))
        }),
        op("str.to_code str.code", "String -> Int", |c| {
            value(if let [code] = c.string(0)? {
                (*code).into()
            } else {
                IBig::NEG_ONE
            })
        }),
        op("str.from_code", "Int -> String", |c| {
            value(Vec::from_iter(
                u32::try_from(c.int(0)?)
                    .ok()
                    .filter(|&code| code <= MAX_CHAR),
            ))
        }),
        op(
            "str.to_int str.to.int | str.to-int",
            "String -> Int",
            to_int,
        ),
        op(
            "str.from_int int.to.str | str.from-int",
            "Int -> String",
            |c| {
                Ok(Value::string(&if c.int(0)?.is_negative() {
                    String::new()
                } else {
                    c.int(0)?.to_string()
                }))
            },
        ),
        own(
            "str.update | seq.update",
            "String Int String -> String",
            |c| value(update(c.string(0)?, c.int(1)?, c.string(2)?)),
        ),
        own("str.rev | seq.rev", "String -> String", |c| {
            value(reverse(c.string(0)?))
        }),
        own("str.to_lower str.tolower", "String -> String", |c| {
            recase(c, u8::to_ascii_lowercase)
        }),
        own("str.to_upper str.toupper", "String -> String", |c| {
            recase(c, u8::to_ascii_uppercase)
        }),
        own("str.indexof_re", "String RegLan Int -> Int", |c| {
            let Some(from) = position(c.int(2)?, c.string(0)?.len()) else {
                return Ok(Value::int(-1));
            };
            value(first_match(c, from, 0)?.map_or(IBig::NEG_ONE, |found| found.start.into()))
        }),
        own("seq.last_indexof", "String String -> Int", |c| {
            last_index_of(c, c.string(0)?, c.string(1)?)?.map_or(c.disputed(), value)
        })
        .disputed(),
        own("str.power | seq.power", "String Int -> String", |c| {
            value(power(c, c.string(0)?)?)
        })
        .disputed()
        .read_only(),
        own("str.from_ubv", "V -> String", |c| {
            Ok(Value::string(&c.bits(0)?.unsigned().to_string()))
        }),
        own("str.from_sbv", "V -> String", |c| {
            Ok(Value::string(&c.bits(0)?.signed().to_string()))
        }),
    ];
    rows.extend(regular());
    rows
}

fn regular() -> Vec<Op> {
    vec![
        op(
            "str.in_re str.in.re | str.in-re seq.in.re",
            "String RegLan -> Bool",
            |c| {
                let (word, language) = (c.string(0)?, c.regex(1)?);
                decided(language.matches(word, c.evaluator.budget()))
            },
        ),
        op(
            "str.to_re str.to.re | str.to-re seq.to.re",
            "String -> RegLan",
            |c| value(Regex::word(c.string(0)?)),
        ),
        op("re.none re.nostr | re.empty", "-> RegLan", |_| {
            value(Regex::none())
        }),
        op("re.all", "-> RegLan", |_| value(Regex::all())),
        op("re.allchar", "-> RegLan", |_| value(Regex::all_char())),
        op("re.++", "RegLan RegLan ... -> RegLan", |c| {
            decided(Regex::concat(&languages(c)?))
        })
        .or_single(),
        op("re.union", "RegLan RegLan ... -> RegLan", |c| {
            decided(Regex::union(&languages(c)?))
        })
        .or_single(),
        op("re.inter", "RegLan RegLan ... -> RegLan", |c| {
            decided(Regex::inter(&languages(c)?))
        })
        .or_single(),
        op("re.diff", "RegLan RegLan -> RegLan", difference),
        op("re.diff", "RegLan RegLan RegLan ... -> RegLan", difference).read_only(),
        op("re.*", "RegLan -> RegLan", |c| decided(c.regex(0)?.star())),
        op("re.+", "RegLan -> RegLan", |c| {
            decided(c.regex(0)?.repeat(1, None))
        }),
        op("re.opt", "RegLan -> RegLan", |c| {
            decided(c.regex(0)?.repeat(0, Some(1)))
        }),
        op("re.comp re.complement", "RegLan -> RegLan", |c| {
            decided(c.regex(0)?.complement())
        }),
        op(
            "re.range",
            "(lit String) (lit String) -> RegLan",
            |c| match (c.string(0)?, c.string(1)?) {
                (&[low], &[high]) => value(Regex::range(low, high)),
                _ => value(Regex::none()),
            },
        ),
        op("re.^", "RegLan -> RegLan", |c| {
            decided(
                c.regex(0)?
                    .repeat(c.indices[0].into(), Some(c.indices[0].into())),
            )
        })
        .indexed(&[(0, 4)]),
        op("re.loop", "RegLan -> RegLan", |c| {
            decided(
                c.regex(0)?
                    .repeat(c.indices[0].into(), Some(c.indices[1].into())),
            )
        })
        .indexed(&[(0, 3), (0, 5)])
        .rule(|indices, args, _| {
            matches!((indices, args), ([low, high], [Sort::RegLan]) if low <= high)
                .then_some(Sort::RegLan)
        }),
        // Reversed bounds give no word by the standard, and no upper bound in z3 releases older than it.
        opaque("re.loop", "RegLan -> RegLan").indexed(&[(1, 1), (0, 0)]),
        own("re.loop", "RegLan -> RegLan", |c| {
            decided(c.regex(0)?.repeat(c.indices[0].into(), None))
        })
        .indexed(&[(0, 3)])
        .read_only(),
        own("re.reverse", "RegLan -> RegLan", |c| {
            decided(c.regex(0)?.reverse())
        })
        .read_only(),
    ]
}

fn languages(call: &Call) -> Result<Vec<Regex>, Unknown> {
    call.all(|call, position| call.regex(position).cloned())
}

fn difference(call: &mut Call) -> Outcome {
    let removed = Regex::union(&languages(call)?[1..]).and_then(|removed| removed.complement());
    decided(Regex::inter(&[
        call.regex(0)?.clone(),
        removed.ok_or(Unknown::Budget)?,
    ]))
}

fn to_int(call: &mut Call) -> Outcome {
    let digit = |&code: &u32| char::from_u32(code).filter(char::is_ascii_digit);
    let digits: Option<String> = call.string(0)?.iter().map(digit).collect();
    value(
        digits
            .and_then(|digits| digits.parse().ok())
            .unwrap_or(IBig::NEG_ONE),
    )
}

fn recase(call: &Call, change: fn(&u8) -> u8) -> Outcome {
    value(
        call.string(0)?
            .iter()
            .map(|&code| u8::try_from(code).map_or(code, |byte| change(&byte).into()))
            .collect::<Vec<_>>(),
    )
}

/// The leftmost match from `from` on, and of those the shortest.
fn first_match(
    call: &mut Call,
    from: usize,
    least: usize,
) -> Result<Option<std::ops::Range<usize>>, Unknown> {
    let (word, language) = (call.string(0)?, call.regex(1)?);
    for start in from..=word.len() {
        let prefix = language.shortest_prefix(&word[start..], least, call.evaluator.budget());
        if let Some(length) = prefix.ok_or(Unknown::Budget)? {
            return Ok(Some(start..start + length));
        }
    }
    Ok(None)
}

fn replace_re(call: &mut Call) -> Outcome {
    let (word, new) = (call.string(0)?, call.string(2)?);
    value(first_match(call, 0, 0)?.map_or_else(
        || word.to_vec(),
        |found| [&word[..found.start], new, &word[found.end..]].concat(),
    ))
}

/// Where the language holds the empty word, one revision of the standard leaves the string as it is,
/// and the others replace its matches that are not empty.
fn replace_re_all(call: &mut Call) -> Outcome {
    let (word, new) = (call.string(0)?, call.string(2)?);
    let (mut result, mut done) = (Vec::<u32>::new(), 0);
    while let Some(found) = first_match(call, done, 1)? {
        call.spend(1 + new.len())?;
        result.extend(word[done..found.start].iter().chain(new));
        done = found.end;
    }
    result.extend(&word[done..]);
    if call.regex(1)?.nullable() && result != word {
        call.disputed()
    } else {
        value(result)
    }
}
