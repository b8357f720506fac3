//! One script that shows a bug, with its witness, the solver's output and the command line.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtquake_files::input::witness_path;
use smtquake_files::records::{digest, write_atomically};
use smtquake_oracle::{Execution, Finding, rate_text};
use smtquake_solver::instrument::Instrumentation;
use smtquake_solver::secrets::{Secrets, shell_words, without_secrets};
use smtquake_solver::{Family, Product};

use smtquake_solver::tier::Tier;

use super::Origin;

/// What is kept of each of the solver's streams.
const MOST_OUTPUT: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trigger {
    /// Its files' name, without the extension.
    pub name: String,
    pub bytes: usize,
    #[serde(flatten)]
    pub finding: Finding,
    pub family: Family,
    pub release: Option<String>,
    pub command: Vec<String>,
    /// Whether the solver's Python bindings stood in for its program.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_bindings: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instrumentation: Option<Instrumentation>,
    pub has_witness: bool,
    /// What it was reduced from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<Box<Trigger>>,
    #[serde(flatten)]
    pub origin: Origin,
    /// Those that a record of the first release had in its command. Its output may have them too.
    #[serde(skip)]
    pub secrets: Secrets,
}

/// A trigger with the texts of its files. It holds no secret of the solver's command.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub trigger: Trigger,
    pub script: String,
    pub witness: Option<String>,
    pub output: String,
}

impl Evidence {
    pub fn of(finding: &Finding, execution: &Execution, origin: &Origin) -> Evidence {
        let (solver, script) = (&execution.solver, execution.invocation.text.clone());
        let secrets = Secrets::of(&solver.command);
        let streams = [&execution.run.stdout, &execution.run.stderr]
            .map(|bytes| &bytes[..bytes.len().min(MOST_OUTPUT)]);
        let trigger = Trigger {
            name: name(&solver.name, &script),
            bytes: script.len(),
            finding: Finding {
                evidence: secrets.hide(&finding.evidence),
                site: finding.site.as_deref().map(|site| secrets.hide(site)),
                ..finding.clone()
            },
            family: solver.family,
            release: solver.version.clone(),
            command: without_secrets(&execution.command()),
            is_in_bindings: solver.is_in_bindings,
            instrumentation: solver.instrumentation.clone(),
            has_witness: finding.witness.is_some(),
            original: None,
            origin: origin.clone(),
            secrets: Secrets::default(),
        };
        let output = secrets.hide(&String::from_utf8_lossy(&streams.concat()));
        Evidence {
            trigger,
            script,
            witness: finding.witness.clone(),
            output,
        }
    }

    /// With its witness.
    pub fn finding(&self) -> Finding {
        Finding {
            witness: self.witness.clone(),
            ..self.trigger.finding.clone()
        }
    }

    /// Whether the script is still the one that the trigger's name was made of.
    pub fn is_as_stored(&self) -> bool {
        self.trigger.name == name(&self.trigger.finding.solver, &self.script)
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let trigger = &self.trigger;
        let file = trigger.script(folder);
        write_atomically(&file, &self.script)?;
        if let Some(witness) = &self.witness {
            write_atomically(&witness_path(&file, trigger.finding.check), witness)?;
        }
        write_atomically(&file.with_extension("out"), &self.output)?;
        let command = shell_words(&trigger.command);
        let command = format!(
            "#!/bin/sh\nexec {command} \"$(dirname \"$0\")/{}.smt2\"\n",
            trigger.name
        );
        write_atomically(&file.with_extension("sh"), command)
    }
}

/// The script, with all else as comments after it.
impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (trigger, script, witness) = (&self.trigger, &self.script, &self.witness);
        let about = format!(
            "{}\n{}\n{}",
            trigger.finding,
            shell_words(&trigger.command),
            witness.as_deref().unwrap_or_default()
        );
        writeln!(formatter, "{}", script.trim_end())?;
        about
            .lines()
            .try_for_each(|line| writeln!(formatter, "; {line}"))
    }
}

pub(super) fn name(solver: &str, script: &str) -> String {
    format!("trigger-{}", digest(&format!("{solver}\n{script}"), 8))
}

impl Trigger {
    /// Names go into paths, and a folder may come from anywhere.
    pub(super) fn check_names(&self) -> Result<()> {
        let is_plain = !self.name.is_empty()
            && self
                .name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        ensure!(
            is_plain,
            "the trigger name `{}` is no plain word",
            self.name
        );
        self.original
            .as_deref()
            .map_or(Ok(()), Trigger::check_names)
    }

    pub fn product(&self) -> Product {
        Product::of(self.family, &self.command)
    }

    /// Its build, if it is the report of an assertion or a sanitizer that other builds may lack.
    pub fn checking_build(&self) -> Option<&Instrumentation> {
        let build = self.instrumentation.as_ref();
        build.filter(|it| !it.checks.is_empty() && self.finding.specific_site().is_some())
    }

    /// Triggers that show the bug in every run come first, then those of the best tier, and then small ones.
    pub(super) fn rank(&self) -> (bool, Tier, usize) {
        (
            self.finding.flaky.is_some(),
            self.finding.rating.tier,
            self.bytes,
        )
    }

    /// Whether it shows the same site in a better tier. It then stands for the bug, and needs a reduction of its own.
    pub(super) fn supersedes(&self, other: &Trigger) -> bool {
        self.finding.specific_site().is_some()
            && self.finding.flaky.is_none()
            && self.finding.rating.tier < other.finding.rating.tier
    }

    /// Gives one that was stored without a tier that of our own rule.
    pub(super) fn fill_in_tier(&mut self, script: impl FnOnce(&Trigger) -> String) {
        if self.finding.rating.tier_reason.is_empty() {
            let mut flags = self.family.split_command(&self.command).2.to_vec();
            flags.retain(|flag| !self.family.may_add(flag));
            let is_expert = |name: &str| self.finding.expert_options.iter().any(|it| it == name);
            self.finding.rating = rate_text(
                &script(self),
                self.finding.kind,
                self.family,
                &flags,
                &is_expert,
            )
            .0;
        }
    }

    /// For one that was stored with the secrets of its command.
    pub(super) fn hide_secrets(&mut self) {
        self.secrets = Secrets::of(&self.command);
        self.finding.evidence = self.secrets.hide(&self.finding.evidence);
        self.command = without_secrets(&self.command);
        self.original
            .iter_mut()
            .for_each(|original| original.hide_secrets());
    }

    pub(super) fn script(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name).with_extension("smt2")
    }

    /// All that it may have, and its original too.
    pub(super) fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let own = |trigger: &Trigger| {
            let script = trigger.script(folder);
            let [output, command] = ["out", "sh"].map(|extension| script.with_extension(extension));
            [
                output,
                command,
                witness_path(&script, trigger.finding.check),
                script,
            ]
        };
        let both = [self].into_iter().chain(self.original.as_deref());
        both.flat_map(own).collect()
    }

    /// Copies those of its files that differ. It is an error if its script is gone.
    pub(super) fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        for (old, new) in self.files(from).into_iter().zip(self.files(to)) {
            match fs::read(&old) {
                Ok(contents) if fs::read(&new).is_ok_and(|there| there == contents) => {}
                Ok(contents) => write_atomically(&new, contents)?,
                Err(error) if old == self.script(from) => {
                    return Err(error).context(format!("cannot read {}", old.display()));
                }
                Err(_) => {}
            }
        }
        Ok(())
    }
}
