use serde_json::Value;

use crate::support::Lab;

/// Runs shell lines beside a real Slurm. `state T S` waits until task T, or `merge`, is in state S.
fn on_slurm(lab: &Lab, lines: &str) {
    let program = env!("CARGO_BIN_EXE_smtquake");
    let slurm = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/slurm");
    let prelude = r#"set -eux
        until_() { for _ in $(seq 900); do "$@" && return; sleep 0.2; done; smtquake cluster status run; tail run/logs/*; exit 1; }
        shows() { smtquake cluster status run | grep -Eq "$1"; }
        state() { until_ shows "^$1 +$2"; }
        job() { sed -n 's/.*"array_job": "\(.*\)".*/\1/p' run/cluster.json; }"#;
    lab.flipping_solver();
    lab.stand_in(
        "steps",
        &format!("smtquake() {{ '{program}' \"$@\"; }}\n{prelude}\n{lines}"),
    );
    let output = lab.shell(&format!("'{slurm}' ./steps"));
    assert_eq!(
        output.code,
        0,
        "{}\n{}",
        output.stdout,
        output
            .stderr
            .lines()
            .filter(|it| !it.starts_with('+'))
            .collect::<Vec<_>>()
            .join("\n")
    );
}

fn status(lab: &Lab) -> Value {
    serde_json::from_str(&lab.read("status.json")).unwrap()
}

#[test]
fn an_array_with_a_killed_and_a_requeued_task_ends_in_one_report() {
    let lab = Lab::new();
    lab.write(
        "smtquake.toml",
        "solver = './flip'\nstrategy = 'storm'\nlayer = 'none'\nno-reduce = true",
    );
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(assert (or (< a 2) (> a 7)))",
    );
    on_slurm(
        &lab,
        r#"smtquake cluster submit run --tasks 4 -- seed.smt2 --time 20s
        if smtquake cluster submit run --tasks 4 -- seed.smt2 --time 20s; then exit 1; fi
        until_ shows '^2 +running +[1-9][0-9]* +[1-9]'
        scancel --batch --signal=KILL "$(job)_2"
        until_ shows '^3 +running +[1-9]'
        scontrol requeue "$(job)_3"
        state merge done
        smtquake cluster status run --json > status.json"#,
    );
    let status = status(&lab);
    let tasks = status["tasks"].as_array().unwrap();
    assert_eq!(
        tasks.iter().map(|task| &task["state"]).collect::<Vec<_>>(),
        ["done", "stopped", "done", "done"]
    );
    assert_eq!(
        status["merge"]["tests"],
        tasks
            .iter()
            .map(|task| task["tests"].as_u64().unwrap())
            .sum::<u64>()
    );
    let requeued: Value = serde_json::from_str(&lab.read("run/tasks/3/campaign.json")).unwrap();
    assert_eq!(requeued["totals"]["runs"], 2);
    let page = lab.read("run/report/index.html");
    for task in 1..=4 {
        let bugs = lab.run(&format!("bugs run/tasks/{task} --json")).json();
        assert!(page.contains(bugs[0]["id"].as_str().unwrap()));
    }
}

#[test]
fn cancelled_tasks_are_still_merged() {
    let lab = Lab::new();
    on_slurm(
        &lab,
        r#"smtquake cluster submit run --tasks 2 -- --solver ./flip --time 1h --no-reduce
        until_ shows '^1 +running +[1-9][0-9]* +[1-9]'
        smtquake cluster cancel run
        state merge done
        smtquake cluster status run --json > status.json"#,
    );
    assert_eq!(status(&lab)["tasks"][0]["state"], "stopped");
    assert!(status(&lab)["merge"]["bugs"].as_u64() > Some(0));
}

#[test]
fn a_wrong_submission_is_refused_before_it_reaches_slurm() {
    let lab = Lab::new();
    lab.run("cluster submit run --tasks 2 -- --solver z3")
        .assert_error("a task has to end");
    lab.run("cluster submit run --tasks 2 -- --solver gone --time 1m")
        .assert_error("was not found");
    lab.run("cluster submit run --tasks 2 -- --tiem 1m")
        .assert_error("--tiem");
    lab.run("cluster status run")
        .assert_error("nothing was submitted");
    assert!(!lab.path("run").exists());
}

/// A real Slurm hides nothing from the user who runs it, so stand-ins play a hidden partition.
#[test]
fn jobs_are_seen_in_a_hidden_partition_and_the_folder_keeps_a_user_s_secrets_and_files() {
    let lab = Lab::new();
    lab.stand_in("bin/sbatch", "cat > /dev/null; echo 7");
    lab.stand_in(
        "bin/squeue",
        r#"case " $* $SQUEUE_STATES" in *" --all "*" ") echo 7 1 RUNNING;; esac"#,
    );
    lab.stand_in(
        "bin/scancel",
        r#"[ -n "$SCANCEL_PARTITION" ] || echo "$1" > cancelled"#,
    );
    let cluster = |words: &str| {
        let environment = r#"PATH="$PWD/bin:$PATH" SQUEUE_STATES=pending SCANCEL_PARTITION=short"#;
        lab.shell(&format!(
            "{environment} '{}' cluster {words}",
            env!("CARGO_BIN_EXE_smtquake")
        ))
    };
    let submit = || cluster("submit run --tasks 1 -- --solver 'env KEY=secret z3' --time 1m");
    assert_eq!(submit().code, 0);
    assert_eq!(lab.shell("stat -c %a run/cluster.json").stdout, "600\n");
    assert_eq!(
        cluster("status run --json").json()["tasks"][0]["state"],
        "running"
    );
    submit().assert_error("still in the queue");
    cluster("cancel run");
    assert_eq!(lab.read("cancelled"), "7\n");

    lab.stand_in("bin/squeue", "");
    lab.write("run/done", "bugs that I have filed");
    submit().assert_error("will not replace");
    assert_eq!(lab.read("run/done"), "bugs that I have filed");
}
