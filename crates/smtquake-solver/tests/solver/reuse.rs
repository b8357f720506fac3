//! One process for many scripts.

use std::time::Duration;

use smtquake_solver::{Answer, Ending, Limits, Needs, Pace, Plan, Served, Session};
use tempfile::TempDir;

use crate::support::{ONE_CHECK, SATISFIABLE, solver, stand_in};

const SOLVERS: [&str; 7] = [
    "z3",
    "z3@4.8.7",
    "z3@5.5.0",
    "cvc5",
    "cvc4",
    "cvc5@1.4.2",
    "bitwuzla@0.10.0",
];
const REFUTED: &str = "(set-logic QF_BV)(declare-fun b () Bool)(assert (and b (not b)))(check-sat)";
const FACTORING: &str = "(set-logic QF_BV)(declare-const a (_ BitVec 64))(declare-const b (_ BitVec 64))
    (assert (= (bvmul ((_ zero_extend 64) a) ((_ zero_extend 64) b)) (_ bv170141183460469231731687303715884105727 128)))
    (check-sat)";

fn serve(session: &mut Session, script: &str) -> Served {
    session
        .serve(
            &[],
            script,
            &Limits::default(),
            Pace {
                statistics: true,
                ..Pace::UNHURRIED
            },
        )
        .unwrap()
}

#[test]
fn a_reused_process_prints_what_a_fresh_one_does() {
    let long = format!("{}{SATISFIABLE}", "; more than a pipe holds\n".repeat(5000));
    for solver in SOLVERS.map(solver) {
        let mut session = solver.session().unwrap();
        let scripts = [&long, SATISFIABLE, REFUTED];
        let fresh =
            scripts.map(|script| session.run(&[], script, &Limits::default()).unwrap().stdout);
        let mut counters = 0;
        for round in 0..30 {
            let which = if round == 1 { 0 } else { 1 + round % 2 };
            let served = serve(&mut session, scripts[which]);
            assert_eq!(served.run.stdout, fresh[which], "{}", solver.name);
            assert_eq!(served.transcript.scripts(), round + 1, "{}", solver.name);
            counters += served.counters.len();
        }
        assert!(counters > 0, "{}", solver.name);
    }
}

#[test]
fn a_time_out_or_a_refusal_leaves_the_next_script_unharmed() {
    for solver in SOLVERS.map(solver) {
        let mut session = solver.session().unwrap();
        let hurried = Pace::within(Duration::from_millis(20));
        assert_eq!(
            session
                .serve(&[], FACTORING, &Limits::default(), hurried)
                .unwrap()
                .run
                .ending,
            Ending::TimeLimit
        );
        let refused = serve(&mut session, "(set-logic QF_BV)(assert nothing)(check-sat)");
        assert!(
            solver.read(&refused.run, &ONE_CHECK).rejection.is_some(),
            "{}",
            solver.name
        );
        let reply = solver.read(&serve(&mut session, REFUTED).run, &ONE_CHECK);
        assert!(
            reply.checks[0].trusted && reply.checks[0].answer == Answer::Unsat,
            "{}",
            solver.name
        );
    }
}

#[test]
fn options_and_incremental_mode_do_not_leak() {
    let z3 = solver("z3");
    let mut session = z3.session().unwrap();
    let asked = "(get-option :smt.random_seed)";
    for setter in [
        "(set-option :smt.random_seed 7)\n",
        "(set-logic ALL)(set-option :smt.random_seed 7)",
    ] {
        for _ in 0..3 {
            assert_eq!(
                serve(&mut session, &format!("{setter}{asked}")).run.stdout,
                b"7\n"
            );
            assert_eq!(serve(&mut session, asked).run.stdout, b"0\n");
        }
    }
    let cvc5 = solver("cvc5");
    let (mut session, twice) = (cvc5.session().unwrap(), format!("{SATISFIABLE}(check-sat)"));
    let plan = Plan {
        checks: 2,
        models: false,
    };
    let reply = cvc5.read(&serve(&mut session, &twice).run, &plan);
    assert!(reply.rejection.is_some());
    let allowed = session
        .serve(
            &["--incremental".into()],
            &twice,
            &Limits::default(),
            Pace::UNHURRIED,
        )
        .unwrap();
    assert_eq!(cvc5.read(&allowed.run, &plan).checks.len(), 2);
}

#[test]
fn scripts_that_are_one_scope_share_a_process_and_their_transcript_runs() {
    for solver in SOLVERS.map(solver) {
        let mut session = solver.session().unwrap();
        let extra = solver.arguments(&Needs {
            incremental: true,
            ..Needs::default()
        });
        let mut last = None;
        for (script, answer) in [
            (SATISFIABLE, "sat\n"),
            (REFUTED, "unsat\n"),
            (SATISFIABLE, "sat\n"),
        ] {
            let scope = script.replace("QF_BV)", "QF_BV)\n(push 1)\n");
            let served = last.insert(
                session
                    .serve(&extra, &scope, &Limits::default(), Pace::UNHURRIED)
                    .unwrap(),
            );
            assert_eq!(served.run.stdout, answer.as_bytes(), "{}", solver.name);
        }
        let transcript = last.unwrap().transcript.text(3);
        assert_eq!(
            (
                transcript.matches("(pop 1)").count(),
                transcript.matches("set-logic").count()
            ),
            (3, 1)
        );
        assert_eq!(
            session
                .run(&extra, &transcript, &Limits::default())
                .unwrap()
                .stdout,
            b"sat\nunsat\nsat\n"
        );
    }
}

#[test]
fn a_crash_that_needs_an_earlier_script_does_not_take_the_answer() {
    let script = "(declare-datatypes ((T 0) (U 0)) (((C (m Bool)) (D (n Int))) ((C1) (C2 (m1 T) (m2 Int)))))
        (declare-const x Int)(declare-const y T)(assert (= x 3))(assert (match y (((C w) true) ((D z) true))))(check-sat)";
    let mut session = solver("z3@4.8.7").session().unwrap();
    let runs = [(); 4].map(|()| serve(&mut session, script));
    assert!(
        runs.iter()
            .all(|served| served.run.stdout == b"sat\n" && served.run.ending == Ending::Exit(0))
    );
    assert!(runs.iter().any(|served| served.reuse_crash.is_some()));
}

#[test]
fn a_wrapper_always_gets_a_fresh_process() {
    let folder = TempDir::new().unwrap();
    for spec in [
        stand_in(&folder, "wrapped", "exec z3 \"$@\""),
        "nice z3".into(),
    ] {
        assert!(!solver(&spec).is_reusable(), "{spec}");
    }
}
