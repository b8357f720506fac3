//! The solvers whose word is evidence against another: those under test, and those of other families on PATH.

use std::sync::OnceLock;

use smtquake_solver::on_path;

use crate::Target;

pub struct ReferenceSolvers<'t> {
    targets: &'t [Target],
    /// Those on PATH, opened when one is first needed.
    outside: OnceLock<Vec<Target>>,
}

impl<'t> ReferenceSolvers<'t> {
    pub fn new(targets: &'t [Target]) -> Self {
        ReferenceSolvers {
            targets,
            outside: OnceLock::new(),
        }
    }

    /// The calls of the solvers that are not under test.
    pub fn outside_calls(&self) -> u64 {
        let calls = self.outside.get().into_iter().flatten().map(Target::calls);
        calls.sum()
    }

    /// The other solvers under test, and then those on PATH.
    pub fn independent_of<'s>(&'s self, target: &'s Target) -> impl Iterator<Item = &'s Target> {
        let is_another = move |other: &&Target| !other.solver().has_program_of(target.solver());
        self.targets.iter().filter(is_another).chain(self.outside())
    }

    pub fn outside(&self) -> impl Iterator<Item = &Target> {
        std::iter::once_with(|| self.outside.get_or_init(|| self.open())).flatten()
    }

    fn open(&self) -> Vec<Target> {
        let is_tested = |family| {
            self.targets
                .iter()
                .any(|target| target.solver().family == family)
        };
        let untested = on_path().into_iter().filter(|it| !is_tested(it.family));
        let opened: Vec<Target> = untested.map(Target::new).collect();
        if self.targets.iter().any(Target::reuses_processes) {
            opened.iter().for_each(Target::allow_reuse);
        }
        opened
    }
}
