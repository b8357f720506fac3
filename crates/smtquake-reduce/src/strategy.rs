//! The order in which passes run: the strategies of "ddSMT 2.0: Better Delta Debugging for the SMT-LIBv2
//! Language and Friends", arranged to need few checks.

use std::collections::BTreeMap;

use smtquake_lang::Error;

use crate::document::{Document, Node};
use crate::edit::Edit;
use crate::layout::Layout;
use crate::mutators::{BINARY_REDUCTION, ERASE_NODE, Mutator, Selection, Stage};
use crate::order::Rule;
use crate::passes::Effort;
use crate::predicate::{Observer, Predicate, Stop};
use crate::search::{Search, Trial};
use crate::statistics::PassCounts;
use crate::sweep::unused_sites;

/// Lookahead may add this many checks, or a quarter of the checks so far if that is more.
const LOOKAHEAD_CHECKS: usize = 40;
/// A result this small has its cuts tried once more, which costs few checks.
const RETRIED_TOKENS: usize = 100;
/// Where rewriting is all that was asked for, the text may grow this many times, and this many bytes more.
const REWRITE_GROWTH: (usize, usize) = (16, 1 << 16);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// One mutator at a time, on many nodes at once.
    Ddmin,
    /// One node at a time, from large to small, with every mutator.
    Hierarchical,
    /// Batches for the edits that usually pass, and single nodes for the rest.
    #[default]
    Hybrid,
}

/// Whether a variable gives way to those with later names or to those with earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    #[default]
    Later,
    Earlier,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub strategy: Strategy,
    pub mutators: Selection,
    /// How many checks run at once; 0 means 1.
    pub jobs: usize,
    pub direction: Direction,
    pub layout: Layout,
}

#[derive(Clone, Debug)]
pub struct Reduction<Evidence> {
    /// The best text that passed.
    pub text: String,
    pub evidence: Evidence,
    pub checks: usize,
    pub statistics: BTreeMap<&'static str, PassCounts>,
    pub stopped: Option<Stop>,
}

/// Shrinks `text`, which must pass with `evidence`. The only error is a text that is not S-expressions.
pub fn reduce<P: Predicate>(
    text: &str,
    evidence: P::Evidence,
    predicate: &P,
    settings: &Settings,
    observer: &mut dyn Observer<P::Evidence>,
) -> Result<Reduction<P::Evidence>, Error> {
    let mut search = Search::new(
        (text, Document::read(text)?, evidence),
        predicate,
        settings,
        observer,
    );
    let stopped = search.run().err();
    let Search {
        best_text: text,
        best_evidence: evidence,
        checks,
        statistics,
        ..
    } = search;
    Ok(Reduction {
        text,
        evidence,
        checks,
        statistics: statistics.0,
        stopped,
    })
}

impl<P: Predicate> Search<'_, P> {
    fn run(&mut self) -> Result<(), Stop> {
        match self.settings.strategy {
            Strategy::Ddmin => self.ddmin()?,
            Strategy::Hierarchical => self.hierarchical()?,
            Strategy::Hybrid => self.hybrid()?,
        }
        if self.enabled(&[Stage::Cut]).is_empty() {
            self.rewrite_only()?;
        }
        for mutator in self.enabled(&[Stage::Cosmetic]) {
            let effort = if self.tokens() > 500 {
                Effort::Quick
            } else {
                Effort::Likely
            };
            self.bisect_levels(mutator, Rule::NoMoreTokens, effort, |_| true)?;
        }
        self.respace(self.settings.layout.render(&self.current().document))
    }

    fn enabled(&self, stages: &[Stage]) -> Vec<&'static Mutator> {
        let of_stage = |&stage| {
            let mutators = self.settings.mutators.iter();
            mutators.filter(move |mutator| mutator.stage == stage)
        };
        stages.iter().flat_map(of_stage).collect()
    }

    fn all_that_shrink(&self) -> Vec<&'static Mutator> {
        self.enabled(&[Stage::Cut, Stage::Tidy, Stage::Rewrite])
    }

    /// Runs `pass`, and says whether it left less than `share` of the tokens.
    fn shrinks_below(
        &mut self,
        share: f64,
        pass: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<bool, Stop> {
        let before = self.tokens();
        pass(self)?;
        Ok((self.tokens() as f64) < before as f64 * share)
    }

    fn ddmin(&mut self) -> Result<(), Stop> {
        while self.shrinks_below(1.0, Self::prune_commands)? {}
        let round = |search: &mut Self| {
            let mut mutators = search.enabled(&[Stage::Halve]);
            mutators.extend(search.statistics.rank(&search.all_that_shrink(), false));
            mutators.into_iter().try_for_each(|it| {
                search.bisect_levels(it, Rule::Simpler, Effort::Thorough, |_| true)
            })
        };
        while self.shrinks_below(1.0, round)? {}
        Ok(())
    }

    fn hierarchical(&mut self) -> Result<(), Stop> {
        self.prune_commands()?;
        let cuts = self.enabled(&[Stage::Cut]);
        while self.shrinks_below(0.7, |search| search.walk(&cuts, Effort::Quick, |_| true))? {}
        self.finish()
    }

    fn hybrid(&mut self) -> Result<(), Stop> {
        self.prune_commands()?;
        let (tidy, cuts) = (self.enabled(&[Stage::Tidy]), self.enabled(&[Stage::Cut]));
        let round = |search: &mut Self| {
            for mutator in &tidy {
                search.bisect_levels(mutator, Rule::Simpler, Effort::Quick, |_| true)?;
            }
            search.walk(&cuts, Effort::Quick, |_| true)
        };
        while self.shrinks_below(0.7, round)? {}
        self.finish()
    }

    /// Every mutator on every node, with more effort each time that less effort finds nothing.
    fn finish(&mut self) -> Result<(), Stop> {
        let (all, cuts) = (self.all_that_shrink(), self.enabled(&[Stage::Cut]));
        let growing: Vec<_> = all
            .iter()
            .copied()
            .filter(|mutator| mutator.may_grow && !cuts.is_empty())
            .collect();
        let mut lookahead_checks = LOOKAHEAD_CHECKS.max(self.checks / 4);
        let mut lookahead = |search: &mut Self| {
            let before = search.checks;
            search.look_ahead(&growing, &cuts, before + lookahead_checks)?;
            lookahead_checks = lookahead_checks.saturating_sub(search.checks - before);
            Ok(())
        };
        // A cut that failed may pass after later edits, and what it leaves in would split one bug into several.
        let cut_again = |search: &mut Self| {
            search.forget_failed_edits();
            search.walk(&cuts, Effort::Likely, |_| true)
        };
        self.walk(&all, Effort::Likely, |_| true)?;
        while self.shrinks_below(1.0, |search| search.walk(&all, Effort::Thorough, |_| true))?
            || self.shrinks_below(1.0, Self::erase_without_sweeping)?
            || self.shrinks_below(1.0, &mut lookahead)?
            || (self.tokens() <= RETRIED_TOKENS && self.shrinks_below(1.0, cut_again)?)
        {}
        Ok(())
    }

    fn prune_commands(&mut self) -> Result<(), Stop> {
        let Some(eraser) = [&BINARY_REDUCTION, &ERASE_NODE]
            .into_iter()
            .find(|it| self.settings.mutators.has(it.name))
        else {
            return Ok(());
        };
        let case = self.current();
        let unused = unused_sites(&case.document);
        let is_noise = |root: &Node| {
            unused.contains(&root.id())
                || root.text().starts_with(';')
                || matches!(root.head(), "set-info" | "exit")
        };
        let noise = case.document.roots().filter(is_noise);
        let edit: Edit = noise.map(Edit::erase).collect();
        self.first_success(
            Rule::Simpler,
            [Trial {
                tag: (),
                mutator: eraser.name,
                edit,
            }]
            .into_iter(),
        )?;
        drop(case);

        // In batches of their own, since a batch that holds the only `check-sat` is bound to fail.
        let is_assertion = |root: Node| matches!(root.head(), "assert" | "constraint");
        for wants_assertions in [true, false] {
            let case = self.current();
            let unused = unused_sites(&case.document);
            let is_needed = |root: Node| {
                self.sweeps
                    && !unused.contains(&root.id())
                    && root.item(1).and_then(Node::introduces).is_some()
            };
            let roots = case
                .document
                .roots()
                .filter(|&root| is_assertion(root) == wants_assertions && !is_needed(root));
            let roots = roots.map(Node::id).collect();
            drop(case);
            self.bisect(eraser, Rule::Simpler, Effort::Likely, roots)?;
        }
        Ok(())
    }

    /// A declaration can matter though nothing uses it, and then sweeping it spoils a good candidate.
    fn erase_without_sweeping(&mut self) -> Result<(), Stop> {
        if !std::mem::take(&mut self.sweeps) {
            return Ok(());
        }
        let is_sensitive = !unused_sites(&self.current().document).is_empty();
        let mutators = if is_sensitive {
            self.enabled(&[Stage::Cut])
        } else {
            vec![&ERASE_NODE]
        };
        let finished = self.walk(&mutators, Effort::Likely, |_| true);
        self.sweeps = true;
        finished
    }

    /// With every cut switched off, the user wants the rewrites for their own sake, such as a text without `let`.
    fn rewrite_only(&mut self) -> Result<(), Stop> {
        let rule = Rule::AtMostBytes(self.best_text.len() * REWRITE_GROWTH.0 + REWRITE_GROWTH.1);
        let shrinking = self.all_that_shrink().into_iter();
        let mut growing = shrinking.filter(|mutator| mutator.may_grow);
        growing
            .try_for_each(|mutator| self.bisect_levels(mutator, rule, Effort::Thorough, |_| true))
    }
}
