//! Joins campaigns. Counts are kept for each run, so a run that comes twice counts once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use smtquake_files::records::write_atomically;

use super::bug::{Bug, MAX_TRIGGERS};
use super::kept::MOST_KEPT;
use super::layout::{Hashed, MODELS, SEEDS};
use super::totals::add_counts;
use super::{EdgeRecord, Enumerated, OnRelease, Store, Totals};
use crate::BugId;

const MOST_ALIASES: usize = 10_000;

#[derive(Clone, Copy)]
struct Member<'m> {
    /// The position of its campaign, and that one's folder.
    source: usize,
    folder: &'m Path,
    bug: &'m Bug,
}

impl Store {
    /// Takes in all that the others have. The result is the same in any order, and after any repeat.
    pub fn merge(&mut self, others: &[Store]) -> Result<()> {
        let own = Store::open(&self.folder)?;
        let sources = || [&own].into_iter().chain(others);
        let members = sources().enumerate().flat_map(|(source, store)| {
            store.bugs.values().map(move |bug| Member {
                source,
                folder: &store.folder,
                bug,
            })
        });
        self.bugs.clear();
        for group in groups(members.collect()) {
            let bug = self.join(&group)?;
            self.bugs.insert(bug.id, bug);
        }
        for source in sources() {
            for (run, totals) in &source.runs {
                let known = self.runs.entry(run.clone()).or_default();
                if (totals.seconds, totals.tests) >= (known.seconds, known.tests) {
                    *known = totals.clone();
                }
            }
            for (run, timeline) in &source.timelines {
                let known = self.timelines.entry(run.clone()).or_default();
                if (timeline.0.last(), &timeline.0) >= (known.0.last(), &known.0) {
                    *known = timeline.clone();
                }
            }
        }
        self.totals = Totals::of(self.runs.values());
        self.save()?;
        self.merge_queues(others)?;
        self.damage
            .extend(others.iter().flat_map(|other| other.damage.clone()));
        self.sweep();
        EdgeRecord::merge(&self.folder, others.iter().map(|it| it.folder.as_path()))?;
        Enumerated::merge(&self.folder, others.iter().map(|it| it.folder.as_path()))?;
        self.copy_caches(others, MODELS, usize::MAX)?;
        self.copy_caches(others, SEEDS, MOST_KEPT)
    }

    fn join(&self, group: &[Member]) -> Result<Bug> {
        let bugs = || group.iter().map(|member| member.bug);
        let rank = |bug: &&Bug| {
            (
                !bug.reduced,
                bug.id,
                usize::MAX - bug.signature.releases.len(),
                json(&bug.signature),
            )
        };
        let best = bugs().min_by_key(rank).context("a group is never empty")?;
        let mut joined = best.clone();
        let names: BTreeSet<&BugId> = bugs()
            .flat_map(|bug| bug.aliases.iter().chain([&bug.id]))
            .collect();
        let other_ids = names.into_iter().filter(|name| **name != joined.id);
        joined.aliases = other_ids.take(MOST_ALIASES).cloned().collect();
        joined.found_at = bugs().map(|bug| bug.found_at).fold(f64::INFINITY, f64::min);
        joined.on_release = OnRelease::gravest(bugs().map(|bug| bug.on_release.clone()));

        // Two campaigns may hold the same run, one of them further on.
        let mut by_source: BTreeMap<usize, BTreeMap<String, u64>> = BTreeMap::new();
        group.iter().for_each(|member| {
            add_counts(
                by_source.entry(member.source).or_default(),
                &member.bug.counts,
            )
        });
        for (run, count) in by_source.into_values().flatten() {
            let known = joined.counts.entry(run).or_default();
            *known = count.max(*known);
        }
        let counts = joined.counts.values();
        joined.count = counts.fold(0, |sum, count| sum.saturating_add(*count));

        let mut triggers: Vec<_> = group
            .iter()
            .flat_map(|member| member.bug.triggers.iter().map(move |it| (it, member)))
            .collect();
        // Two campaigns can find one script, each with a witness and an output of its own.
        triggers.sort_by_cached_key(|(trigger, member)| {
            let files = trigger.files(&member.bug.folder(member.folder)).into_iter();
            let contents: Vec<_> = files
                .map(|file| Sha256::digest(fs::read(file).unwrap_or_default()))
                .collect();
            (
                trigger.rank(),
                trigger.name.clone(),
                json(trigger),
                contents,
            )
        });
        triggers.dedup_by_key(|(trigger, _)| trigger.name.clone());
        triggers.truncate(MAX_TRIGGERS);
        if let Some(((first, member), own)) = triggers.first().zip(best.triggers.first())
            && first.supersedes(own)
        {
            joined.reduced = member.bug.reduced;
        }
        let folder = joined.create_folder(&self.folder)?;
        for (trigger, member) in &triggers {
            trigger.copy(&member.bug.folder(member.folder), &folder)?;
        }
        joined.triggers = triggers
            .into_iter()
            .map(|(trigger, _)| trigger.clone())
            .collect();
        joined.write_record(&self.folder)?;
        let needed: Vec<_> = joined
            .triggers
            .iter()
            .flat_map(|trigger| trigger.files(&folder))
            .collect();
        let own_members = group.iter().filter(|member| member.source == 0);
        let old = own_members.flat_map(|member| &member.bug.triggers);
        let old_files = old.flat_map(|trigger| trigger.files(&folder));
        for file in old_files.filter(|file| !needed.contains(file)) {
            let _ = fs::remove_file(file);
        }
        Ok(joined)
    }

    /// Keeps the first `most` files by name, and of two models with one name the lesser.
    fn copy_caches(&self, others: &[Store], part: Hashed, most: usize) -> Result<()> {
        let (folder, mut files) = (self.folder.join(part.folder), BTreeMap::<_, Vec<_>>::new());
        for store in [self].into_iter().chain(others) {
            for file in part.files(&store.folder) {
                files
                    .entry(file.file_name().unwrap_or_default().to_owned())
                    .or_default()
                    .push(file);
            }
        }
        for (position, (name, copies)) in files.into_iter().enumerate() {
            let own = folder.join(name);
            if position >= most {
                part.remove(&own);
            } else if let Some(least) = copies.iter().filter_map(|copy| fs::read(copy).ok()).min()
                && fs::read(&own)
                    .ok()
                    .is_none_or(|own| part == MODELS && own != least)
            {
                fs::create_dir_all(&folder)
                    .with_context(|| format!("cannot create {}", folder.display()))?;
                write_atomically(&own, least)?;
            }
        }
        Ok(())
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Bugs are one if they have the same id, or one has the other's id as an alias. A shared alias is not enough,
/// since a first guess can turn out to be one bug here and another there. For the same reason a bug that is
/// not reduced joins one group only.
fn groups(members: Vec<Member>) -> Vec<Vec<Member>> {
    let bugs = || members.iter().map(|member| member.bug);
    let reduced: BTreeSet<BugId> = bugs().filter(|bug| bug.reduced).map(|bug| bug.id).collect();
    let mut parents: HashMap<BugId, BugId> = bugs().map(|bug| (bug.id, bug.id)).collect();
    fn root(parents: &HashMap<BugId, BugId>, mut id: BugId) -> BugId {
        while parents[&id] != id {
            id = parents[&id];
        }
        id
    }
    let claims = bugs().flat_map(|bug| bug.aliases.iter().map(|&alias| (alias, bug.id)));
    let mut claims: BTreeSet<(BugId, BugId)> = claims.collect();
    claims.retain(|(alias, _)| parents.contains_key(alias));
    let mut claimed = BTreeSet::new();
    for (alias, heir) in claims {
        if claimed.insert(alias) || reduced.contains(&alias) {
            parents.insert(root(&parents, alias), root(&parents, heir));
        }
    }
    let mut groups: BTreeMap<BugId, Vec<Member>> = BTreeMap::new();
    members.iter().for_each(|member| {
        groups
            .entry(root(&parents, member.bug.id))
            .or_default()
            .push(*member)
    });
    groups.into_values().collect()
}
