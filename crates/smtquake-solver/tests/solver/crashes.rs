//! What is a crash, what is not, and how crashes are told apart.

use std::time::Duration;

use smtquake_solver::{Crash, Ending, Limits, Needs, Reply, run};
use tempfile::tempdir;

use crate::replies::printed;
use crate::support::*;

const ABORT: Ending = Ending::Signal(6);

fn crash_in(stdout: &str, stderr: &str, ending: Ending) -> Option<Crash> {
    Reply::of(&printed(stdout, stderr, ending), &ONE_CHECK).crash
}

fn signature_of_program(flags: &str, source: &str) -> String {
    let folder = tempdir().unwrap();
    let run = run(&[compile(&folder, flags, source)], &Limits::default()).unwrap();
    solver("true")
        .read(&run, &ONE_CHECK)
        .crash
        .unwrap()
        .signature
}

#[test]
fn real_faults_are_named_by_their_site() {
    let overflow = "#include <stdlib.h>\nint poke(char *p) { return p[9]; }\nint main() { return poke(malloc(4)); }";
    assert_eq!(
        signature_of_program("-g -fsanitize=address", overflow),
        "AddressSanitizer: heap-buffer-overflow in poke"
    );
    let copy = "#include <stdlib.h>\n#include <string.h>\nchar *store(char *s) { return strcpy(malloc(1), s); }\n\
                int main(int n, char **a) { return *store(a[0]); }";
    assert_eq!(
        signature_of_program("-g -fno-builtin -fsanitize=address", copy),
        "AddressSanitizer: heap-buffer-overflow in store"
    );
    let shift = "int main(int n, char **a) { volatile int x = n << (n + 40); return 0; }";
    let signature = signature_of_program("-fsanitize=undefined", shift);
    assert!(signature.starts_with("faulty.c: shift exponent N is"));
    let assertion = "#include <assert.h>\nint main(int n, char **a) { assert(n > 1 || !a); }";
    assert_eq!(signature_of_program("", assertion), "faulty.c: n > 1 || !a");
    assert_eq!(
        signature_of_program("", "int main() { return *(volatile int *)0; }"),
        "SIGSEGV"
    );
}

#[test]
fn a_fault_has_a_stack_and_a_signal_to_oneself_has_none() {
    let stack = |flags: &str, body: &str| {
        let source = format!(
            "#include <signal.h>\n#include <string.h>\nint poke(char *p) {{ {body}; }}\nint main() {{ return poke(0); }}"
        );
        let folder = tempdir().unwrap();
        let program = solver(&compile(&folder, flags, &source));
        program
            .stack_at_fault(&[], "a file's name".as_ref(), &Limits::default())
            .unwrap()
            .join(" < ")
    };
    assert_eq!(
        [stack("-g", "return *p"), stack("", "return strlen(p)")],
        ["poke < main"; 2]
    );
    assert_eq!(
        [
            stack("", "return raise(SIGSEGV)"),
            stack("-s", "return *p"),
            stack("", "return 0")
        ],
        [""; 3]
    );
}

#[test]
fn a_signature_survives_moved_lines_and_renamed_namespaces() {
    let z3 = |file, line, text| {
        let report =
            format!("ASSERTION VIOLATION\nFile: {file}\nLine: {line}\n{text} CODE WAS REACHED.\n");
        crash_in("", &report, Ending::Exit(114)).unwrap().signature
    };
    assert_eq!(
        z3("../src/a/x.cpp", 1, "UNREACHABLE"),
        z3("/b/x.cpp", 2, "UNEXPECTED")
    );
    assert_ne!(z3("x.cpp", 1, "UNEXPECTED"), z3("y.cpp", 1, "UNEXPECTED"));

    let cvc = |function, term| {
        let report = format!(
            "Fatal failure within {function} at ./src/x.cpp:7\nInternal error detected {term}\n"
        );
        crash_in("", &report, ABORT).unwrap()
    };
    let old = cvc("void CVC4::Engine::check(std::vector<int, A>)", "(f x)");
    assert_eq!(
        old.signature,
        cvc("T<U> cvc5::internal::Engine::check() const", "(g y)").signature
    );
    assert!(!old.self_check && cvc("void smt::CheckModels::checkModel()", "").self_check);
}

#[test]
fn steps_without_a_proof_are_told_apart_by_what_cvc5_says_of_them() {
    let site = |theory: &str| {
        let report = format!(
            "Fatal failure within void Callback::finalize() at x.cpp:7\nInternal error detected The proof was \
             incomplete due to a trusted theory rewrite from theory {theory}.\n"
        );
        crash_in("", &report, ABORT).unwrap().signature
    };
    assert_eq!(
        site("THEORY_BV"),
        "incomplete proof due to a trusted theory rewrite from theory THEORY_BV"
    );
    assert_ne!(site("THEORY_BV"), site("THEORY_SETS"));
}

#[test]
fn a_wrappers_status_and_an_internal_error_are_crashes() {
    assert_eq!(
        crash_in("", "Segmentation fault\n", Ending::Exit(139))
            .unwrap()
            .signature,
        "SIGSEGV"
    );
    assert!(
        crash_in(
            "(error \"line 1 column 2: internal error\")\n",
            "",
            Ending::Exit(1)
        )
        .is_some()
    );
    assert!(crash_in("", "Failed to verify: m_ok\n", Ending::Exit(255)).is_some());
}

#[test]
fn deaths_with_another_cause_are_no_crashes() {
    let outside = [
        Ending::Signal(9),
        Ending::Signal(15),
        Ending::Signal(24),
        Ending::Exit(137),
        Ending::Exit(143),
    ];
    for ending in
        outside
            .into_iter()
            .chain([Ending::TimeLimit, Ending::MemoryLimit, Ending::Exit(1)])
    {
        assert_eq!(crash_in("", "working on it\n", ending), None, "{ending:?}");
    }
    for stderr in [
        "terminate called after throwing an instance of 'std::bad_alloc'\n",
        "GNU MP: Cannot allocate memory (size=8)\n",
        "==1==ERROR: AddressSanitizer: allocator is out of memory trying to allocate 0x1 bytes\n",
        "ASSERTION VIOLATION\nFile: x.cpp\nLine: 1\nNOT IMPLEMENTED YET!\n",
        "==1==ERROR: AddressSanitizer: requested allocation size 0xffffffffff exceeds maximum supported size\n",
        "Fatal failure within void f() at x.cpp:1\nUnimplemented code encountered\n",
        "Fatal failure within void f() at x.cpp:1\nExpected result unsat but got sat\n",
        "terminate called after throwing an instance of 'out_of_memory_error'\n",
        "a: x.c:1: f: Assertion `0 && \"not implemented\"' failed.\n",
        "cvc5 interrupted by timeout.\nglobal::totalTime = 200ms\n",
        "time limit exceeded\nAborted (core dumped)\n",
    ] {
        assert_eq!(crash_in("", stderr, ABORT), None, "{stderr}");
    }
    assert_eq!(
        crash_in("(error \"out of memory\")\n", "", Ending::Signal(11)),
        None
    );
    assert_eq!(
        crash_in(
            "(error \"unknown constant internal error\")\n",
            "",
            Ending::Exit(1)
        ),
        None
    );
    assert_eq!(
        crash_in(
            "",
            "warning: |a\n==1==ERROR: AddressSanitizer: b\n|\n",
            Ending::Exit(1)
        ),
        None
    );
}

#[test]
fn a_sanitizer_s_stack_is_read_by_its_first_frame_in_the_solver() {
    let stack = "    #0 0x4b0f89 in strcpy (/b/z3+0x4b0f89) (BuildId: b2400b)\n\
        \x20   #1 0x1 in operator delete(void*) (/b/z3+0x1) (BuildId: b2400b)\n\
        \x20   #2 0x2 in std::vector<int>::at(unsigned long) /usr/lib/llvm-19/bin/../include/c++/v1/vector:9:3\n\
        \x20   #3 0x3 in smt::context::pop(unsigned int) /b/src/smt_context.cpp:19:60\n\
        \x20   #4 0x4 in main /b/src/main.cpp:2:1\n";
    for (headline, signature) in [
        (
            "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0",
            "AddressSanitizer: SEGV in context::pop",
        ),
        (
            "/usr/include/c++/12/vector:9:3: runtime error: null pointer",
            "context::pop: null pointer",
        ),
    ] {
        assert_eq!(
            crash_in("", &format!("{headline}\n{stack}"), Ending::Exit(1))
                .map(|it| it.signature)
                .as_deref(),
            Some(signature)
        );
    }
    let stored = "AddressSanitizer: SEGV in context::pop < main";
    assert_eq!(
        smtquake_solver::present_signature(stored),
        "AddressSanitizer: SEGV in context::pop"
    );
    assert_eq!(
        smtquake_solver::present_signature("x.c: a < b"),
        "x.c: a < b"
    );
}

const REPORTS: [&str; 4] = [
    "ASSERTION VIOLATION\nFile: x.cpp\nLine: 1\n!m_out_of_memory\n",
    "a: x.c:1: f: Assertion `time_limit > 0 && !bad_alloc' failed.\n",
    "Fatal failure within void f() at x.cpp:1\nInternal error detected (g |not implemented|)\n",
    "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n    #0 0x1 in on_out_of_memory x.c:1\n",
];

#[test]
fn a_report_counts_whatever_follows_it() {
    let endings = [
        Ending::TimeLimit,
        Ending::MemoryLimit,
        Ending::OutputLimit,
        Ending::Signal(9),
        ABORT,
    ];
    for (report, ending) in REPORTS
        .into_iter()
        .flat_map(|report| endings.map(|ending| (report, ending)))
    {
        let crash = Some(crash_in("", report, ABORT).unwrap());
        let followed =
            format!("{report}\nout of memory\ncvc5 interrupted by SIGTERM.\nmore and mo");
        assert_eq!(crash_in("", &followed, ending), crash, "{ending:?}");
        assert_eq!(crash_in(&followed, "", ending), crash, "{ending:?}");
        assert_eq!(crash_in("", report, Ending::Interrupted), None);
    }
}

#[test]
fn a_report_outlives_a_real_hang_or_flood() {
    let limits = Limits {
        time: Duration::from_secs(2),
        output: 1 << 20,
        ..Limits::default()
    };
    let report = "echo 'Failed to verify: m_ok'";
    for (script, ending) in [
        (format!("{report} >&2; sleep 600"), Ending::TimeLimit),
        (format!("{report} >&2; yes"), Ending::OutputLimit),
        (
            format!("head -c 1100000 /dev/zero; {report} >&2"),
            Ending::OutputLimit,
        ),
        (
            format!("head -c 1100000 /dev/zero >&2; {report}"),
            Ending::OutputLimit,
        ),
        (format!("{report}; yes '(' >&2"), Ending::OutputLimit),
    ] {
        let run = shell(&script, &limits);
        let signature = Reply::of(&run, &ONE_CHECK)
            .crash
            .map(|crash| crash.signature);
        assert_eq!(
            (run.ending, signature.as_deref()),
            (ending, Some("Failed to verify: m_ok")),
            "{script}"
        );
    }
}

#[test]
fn an_excuse_counts_only_as_the_cause_of_this_death() {
    let remarks = [
        "WARNING: proofs are not implemented for this theory\n",
        "the time limit is 60 s\n",
        "this tactic is not implemented, falling back\n",
        "warning: the cache is out of memory\n",
        "out of memory in the cache\nstarting the search\n",
        "m_out_of_memory = 0\n",
    ];
    for remark in remarks {
        for report in REPORTS {
            let crash = Some(crash_in("", report, ABORT).unwrap());
            assert_eq!(
                crash_in("", &format!("{remark}{report}"), ABORT),
                crash,
                "{remark}"
            );
        }
        assert_eq!(crash_in("", remark, ABORT).unwrap().signature, "SIGABRT");
    }
    let fault = Ending::Signal(11);
    assert_eq!(
        crash_in("", "not implemented\n", fault).unwrap().signature,
        "SIGSEGV"
    );
    assert!(crash_in("(error \"unknown constant out of memory\")\n", "", fault).is_some());
    assert!(crash_in("(error \"out of memory\")\nsat\n", "", fault).is_some());
}

#[test]
fn real_solvers_abort_for_reasons_that_are_no_bugs() {
    let wrong_status = format!("(set-info :status unsat){SATISFIABLE}");
    let floats =
        "(set-logic QF_FP)(declare-const x Float32)(assert (fp.isNaN (fp.add RNE x x)))(check-sat)";
    let rounded = "(set-logic ALL)(assert (fp.isNaN ((_ to_fp 8 24) RNE 0.1)))(check-sat)";
    for spec in ["z3", "cvc5", "cvc4", "cvc5@1.4.2", "bitwuzla@0.10.0"] {
        for script in [&wrong_status, floats, rounded] {
            assert_eq!(
                ask(&solver(spec), Needs::default(), script, ONE_CHECK).crash,
                None,
                "{spec}"
            );
        }
    }
    let hard = "(set-logic QF_NIA)(declare-const x Int)(declare-const y Int)(declare-const z Int)\
        (assert (= (+ (* x x x) (* y y y) (* z z z)) 33))(check-sat)";
    for spec in ["cvc5", "cvc5@1.4.2"] {
        let solver = solver(spec);
        let run = solver
            .session()
            .unwrap()
            .run(&words("--tlimit=200"), hard, &Limits::default())
            .unwrap();
        let reply = solver.read(&run, &ONE_CHECK);
        assert!(matches!(run.ending, Ending::Signal(_)), "{spec}");
        assert_eq!((reply.crash, reply.rejection), (None, None), "{spec}");
    }
}
