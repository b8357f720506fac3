use std::sync::Arc;

use smtquake_lang::eval::{Truth, refute, satisfies};
use smtquake_lang::print::print_script;
use smtquake_lang::read::{Escapes, ReadModel, read_model, read_script};
use smtquake_lang::{Dialect, Rng, Script};
use smtquake_strategy::diver::Method;
use smtquake_strategy::{Case, Context, Expect, Focus, NoSolvers, Seed, Settings, Solvers};

/// Between them they have every kind of term, and some are unsat.
pub const SEEDS: &[&str] = &[
    "(set-logic QF_LIA)(declare-const x Int)(declare-const y Int)
     (assert (let ((s (+ x (* 3 y)))) (or (< s 7) (and (distinct s 9) (>= (- y s) (div x 4))))))
     (assert (=> (> x 0) (<= (ite (= x y) (- x) (mod y 5)) 20)))",
    "(set-logic QF_NRA)(declare-const a Real)(declare-const b Real)
     (assert (< (* a a) 0.0))(assert (> (/ (- a b) 3.0) (* (- 2.0) b)))",
    "(set-logic QF_SLIA)(declare-const s String)(declare-const t String)
     (assert (str.prefixof \"a\" (str.++ s t)))(assert (< (str.len s) 5))(assert (str.< s t))
     (assert (str.in_re t (re.* (re.range \"a\" \"c\"))))(assert (not (= s t)))
     (assert (xor (str.contains s t) (str.suffixof t s)))",
    "(set-logic QF_BV)(declare-const p (_ BitVec 8))(declare-const q (_ BitVec 8))
     (assert (bvult (bvand p (bvshl q #x02)) (bvor q (bvlshr p #x03))))
     (assert (= ((_ extract 9 6) (concat (bvnot p) (bvadd p q))) #x3))
     (assert (bvsge ((_ sign_extend 4) p) ((_ zero_extend 4) (bvmul q q))))(assert (distinct p q))",
    "(declare-const f Float32)(declare-const r RoundingMode)(assert (fp.lt (fp.add r f f) (fp.abs f)))",
    "(declare-sort U 0)(declare-fun g (U Int) U)(declare-const u U)(declare-const m (Array Int U))
     (define-fun twice ((z U)) U (g (g z 0) 1))(assert (= (twice u) (select m 2)))
     (assert (forall ((z U) (c Bool)) (! (or c (= (g z 0) u) (not c)) :pattern ((g z 0)))))",
    "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (hd T) (tl (L T)))))))(declare-const l (L Int))
     (define-fun-rec len ((k (L Int))) Int (match k ((nil 0) ((cons h t) (+ 1 (len t))))))
     (assert (> (len l) (match l ((nil 1) ((cons h t) h)))))",
    "(declare-const w (Seq Int))(declare-const e (Set Int))(declare-const b (Bag String))
     (assert (set.member (seq.len w) e))(assert (> (bag.count \"a\" b) 1))",
];

pub fn seed(text: &str) -> Arc<Seed> {
    Arc::new(Seed::new(&read_script(text).unwrap(), Dialect::standard()).unwrap())
}

pub fn with_context<T>(rng_seed: u64, focus: Focus, work: impl FnOnce(&mut Context) -> T) -> T {
    let mut rng = Rng::new(rng_seed);
    let settings = Settings {
        focus,
        ..Settings::default()
    };
    work(&mut Context {
        rng: &mut rng,
        dialect: Dialect::standard(),
        settings: &settings,
        solvers: &NoSolvers,
    })
}

pub fn cases(method: Method, seed: &Arc<Seed>, count: usize, context: &mut Context) -> Vec<Case> {
    let mut generator = method.start(seed, context).unwrap();
    std::iter::from_fn(|| generator.next(context))
        .take(count)
        .collect()
}

pub fn text(case: &Case) -> String {
    print_script(&case.script, Dialect::standard())
}

pub fn model_of(script: &Script, text: &str) -> ReadModel {
    read_model(text, script, &script.query(0), Escapes::Standard).unwrap()
}

/// Stands for a solver that gives this model.
pub struct Given(pub &'static str);

impl Solvers for Given {
    fn model(&self, script: &Script) -> Option<ReadModel> {
        Some(model_of(script, self.0))
    }

    fn independent_model(&self, _: &Script) -> Option<ReadModel> {
        None
    }
}

/// What the case expects follows from its text and its witness's text alone.
pub fn assert_proved_from_text(case: &Case) {
    let text = text(case);
    let script = read_script(&text).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    let query = script.query(0);
    match (&case.expect[..], case.witness(0)) {
        ([Expect::Sat(_)], Some(witness)) => {
            let read = model_of(&script, &witness);
            assert_eq!(
                satisfies(&script, &query, &read.terms, &read.model),
                Truth::True,
                "{text}{witness}"
            );
        }
        ([Expect::Unsat], None) => {
            assert!(refute(&script.terms, &query.assertions).is_some(), "{text}")
        }
        (other, _) => panic!("{other:?} for\n{text}"),
    }
}
