//! Reading answers, models and rejections.

use std::time::Duration;

use smtquake_solver::Answer::{Sat, Unknown, Unsat};
use smtquake_solver::{Answer, Ending, Needs, Plan, Reply, Run};

use crate::support::*;

const SOLVERS: [&str; 7] = [
    "z3",
    "z3@4.8.7",
    "z3@5.5.0",
    "cvc5",
    "cvc5@1.4.2",
    "cvc4",
    "bitwuzla@0.10.0",
];
const START: &str = "(set-option :produce-models true)(set-logic QF_BV)";

pub fn printed(stdout: &str, stderr: &str, ending: Ending) -> Run {
    Run {
        stdout: stdout.into(),
        stderr: stderr.into(),
        ending,
        wall: Duration::ZERO,
        cpu: Duration::ZERO,
    }
}

fn answers(reply: &Reply) -> Vec<(Answer, bool)> {
    let checks = reply.checks.iter();
    checks.map(|check| (check.answer, check.trusted)).collect()
}

#[test]
fn symbols_in_a_model_are_neither_answers_nor_crashes() {
    let symbol = "|)\nunsat\nFailed to verify: x\n==1==ERROR: AddressSanitizer: y\n|";
    let script =
        format!("{START}(declare-fun {symbol} () Bool)(assert {symbol})(check-sat)(get-model)");
    for spec in SOLVERS {
        let reply = ask(
            &solver(spec),
            Needs::default(),
            &script,
            Plan {
                checks: 1,
                models: true,
            },
        );
        assert_eq!(answers(&reply), [(Sat, true)], "{spec}");
        assert!(
            reply.checks[0].model.as_ref().unwrap().contains(symbol),
            "{spec}"
        );
        assert_eq!((reply.rejection, reply.crash), (None, None), "{spec}");
    }
}

#[test]
fn a_missing_model_after_unsat_is_no_rejection() {
    let script =
        format!("{START}(push 1)(assert false)(check-sat)(get-model)(pop 1)(check-sat)(get-model)");
    for spec in SOLVERS {
        let needs = Needs {
            incremental: true,
            ..Needs::default()
        };
        let reply = ask(
            &solver(spec),
            needs,
            &script,
            Plan {
                checks: 2,
                models: true,
            },
        );
        assert_eq!(answers(&reply), [(Unsat, true), (Sat, true)], "{spec}");
        assert!(
            reply.rejection.is_none()
                && reply.checks[0].model.is_none()
                && reply.checks[1].model.is_some()
        );
    }
}

#[test]
fn no_answer_after_a_rejected_command_is_trusted() {
    for bad in ["model", "|a\")\nFailed to verify: x\nb|", "(f \"x\"\"\")"] {
        let script = format!(
            "{START}(assert false)(check-sat)(get-model)(assert {bad})(check-sat)(get-model)"
        );
        for spec in SOLVERS {
            let needs = Needs {
                incremental: true,
                ..Needs::default()
            };
            let reply = ask(
                &solver(spec),
                needs,
                &script,
                Plan {
                    checks: 2,
                    models: true,
                },
            );
            let expected = [(Unsat, true), (Unsat, false)];
            assert_eq!(
                answers(&reply),
                expected[..if spec.starts_with("z3") { 2 } else { 1 }],
                "{spec} {bad}"
            );
            assert!(
                reply.rejection.is_some() && reply.crash.is_none(),
                "{spec} {bad}"
            );
        }
    }
    let unsupported = ask(
        &solver("z3"),
        Needs::default(),
        "(set-logic NO_SUCH)(check-sat)",
        ONE_CHECK,
    );
    assert_eq!(answers(&unsupported), [(Sat, false)]);
}

#[test]
fn a_model_keeps_its_comments() {
    let script = "(set-option :produce-models true)(set-logic QF_UF)(declare-sort U 0)(declare-const u U)\
        (check-sat)(get-model)";
    let reply = ask(
        &solver("cvc5"),
        Needs::default(),
        script,
        Plan {
            checks: 1,
            models: true,
        },
    );
    let model = reply.checks[0].model.as_ref().unwrap();
    assert!(model.contains("; cardinality of U is 1"));
}

#[test]
fn odd_output_is_read_with_caution() {
    let any = solver("true");
    let read = |stdout, stderr, ending| {
        any.read(
            &printed(stdout, stderr, ending),
            &Plan {
                checks: 2,
                models: true,
            },
        )
    };
    let done = Ending::Exit(0);
    assert_eq!(answers(&read("unsat", "", done)), [(Unsat, true)]);
    assert_eq!(
        answers(&read("it's \"sat |\n) \r\nunknown\r\nsat\r\n", "", done)),
        [(Unknown, true), (Sat, true)]
    );
    assert_eq!(
        answers(&read("sat\n", "[error] bad sort\n", done)),
        [(Sat, false)]
    );
    assert_eq!(
        answers(&read("sat\nsat\nunsat\n", "", done)),
        [(Sat, false), (Sat, false)]
    );
    assert_eq!(answers(&read("timeout\nsat\n", "", done)), [(Sat, false)]);
    assert_eq!(answers(&read("sat", "", Ending::OutputLimit)), []);
    assert_eq!(read("timeout\n", "", Ending::Exit(102)), Reply::default());
    assert_eq!(
        read("", "no such flag\n", Ending::Exit(2))
            .rejection
            .unwrap(),
        "exit status 2: no such flag"
    );

    let cut = read("sat\n(\n(define-fun |a\nunsat\n", "", Ending::TimeLimit);
    assert_eq!(
        (answers(&cut), &cut.checks[0].model),
        (vec![(Sat, true)], &None)
    );

    let checked = read(
        "sat\n(error \"line 1 column 2: an invalid model was generated\")\n()\nsat\n",
        "",
        done,
    );
    assert_eq!(answers(&checked), [(Sat, true), (Sat, true)]);
    assert!(checked.checks[0].self_check_failed && !checked.checks[1].self_check_failed);
    assert_eq!(checked.checks[0].model.as_deref(), Some("()"));
}

#[test]
fn any_mix_of_fragments_is_read_within_the_plan() {
    let fragments = "(~)~\"~|~\\~;~\n~sat\n~(error \"~\")\n~é~ ~(error~Fatal failure within ~ at ~<~>~::~#0 ~ in ~\
        ==1==ERROR: ASanitizer: ~ASSERTION VIOLATION\n~File: ~Line: ~a:1: runtime error: ";
    let fragments: Vec<_> = fragments.split('~').collect();
    let any = solver("true");
    let mut state = 1_u64;
    for round in 0..20_000 {
        let mut next = || {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            fragments[(state >> 33) as usize % fragments.len()]
        };
        let text: String = (0..round % 24).map(|_| next()).collect();
        let ending = [Ending::Signal(6), Ending::Exit(1), Ending::TimeLimit][round % 3];
        let reply = any.read(
            &printed(&text, &text, ending),
            &Plan {
                checks: 1,
                models: true,
            },
        );
        let blames_signal = reply
            .crash
            .is_some_and(|crash| crash.signature == "SIGABRT");
        assert!(
            reply.checks.len() <= 1 && (ending == Ending::Signal(6) || !blames_signal),
            "{text:?}"
        );
    }
}

#[test]
fn z3s_own_model_check_is_no_rejection() {
    // Without extensionality z3 lets two arrays differ though all their elements agree.
    let script = "(declare-const a (Array Bool Bool))(declare-const b (Array Bool Bool))\
        (assert (= (select a true) (select b true)))(assert (= (select a false) (select b false)))\
        (assert (distinct a b))(check-sat)(get-model)";
    let z3 = solver("z3 model_validate=true smt.array.extensional=false");
    let reply = ask(
        &z3,
        Needs::default(),
        script,
        Plan {
            checks: 1,
            models: true,
        },
    );
    assert_eq!(
        (answers(&reply), &reply.rejection),
        (vec![(Sat, true)], &None)
    );
    assert!(reply.checks[0].self_check_failed && reply.checks[0].model.is_some());
}
