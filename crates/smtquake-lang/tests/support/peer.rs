//! A real solver, with its probed dialect.

use std::time::Duration;

use smtquake_lang::Dialect;
use smtquake_lang::logic::Features;
use smtquake_lang::read::Escapes;
use smtquake_lang::theory::Gate;
use smtquake_solver::{Answer, Limits, Needs, Plan, Reply, Run, Solver, releases};

pub const NEWEST_Z3: &str = "z3@5.5.0";
pub const NEWEST_CVC5: &str = "cvc5@1.4.2";
pub const NEWEST_BITWUZLA: &str = "bitwuzla@0.10.0";
/// With the three programs on PATH, which are Debian's.
pub const OLDER: [&str; 4] = ["z3@4.8.7", "z3", "cvc5", "cvc4"];

pub struct Peer {
    pub name: String,
    pub solver: Solver,
    pub dialect: Dialect,
}

/// Every flag that only enables syntax.
pub fn all_needs() -> Needs {
    Needs {
        strings: true,
        odd_floats: true,
        extended_sets: true,
        extended_arrays: true,
        ..Needs::default()
    }
}

pub fn needs_of(features: &Features, incremental: bool) -> Needs {
    Needs {
        incremental,
        extended_sets: features.needs(Gate::ExtendedSets),
        extended_arrays: features.needs(Gate::ExtendedArrays),
        higher_order: features.widest_logic() != "ALL",
        ..all_needs()
    }
}

pub fn run(solver: &Solver, arguments: &[String], script: &str, time: Duration) -> Run {
    solver
        .session()
        .unwrap()
        .run(
            arguments,
            script,
            &Limits {
                time,
                ..Limits::default()
            },
        )
        .unwrap()
}

fn probe(solver: &Solver, script: &str) -> Reply {
    let arguments = solver.arguments(&Needs {
        higher_order: script.contains("HO_"),
        ..all_needs()
    });
    solver.read(
        &run(solver, &arguments, script, Duration::from_secs(5)),
        &Plan {
            checks: 1,
            models: false,
        },
    )
}

impl Peer {
    /// Installs the solver first if it is a release.
    pub fn open(spec: &str) -> Peer {
        if spec.contains('@') {
            releases::install(spec).unwrap();
        }
        let solver = Solver::open(spec).unwrap();
        let highest = r#"(set-logic ALL)(assert (distinct (str.len "\u{2ffff}") 1))(check-sat)"#;
        let reply = probe(&solver, highest);
        let standard_strings = reply
            .checks
            .iter()
            .any(|check| check.trusted && check.answer == Answer::Unsat);
        let probed = solver.clone();
        let accepts = move |script: &str| probe(&probed, script).rejection.is_none();
        let name = format!(
            "{} {}",
            solver.family.name(),
            solver.version.as_deref().unwrap_or("?")
        );
        Peer {
            name,
            solver,
            dialect: Dialect::probing(
                Box::new(move |script| Some(accepts(script))),
                standard_strings,
            ),
        }
    }

    pub fn escapes(&self) -> Escapes {
        if self.dialect.standard_strings {
            Escapes::Standard
        } else {
            Escapes::Legacy
        }
    }

    pub fn ask(&self, needs: &Needs, script: &str, plan: Plan, time: Duration) -> Reply {
        self.solver.read(
            &run(&self.solver, &self.solver.arguments(needs), script, time),
            &plan,
        )
    }
}
