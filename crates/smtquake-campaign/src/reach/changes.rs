//! The changed lines of a solver with their functions and files, and how many tests have run each.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use smtquake_solver::instrument::{Edge, SourceMap};

use super::Diff;
use crate::tuning;

/// A changed line, function or file, by its number.
pub type Goal = u32;

pub struct Changes {
    /// For each goal, its weight and the tests that have reached it.
    goals: Vec<(f64, AtomicU64)>,
    /// In order, and whether an edge is among them at all.
    goals_by_edge: Vec<(Edge, Goal)>,
    has_goal: Vec<bool>,
    /// The report, with a goal in the place of each count of tests.
    outline: Vec<ChangedFile>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedFile {
    pub path: String,
    /// Those that ran any of its code. `None` if the build has none of it.
    pub tests: Option<u64>,
    /// Those that have code.
    pub lines: Vec<ChangedLine>,
    pub functions: Vec<ChangedFunction>,
    /// Comments, declarations, and what the compiler has folded into other lines.
    pub lines_without_code: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedLine {
    pub line: u32,
    pub tests: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedFunction {
    pub name: String,
    pub line: u32,
    pub tests: u64,
}

impl Changes {
    pub fn new(diff: &Diff, map: &SourceMap, edge_bound: usize) -> Changes {
        let (mut goals, mut goals_by_edge, mut outline) = (Vec::new(), Vec::new(), Vec::new());
        let [of_line, of_function, of_file] = tuning::GOAL_WEIGHTS;
        for (path, changed) in &diff.files {
            let files = files_named(map, &diff.checkout, path);
            let mut goal = |lines: RangeInclusive<u32>, weight: f64| {
                let (before, goal) = (goals_by_edge.len(), goals.len() as Goal);
                let edges = files
                    .iter()
                    .flat_map(|&file| map.edges(file, lines.clone()));
                goals_by_edge.extend(edges.map(|edge| (edge, goal)));
                (goals_by_edge.len() > before).then(|| {
                    goals.push((weight, AtomicU64::new(0)));
                    u64::from(goal)
                })
            };
            let lines = changed.lines.iter();
            let lines = Vec::from_iter(lines.filter_map(|&line| {
                Some(ChangedLine {
                    line,
                    tests: goal(line..=line, of_line)?,
                })
            }));

            // A function is taken to go on until the next one starts.
            let own = map.functions.iter().filter(|it| files.contains(&it.file));
            let starts = BTreeMap::from_iter(own.map(|it| (it.line, it)));
            let end_of = |line: u32| {
                starts
                    .range(line + 1..)
                    .next()
                    .map_or(u32::MAX, |(next, _)| next - 1)
            };
            let places = lines.iter().map(|it| &it.line).chain(&changed.removals);
            let around =
                BTreeMap::from_iter(places.filter_map(|&line| starts.range(..=line).next_back()));
            let functions = Vec::from_iter(around.into_iter().filter_map(|(&line, function)| {
                Some(ChangedFunction {
                    name: function.name.clone(),
                    line,
                    tests: goal(line..=end_of(line), of_function)?,
                })
            }));
            // Tests that get further into the file come nearer to the change, so each function counts apart.
            for &line in starts.keys() {
                goal(line..=end_of(line), of_file);
            }
            outline.push(ChangedFile {
                path: path.display().to_string(),
                tests: goal(0..=u32::MAX, 0.0),
                lines_without_code: changed.lines.len() - lines.len(),
                lines,
                functions,
            });
        }
        goals_by_edge.sort_unstable();
        goals_by_edge.dedup();
        let mut has_goal = vec![false; edge_bound];
        goals_by_edge
            .iter()
            .for_each(|&(edge, _)| has_goal[edge as usize] = true);
        Changes {
            goals,
            goals_by_edge,
            has_goal,
            outline,
        }
    }

    /// Counts a test with these edges, and gives the goals that it reached.
    pub(super) fn add(&self, edges: &[Edge]) -> Vec<Goal> {
        let mut reached = Vec::new();
        for &edge in edges.iter().filter(|&&edge| self.has_goal[edge as usize]) {
            let rest = &self.goals_by_edge[self.goals_by_edge.partition_point(|it| it.0 < edge)..];
            reached.extend(rest.iter().take_while(|it| it.0 == edge).map(|it| it.1));
        }
        reached.sort_unstable();
        reached.dedup();
        for &goal in &reached {
            self.goals[goal as usize].1.fetch_add(1, Relaxed);
        }
        reached
    }

    /// What one more test of it is worth. That falls with each, so that all changes get their share.
    pub fn value(&self, goal: Goal) -> f64 {
        let (weight, tests) = &self.goals[goal as usize];
        weight / (tests.load(Relaxed).max(1) as f64).sqrt()
    }

    /// The best value among these, as a share of the best among all that have been reached.
    pub fn nearness(&self, goals: &[Goal]) -> f64 {
        let best = |goals: &mut dyn Iterator<Item = Goal>| {
            goals.map(|it| self.value(it)).fold(0.0, f64::max)
        };
        let mut reached = (0..self.goals.len() as Goal).filter(|&it| self.tests(it.into()) > 0);
        (best(&mut goals.iter().copied()) / best(&mut reached).max(f64::MIN_POSITIVE)).min(1.0)
    }

    /// Whether it is a changed line or function, and not only in a changed file.
    pub fn is_changed(&self, goal: Goal) -> bool {
        self.goals[goal as usize].0 > tuning::GOAL_WEIGHTS[2]
    }

    pub fn is_rare_change(&self, goal: Goal) -> bool {
        self.is_changed(goal) && self.tests(goal.into()) <= tuning::FEW_TESTS
    }

    fn tests(&self, goal: u64) -> u64 {
        self.goals[goal as usize].1.load(Relaxed)
    }

    pub fn report(&self) -> Vec<ChangedFile> {
        let mut files = self.outline.clone();
        for file in &mut files {
            let of_lines = file.lines.iter_mut().map(|it| &mut it.tests);
            let of_functions = file.functions.iter_mut().map(|it| &mut it.tests);
            of_lines
                .chain(of_functions)
                .chain(&mut file.tests)
                .for_each(|it| *it = self.tests(*it));
        }
        files
    }
}

/// The build's names for a file of the checkout. If it was built in another place, the end of the path has to do.
fn files_named(map: &SourceMap, checkout: &Path, path: &Path) -> Vec<u32> {
    let ending_alike =
        (0..map.files.len() as u32).filter(|&file| map.files[file as usize].ends_with(path));
    let is_built_here = map.files.iter().any(|file| file.starts_with(checkout));
    ending_alike
        .filter(|&file| !is_built_here || map.files[file as usize] == checkout.join(path))
        .collect()
}
