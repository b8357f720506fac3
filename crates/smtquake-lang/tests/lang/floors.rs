//! Keeps the modules in the order that the head of `lib.rs` lists.

use std::fs;
use std::path::Path;

/// Each import in or under `path` that leaves its top module, with the file that has it.
/// `depth` is the number of `super::` that lead from this module to the crate's root.
fn imports(path: &Path, depth: usize) -> Vec<(String, String)> {
    if path.is_dir() {
        let entries = fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        return entries
            .flat_map(|it| imports(&it, depth + usize::from(!it.ends_with("mod.rs"))))
            .collect();
    }
    let text = fs::read_to_string(path)
        .unwrap()
        .replace(&"super::".repeat(depth), "crate::");
    let name = |rest: &str| {
        rest.chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    text.split("crate::")
        .skip(1)
        .map(|rest| (name(rest), path.display().to_string()))
        .collect()
}

#[test]
fn no_module_imports_from_one_above_it() {
    let floors = include_str!("../../src/lib.rs")
        .lines()
        .filter(|line| line.starts_with("//! "));
    let order: Vec<&str> = floors
        .flat_map(|line| line.split('`').skip(1).step_by(2))
        .collect();
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
    for path in entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with("lib.rs"))
    {
        let module = path.file_stem().unwrap().to_str().unwrap();
        let place = order.iter().position(|name| *name == module);
        let allowed =
            &order[..=place.unwrap_or_else(|| panic!("lib.rs gives `{module}` no floor"))];
        for (name, file) in imports(&path, 1) {
            assert!(
                allowed.contains(&&*name),
                "{file} imports `{name}`, which is no module below it"
            );
        }
    }
}
