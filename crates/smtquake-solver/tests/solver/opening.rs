//! Naming a solver, detecting its family, and finding the flags that it accepts.

use std::fs;
use std::path::Path;

use smtquake_solver::{Answer, Error, Family, Limits, Needs, Plan, Solver, on_path};
use tempfile::tempdir;

use crate::support::*;

#[test]
fn solvers_on_path_are_found_with_their_versions() {
    let found = on_path();
    for family in [Family::Z3, Family::Cvc5, Family::Cvc4] {
        let solver = found.iter().find(|solver| solver.family == family).unwrap();
        assert_eq!(solver.name, family.name());
        assert!(
            solver.version.as_ref().unwrap().contains('.') && solver.command[0].starts_with('/')
        );
    }
}

#[test]
fn a_spec_gives_a_name_and_arguments() {
    let named = solver("mine=z3 smt.random_seed=3 'a b'");
    assert_eq!((&*named.name, named.family), ("mine", Family::Z3));
    assert_eq!(named.command[1..], ["smt.random_seed=3", "a b"]);
    assert_eq!(solver("z3 smt.random_seed=3").name, "z3");
    assert_eq!(solver("z3 no_such_parameter=1").family, Family::Z3);
    assert_eq!(solver("nice -n 1 cvc5").family, Family::Cvc5);
}

#[test]
fn a_wrapper_with_spaces_in_its_path_has_its_solvers_family() {
    let folder = tempdir().unwrap();
    let path = stand_in(&folder, "my cvc5", "z3 \"$@\"");
    for spec in [format!("{path} -smt2"), format!("'{path}' -smt2")] {
        let wrapper = solver(&spec);
        assert_eq!((&*wrapper.name, wrapper.family), ("my cvc5", Family::Z3));
        assert_eq!(wrapper.command, [&path, "-smt2"]);
    }
}

#[test]
fn an_unknown_command_gets_only_its_arguments_and_the_file() {
    let folder = tempdir().unwrap();
    for reaction in [
        "echo 1.2.3",
        "echo Z3 version 4.1; exit 1",
        "kill -SEGV $$",
        "sleep 600",
    ] {
        let body = format!("case $1 in --*) {reaction};; *) echo $# $1; cat $2;; esac");
        let other = solver(&format!("{} own", stand_in(&folder, "z3", &body)));
        assert_eq!(
            (other.family, &other.version),
            (Family::Other, &None),
            "{reaction}"
        );
        let flags = other.arguments(&Needs {
            incremental: true,
            strings: true,
            ..Needs::default()
        });
        assert_eq!(
            other
                .session()
                .unwrap()
                .run(&flags, "text", &Limits::default())
                .unwrap()
                .stdout,
            b"2 own\ntext"
        );
    }
}

#[test]
fn a_session_rewrites_its_file_even_if_the_solver_removes_it() {
    let folder = tempdir().unwrap();
    for body in ["cat -- $1", "cat -- $1 && rm -- $1"] {
        let mut session = solver(&stand_in(&folder, "echoes", body))
            .session()
            .unwrap();
        for script in ["a long script", "short"] {
            assert_eq!(
                session.run(&[], script, &Limits::default()).unwrap().stdout,
                script.as_bytes()
            );
        }
    }
}

#[test]
fn a_bad_spec_is_a_clear_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(matches!(
        Solver::open(file.path().to_str().unwrap()),
        Err(Error::NotExecutable(_))
    ));
    assert!(matches!(
        Solver::open("no-such-solver"),
        Err(Error::NotFound(_))
    ));
    assert!(matches!(Solver::open("z3@../x"), Err(Error::NotFound(_))));
    assert!(matches!(Solver::open("z3@new"), Err(Error::NotARelease(_))));
    for spec in ["", "name=", "=z3", "z3 'open"] {
        assert!(
            matches!(Solver::open(spec), Err(Error::BadSpec { .. })),
            "{spec}"
        );
    }
    let error = Solver::open("z3@0.0.1").unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`smtquake solvers install z3@0.0.1`")
    );
}

#[test]
fn each_build_gets_flags_that_it_accepts() {
    let needs = Needs::ALL;
    let script = "(set-logic QF_BV)(push 1)(assert false)(check-sat)(pop 1)(check-sat)";
    for spec in ["z3", "cvc5", "cvc4", "cvc5@1.4.2", "bitwuzla@0.10.0"] {
        let reply = ask(
            &solver(spec),
            needs,
            script,
            Plan {
                checks: 2,
                models: false,
            },
        );
        let answers: Vec<_> = reply.checks.iter().map(|check| check.answer).collect();
        assert_eq!(
            (answers, reply.rejection),
            (vec![Answer::Unsat, Answer::Sat], None),
            "{spec}"
        );
    }
    let sets = Needs {
        extended_sets: true,
        ..Needs::default()
    };
    assert_eq!(
        solver("cvc4").arguments(&sets),
        ["--lang=smt2", "--sets-ext"]
    );
    assert_eq!(solver("cvc5@1.4.2").arguments(&sets), ["--sets-exp"]);
    assert!(
        solver("cvc5 --no-strings-exp")
            .arguments(&Needs {
                strings: true,
                ..Needs::default()
            })
            .is_empty()
    );
}

#[test]
fn yices_is_known_by_its_banner_and_gets_only_the_flags_of_its_build() {
    let folder = tempdir().unwrap();
    let body = "case $1 in --version) echo Yices 2.6.1;; --smt2*) exit 17;; *) echo sat;; esac";
    let yices = solver(&stand_in(&folder, "solver", body));
    assert_eq!(
        (yices.family, yices.version.as_deref()),
        (Family::Yices2, Some("2.6.1"))
    );
    assert_eq!(
        yices.arguments(&Needs {
            incremental: true,
            models: true,
            ..Needs::default()
        }),
        ["--incremental"]
    );
}

#[test]
fn a_solver_that_cannot_start_is_quoted() {
    let folder = tempdir().unwrap();
    let (program, library) = linked_to_a_library(folder.path());
    fs::remove_file(library).unwrap();
    for (spec, words) in [
        (&*program, "status 127, and says: "),
        (&program, "libanswer.so"),
        ("z3 smt.no_such=1", "no_such"),
        ("cvc5 --no-such-flag", "no-such-flag"),
        ("true", "it prints nothing, and exits with status 0"),
    ] {
        let failure = solver(spec).start_failure().unwrap_or_default();
        assert!(failure.contains(words), "{spec}: {failure}");
    }
    let for_reals = stand_in(
        &folder,
        "reals",
        "grep -q QF_NRA \"$1\" && echo sat || echo '(error \"logic\")'",
    );
    for spec in [
        "z3",
        "cvc4",
        "bitwuzla@0.10.0",
        &for_reals,
        &stand_in(&folder, "crashes", "kill -SEGV $$"),
    ] {
        assert_eq!(solver(spec).start_failure(), None, "{spec}");
    }
}

/// A program that answers through a shared library beside it, which it is not told where to find.
fn linked_to_a_library(folder: &Path) -> (String, String) {
    fs::write(
        folder.join("answer.c"),
        "int puts(const char *); void answer(void) { puts(\"sat\"); }",
    )
    .unwrap();
    fs::write(
        folder.join("main.c"),
        "void answer(void); int main() { answer(); }",
    )
    .unwrap();
    let folder = folder.display();
    let build = format!(
        "cd {folder} && gcc -shared -fPIC answer.c -o libanswer.so && gcc main.c -L. -lanswer -o linked"
    );
    assert_eq!(
        shell(
            &build,
            &Limits::default().with_time(std::time::Duration::from_secs(60))
        )
        .stderr,
        b""
    );
    (format!("{folder}/linked"), format!("{folder}/libanswer.so"))
}

fn rebuild(file: &str) {
    let new = format!("{file}.new");
    fs::copy(file, &new).unwrap();
    fs::rename(new, file).unwrap();
}

#[test]
fn a_rebuilt_library_or_wrapped_program_is_noticed() {
    let folder = tempdir().unwrap();
    let here = folder.path().display();
    let (linked, library) = linked_to_a_library(folder.path());
    let fixed = compile(
        &folder,
        "-static",
        "#include <stdio.h>\nint main(int n, char **a) { getc(fopen(a[1], \"r\") ?: stdin); }",
    );
    let inner = stand_in(
        &folder,
        "inner",
        &format!("LD_LIBRARY_PATH={here} exec {linked} \"$@\""),
    );
    let (python, archive) = (format!("{here}/solve.py"), format!("{here}/solver.jar"));
    fs::write(&python, "print('sat')").unwrap();
    fs::write(&archive, "PK\x03\x04").unwrap();
    let cases = [
        (
            format!("env LD_LIBRARY_PATH={here} {linked}"),
            vec![&linked, &library],
        ),
        (
            stand_in(&folder, "outer", "exec \"${0%/*}/inner\" \"$@\""),
            vec![&inner, &linked, &library],
        ),
        (
            stand_in(&folder, "pipes", &format!("cat \"$1\" | {inner}; exit")),
            vec![&inner, &linked, &library],
        ),
        (
            stand_in(
                &folder,
                "peeks",
                &format!("grep -q x \"$1\"; {fixed} \"$@\"; exit"),
            ),
            vec![&fixed],
        ),
        (format!("python3 {python}"), vec![&python]),
        (format!("true -cp {archive}:other.jar"), vec![&archive]),
    ];
    for (spec, files) in cases {
        let mut wrapped = solver(&spec);
        for file in files {
            assert!(!wrapped.is_replaced(), "{spec}");
            rebuild(file);
            assert!(wrapped.is_replaced(), "{spec}: {file}");
            wrapped = wrapped.reopen().unwrap();
        }
    }
}

#[test]
fn what_a_wrapper_writes_is_no_rebuild() {
    let folder = tempdir().unwrap();
    let log = folder.path().join("calls.log").display().to_string();
    fs::write(&log, "earlier\n").unwrap();
    let body = "echo \"$2\" | tee -a \"$1\" >/dev/null; shift\n\
        printf '#!/bin/sh\\nexec z3 \"$@\"\\n' >\"$0.sh\"; sh \"$0.sh\" \"$@\"";
    let wrapper = solver(&format!("{} {log}", stand_in(&folder, "logs", body)));
    assert_eq!(
        ask(&wrapper, Needs::default(), SATISFIABLE, ONE_CHECK).checks[0].answer,
        Answer::Sat
    );
    assert!(!wrapper.is_replaced());
}

#[test]
fn bindings_that_do_not_state_their_version_are_opened() {
    let old = solver("cvc5@1.1.2");
    assert_eq!(
        (old.family, old.version.as_deref(), old.is_reusable()),
        (Family::Cvc5, Some("1.1.2"), true)
    );
}
