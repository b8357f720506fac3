//! Each solver's enumeration, and its record in the campaign's folder.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_oracle::Target;
use smtquake_strategy::enumerate::{Enumeration, Place, Progress, Share};
use smtquake_triage::store::{Enumerated, Extent, Listing, Walk};

use crate::Plan;
use crate::aim::SolverAim;

pub struct Enumerations {
    pub of_solver: Vec<Arc<Enumeration>>,
    record: Mutex<Enumerated>,
}

impl SolverAim<'_> {
    pub fn enumeration(
        &self,
        share: Share,
        stored: impl IntoIterator<Item = (u64, Progress)>,
    ) -> Arc<Enumeration> {
        let dialects =
            [self.least, self.most].map(|tier| self.dialect(tier, self.logic.as_deref()));
        Arc::new(Enumeration::new(
            dialects.into(),
            share,
            stored.into_iter().collect(),
        ))
    }
}

impl Enumerations {
    pub fn open(plan: &Plan, aims: &[Result<SolverAim>]) -> Enumerations {
        let (record, shard) = (
            Enumerated::read(&plan.folder),
            (plan.shard.number, plan.shard.count),
        );
        let share = Share {
            number: (shard.0 - 1).into(),
            count: shard.1.into(),
        };
        let stored = |listing: &Listing| {
            let place = |(
                &size,
                &Walk {
                    walked,
                    length,
                    start,
                    tested,
                    judged,
                },
            )| {
                (
                    size,
                    Place {
                        start,
                        walked,
                        length,
                        tested,
                        judged,
                    },
                )
            };
            Some((
                u64::from_str_radix(&listing.fingerprint, 16).ok()?,
                listing.sizes.iter().map(place).collect(),
            ))
        };
        let open = |(target, aim): (&Target, &Result<SolverAim>)| {
            let own = record
                .listings
                .iter()
                .filter(|it| it.shard == shard && it.solver == label(target));
            aim.as_ref()
                .map(|aim| aim.enumeration(share, own.filter_map(stored)))
                .unwrap_or_default()
        };
        Enumerations {
            of_solver: plan.targets.iter().zip(aims).map(open).collect(),
            record: Mutex::new(record),
        }
    }

    pub fn save(&self, plan: &Plan) -> Result<()> {
        let (mut record, mut has_changed) = (self.record.lock(), false);
        for (target, enumeration) in plan.targets.iter().zip(&self.of_solver) {
            for (fingerprint, formulas, progress) in enumeration
                .progress()
                .into_iter()
                .filter(|it| !it.2.is_empty())
            {
                let walk = |(
                    size,
                    Place {
                        start,
                        walked,
                        length,
                        tested,
                        judged,
                    },
                )| {
                    (
                        size,
                        Walk {
                            walked,
                            length,
                            start,
                            tested,
                            judged,
                        },
                    )
                };
                has_changed |= record.add(Listing {
                    solver: label(target),
                    formulas,
                    fingerprint: format!("{fingerprint:016x}"),
                    shard: (plan.shard.number, plan.shard.count),
                    sizes: progress.into_iter().map(walk).collect(),
                });
            }
        }
        if has_changed {
            record.write(&plan.folder)
        } else {
            Ok(())
        }
    }

    /// As last saved, with the earlier runs.
    pub fn extents(&self) -> Vec<Extent> {
        self.record.lock().extents()
    }
}

/// Another release has yet to have the small formulas.
fn label(target: &Target) -> String {
    let (name, version) = (target.name(), target.solver().version.as_deref());
    version
        .filter(|it| !name.contains(it))
        .map_or(name.into(), |version| format!("{name} {version}"))
}
