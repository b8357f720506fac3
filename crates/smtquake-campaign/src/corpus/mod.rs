//! The cases that a campaign keeps as seeds. Each file is a script, and after it a witness as comments.

mod minimize;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use smtquake_files::input::witness_path;
use smtquake_files::records::write_atomically;
use smtquake_lang::print::print_script;
use smtquake_lang::{Command, Dialect, Request};
use smtquake_oracle::{Document, Execution};
use smtquake_strategy::{Case, Expect};
use smtquake_triage::store::{KeptSeeds, Store};

use crate::aim::Rater;
use crate::tuning;
pub use minimize::{Minimized, minimize};

/// Starts each line of the witness.
const WITNESS: &str = "; witness: ";

/// With its options and questions, which may be what made it new, but without our queries and the solver's own
/// checks. `None` if it is too large.
pub(crate) fn entry(case: &Case, execution: &Execution, rater: Rater) -> Option<String> {
    let mut script = case.script.clone();
    script.commands.retain(|it| match it {
        Command::SetOption(..) => {
            it.is_option_of_extension() || !rater.choices([it], &[]).is_empty()
        }
        Command::Ask(_) | Command::Get(Request::Objectives) => true,
        _ => !it.is_side_command(),
    });
    let text = print_script(&script, Dialect::standard());
    let witness = witness_for(case, execution).filter(|it| it.len() <= tuning::LARGEST_KEPT);
    (text.len() <= tuning::LARGEST_KEPT).then(|| with_witness(text, &witness.unwrap_or_default()))
}

/// Of its last check: the case's own, or else the solver's model. Whoever uses it evaluates it first.
fn witness_for(case: &Case, execution: &Execution) -> Option<String> {
    let last = case.expect.len().checked_sub(1)?;
    match case.expect[last] {
        Expect::Sat(_) => case.witness(last),
        _ => execution
            .judged(last)?
            .model
            .clone()
            .filter(|_| execution.solver.standard_strings),
    }
}

fn with_witness(script: String, witness: &str) -> String {
    let lines = witness.split(['\n', '\r']).filter(|line| !line.is_empty());
    lines.fold(script, |text, line| text + WITNESS + line + "\n")
}

/// The script of an entry, and its witness if it has one.
pub(crate) fn split(entry: &str) -> (&str, Option<String>) {
    let Some(at) = entry.find(&format!("\n{WITNESS}")) else {
        return (entry, None);
    };
    let lines = entry[at + 1..]
        .lines()
        .filter_map(|line| line.strip_prefix(WITNESS));
    (
        &entry[..=at],
        Some(lines.map(|line| format!("{line}\n")).collect()),
    )
}

/// Writes each script into `folder`, and its witness beside it. Gives their number.
pub fn export(campaign: &Path, folder: &Path) -> Result<usize> {
    Store::open(campaign)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let write = |path: &Path, text: &str| match fs::read(path) {
        Ok(present) => {
            ensure!(
                present == text.as_bytes(),
                "will not replace {}; name a new folder",
                path.display()
            );
            Ok(())
        }
        Err(_) => write_atomically(path, text),
    };
    let entries = KeptSeeds::new(campaign).list();
    for file in &entries {
        let (text, path) = (
            file.text()?,
            folder.join(file.path.file_name().unwrap_or_default()),
        );
        let (script, witness) = split(&text);
        write(&path, script)?;
        if let Some(witness) = witness {
            let checks = Document::read(script).map_or(0, |it| it.check_count());
            write(&witness_path(&path, checks.saturating_sub(1)), &witness)?;
        }
    }
    Ok(entries.len())
}

#[test]
fn an_entry_gives_its_script_and_its_witness_back() {
    let (script, witness) = ("(check-sat)\n", "(\n(define-fun x () Int 1)\n)\n");
    assert_eq!(
        split(&with_witness(script.into(), witness)),
        (script, Some(witness.into()))
    );
    assert_eq!(split(&with_witness(script.into(), "")), (script, None));
}
