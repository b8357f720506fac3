//! Limits, and the promise that no process outlives its run or us.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use smtquake_solver::{Ending, Limits, Solver, interrupt, run};
use tempfile::tempdir;

use crate::support::*;

const PATIENT: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 128 << 20,
    output: 1 << 20,
};

#[test]
fn output_and_endings_are_reported() {
    let run = shell("echo out; echo err >&2; cat; ulimit -c; exit 3", &PATIENT);
    assert_eq!(
        (&run.stdout[..], &run.stderr[..], run.ending),
        (&b"out\n0\n"[..], &b"err\n"[..], Ending::Exit(3))
    );
    assert_eq!(shell("kill -SEGV $$", &PATIENT).ending, Ending::Signal(11));
    assert!(
        shell("i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done", &PATIENT).cpu > Duration::ZERO
    );
}

#[test]
fn a_command_that_cannot_start_is_an_error() {
    assert!(run(&[], &PATIENT).is_err());
    assert!(run(&words("/no/such/program"), &PATIENT).is_err());
}

#[test]
fn a_time_limit_ends_every_descendant() {
    let script =
        "trap '' TERM; sleep 600 & echo $!; setsid sleep 600 & echo $! $$; exec >&- 2>&-; wait";
    let run = shell(script, &PATIENT.with_time(Duration::from_secs(2)));
    assert_eq!(run.ending, Ending::TimeLimit);
    wait_until_dead(&String::from_utf8_lossy(&run.stdout));
}

#[test]
fn the_leaders_exit_ends_every_descendant() {
    let run = shell(
        "sleep 600 & echo $!; setsid sleep 600 & echo $!; sleep 0.2",
        &PATIENT,
    );
    assert_eq!(run.ending, Ending::Exit(0));
    wait_until_dead(&String::from_utf8_lossy(&run.stdout));
}

#[test]
fn output_is_kept_up_to_the_limit() {
    let flood = shell("yes & yes >&2", &PATIENT);
    let past_limit = flood.stdout.len() + flood.stderr.len() - (1 << 20);
    assert!(
        flood.ending == Ending::OutputLimit && past_limit <= 64 << 10,
        "{past_limit}"
    );
    let exact = shell("head -c 1048576 /dev/zero", &PATIENT);
    assert_eq!(
        (exact.ending, exact.stdout.len()),
        (Ending::Exit(0), 1 << 20)
    );
}

#[test]
fn the_memory_limit_counts_resident_memory_of_all_descendants() {
    let folder = tempdir().unwrap();
    let source = "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n\
        int main(int n, char **a) { size_t size = (size_t)atoi(a[1]) << 20; char *p = malloc(size);\
        memset(p, 1, size); sleep(atoi(a[2])); free(p); return 0; }";
    let hog = compile(&folder, "-fsanitize=address", source);
    // AddressSanitizer reserves terabytes of address space.
    assert_eq!(
        shell(&format!("{hog} 8 1"), &PATIENT).ending,
        Ending::Exit(0)
    );
    assert_eq!(
        shell(&format!("{hog} 70 600 & {hog} 70 600"), &PATIENT).ending,
        Ending::MemoryLimit
    );
    assert_eq!(
        shell(&format!("({hog} 200 600 &); sleep 600"), &PATIENT).ending,
        Ending::MemoryLimit
    );
    assert_eq!(
        shell(&format!("timeout 600 {hog} 200 600; true"), &PATIENT).ending,
        Ending::MemoryLimit
    );
}

#[test]
fn threads_get_their_own_output() {
    std::thread::scope(|scope| {
        for thread in 0..6 {
            scope.spawn(move || {
                for turn in 0..30 {
                    let run = shell(&format!("echo {thread} {turn}"), &PATIENT);
                    assert_eq!(run.stdout, format!("{thread} {turn}\n").as_bytes());
                }
            });
        }
    });
}

#[test]
fn nothing_outlives_a_signal_to_us() {
    if let Some(program) = role() {
        interrupt::install();
        let run = Solver::open(&program)
            .unwrap()
            .session()
            .unwrap()
            .run(&[], SATISFIABLE, &PATIENT)
            .unwrap();
        assert!(run.ending == Ending::Interrupted && interrupt::requested());
        return;
    }
    for signal in [Signal::KILL, Signal::INT, Signal::TERM] {
        let (folder, scratch) = (tempdir().unwrap(), tempdir().unwrap());
        // One child drops the mark in its environment and one leaves the group.
        let body = "[ -f $1 ] || exit; env -i sleep 600 & a=$!; setsid sleep 600 &\n\
            sleep 0.2; echo $$ $a $! > $0.new; mv $0.new $0.pids; wait";
        let program = stand_in(&folder, "forks", body);
        let mut copy = copy_running("processes::nothing_outlives_a_signal_to_us", &program);
        let copy = copy.env("TMPDIR", scratch.path()).spawn().unwrap();
        let pids = folder.path().join("forks.pids");
        wait_until("the solver starts", || pids.exists());

        kill_process(Pid::from_child(&copy), signal).unwrap();
        assert_eq!(
            copy.wait_with_output().unwrap().status.success(),
            signal != Signal::KILL
        );
        wait_until_dead(&fs::read_to_string(pids).unwrap());
        wait_until("the script is removed", || {
            fs::read_dir(scratch.path()).unwrap().next().is_none()
        });
    }
}
