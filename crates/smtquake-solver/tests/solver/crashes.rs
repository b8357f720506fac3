//! What is a crash, what is not, and how crashes are told apart.

use smtquake_solver::{Crash, Ending, Limits, Needs, run};
use tempfile::tempdir;

use crate::replies::printed;
use crate::support::*;

const ABORT: Ending = Ending::Signal(6);

fn crash_in(stdout: &str, stderr: &str, ending: Ending) -> Option<Crash> {
    solver("true").read(&printed(stdout, stderr, ending), &ONE_CHECK).crash
}

fn signature_of_program(flags: &str, source: &str) -> String {
    let folder = tempdir().unwrap();
    let run = run(&[compile(&folder, flags, source)], &Limits::default()).unwrap();
    solver("true").read(&run, &ONE_CHECK).crash.unwrap().signature
}

#[test]
fn real_faults_are_named_by_their_site() {
    let overflow =
        "#include <stdlib.h>\nint poke(char *p) { return p[9]; }\nint main() { return poke(malloc(4)); }";
    assert_eq!(
        signature_of_program("-g -fsanitize=address", overflow),
        "AddressSanitizer: heap-buffer-overflow in poke < main"
    );
    let shift = "int main(int n, char **a) { volatile int x = n << (n + 40); return 0; }";
    assert!(signature_of_program("-fsanitize=undefined", shift).starts_with("faulty.c: shift exponent N is"));
    let assertion = "#include <assert.h>\nint main(int n, char **a) { assert(n > 1 || !a); }";
    assert_eq!(signature_of_program("", assertion), "faulty.c: n > 1 || !a");
    assert_eq!(signature_of_program("", "int main() { return *(volatile int *)0; }"), "SIGSEGV");
}

#[test]
fn a_fault_has_a_stack_and_a_signal_to_oneself_has_none() {
    let stack = |flags: &str, body: &str| {
        let source = format!(
            "#include <signal.h>\n#include <string.h>\nint poke(char *p) {{ {body}; }}\nint main() {{ return poke(0); }}"
        );
        let folder = tempdir().unwrap();
        let program = solver(&compile(&folder, flags, &source));
        program.stack_at_fault(&[], "a file's name".as_ref(), &Limits::default()).unwrap().join(" < ")
    };
    assert_eq!([stack("-g", "return *p"), stack("", "return strlen(p)")], ["poke < main"; 2]);
    assert_eq!(
        [stack("", "return raise(SIGSEGV)"), stack("-s", "return *p"), stack("", "return 0")],
        [""; 3]
    );
}

#[test]
fn a_signature_survives_moved_lines_and_renamed_namespaces() {
    let z3 = |file, line, text| {
        let report = format!("ASSERTION VIOLATION\nFile: {file}\nLine: {line}\n{text} CODE WAS REACHED.\n");
        crash_in("", &report, Ending::Exit(114)).unwrap().signature
    };
    assert_eq!(z3("../src/a/x.cpp", 1, "UNREACHABLE"), z3("/b/x.cpp", 2, "UNEXPECTED"));
    assert_ne!(z3("x.cpp", 1, "UNEXPECTED"), z3("y.cpp", 1, "UNEXPECTED"));

    let cvc = |function, term| {
        let report =
            format!("Fatal failure within {function} at ./src/x.cpp:7\nInternal error detected {term}\n");
        crash_in("", &report, ABORT).unwrap()
    };
    let old = cvc("void CVC4::Engine::check(std::vector<int, A>)", "(f x)");
    assert_eq!(old.signature, cvc("T<U> cvc5::internal::Engine::check() const", "(g y)").signature);
    assert!(!old.self_check && cvc("void smt::CheckModels::checkModel()", "").self_check);
}

#[test]
fn a_wrappers_status_and_an_internal_error_are_crashes() {
    assert_eq!(crash_in("", "Segmentation fault\n", Ending::Exit(139)).unwrap().signature, "SIGSEGV");
    assert!(crash_in("(error \"line 1 column 2: internal error\")\n", "", Ending::Exit(1)).is_some());
    assert!(crash_in("", "Failed to verify: m_ok\n", Ending::Exit(255)).is_some());
}

#[test]
fn deaths_with_another_cause_are_no_crashes() {
    let outside =
        [Ending::Signal(9), Ending::Signal(15), Ending::Signal(24), Ending::Exit(137), Ending::Exit(143)];
    for ending in outside.into_iter().chain([Ending::TimeLimit, Ending::MemoryLimit, Ending::Exit(1)]) {
        assert_eq!(crash_in("", "Failed to verify: x\n", ending), None, "{ending:?}");
    }
    for stderr in [
        "terminate called after throwing an instance of 'std::bad_alloc'\n",
        "GNU MP: Cannot allocate memory (size=8)\n",
        "==1==ERROR: AddressSanitizer: allocator is out of memory trying to allocate 0x1 bytes\n",
        "ASSERTION VIOLATION\nFile: x.cpp\nLine: 1\nNOT IMPLEMENTED YET!\n",
    ] {
        assert_eq!(crash_in("", stderr, ABORT), None, "{stderr}");
    }
    assert_eq!(crash_in("(error \"out of memory\")\n", "", Ending::Signal(11)), None);
    assert_eq!(crash_in("(error \"unknown constant internal error\")\n", "", Ending::Exit(1)), None);
    assert_eq!(crash_in("", "warning: |a\n==1==ERROR: AddressSanitizer: b\n|\n", Ending::Exit(1)), None);
}

#[test]
fn real_solvers_abort_for_reasons_that_are_no_bugs() {
    let wrong_status = format!("(set-info :status unsat){SATISFIABLE}");
    let floats = "(set-logic QF_FP)(declare-const x Float32)(assert (fp.isNaN (fp.add RNE x x)))(check-sat)";
    let rounded = "(set-logic ALL)(assert (fp.isNaN ((_ to_fp 8 24) RNE 0.1)))(check-sat)";
    for spec in ["z3", "cvc5", "cvc4", "cvc5@latest", "bitwuzla@latest"] {
        for script in [&wrong_status, floats, rounded] {
            assert_eq!(ask(&solver(spec), Needs::default(), script, ONE_CHECK).crash, None, "{spec}");
        }
    }
    let hard = "(set-logic QF_NIA)(declare-const x Int)(declare-const y Int)(declare-const z Int)\
        (assert (= (+ (* x x x) (* y y y) (* z z z)) 33))(check-sat)";
    for spec in ["cvc5", "cvc5@latest"] {
        let solver = solver(spec);
        let run = solver.session().unwrap().run(&words("--tlimit=200"), hard, &Limits::default()).unwrap();
        let reply = solver.read(&run, &ONE_CHECK);
        assert!(matches!(run.ending, Ending::Signal(_)), "{spec}");
        assert_eq!((reply.crash, reply.rejection), (None, None), "{spec}");
    }
}
