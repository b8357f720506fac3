//! One fault has one place, however it is reached and reported, and two faults have two.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use smtquake_solver::{FaultPlace, Limits, Solver, interrupt};
use tempfile::{TempDir, tempdir};

use crate::support::*;

const PATIENT: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 1 << 30,
    output: 1 << 20,
};

/// Takes the steps that its arguments name. The last argument is a size, which stands for the input.
const FAULTY: &str = r#"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define STEP(name) if (!strcmp(step, name))
char *volatile null, buffer[1 << 16], spare_stack[1 << 16];
void (*volatile no_function)(void);
int size;
sigjmp_buf recovery;
void aborts(int s) { fputs("suffered a fault\n", stderr); abort(); }
void raises(int s) { signal(s, SIG_DFL); raise(s); }
void kills(int s) { signal(s, SIG_DFL); kill(getpid(), s); }
void returns(int s) { signal(s, SIG_DFL); }
void exits(int s) { _exit(128 + s); }
void faults(int s) { null[9] = 9; }
void recovers(int s) { siglongjmp(recovery, 1); }
void ignores(int s) {}
void catch(void (*handler)(int)) {
    sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof spare_stack }, 0);
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, 0);
}
int recurse(int n) { char text[size]; snprintf(text, size, "%d", n); return recurse(n + 1) + text[0]; }
int leap(int n) { volatile char frame[100000]; frame[0] = n; return leap(n + 1) + frame[0]; }
void *take(void *step) {
    STEP("aborts") catch(aborts);
    STEP("raises") catch(raises);
    STEP("kills") catch(kills);
    STEP("returns") catch(returns);
    STEP("exits") catch(exits);
    STEP("faults") catch(faults);
    STEP("survive") {
        catch(recovers); if (!sigsetjmp(recovery, 1)) null[7] = 7;
        catch(ignores); raise(SIGSEGV); signal(SIGSEGV, SIG_DFL);
    }
    STEP("store1") null[1] = 1;
    STEP("store2") null[2] = 2;
    STEP("copy1") memcpy(null, buffer, size);
    STEP("copy2") memcpy(null, buffer + 1, size);
    STEP("call1") no_function();
    STEP("call2") no_function();
    STEP("abort1") abort();
    STEP("abort2") abort();
    STEP("raise1") raise(SIGSEGV);
    STEP("raise2") raise(SIGSEGV);
    STEP("recurse") recurse(0);
    STEP("leap") leap(0);
    return 0;
}
void descend(int depth, char *step) { if (depth) descend(depth - 1, step); else take(step); }
int main(int count, char **words) {
    size = atoi(words[count - 1]);
    for (char **step = words + 1; *step; step++) {
        pthread_t thread;
        if (strcmp(*step, "thread")) descend(size, *step);
        else { pthread_create(&thread, 0, take, *++step); pthread_join(thread, 0); }
    }
}
"#;

fn faulty(folder: &TempDir, flags: &str) -> Solver {
    solver(&compile(folder, &format!("-s -pthread {flags}"), FAULTY))
}

/// Its body is left out of the runs by which a solver is opened, which nothing traces.
fn script(folder: &TempDir, body: &str) -> Solver {
    let body = format!("[ $1 = --version -o -p $1 ] && exit\n{body}");
    solver(&stand_in(folder, "script", &body))
}

fn place(solver: &Solver, steps: &str, size: u32) -> Option<FaultPlace> {
    solver
        .place_of_fault(&words(steps), size.to_string().as_ref(), &PATIENT)
        .unwrap()
}

fn assert_all_differ(places: &[Option<FaultPlace>]) {
    for (index, place) in places.iter().enumerate() {
        assert!(
            place.is_some() && !places[..index].contains(place),
            "number {index} of {places:?}"
        );
    }
}

#[test]
fn each_fault_of_a_stripped_program_has_its_own_place_on_any_input() {
    let linked_either_way = "store1 store2 call1 call2 abort1 abort2 raise1 raise2 recurse";
    for (flags, more) in [
        ("", "copy1 copy2"),
        ("-no-pie -fomit-frame-pointer", "copy1 copy2"),
        ("-static", ""),
    ] {
        let folder = tempdir().unwrap();
        let program = faulty(&folder, flags);
        let steps = [words(linked_either_way), words(more)].concat();
        let places = |size| Vec::from_iter(steps.iter().map(|step| place(&program, step, size)));
        assert_all_differ(&places(3));
        assert_eq!(places(3), places(5000), "{flags}");
    }
}

/// Debian's solvers bring GMP, but not its header.
#[test]
fn a_fault_in_gmps_assembly_belongs_to_its_caller() {
    let source = "#include <stdlib.h>\nlong out[999], in[999];\n\
        void __gmpn_mul(long *, long *, long, long *, long), __gmpn_copyi(long *, long *, long);\n\
        int main(int n, char **a) { long size = atoi(a[n - 1]); switch (*a[1]) {\n\
        case 'a': __gmpn_mul(out, 0, size, in, size); return 1;\n\
        case 'b': __gmpn_mul(out, in, size, 0, size); return 2;\n\
        case 'c': __gmpn_copyi(out, 0, size); return 3; } }";
    let folder = tempdir().unwrap();
    let program = solver(&compile(
        &folder,
        "-s -Wl,--no-as-needed -l:libgmp.so.10",
        source,
    ));
    let places = |size| ["a", "b", "c"].map(|step| place(&program, step, size));
    assert_all_differ(&places(1));
    for size in [2, 7, 60, 400] {
        assert_eq!(places(size), places(1), "{size}");
    }
}

#[test]
fn the_first_fault_that_is_not_survived_counts() {
    let folder = tempdir().unwrap();
    let program = faulty(&folder, "");
    for fault in ["store1", "copy1", "recurse"] {
        let plain = place(&program, fault, 9);
        assert!(plain.is_some());
        for before in [
            "aborts",
            "raises",
            "kills",
            "returns",
            "exits",
            "faults",
            "survive",
            "survive aborts",
        ] {
            assert_eq!(
                place(&program, &format!("{before} {fault}"), 9),
                plain,
                "{before} {fault}"
            );
        }
    }
    assert_eq!(
        place(&program, "survive abort1", 9),
        place(&program, "abort1", 9)
    );
    assert_eq!(
        [place(&program, "survive", 9), place(&program, "", 9)],
        [None, None]
    );
}

#[test]
fn a_thread_faults_in_the_same_place_and_all_stack_overflows_are_one() {
    let folder = tempdir().unwrap();
    let program = faulty(&folder, "");
    for (steps, same) in [
        ("thread store1", "store1"),
        ("thread abort1", "abort1"),
        ("survive aborts thread copy1", "copy1"),
        ("kills thread store2", "store2"),
        ("thread recurse", "recurse"),
        ("leap", "recurse"),
    ] {
        assert_eq!(
            place(&program, steps, 9).unwrap(),
            place(&program, same, 70).unwrap(),
            "{steps}"
        );
    }
}

#[test]
fn wrappers_do_not_change_the_place_and_callers_do_not_disturb_each_other() {
    let folder = tempdir().unwrap();
    let program = &faulty(&folder, "");
    std::thread::scope(|scope| {
        for body in [
            "exec PROGRAM $@",
            "PROGRAM $@; exit $?",
            "timeout 100 PROGRAM $@; exit $?",
            "PROGRAM $@; kill -$(($? - 128)) $$",
            "PROGRAM store2 1; cat; PROGRAM $@ & wait $!",
        ] {
            scope.spawn(move || {
                let folder = tempdir().unwrap();
                let wrapper = script(&folder, &body.replace("PROGRAM", &program.command[0]));
                for fault in ["store1", "abort1", "aborts copy1"] {
                    assert_eq!(
                        place(&wrapper, fault, 9).unwrap(),
                        place(program, fault, 9).unwrap(),
                        "{body}"
                    );
                }
            });
        }
    });
    assert_eq!(
        place(
            &script(&folder, &format!("{} $@; true", program.command[0])),
            "store1",
            9
        ),
        None
    );
}

#[test]
fn a_script_that_is_sent_a_signal_has_one_place() {
    for body in [
        "kill -SEGV $$",
        "(sleep 0.0$1; kill -SEGV $$) & while :; do :; done",
    ] {
        let folder = tempdir().unwrap();
        let script = script(&folder, body);
        assert_eq!(
            place(&script, "", 1).unwrap(),
            place(&script, "", 5).unwrap(),
            "{body}"
        );
    }
    assert_eq!(place(&script(&tempdir().unwrap(), "exit 139"), "", 1), None);
}

#[test]
fn real_crashes_are_told_apart_and_keep_their_place() {
    let gallery = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../gallery");
    let folder = tempdir().unwrap();
    let file = folder.path().join("case.smt2");
    for (release, names) in [
        (
            "cvc5@1.4.2",
            ["cvc5-piand-crash.smt2", "cvc5-pow2-crash.smt2"],
        ),
        (
            "z3@5.5.0",
            ["z3-match-crash.smt2", "z3-set-size-crash.smt2"],
        ),
    ] {
        let solver = solver(release);
        let places = |prefix: &str| {
            names.map(|name| {
                let text = fs::read_to_string(gallery.join(name)).unwrap();
                fs::write(&file, format!("{prefix}\n{text}")).unwrap();
                solver.place_of_fault(&[], &file, &PATIENT).unwrap()
            })
        };
        let small = places("");
        assert_all_differ(&small);
        assert_eq!(
            small,
            places("(set-info :source |moves what follows in memory|)"),
            "{release}"
        );
    }
}

#[test]
fn limits_hold_and_no_process_is_left() {
    let descendants =
        "setsid env -i sleep 600 >&- 2>&- & a=$!; sleep 600 & echo $$ $a $! > $0.pids";
    for (rest, limits, has_place) in [
        (
            "kill -STOP $$; kill -SEGV $$",
            PATIENT.with_time(Duration::from_secs(2)),
            false,
        ),
        ("yes; kill -SEGV $$", PATIENT, false),
        (
            "tail /dev/zero; kill -SEGV $$",
            Limits {
                memory: 64 << 20,
                ..PATIENT
            },
            false,
        ),
        ("kill -SEGV $$", PATIENT, true),
    ] {
        let folder = tempdir().unwrap();
        let script = script(&folder, &format!("{descendants}; {rest}"));
        assert_eq!(
            script
                .place_of_fault(&[], "a".as_ref(), &limits)
                .unwrap()
                .is_some(),
            has_place,
            "{rest}"
        );
        wait_until_dead(&fs::read_to_string(folder.path().join("script.pids")).unwrap());
    }
}

#[test]
fn no_traced_process_outlives_a_signal_to_us() {
    if let Some(program) = role() {
        interrupt::install();
        assert!(place(&solver(&program), "", 1).is_none() && interrupt::requested());
        return;
    }
    for signal in [Signal::KILL, Signal::INT] {
        let folder = tempdir().unwrap();
        let script = script(
            &folder,
            "setsid env -i sleep 600 & echo $$ $! > $0.new; mv $0.new $0.pids; wait",
        );
        let copy = copy_running(
            "faults::no_traced_process_outlives_a_signal_to_us",
            &script.command[0],
        )
        .spawn();
        let (copy, pids) = (copy.unwrap(), folder.path().join("script.pids"));
        wait_until("the solver starts", || pids.exists());

        kill_process(Pid::from_child(&copy), signal).unwrap();
        assert_eq!(
            copy.wait_with_output().unwrap().status.success(),
            signal == Signal::INT
        );
        wait_until_dead(&fs::read_to_string(pids).unwrap());
    }
}
