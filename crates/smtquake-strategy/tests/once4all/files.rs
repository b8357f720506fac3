use smtquake_lang::Rng;
use smtquake_lang::read::read_script;
use smtquake_lang::theory::{self, Theory};
use smtquake_strategy::grammar::{Grammar, built_in};

use crate::support::{grammar, samples};

#[test]
fn each_built_in_generator_is_well_sorted_and_has_its_theory_s_operators() {
    for (theory, name) in Theory::ALL {
        let grammar = built_in(theory);
        assert!(
            grammar.unreachable().is_empty(),
            "{name}: {:?}",
            grammar.unreachable()[0].name
        );
        let text = samples(grammar, 60);
        read_script(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));

        // A function is applied with no operator.
        let rows = theory::all()
            .iter()
            .filter(|op| op.theory == theory && op.generated && op.name() != "@");
        let operators = grammar.productions().flat_map(|one| &one.features.ops);
        let used: Vec<&str> = operators.map(|op| op.name()).collect();
        let (present, absent): (Vec<&str>, Vec<&str>) = rows
            .map(|op| op.name())
            .partition(|name| used.contains(name));
        assert!(absent.len() * 4 <= present.len(), "{name} lacks {absent:?}");
        assert!(
            absent
                .iter()
                .all(|name| theory::named(name).iter().any(|op| !op.standard) || *name == "fp"),
            "{absent:?}"
        );
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let doubling: String = (0..70)
        .map(|n| format!("(rule <A{n}> Bool (and <A{0}> <A{0}>))", n + 1))
        .collect();
    let deep = format!(
        "(rule <A> Bool {}true{})",
        "(not ".repeat(100_000),
        ")".repeat(100_000)
    );
    for (rules, line, cause) in [
        ("", 1, "no rule"),
        ("(rule <A> Bool\n(not <A>)", 2, "never closed"),
        ("(assert true)", 2, "expected a rule"),
        ("(rule <A> Bool)", 2, "PRODUCTION"),
        ("(rule A Bool true)", 2, "<Name>"),
        ("(rule <A> Int 1)", 2, "must be Bool"),
        ("(rule <A> Bool true)\n(rule <A> Bool true)", 3, "already"),
        ("(rule <A> Bool true\n(not\n<B>))", 4, "no rule <B>"),
        ("(rule <A> Bool true\n(+ 1 2))", 3, "has the sort Int"),
        (
            "(rule <A> Bool (= \"a\nb\" \"\")\n(< <A> 2))",
            4,
            "does not take",
        ),
        ("(rule <A> Bool true\n(odd <A>))", 3, ":foreign"),
        (
            "(rule <A> Bool true)\n(rule <B> Odd :variable)",
            3,
            "foreign-sort",
        ),
        (
            "(rule <A> Bool true)\n(rule <B> RegLan :literal)",
            3,
            "no literals",
        ),
        ("(rule <A> Bool (! true :named n))", 2, "cannot name"),
        (
            "(rule <A> Bool true :weight 99999999999999999999)",
            2,
            "a weight",
        ),
        ("(rule <A> Bool true :weight)", 2, "a weight"),
        ("(rule <A> Bool :weight 1)", 2, "must follow"),
        ("(rule <A> Bool true :weight 0)", 2, "gives no term"),
        ("(rule <A> Bool <A>)", 2, "gives no term"),
        (
            "(rule <A> Bool true (= <B> <B>))\n(rule <B> Int (+ <B> 1))",
            3,
            "<B> gives no term",
        ),
        (
            &format!("{doubling}(rule <A70> Bool true)"),
            2,
            "gives no term",
        ),
        (&deep, 2, "at most"),
    ] {
        let error = Grammar::read(&format!("(grammar 1)\n{rules}")).unwrap_err();
        assert!(
            error.line == line && error.cause.contains(cause),
            "{error}, for {cause}"
        );
    }
    assert!(Grammar::read("").unwrap_err().cause.contains("starts with"));
    let error = Grammar::read("(grammar 2)").unwrap_err();
    assert!(error.cause.contains("reads version 1"));
}

#[test]
fn left_recursion_ends_whatever_the_weights() {
    let grammar = grammar(
        "(rule <A> Bool <B> :weight 1000000 (and <A> <A>) :weight 1000000 :variable false :weight 0)
         (rule <B> Bool <A>) (rule <Lost> Int 1)",
    );
    let text = samples(&grammar, 200);
    assert!(
        text.contains("(and ")
            && !text.contains("false")
            && text.lines().all(|line| line.len() < 400)
    );
    assert_eq!(
        grammar
            .unreachable()
            .iter()
            .map(|rule| rule.line)
            .collect::<Vec<_>>(),
        [3]
    );
}

#[test]
fn weights_set_the_shares() {
    let text = samples(&grammar("(rule <A> Bool true :weight 9 false)"), 1000);
    assert!((60..140).contains(&text.matches("false").count()));
}

#[test]
fn mentions_are_apart_unless_a_let_shares_one() {
    let pairs = |production: &str| {
        let text = samples(
            &grammar(&format!(
                "(rule <A> Bool {production}) (rule <N> Int 1 2 3)"
            )),
            50,
        );
        ["(< 1 1)", "(< 1 2)"].map(|pair| text.contains(pair))
    };
    assert_eq!(pairs("(< <N> <N>)"), [true, true]);
    assert_eq!(pairs("(let ((n <N>)) (< n n))"), [true, false]);
}

#[test]
fn variables_stay_inside_their_binders() {
    let rules = "(rule <A> Bool (and (forall ((x Int)) <A>) <A>) (< <N> <N>)
                   (let ((a <A>)) (or a (exists ((y Int)) a))))
                 (rule <N> Int :variable (- <N>))";
    let text = samples(&grammar(rules), 300);
    read_script(&text).unwrap();
    assert!(text.contains("(< x ") && !text.contains("(< y"));
}

#[test]
fn foreign_sorts_and_operators_are_written_as_given_and_never_declared() {
    let rules = "(foreign-sort (_ Glyph  8))
                 (rule <A> Bool ((_ near 2) <G> (seq.nth <S> 0)) :foreign)
                 (rule <G> (_ Glyph 8) :variable (_ glyph 65) :foreign) (rule <S> (Seq (_ Glyph 8)) :variable)";
    let text = samples(&grammar(rules), 30);
    for part in [
        "(set-logic ALL)",
        "() (_ Glyph 8))",
        "() (Seq (_ Glyph 8)))",
        "((_ near 2) (_ glyph 65) ",
    ] {
        assert!(text.contains(part), "{part} in\n{text}");
    }
    assert!(!text.contains("declare-sort") && !text.contains('|') && !text.contains('\u{1}'));
}

#[test]
fn no_damage_to_a_file_makes_it_panic() {
    let whole = "( grammar 1 ) ( foreign-sort G ) ( declare-datatype D ( ( c ( s Int ) ) ) ) ( declare-fun f ( D ) Int ) \
        ( rule <A> Bool ( forall ( ( x Int ) ) <A> ) :weight 2 ( <F> <N> ) ( odd <G> ) :foreign :variable ) \
        ( rule <N> Int :literal ( f ( c <N> ) ) ( match ( c 1 ) ( ( ( c y ) <N> ) ) ) ) ( rule <G> G :variable ) \
        ( rule <F> ( -> Int Bool ) :variable ( lambda ( ( z Int ) ) <A> ) )";
    let words: Vec<&str> = whole.split(' ').collect();
    let (mut rng, mut read) = (Rng::new(1), 0);
    for _ in 0..1500 {
        let mut damaged = words.clone();
        let (place, other) = (rng.below(words.len()), words[rng.below(words.len())]);
        damaged[place] = if rng.chance(0.2) { "" } else { other };
        if let Ok(grammar) = Grammar::read(&damaged.join(" ")) {
            read += usize::from(samples(&grammar, 5).contains("(assert "));
        }
    }
    assert!(read > 100, "{read}");
}
