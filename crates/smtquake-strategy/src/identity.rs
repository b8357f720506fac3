//! The seed itself as the only case.

use std::sync::Arc;

use crate::{Case, Context, Expect, Generator, Seed, Strategy};

pub struct Identity;

impl Strategy for Identity {
    fn name(&self) -> &'static str {
        "identity"
    }

    fn about(&self) -> &'static str {
        "each seed's own assertions, once"
    }

    fn default_share(&self) -> u32 {
        0
    }

    fn is_endless(&self) -> bool {
        false
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        context.settings.focus.require(&seed.features)?;
        Ok(Box::new(Some(Case {
            script: seed.script(),
            expect: vec![Expect::Nothing],
        })))
    }
}

impl Generator for Option<Case> {
    fn next(&mut self, _: &mut Context) -> Option<Case> {
        self.take()
    }
}
