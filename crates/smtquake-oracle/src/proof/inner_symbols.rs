//! The meanings of the symbols that solvers use in their reasoning, and that no script can.

use super::Notation;

/// In its texts, `$0` is the first argument, and `%0` that argument as it is written.
pub struct InnerSymbol {
    pub name: &'static str,
    pub arity: usize,
    pub value: Value,
    /// Where we know the meaning. A witness has to satisfy it. `$it` is the application.
    pub guard: Option<&'static str>,
}

pub enum Value {
    Term(&'static str),
    /// Any value that the guard allows: an integer, or an index of the argument at this position.
    SomeInteger,
    SomeIndex(usize),
}

const fn term(name: &'static str, arity: usize, text: &'static str) -> InnerSymbol {
    InnerSymbol {
        name,
        arity,
        value: Value::Term(text),
        guard: None,
    }
}

const fn guarded(
    name: &'static str,
    arity: usize,
    text: &'static str,
    guard: &'static str,
) -> InnerSymbol {
    InnerSymbol {
        guard: Some(guard),
        ..term(name, arity, text)
    }
}

const fn differing_index(name: &'static str) -> InnerSymbol {
    let guard = Some("(=> (distinct $0 $1) (distinct (select $0 $it) (select $1 $it)))");
    InnerSymbol {
        name,
        arity: 2,
        value: Value::SomeIndex(0),
        guard,
    }
}

const IN_STRING: &str = "(and (<= 0 $1) (< $1 (str.len $0)))";
const IN_SEQUENCE: &str = "(and (<= 0 $1) (< $1 (seq.len $0)))";

/// A character is a bit-vector of 18 bits here. `seq.post` is left out, since releases differ on it.
const OF_Z3: &[InnerSymbol] = &[
    term("iff", 2, "(= $0 $1)"),
    term("implies", 2, "(=> $0 $1)"),
    term("if", 3, "(ite $0 $1 $2)"),
    term("xor3", 3, "(xor $0 $1 $2)"),
    term("carry", 3, "(or (and $0 $1) (and $0 $2) (and $1 $2))"),
    term("div0", 2, "(div $0 0)"),
    term("mod0", 2, "(mod $0 0)"),
    term("/0", 2, "(/ $0 0.0)"),
    term("bit2bool", 2, "(= ((_ extract %0 %0) $1) #b1)"),
    guarded("bv_wrap", 1, "(fp.to_ieee_bv $0)", "(not (fp.isNaN $0))"),
    differing_index("array-ext"),
    // With the index 0, which is that of an array's only dimension.
    InnerSymbol {
        name: "array-ext",
        arity: 3,
        value: Value::SomeIndex(1),
        guard: Some(
            "(and (= %0 0) (=> (distinct $1 $2) (distinct (select $1 $it) (select $2 $it))))",
        ),
    },
    term("seq.eq", 2, "(= $0 $1)"),
    guarded(
        "seq.tail",
        2,
        "(str.substr $0 (+ $1 1) (str.len $0))",
        IN_STRING,
    ),
    guarded(
        "seq.tail",
        2,
        "(seq.extract $0 (+ $1 1) (seq.len $0))",
        IN_SEQUENCE,
    ),
    guarded(
        "seq.pre",
        2,
        "(str.substr $0 0 $1)",
        "(<= 0 $1 (str.len $0))",
    ),
    guarded(
        "seq.pre",
        2,
        "(seq.extract $0 0 $1)",
        "(<= 0 $1 (seq.len $0))",
    ),
    guarded(
        "seq.first",
        1,
        "(str.substr $0 0 (- (str.len $0) 1))",
        "(< 0 (str.len $0))",
    ),
    guarded(
        "seq.nth_i",
        2,
        "((_ int2bv 18) (str.to_code (str.at $0 $1)))",
        IN_STRING,
    ),
    guarded(
        "seq.unit",
        1,
        "(str.from_code (bv2nat $0))",
        "(bvule $0 (_ bv196607 18))",
    ),
    term("Char", 1, "(_ bv%0 18)"),
    term("char.bit", 2, "(= ((_ extract %0 %0) $1) #b1)"),
    term("char.<=", 2, "(bvule $0 $1)"),
    term("char.to_int", 1, "(bv2nat $0)"),
];

const OF_CVC5: &[InnerSymbol] = &[
    term("@purify", 1, "$0"),
    term("@int_div_by_zero", 1, "(div $0 0)"),
    term("@mod_by_zero", 1, "(mod $0 0)"),
    term("@div_by_zero", 1, "(/ $0 0.0)"),
    term("@bit", 2, "(= ((_ extract %0 %0) $1) #b1)"),
    term("@bit_of", 2, "(= ((_ extract %0 %0) $1) #b1)"),
    term("bitOf", 2, "(= ((_ extract %0 %0) $1) #b1)"),
    term("@bv", 2, "((_ int2bv %1) $0)"),
    term("to_fp_bv", 3, "((_ to_fp %0 %1) $2)"),
    term("is", 2, "((_ is %0) $1)"),
    term("_", 2, "($0 $1)"),
    guarded(
        "int.ispow2",
        1,
        "(= $0 (int.pow2 (int.log2 $0)))",
        "(< 0 $0)",
    ),
    differing_index("@array_deq_diff"),
    InnerSymbol {
        name: "@strings_deq_diff",
        arity: 2,
        value: Value::SomeInteger,
        guard: Some("(=> (distinct $0 $1) (distinct (str.at $0 $it) (str.at $1 $it)))"),
    },
];

pub fn named(
    notation: Notation,
    name: &str,
    arity: usize,
) -> impl Iterator<Item = &'static InnerSymbol> {
    let all = if notation == Notation::Z3 {
        OF_Z3
    } else {
        OF_CVC5
    };
    all.iter()
        .filter(move |it| it.arity == arity && it.name == name)
}
