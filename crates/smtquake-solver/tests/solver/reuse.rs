//! One process for many scripts.

use std::time::Duration;

use smtquake_solver::{Answer, Ending, Limits, Pace, Plan, Served, Session};
use tempfile::TempDir;

use crate::support::{ONE_CHECK, SATISFIABLE, solver, stand_in};

const SOLVERS: [&str; 7] = ["z3", "z3@4.8.7", "z3@latest", "cvc5", "cvc4", "cvc5@latest", "bitwuzla@latest"];
const REFUTED: &str = "(set-logic QF_BV)(declare-fun b () Bool)(assert (and b (not b)))(check-sat)";
const FACTORING: &str = "(set-logic QF_BV)(declare-const a (_ BitVec 64))(declare-const b (_ BitVec 64))
    (assert (= (bvmul ((_ zero_extend 64) a) ((_ zero_extend 64) b)) (_ bv170141183460469231731687303715884105727 128)))
    (check-sat)";

fn serve(session: &mut Session, script: &str) -> Served {
    session.serve(&[], script, &Limits::default(), Pace { statistics: true, ..Pace::UNHURRIED }).unwrap()
}

#[test]
fn a_reused_process_prints_what_a_fresh_one_does() {
    let long = format!("{}{SATISFIABLE}", "; more than a pipe holds\n".repeat(5000));
    for solver in SOLVERS.map(solver) {
        let mut session = solver.session().unwrap();
        let scripts = [SATISFIABLE, REFUTED, &long, REFUTED];
        let fresh = scripts.map(|script| session.run(&[], script, &Limits::default()).unwrap().stdout);
        let mut counters = 0;
        for round in 0..40 {
            let served = serve(&mut session, scripts[round % 4]);
            assert_eq!(served.run.stdout, fresh[round % 4], "{}", solver.name);
            assert_eq!(served.earlier.scripts(), round, "{}", solver.name);
            counters += served.counters.len();
        }
        assert!(counters > 0, "{}", solver.name);
    }
}

#[test]
fn a_time_out_or_a_refusal_leaves_the_next_script_unharmed() {
    for solver in SOLVERS.map(solver) {
        let mut session = solver.session().unwrap();
        let hurried = Pace { patience: Duration::from_millis(20), statistics: false };
        assert_eq!(session.serve(&[], FACTORING, &Limits::default(), hurried).unwrap().run.ending, Ending::TimeLimit);
        let refused = serve(&mut session, "(set-logic QF_BV)(assert nothing)(check-sat)");
        assert!(solver.read(&refused.run, &ONE_CHECK).rejection.is_some(), "{}", solver.name);
        let reply = solver.read(&serve(&mut session, REFUTED).run, &ONE_CHECK);
        assert!(reply.checks[0].trusted && reply.checks[0].answer == Answer::Unsat, "{}", solver.name);
    }
}

#[test]
fn options_and_incremental_mode_do_not_leak() {
    let z3 = solver("z3");
    let mut session = z3.session().unwrap();
    let asked = "(get-option :smt.random_seed)";
    for setter in ["(set-option :smt.random_seed 7)\n", "(set-logic ALL)(set-option :smt.random_seed 7)"] {
        for _ in 0..3 {
            assert_eq!(serve(&mut session, &format!("{setter}{asked}")).run.stdout, b"7\n");
            assert_eq!(serve(&mut session, asked).run.stdout, b"0\n");
        }
    }
    let cvc5 = solver("cvc5");
    let (mut session, twice) = (cvc5.session().unwrap(), format!("{SATISFIABLE}(check-sat)"));
    let plan = Plan { checks: 2, models: false };
    assert!(cvc5.read(&serve(&mut session, &twice).run, &plan).rejection.is_some());
    let allowed = session.serve(&["--incremental".into()], &twice, &Limits::default(), Pace::UNHURRIED).unwrap();
    assert_eq!(cvc5.read(&allowed.run, &plan).checks.len(), 2);
}

#[test]
fn a_wrapper_always_gets_a_fresh_process() {
    let folder = TempDir::new().unwrap();
    for spec in [stand_in(&folder, "wrapped", "exec z3 \"$@\""), "nice z3".into()] {
        assert!(!solver(&spec).is_reusable(), "{spec}");
    }
}
