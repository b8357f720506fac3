//! The lines that a solver's checkout has changed since a revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use smtquake_oracle::Target;
use smtquake_solver::instrument::Build;
use smtquake_triage::bisect::git::git;
use tracing::info;

#[derive(Debug)]
pub struct Diff {
    pub revision: String,
    pub checkout: PathBuf,
    /// By path within the checkout.
    pub files: BTreeMap<PathBuf, FileDiff>,
}

#[derive(Debug, Default, PartialEq)]
pub struct FileDiff {
    /// Those that are new or other.
    pub lines: BTreeSet<u32>,
    /// The lines after which others were removed.
    pub removals: BTreeSet<u32>,
}

impl Diff {
    /// Looks for the revision in the checkout that the first instrumented solver was built from, and then in the current folder.
    pub fn read(revision: &str, targets: &[Target]) -> Result<Diff> {
        let mut builds = targets
            .iter()
            .filter_map(|it| Some((it.name(), it.solver().covered_build()?)));
        let (name, build) = builds.next().context(
            "--changed needs a solver that counts its edges; build it with `smtquake instrument`",
        )?;
        let map = build
            .source_map()
            .map_err(|cause| anyhow!("--changed cannot find the lines of {name}: {cause}"))?;
        let mut checkouts = checkouts_of(&map.files);
        checkouts.push(".".into());

        let mut attempts = checkouts
            .iter()
            .map(|folder| Diff::in_checkout(revision, folder));
        let first = attempts.next().context("there is no checkout")?;
        let diff = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error));
        let diff = diff.context("--changed cannot read the diff")?;
        diff.warn_if_newer_than(name, build);
        Ok(diff)
    }

    /// From where the branches parted, as a pull request shows it, to the files as they are.
    fn in_checkout(revision: &str, folder: &Path) -> Result<Diff> {
        let checkout =
            PathBuf::from(git(folder, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        // A shallow clone may lack that commit.
        let base = git(
            &checkout,
            &["merge-base", "--end-of-options", revision, "HEAD"],
        );
        let base = base.as_deref().map_or(revision, str::trim);
        let form = "-c core.quotePath=false diff -U0 --inter-hunk-context=0 --no-color --no-ext-diff --no-textconv \
                    --dst-prefix=b/ --end-of-options";
        let words = Vec::from_iter(form.split(' ').chain([base, "--"]));
        let files = parse(&git(&checkout, &words)?);
        Ok(Diff {
            revision: revision.into(),
            checkout,
            files,
        })
    }

    fn warn_if_newer_than(&self, name: &str, build: &Build) {
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let built = build
            .files()
            .filter_map(|file| modified(file.as_ref()))
            .max();
        let sources = build.source_map().map_or(&[][..], |map| &map.files);
        let mut changed = self.files.keys().map(|path| self.checkout.join(path));
        if let Some(path) = changed.find(|path| sources.contains(path) && modified(path) > built) {
            info!(
                "warning: {} is newer than {name}, so its lines may be others; build it again",
                path.display()
            );
        }
    }
}

/// The one with the most of these files first.
fn checkouts_of(files: &[PathBuf]) -> Vec<PathBuf> {
    let mut counts: BTreeMap<&Path, usize> = BTreeMap::new();
    let roots = files
        .iter()
        .filter_map(|file| file.ancestors().find(|it| it.join(".git").exists()));
    roots.for_each(|root| *counts.entry(root).or_default() += 1);
    let mut roots = Vec::from_iter(counts);
    roots.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    roots.into_iter().map(|(root, _)| root.to_owned()).collect()
}

/// Reads a diff that has no lines of context.
fn parse(text: &str) -> BTreeMap<PathBuf, FileDiff> {
    let (mut files, mut path, mut is_in_header) = (BTreeMap::<_, FileDiff>::new(), None, false);
    for line in text.lines() {
        if line.starts_with("diff --git ") {
            (path, is_in_header) = (None, true);
        } else if let Some(name) = line.strip_prefix("+++ ").filter(|_| is_in_header) {
            path = name
                .trim_end_matches('\t')
                .trim_matches('"')
                .strip_prefix("b/")
                .map(PathBuf::from);
        } else if let Some((path, (first, count))) = path.clone().zip(new_range(line)) {
            is_in_header = false;
            let file = files.entry(path).or_default();
            file.lines.extend(first..first.saturating_add(count));
            file.removals.extend((count == 0).then_some(first));
        }
    }
    files
}

/// `@@ -7,2 +9,3 @@` gives 9 and 3.
fn new_range(line: &str) -> Option<(u32, u32)> {
    let range = line
        .strip_prefix("@@ -")?
        .split(' ')
        .nth(1)?
        .strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    first.parse().ok().zip(count.parse().ok())
}

#[test]
fn a_diff_gives_new_lines_and_the_places_of_removed_ones() {
    let files = parse(
        "diff --git a/a b.c b/a b.c\n--- a/a b.c\t\n+++ b/a b.c\t\n@@ -3 +3,2 @@ f\n-x\n+++ b/no.c\n+@@ -1 +1 @@\n\
         @@ -9,2 +9,0 @@\n-y\n-z\n@@ -20 +19 @@\n-u\n+v\n\
         diff --git a/gone.c b/gone.c\n--- a/gone.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-w\n",
    );
    let expected = FileDiff {
        lines: [3, 4, 19].into(),
        removals: [9].into(),
    };
    assert_eq!(files, [("a b.c".into(), expected)].into());
}
