//! Input that is very deep, or whose value is very large.

use smtquake_lang::eval::Truth;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::{read_script, read_source_within};
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Dialect, Evaluator, Model, Unknown};

use crate::text::{assert_true, assert_unknown, judge, read};

const DEPTH: usize = 100_000;

fn nest(open: &str, core: &str, close: &str) -> String {
    [open.repeat(DEPTH), core.into(), close.repeat(DEPTH)].concat()
}

/// Reads, prints, reads again and evaluates.
fn verdict(text: &str) -> Truth {
    let script = read(text);
    assert!(Features::of_script(&script).fits("ALL"));
    judge(&print_script(&script, Dialect::standard()), "")
}

#[test]
fn deep_terms_are_decided() {
    let formulas = [
        nest("(not ", "true", ")"),
        nest("(! ", "true", " :weight 1)"),
        format!(
            "(let ((n 0)) {})",
            nest("(let ((n (- n n (- 1)))) ", "(= n 1)", ")")
        ),
        format!("(= 1 {})", nest("(ite false 0 ", "1", ")")),
    ];
    for formula in formulas {
        assert_eq!(
            verdict(&format!("(assert {formula})")),
            Truth::True,
            "{formula:.40}"
        );
    }
}

#[test]
fn deep_binders_and_values_are_never_false() {
    let formulas = [
        nest("(exists ((p Bool)) ", "p", ")"),
        format!("((_ is next) {})", nest("(next ", "zero", ")")),
        format!(
            "(str.in_re \"\" {})",
            nest("(re.* (re.++ re.allchar ", "re.all", "))")
        ),
        format!("(< 0.0 {})", nest("(sin ", "1.0", ")")),
    ];
    for formula in formulas {
        let text = format!("(declare-datatype N ((zero) (next (before N))))(assert {formula})");
        assert!(!matches!(verdict(&text), Truth::False(_)), "{formula:.40}");
    }
}

#[test]
fn deep_or_doubling_sorts_are_refused() {
    let doubling: String = (0..64)
        .map(|n| format!("(define-sort S{} () (Array S{n} S{n}))", n + 1))
        .collect();
    let texts = [
        format!("(declare-const a {})", nest("(Seq ", "Int", ")")),
        format!("(define-sort S0 () Int){doubling}"),
        format!("(assert (= 1 (seq.len {})))", nest("(seq.unit ", "1", ")")),
        nest("(", "", ")"),
    ];
    for text in texts {
        assert!(read_script(&text).is_err(), "{text:.40}");
    }
}

#[test]
fn values_that_are_too_costly_are_unknown() {
    let doubled = |start: &str, op: &str| {
        format!(
            "(let ((x {start})) {} x {})",
            format!("(let ((x ({op} x x)))").repeat(80),
            ")".repeat(80)
        )
    };
    let formulas = [
        "(> (^ 2 99999999999) 0)".into(),
        "(> (^ 1.5 4000000000.0) 0.0)".into(),
        "(> (int.pow2 99999999999) 0)".into(),
        "(> (fib 200) 0)".into(),
        format!("(> {} 0)", doubled("3", "*")),
        format!("(> (str.len {}) 0)", doubled("\"a\"", "str.++")),
    ];
    let fibonacci =
        "(define-fun-rec fib ((n Int)) Int (ite (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))";
    assert_unknown(fibonacci, "", &formulas.join("\n"), |reason| {
        reason == Unknown::Budget
    });
}

/// `base` with an entry, an index and an element, stored for each of the numbers in turn.
fn stores(
    base: &str,
    numbers: impl Iterator<Item = usize>,
    entry: impl Fn(usize) -> String,
) -> String {
    let entries: Vec<String> = numbers.map(|n| format!(" {})", entry(n))).collect();
    [
        "(store ".repeat(entries.len()),
        base.into(),
        entries.concat(),
    ]
    .concat()
}

#[test]
fn a_long_chain_of_stores_is_decided_in_a_script_and_in_a_model() {
    let (zeros, entry) = ("((as const (Array Int Int)) 0)", |n| format!("{n} {n}"));
    let model = format!(
        "(define-fun a () (Array Int Int) {})",
        stores(zeros, (0..80_000).rev(), entry)
    );
    let chain = stores(zeros, 0..80_000, entry);
    let script = format!(
        "(declare-const a (Array Int Int))(assert (= a {chain}))(assert (= (select a 7) 8))"
    );
    assert_eq!(judge(&script, &model), Truth::False(1));
    assert_eq!(
        judge(&script.replace("a 7) 8", "a 7) 7"), &model),
        Truth::True
    );
}

#[test]
fn a_long_chain_over_a_small_domain_equals_its_last_round() {
    for width in [2, 4, 8] {
        let constant = |element| format!("((as const (Array (_ BitVec {width}) Int)) {element})");
        let entry = |n| format!("(_ bv{} {width}) {n}", n % (1 << width));
        let long = stores(&constant(0), 0..20_000, entry);
        for (first, truth) in [
            (20_000 - (1 << width), Truth::True),
            (20_001 - (1 << width), Truth::False(0)),
        ] {
            let short = stores(&constant(1), first..20_000, entry);
            assert_eq!(
                judge(&format!("(assert (= {long} {short}))"), ""),
                truth,
                "{width}"
            );
        }
    }
}

#[test]
fn an_array_is_the_same_key_however_it_was_stored() {
    let zeros = "((as const (Array Int Real)) 0.0)";
    let undone = format!("(store (store (store (store {zeros} 1 real.pi) 2 5.0) 1 3.0) 2 0.0)");
    assert_true(
        "",
        "",
        &format!("(set.member {undone} (set.singleton (store {zeros} 1 3.0)))"),
    );
}

#[test]
fn a_long_list_of_cases_is_an_array_s_table() {
    let cases: String = (0..5000).map(|n| format!("(ite (= x {n}) {n} ")).collect();
    let model = format!(
        "(define-fun a () (Array Int Int) (lambda ((x Int)) {cases}0{}))",
        ")".repeat(5000)
    );
    let chain = stores("((as const (Array Int Int)) 0)", 0..5000, |n| {
        format!("{n} {n}")
    });
    assert_eq!(
        judge(
            &format!("(declare-const a (Array Int Int))(assert (= a {chain}))"),
            &model
        ),
        Truth::True
    );
}

/// Each formula takes a few steps for each of its nodes, and megabytes for their values.
#[test]
fn memory_counts_against_the_budget_for_every_sort() {
    let big = "(int.pow2 8000)";
    let many = |pattern: &str| {
        (1..=2000)
            .map(|n| pattern.replace('#', &n.to_string()) + " ")
            .collect::<String>()
    };
    let formulas = [
        format!("(distinct {})", many("(int.pow2 9#)")),
        format!("(distinct {})", many("(^ 1.5 9#.0)")),
        format!(
            "((_ is none) {}none{})",
            "(more (int.pow2 80000) ".repeat(500),
            ")".repeat(500)
        ),
        format!(
            "(= 0 (select {} 0))",
            stores("((as const (Array Int Int)) 0)", 1..2000, |n| format!(
                "{n} {big}"
            ))
        ),
        format!("(= 0 (seq.len (seq.power (seq.unit {big}) 9000)))"),
        format!("(= 0 (set.card (set.range {big} (+ {big} 4000))))"),
        format!(
            "(let ((r (re.++ {}))) (or {}))",
            many("(str.to_re \"a#\")"),
            many("(str.in_re \"\" (re.++ r (str.to_re \"b#\")))")
        ),
        format!("(= 0 (seq.len (seq.map (lambda ((x Int)) {big}) (seq.power (seq.unit 1) 4000))))"),
    ];
    for formula in formulas {
        let script = read(&format!(
            "(declare-datatype L ((none) (more (first Int) (rest L))))(assert {formula})"
        ));
        let (assertion, model) = (script.query(0).assertions[0], Model::default());
        let truth = |steps| {
            Evaluator::new(&script.terms, &model)
                .with_budget(steps)
                .truth(assertion)
        };
        assert_eq!(truth(30_000), Err(Unknown::Budget), "{formula:.60}");
        assert!(truth(50_000_000).is_ok(), "{formula:.60}");
    }
}

#[test]
fn no_number_of_steps_buys_unbounded_memory() {
    let params: String = (0..9000).map(|n| format!("(x{n} Int)")).collect();
    let copies = "(int.pow2 1000000) ".repeat(9000);
    let script = read(&format!(
        "(define-fun last ({params}) Bool (> x8999 0))(assert (last {copies}))"
    ));
    let model = Model::default();
    let truth = Evaluator::new(&script.terms, &model)
        .with_budget(u64::MAX)
        .truth(script.query(0).assertions[0]);
    assert_eq!(truth, Err(Unknown::Budget));
}

#[test]
fn a_model_that_defines_a_symbol_by_itself_is_unknown() {
    let verdict = judge(
        "(declare-const n Int)(assert (> n 0))",
        "(define-fun n () Int (+ n 1))",
    );
    assert_eq!(verdict, Truth::Unknown(Unknown::Budget));
}

#[test]
fn a_short_text_with_large_terms_or_sorts_is_refused() {
    let many = |pattern: &str| {
        (0..2000)
            .map(|n| pattern.replace('#', &n.to_string()))
            .collect::<String>()
    };
    let alias = format!(
        "(define-sort S (T) {}T{})",
        "(Seq ".repeat(300),
        ")".repeat(300)
    );
    let texts = [
        format!(
            "(assert (forall ({}) {}true{}))",
            many("(x# Bool)"),
            many("(and x# "),
            ")".repeat(2000)
        ),
        format!(
            "{alias}(declare-datatype D ((make {})))",
            many("(field# (S Int))")
        ),
    ];
    for text in texts {
        let forest = Forest::read(&text).unwrap();
        let error = read_source_within(&forest, 4 << 20).unwrap_err();
        assert!(error.cause.contains("more than 4 MiB"), "{error}");
        assert!(read_source_within(&forest, 64 << 20).is_ok());
    }
}
