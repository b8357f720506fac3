//! The commits of a repository as builds. Each is built in a clone of its own, which stays as the cache.

use std::cell::Cell;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{FlockOperation, flock};
use smtquake_files::count;
use smtquake_files::records::{digest, write_atomically};
use smtquake_oracle::{Target, Verdict, offered_models};
use smtquake_solver::{Ending, Limits, Solver, interrupt};
use tracing::info;

use super::search::search;
use super::{Label, Probe};

const BUILT: &str = "built";
/// Inside a hook these would point git, a build's own calls too, at the user's checkout.
const GIT_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
];
const LOCK_POLL: Duration = Duration::from_millis(200);

struct Builder<'b> {
    repository: PathBuf,
    build: &'b str,
    time: Duration,
    cache: PathBuf,
    program: Option<Vec<String>>,
    /// Whether some build has had the program.
    has_found_program: Cell<bool>,
}

pub struct History<'h> {
    pub repository: &'h Path,
    /// The shell command that builds a checkout.
    pub build: &'h str,
    pub build_timeout: Duration,
    pub range: &'h str,
    pub cache: Option<PathBuf>,
}

pub fn bisect(
    history: History,
    specs: &[String],
    probe: &mut Probe,
) -> Result<Vec<(Label, Verdict)>> {
    let History {
        repository, build, ..
    } = history;
    ensure!(
        specs.len() <= 1,
        "with --git, give --solver once: the program inside a build"
    );
    let program = specs.first().map(|spec| {
        shlex::split(spec)
            .filter(|words| !words.is_empty())
            .context("cannot read --solver")
    });
    let commits = commits(repository, history.range)?;
    let repository = PathBuf::from(
        git(
            repository,
            &["rev-parse", "--path-format=absolute", "--git-common-dir"],
        )?
        .trim(),
    );
    let cache =
        std::path::absolute(history.cache.map_or_else(default_cache, Ok)?)?.join(digest(build, 12));
    info!(
        "{}; builds are kept in {}",
        count(commits.len(), "commit"),
        cache.display()
    );
    let builder = Builder {
        repository,
        build,
        time: history.build_timeout,
        cache,
        program: program.transpose()?,
        has_found_program: false.into(),
    };

    let label = |commit: &str| -> Result<Label> {
        let subject = git(&builder.repository, &["log", "-1", "--format=%s", commit])?;
        Ok(Label {
            name: commit.into(),
            description: format!(
                "{} ({})",
                &commit[..12],
                subject.trim().replace(char::is_control, " ")
            ),
        })
    };
    if probe.regression().is_some() {
        // The better of the two ends is the baseline.
        for commit in [&commits[0], &commits[commits.len() - 1]] {
            probe.test(
                &label(commit)?,
                builder.open(commit)?.as_ref().map_err(String::clone),
            )?;
        }
    // The newest build may hold the only witness against an older one.
    } else if probe.witnesses.is_empty()
        && let Ok(newest) = builder.open(&commits[commits.len() - 1])?
    {
        probe.witnesses = offered_models(probe.document, [&newest], &probe.limits);
    }
    let verdicts = search(commits.len(), |at| {
        let verdict = probe.test(
            &label(&commits[at])?,
            builder.open(&commits[at])?.as_ref().map_err(String::clone),
        )?;
        probe.kind = probe
            .kind
            .or(super::shown(&verdict).map(|finding| finding.kind));
        Ok(verdict)
    })?;
    verdicts
        .into_iter()
        .map(|(at, verdict)| Ok((label(&commits[at])?, verdict)))
        .collect()
}

/// What git prints in this folder, whichever repository our own environment names.
pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    for variable in GIT_VARIABLES {
        command.env_remove(variable);
    }
    let ran = command.arg("-C").arg(folder).args(arguments).output();
    let output = ran.context("cannot run git")?;
    ensure!(
        output.status.success(),
        "git in {}: {}",
        folder.display(),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Oldest first, and never empty.
fn commits(repository: &Path, range: &str) -> Result<Vec<String>> {
    let list = |options: &[&str], range: &str| {
        git(
            repository,
            &[
                &["rev-list", "--first-parent", "--reverse"],
                options,
                &["--end-of-options", range, "--"],
            ]
            .concat(),
        )
    };
    let first_commit = range.split_once("..").map(|(old, _)| list(&["-1"], old));
    let oldest = first_commit.transpose()?.unwrap_or_default();
    let commits: Vec<String> = (oldest + &list(&[], range)?)
        .lines()
        .map(String::from)
        .collect();
    ensure!(!commits.is_empty(), "`{range}` holds no commit");
    Ok(commits)
}

fn default_cache() -> Result<PathBuf> {
    let set = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let cache = set("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = set("SMTQUAKE_HOME").or_else(|| Some(cache?.join("smtquake")));
    Ok(home
        .context("there is no folder for builds; give --cache")?
        .join("builds"))
}

impl Builder<'_> {
    /// The commit's solver, or why there is none.
    fn open(&self, commit: &str) -> Result<Result<Target, String>> {
        let folder = self.cache.join(commit);
        let outcome =
            fs::read_to_string(folder.join("outcome")).or_else(|_| self.build(commit, &folder))?;
        if outcome != BUILT {
            return Ok(Err(format!(
                "{outcome}; see {}",
                folder.join("log").display()
            )));
        }
        let tree = folder.join("tree");
        let given = self.program.clone();
        let Some(mut words) =
            given.map_or_else(|| newest_program(&tree), |words| Ok(Some(words)))?
        else {
            return Ok(Err(
                "the build wrote no executable; name the program with --solver".into(),
            ));
        };
        // `sh run.sh` names its interpreter first, and the build's own file after that.
        let is_interpreter = |word: &str| !word.contains('/') && !tree.join(word).exists();
        let own = usize::from(words.len() > 1 && is_interpreter(&words[0]));
        let program = tree.join(&words[own]);
        // Later ones are only skipped, since a program can move.
        ensure!(
            self.has_found_program.replace(true) || program.exists(),
            "the build of {} has no `{}`; --solver names the program from the top of the checkout, which is {}",
            &commit[..12],
            words[own],
            tree.display()
        );
        words[own] = program.display().to_string();
        let spec = format!(
            "{}={}",
            &commit[..12],
            shlex::try_join(words.iter().map(String::as_str))?
        );
        Ok(Solver::open(&spec)
            .map(Target::new)
            .map_err(|error| error.to_string()))
    }

    /// A program may load libraries from its build, so the whole tree is kept and never reused.
    fn build(&self, commit: &str, folder: &Path) -> Result<String> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let _lock = lock(folder)?;
        if let Ok(outcome) = fs::read_to_string(folder.join("outcome")) {
            return Ok(outcome);
        }
        info!("building {}", &commit[..12]);
        let tree = folder.join("tree");
        // What is left of a build that was cut off.
        let _ = fs::remove_dir_all(&tree);
        git(
            folder,
            &[
                "clone",
                "--quiet",
                "--shared",
                "--no-checkout",
                &self.repository.to_string_lossy(),
                "tree",
            ],
        )?;
        git(&tree, &["checkout", "--quiet", "--detach", commit])?;
        let script = &format!(
            r#"unset {}; cd "$1" && exec sh -c "$2" >../log 2>&1"#,
            GIT_VARIABLES.join(" ")
        );
        let command = [
            "sh",
            "-c",
            script,
            "sh",
            &tree.to_string_lossy(),
            self.build,
        ]
        .map(String::from);
        let limits = Limits {
            time: self.time,
            memory: u64::MAX,
            ..Limits::default()
        };
        let outcome = match smtquake_solver::run(&command, &limits)
            .context("cannot run the build")?
            .ending
        {
            _ if interrupt::requested() => bail!("interrupted"),
            Ending::Exit(0) => BUILT.to_owned(),
            Ending::Exit(status) => format!("the build failed with status {status}"),
            // That may go otherwise next time, so it is not kept.
            ending => return Ok(format!("the build was cut off ({ending:?})")),
        };
        write_atomically(&folder.join("outcome"), &outcome)?;
        Ok(outcome)
    }
}

/// Waits while another run builds in this folder.
fn lock(folder: &Path) -> Result<File> {
    let lock = File::options()
        .create(true)
        .append(true)
        .open(folder.join("lock"));
    let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
    let is_taken = || {
        flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK)
    };
    if is_taken() {
        info!("waiting for another run's build in {}", folder.display());
    }
    while is_taken() {
        ensure!(!interrupt::requested(), "interrupted");
        std::thread::sleep(LOCK_POLL);
    }
    Ok(lock)
}

/// Among the files that the build added or changed.
fn newest_program(tree: &Path) -> Result<Option<Vec<String>>> {
    let written = git(tree, &["ls-files", "-z", "--others", "--modified"])?;
    let programs = written.split('\0').filter_map(|name| {
        let metadata = fs::metadata(tree.join(name))
            .ok()
            .filter(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)?;
        Some((metadata.modified().ok()?, name)).filter(|_| !name.contains(".so"))
    });
    Ok(programs.max().map(|(_, name)| vec![name.to_owned()]))
}
