//! Commands replace only the files that they wrote, or that the user named as the output.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Lab;

const SEED: &str = "(declare-const x Int)(assert (> x 3))(assert (< x 9))(check-sat)";

fn mode(lab: &Lab, name: &str) -> u32 {
    fs::metadata(lab.path(name)).unwrap().permissions().mode() & 0o777
}

fn set_mode(lab: &Lab, name: &str, mode: u32) {
    fs::set_permissions(lab.path(name), Permissions::from_mode(mode)).unwrap();
}

/// The command fails with these words, and leaves every file as it was.
#[track_caller]
fn assert_refused(lab: &Lab, line: &str, words: &str) {
    let state = || {
        lab.shell("find . -printf '%p %y %i\\n' -type f -exec cksum {} + | sort")
            .stdout
    };
    let before = state();
    lab.run(line).assert_error(words);
    assert_eq!(state(), before, "{line}");
}

#[test]
fn generate_refuses_a_folder_in_which_it_would_replace_a_user_s_file() {
    let lab = Lab::new();
    for name in [
        "script/2.smt2",
        "witness/1.model",
        "later/2.3.model",
        "list/.smtquake-generated",
        "target",
    ] {
        lab.write(name, SEED);
    }
    for (folder, target) in [("link", "../target"), ("dangling", "../absent")] {
        fs::create_dir(lab.path(folder)).unwrap();
        symlink(target, lab.path(folder).join("1.smt2")).unwrap();
    }
    for (folder, words) in [
        ("script", "script/2.smt2: `generate` has no record"),
        ("witness", "witness/1.model"),
        ("later", "later/2.3.model"),
        ("list", "did not write it"),
        ("link", "it is a link"),
        ("dangling", "it is a link"),
    ] {
        assert_refused(&lab, &format!("generate --count 3 --out {folder}"), words);
    }
    assert_eq!(lab.run("generate --count 2 --out script").code, 0);
    assert_eq!(lab.read("script/2.smt2"), SEED);
}

#[test]
fn generate_replaces_its_own_cases_until_they_are_edited_or_are_seeds() {
    let lab = Lab::new();
    for (seed, count) in [(1, 3), (2, 1), (3, 3)] {
        assert_eq!(
            lab.run(&format!(
                "generate --count {count} --rng-seed {seed} --out cases"
            ))
            .code,
            0
        );
    }
    lab.run("generate --count 3 --rng-seed 3 --out fresh");
    assert_eq!(lab.shell("diff -r cases fresh").code, 0);

    symlink("cases/1.smt2", lab.path("seed.smt2")).unwrap();
    for seeds in ["cases", "seed.smt2"] {
        assert_refused(
            &lab,
            &format!("generate {seeds} --count 3 --out cases"),
            "it is a seed",
        );
    }
    lab.write(
        "cases/2.smt2",
        lab.read("cases/2.smt2") + "; look at this one",
    );
    assert_refused(
        &lab,
        "generate --count 3 --out cases",
        "cases/2.smt2: it was edited",
    );
}

#[test]
fn reduce_replaces_only_its_own_witness() {
    let lab = Lab::new();
    lab.flipping_solver();
    lab.write("in.smt2", SEED);
    let line = |out: &str| format!("reduce in.smt2 {out} --solver ./flip --max-calls 5");
    lab.write("other.model", "((define-fun x () Int 4))");
    assert_refused(&lab, &line("other.smt2"), "will not replace other.model");
    symlink("other.model", lab.path("linked.model")).unwrap();
    assert_refused(&lab, &line("linked.smt2"), "it is a link");

    assert_eq!(
        [
            lab.run(&line("out.smt2")).code,
            lab.run(&line("out.smt2")).code
        ],
        [0, 0]
    );
    assert_eq!(
        lab.run("eval out.smt2 --model out.model --json").json()["value"],
        "true"
    );
    assert_refused(&lab, &line("out.small"), "will not replace out.model");
    lab.write(
        "out.model",
        format!("; mine now\n{}", lab.read("out.model")),
    );
    assert_refused(&lab, &line("out.smt2"), "will not replace out.model");
}

#[test]
fn reduce_replaces_no_program() {
    let lab = Lab::new();
    lab.write("in.smt2", SEED);
    lab.stand_in("run.sh", "z3 \"$1\"");
    lab.write("not-executable.sh", lab.read("run.sh"));
    lab.write("plain", "z3 \"$1\"");
    fs::copy("/bin/true", lab.path("solver.smt2")).unwrap();
    assert_refused(
        &lab,
        "reduce in.smt2 plain sh plain",
        "would change the input plain",
    );
    assert_refused(
        &lab,
        "reduce in.smt2 plain --solver 'sh plain'",
        "would change the input plain",
    );
    set_mode(&lab, "plain", 0o755);
    for rest in [
        "./run.sh",
        "./run.sh true",
        "not-executable.sh true",
        "./plain true",
        "solver.smt2 true",
    ] {
        assert_refused(&lab, &format!("reduce in.smt2 {rest}"), "it is a program");
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_private_input_stays_private() {
    let lab = Lab::new();
    lab.flipping_solver();
    lab.write("in.smt2", SEED);
    set_mode(&lab, "in.smt2", 0o644);
    lab.stand_in("looks", r#"stat -c %a "${1%/*}" > folder-mode"#);
    for kept in [0o600, 0o640, 0o664, 0o755] {
        lab.write("out.smt2", "old");
        set_mode(&lab, "out.smt2", kept);
        assert_eq!(
            lab.run("reduce --max-calls 5 in.smt2 out.smt2 ./looks")
                .code,
            0
        );
        assert_eq!(
            (mode(&lab, "out.smt2"), &*lab.read("folder-mode")),
            (kept, "700\n")
        );
    }

    set_mode(&lab, "out.smt2", 0o600);
    lab.run("reduce in.smt2 out.smt2 --solver ./flip --max-calls 5");
    set_mode(&lab, "in.smt2", 0o600);
    lab.run("reduce in.smt2 new.smt2 --solver ./flip --max-calls 5");
    lab.run("generate in.smt2 --count 1 --out cases");
    assert_eq!(
        ["out.model", "new.smt2", "new.model", "cases/0.smt2"].map(|name| mode(&lab, name)),
        [0o600; 4]
    );
}

#[test]
fn a_build_in_a_git_hook_leaves_the_user_s_checkout_alone() {
    let lab = Lab::new();
    lab.write("in.smt2", SEED);
    lab.stand_in("repo/solver", "exec z3 \"$@\"");
    lab.shell(
        "cd repo && git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm a",
    );
    lab.write("repo/draft", "mine");
    let mut command = lab.command(
        "bisect in.smt2 --git repo --build 'git clean -fd' --solver ./solver --cache cache",
    );
    command
        .env("GIT_DIR", lab.path("repo/.git"))
        .env("GIT_WORK_TREE", lab.path("repo"));
    assert_eq!(command.output().unwrap().status.code(), Some(0));
    assert_eq!(lab.read("repo/draft"), "mine");
}
