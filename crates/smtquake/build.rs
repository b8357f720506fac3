//! Puts the commit in `--version`.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .output()
        .ok()
        .filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    // Unpacked sources may lie inside another project's repository.
    let commit = git(&["ls-files", "--error-unmatch", "Cargo.toml"])
        .and_then(|_| git(&["rev-parse", "--short=12", "HEAD"]));
    let commit = commit.map(|it| format!(" ({it})")).unwrap_or_default();
    println!(
        "cargo::rustc-env=SMTQUAKE_VERSION={}{commit}",
        env!("CARGO_PKG_VERSION")
    );
    println!("cargo::rerun-if-changed=build.rs");
    let paths = ["HEAD", "logs/HEAD"]
        .into_iter()
        .filter_map(|name| git(&["rev-parse", "--git-path", name]));
    for path in paths.filter(|it| std::path::Path::new(it).exists()) {
        println!("cargo::rerun-if-changed={path}");
    }
}
