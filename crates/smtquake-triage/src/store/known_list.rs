//! The known bugs as one TOML file that lives in a solver's repository. Changes keep what people have written in it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use smtquake_files::input::read_text_of_list;
use smtquake_files::records::write_atomically;
use smtquake_oracle::{Finding, Kind, Rate};
use smtquake_solver::Family;
use smtquake_solver::instrument::Instrumentation;
use smtquake_solver::tier::{Rating, Tier};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::bug::Bug;
use super::trigger::name;
use super::{Evidence, Listed, Origin, Trigger};
use crate::BugId;
use crate::signature::Signature;

const VERSION: u32 = 1;
/// A campaign gives a bug thousands, of which the first were seen by people.
const MOST_ALIASES: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Accepted,
    WontFix,
}

/// What the maintainers say of a known bug.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decision {
    pub status: Status,
    pub issue: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    bug: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: BugId,
    #[serde(default)]
    status: Status,
    issue: Option<String>,
    kind: Kind,
    tier: Tier,
    family: Family,
    release: Option<String>,
    /// Without folders.
    command: Vec<String>,
    evidence: String,
    proved: bool,
    check: usize,
    question: Option<usize>,
    answer: String,
    site: Option<String>,
    flaky: Option<Rate>,
    /// Of a false step. Its operators are in `form`.
    rule: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<BugId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    form: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    details: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    stack: Vec<String>,
    /// The assertions or sanitizers that it takes to show.
    build: Option<Instrumentation>,
    script: String,
    witness: Option<String>,
}

pub struct KnownList {
    path: PathBuf,
    document: DocumentMut,
    pub bugs: Vec<Listed>,
}

impl KnownList {
    /// An empty one, if there is no such file.
    pub fn open_or_new(path: &Path) -> Result<KnownList> {
        if path.exists() {
            KnownList::open(path)
        } else {
            KnownList::of(
                path,
                &format!(
                    "# Known bugs, for `smtquake fuzz --known`. `smtquake known --help` says how to change them.\nversion = {VERSION}\n"
                ),
            )
        }
    }

    pub fn open(path: &Path) -> Result<KnownList> {
        ensure!(
            !path.is_dir(),
            "{} is a folder, and a list of known bugs is a file; `smtquake known add known.toml {0}` makes one of a campaign",
            path.display()
        );
        KnownList::of(path, &read_text_of_list(path)?.replace("\r\n", "\n"))
    }

    fn of(path: &Path, text: &str) -> Result<KnownList> {
        let at = |span: Option<std::ops::Range<usize>>, cause: &str| {
            let line = 1 + text
                .bytes()
                .take(span.map_or(0, |it| it.start))
                .filter(|&it| it == b'\n')
                .count();
            anyhow!("{}:{line}: {cause}", path.display())
        };
        let document: DocumentMut = text
            .parse()
            .map_err(|error: toml_edit::TomlError| at(error.span(), error.message()))?;
        if let Some(version) = document
            .get("version")
            .and_then(Item::as_integer)
            .filter(|it| *it > VERSION.into())
        {
            bail!(
                "{} has format {version}, and this smtquake reads up to {VERSION}; upgrade it",
                path.display()
            );
        }
        let record: Record =
            toml_edit::de::from_str(text).map_err(|error| at(error.span(), error.message()))?;
        let bugs = record
            .bug
            .into_iter()
            .filter_map(|it| it.into_listed(path))
            .collect();
        Ok(KnownList {
            path: path.into(),
            document,
            bugs,
        })
    }

    fn tables(&mut self) -> Result<&mut ArrayOfTables> {
        let tables = self
            .document
            .entry("bug")
            .or_insert(Item::ArrayOfTables(ArrayOfTables::new()))
            .as_array_of_tables_mut();
        tables.with_context(|| {
            format!(
                "{}: each bug has to start with `[[bug]]`",
                self.path.display()
            )
        })
    }

    /// Gives the id under which it is listed, and whether it is new to the list.
    pub fn add(&mut self, bug: &Listed) -> Result<(BugId, bool)> {
        if let Some(known) = self
            .bugs
            .iter()
            .find(|it| it.has_id(bug.id) || bug.has_id(it.id))
        {
            return Ok((known.id, false));
        }
        let entry = Entry::of(bug, bug.evidence()?);
        let mut table = toml_edit::ser::to_document(&entry)?.into_table();
        table.set_implicit(false);
        table.set_position(self.bugs.len() as isize + 1);
        self.tables()?.push(table);
        self.bugs.extend(entry.into_listed(&self.path));
        Ok((bug.id, true))
    }

    /// Changes only what is given.
    pub fn decide(&mut self, id: BugId, status: Option<Status>, issue: Option<&str>) -> Result<()> {
        let position = self.bugs.iter().position(|it| it.id == id);
        let table = position
            .and_then(|it| self.tables().ok()?.get_mut(it))
            .with_context(|| format!("there is no bug {id}"))?;
        let words = [
            (
                "status",
                status.map(|it| {
                    if it == Status::WontFix {
                        "wont-fix"
                    } else {
                        "accepted"
                    }
                }),
            ),
            ("issue", issue),
        ];
        words
            .into_iter()
            .filter_map(|(key, word)| Some((key, word?)))
            .for_each(|(key, word)| table[key] = value(word));
        put_first(table, ["id", "status", "issue"]);
        Ok(())
    }

    pub fn remove(&mut self, id: BugId) -> Result<()> {
        if let Some(position) = self.bugs.iter().position(|it| it.id == id) {
            self.tables()?.remove(position);
            self.bugs.remove(position);
        }
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        // A list that is a link is changed where it lies.
        write_atomically(
            &self.path.canonicalize().unwrap_or(self.path.clone()),
            self.document.to_string(),
        )
    }
}

fn put_first(table: &mut Table, keys: [&str; 3]) {
    let ranks = BTreeMap::from_iter(keys.into_iter().zip(0..));
    let rank = |key: &toml_edit::Key| ranks.get(key.get()).copied().unwrap_or(keys.len());
    table.sort_values_by(|a, _, b, _| rank(a).cmp(&rank(b)));
}

/// Each absolute path is cut down to its file's name.
fn without_folders(text: &str) -> String {
    let words = text.split_inclusive([' ', '\n', '=', '(', '"', '\'', '`']);
    words
        .map(|word| {
            word.rsplit('/')
                .next()
                .filter(|_| word.starts_with('/') && word.matches('/').count() > 1)
                .unwrap_or(word)
        })
        .collect()
}

impl Entry {
    fn of(
        bug: &Listed,
        Evidence {
            script,
            witness,
            trigger,
            ..
        }: Evidence,
    ) -> Entry {
        let (finding, (launcher, program, arguments)) =
            (&bug.finding, bug.family.split_command(&bug.command));
        let names = launcher
            .iter()
            .map(String::as_str)
            .chain([program])
            .map(|word| {
                word.rsplit('/')
                    .next()
                    .filter(|_| !word.contains('='))
                    .unwrap_or(word)
            });
        // An argument that names a file is the user's to give again.
        let command = names
            .chain(arguments.iter().map(String::as_str))
            .filter(|word| !word.contains('/'));
        Entry {
            id: bug.id,
            status: Status::Accepted,
            issue: None,
            kind: finding.kind,
            tier: finding.rating.tier,
            family: bug.family,
            release: bug.release.clone(),
            command: command.map(String::from).collect(),
            evidence: without_folders(&finding.evidence),
            proved: finding.proved,
            check: finding.check,
            question: finding.question,
            answer: finding.answer.clone(),
            site: finding.site.as_deref().map(without_folders),
            flaky: finding.flaky,
            rule: finding.step.as_ref().map(|it| it.rule.clone()),
            aliases: bug.aliases.iter().take(MOST_ALIASES).copied().collect(),
            form: bug.signature.needed.clone(),
            details: bug.signature.details.clone(),
            stack: bug.signature.stack.clone(),
            build: trigger.checking_build().cloned(),
            script,
            witness,
        }
    }

    fn into_listed(self, path: &Path) -> Option<Listed> {
        let solver = self.family.name().to_owned();
        let trigger = Trigger {
            name: name(&solver, &self.script),
            bytes: self.script.len(),
            finding: Finding {
                kind: self.kind,
                solver,
                proved: self.proved,
                check: self.check,
                question: self.question,
                answer: self.answer,
                evidence: self.evidence,
                site: self.site,
                signal: None,
                rating: Rating {
                    tier: self.tier,
                    ..Rating::default()
                },
                expert_options: Vec::new(),
                needed_flags: None,
                mode: None,
                flaky: self.flaky,
                counterexample: None,
                step: self.rule.map(|rule| smtquake_oracle::FalseStep {
                    rule,
                    operators: self.form.iter().skip(1).cloned().collect(),
                    is_logged: false,
                }),
                witness: None,
                execution: 0,
            },
            family: self.family,
            release: self.release,
            command: self.command,
            is_in_bindings: false,
            instrumentation: self.build,
            has_witness: false,
            original: None,
            origin: Origin::default(),
            secrets: Default::default(),
        };
        let mut bug = Bug::new(self.id, 0.0);
        (bug.aliases, bug.reduced, bug.triggers) = (self.aliases, true, vec![trigger]);
        bug.signature = Signature {
            needed: self.form,
            details: self.details,
            stack: self.stack,
            ..Signature::default()
        };
        Some(Listed {
            file: path.into(),
            texts: Some((self.script, self.witness)),
            known: true,
            decision: Some(Decision {
                status: self.status,
                issue: self.issue,
            }),
            ..bug.listed(path)?
        })
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.status == Status::WontFix {
            "won't fix"
        } else {
            "accepted"
        })?;
        self.issue
            .iter()
            .try_for_each(|issue| write!(formatter, ", {issue}"))
    }
}

#[test]
fn a_report_loses_its_folders_and_a_division_stays() {
    assert_eq!(
        without_folders("at /home/me/z3/src/a.cpp:7 in (/ x 2)"),
        "at a.cpp:7 in (/ x 2)"
    );
}
