//! The crates' order in `docs/architecture.md`.

use std::fs;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn a_crate_depends_only_on_those_below_it_and_only_the_first_knows_the_terminal() {
    let page = fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let order: Vec<&str> = rows.filter(|name| name.starts_with("smtquake")).collect();
    assert_eq!(
        order.len(),
        fs::read_dir(format!("{ROOT}/crates")).unwrap().count()
    );
    for (position, name) in order.iter().enumerate().skip(1) {
        let manifest = fs::read_to_string(format!("{ROOT}/crates/{name}/Cargo.toml")).unwrap();
        let after_heading = manifest.split("[dependencies]").nth(1).unwrap();
        let dependencies = after_heading.split("\n[").next().unwrap();
        let lines = dependencies.lines();
        for dependency in lines.filter_map(|line| line.split(['.', ' ']).next()) {
            let is_above = order[..position].contains(&dependency)
                || ["clap", "indicatif"].contains(&dependency);
            assert!(!is_above, "{name} depends on {dependency}");
        }
    }
}
