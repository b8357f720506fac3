//! Recognising a report that has no record of its files, as version 0.1.0 wrote them.

use std::path::Path;
use std::time::Duration;

use minijinja::HtmlEscape;
use walkdir::WalkDir;

use super::dossier::File;
use super::folder::text_of;
use super::printable;

/// Copying or unpacking a report may put its files' times this far out of order.
const COPYING_TIME: Duration = Duration::from_secs(2);

/// The files that have our names and show no sign of an edit.
pub fn our_files(folder: &Path) -> Vec<File> {
    let junit = text_of(&folder.join("junit.xml")).unwrap_or_default();
    let page = text_of(&folder.join("index.html")).unwrap_or_default();
    if !junit.contains("<testsuite name=\"smtquake\"") && !page.contains("<title>smtquake") {
        return Vec::new();
    }
    let modified = |path: &Path| path.symlink_metadata().and_then(|it| it.modified()).ok();
    // These were written last, and either may have been edited.
    let ended = ["index.html", "junit.xml"]
        .iter()
        .filter_map(|name| modified(&folder.join(name)))
        .min();
    let unedited = |path: &Path| {
        let relative = path.strip_prefix(folder).ok()?.to_str();
        let name = relative.filter(|name| is_our_name(name))?;
        let text = text_of(path)?;
        let is_unedited = match name.split('/').collect::<Vec<_>>()[..] {
            // The JUnit file quotes the whole report of each bug that was not known.
            ["bugs", id, "report.md"] if junit.contains(&format!("as bug `{id}`")) => {
                junit.contains(&format!(">{}</failure>", HtmlEscape(&printable(&text))))
            }
            _ => modified(path)? <= ended? + COPYING_TIME,
        };
        is_unedited.then(|| File::new(name, text))
    };
    let entries = WalkDir::new(folder).max_depth(4).into_iter().flatten();
    entries.filter_map(|entry| unedited(entry.path())).collect()
}

fn is_our_name(name: &str) -> bool {
    let is_id = |id: &str| id.parse::<smtquake_triage::BugId>().is_ok();
    match name.split('/').collect::<Vec<_>>()[..] {
        ["index.html" | "summary.md" | "junit.xml"] => true,
        ["bugs", id, "report.md" | "input.smt2" | "asserted.smt2"] => is_id(id),
        ["bugs", id, "regression", test] => test
            .strip_prefix(&format!("smtquake-{id}."))
            .is_some_and(|it| {
                ["smt2", "expected.out", "expect", "smt2.gold", "expected"].contains(&it)
            }),
        _ => false,
    }
}
