//! What the tests share: stand-in programs, real solvers, and copies of the test program.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use smtquake_solver::{Limits, Needs, Plan, Reply, Run, Solver, releases, run};
use tempfile::TempDir;

pub const SATISFIABLE: &str = "(set-logic QF_BV)(declare-fun b () Bool)(assert b)(check-sat)";
pub const ONE_CHECK: Plan = Plan {
    checks: 1,
    models: false,
};

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

pub fn shell(script: &str, limits: &Limits) -> Run {
    run(&["/bin/sh".into(), "-c".into(), script.into()], limits).unwrap()
}

/// Opens a solver, and first installs it if it is a release.
pub fn solver(spec: &str) -> Solver {
    if spec.contains('@') {
        releases::install(spec).unwrap();
    }
    Solver::open(spec).unwrap()
}

pub fn ask(solver: &Solver, needs: Needs, script: &str, plan: Plan) -> Reply {
    let run = solver
        .session()
        .unwrap()
        .run(&solver.arguments(&needs), script, &Limits::default())
        .unwrap();
    solver.read(&run, &plan)
}

pub fn stand_in(folder: &TempDir, name: &str, body: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path.to_str().unwrap().to_owned()
}

pub fn compile(folder: &TempDir, flags: &str, source: &str) -> String {
    let (file, program) = (folder.path().join("faulty.c"), folder.path().join("faulty"));
    fs::write(&file, source).unwrap();
    let status = Command::new("gcc")
        .args(words(flags))
        .arg(&file)
        .arg("-o")
        .arg(&program)
        .status()
        .unwrap();
    assert!(status.success());
    program.to_str().unwrap().to_owned()
}

/// A copy of this program that runs one test, for what touches the environment or signals.
/// The test finds `argument` with [`role`].
pub fn copy_running(test: &str, argument: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", test, "--nocapture"])
        .env("TEST_ROLE", argument)
        .stdout(Stdio::piped());
    command
}

pub fn role() -> Option<String> {
    std::env::var("TEST_ROLE").ok()
}

pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn wait_until_dead(pids: &str) {
    assert!(!pids.trim().is_empty());
    for pid in pids.split_whitespace() {
        let status = Path::new("/proc").join(pid).join("stat");
        wait_until("a process ends", || {
            !fs::read_to_string(&status).is_ok_and(|text| !text.contains(") Z "))
        });
    }
}
