//! A campaign with one bug whose trigger is a given script. `fuzz` would drop its names, queries and tactics.

use std::fs;

use serde_json::{Value, json};
use smtquake_solver::{Solver, releases};

use crate::support::Lab;

pub const ID: &str = "0123456789ab";

/// The program's path, then its flags. A release is installed first.
pub fn command(solver: &str) -> String {
    shlex::try_join(open(solver).command.iter().map(String::as_str)).unwrap()
}

fn open(solver: &str) -> Solver {
    let program = solver.split(' ').next().unwrap();
    if program.contains('@') {
        releases::install(program).unwrap();
    }
    Solver::open(solver).unwrap()
}

/// Makes the campaign `out` of what `check` finds, and gives that finding.
pub fn store(lab: &Lab, solver: &str, script: &str, witness: Option<&str>) -> Value {
    let folder = format!("out/bugs/{ID}");
    lab.write(&format!("{folder}/trigger-1.smt2"), script);
    if let Some(witness) = witness {
        lab.write(&format!("{folder}/trigger-1.model"), witness);
    }
    let checked = lab
        .run(&format!(
            "check {folder}/trigger-1.smt2 --solver '{solver}' --json"
        ))
        .json();
    let finding = checked["findings"][0].clone();
    assert!(finding["proved"] == true, "{checked}");
    let flags = finding["needed_flags"].as_array().into_iter().flatten();
    let flags = Vec::from_iter(flags.filter_map(Value::as_str)).join(" ");
    lab.shell(&format!(
        "cd {folder} && exec {} {flags} trigger-1.smt2 > trigger-1.out 2>&1",
        command(solver)
    ));

    let solver = open(solver);
    let mut trigger = json!({
        "name": "trigger-1", "bytes": script.len(), "family": solver.family.name(), "release": solver.version,
        "command": solver.command, "has_witness": witness.is_some(),
    });
    trigger
        .as_object_mut()
        .unwrap()
        .extend(finding.as_object().unwrap().clone());
    lab.write(
        &format!("{folder}/bug.json"),
        json!({ "id": ID, "count": 1, "triggers": [trigger] }).to_string(),
    );
    lab.write("out/campaign.json", r#"{"version": 1}"#);
    finding
}

/// Writes the report of `out`, and gives the folder of its only bug.
pub fn report(lab: &Lab) -> String {
    let output = lab.run("report out --json");
    let reports = output.json()["reports"].as_array().unwrap().clone();
    assert!(output.code == 0 && reports.len() == 1, "{output:?}");
    let path = reports[0].as_str().unwrap().strip_suffix("/report.md");
    path.unwrap().to_owned()
}

pub fn read_if_there(lab: &Lab, name: &str) -> Option<String> {
    fs::read_to_string(lab.path(name)).ok()
}
