//! Building a threshold filter from a builder's options.

use super::build::build;
use super::query::Shortcut;
use super::{ThresholdFilter, ThresholdOptions};
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::base::storage::{Aligned, Buffer};
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted};
use crate::traits::common::Common;
use crate::traits::rate::{LOWEST_FPR, Target, check_reachable};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    options: ThresholdOptions,
    target: Target,
}

impl Recipe {
    /// Refuses options and targets that no set of keys could meet.
    pub(crate) fn new(options: ThresholdOptions, target: Target) -> Result<Self> {
        options.validate()?;
        if let Target::Fpr(fpr) = target {
            check_reachable(Kind::Threshold, fpr, LOWEST_FPR)?;
        }
        Ok(Self { options, target })
    }
}

impl Build for ThresholdFilter {
    type Recipe = Recipe;

    fn recipe(target: Target) -> Result<Recipe> {
        Recipe::new(ThresholdOptions::new(), target)
    }

    fn start(_: Recipe, _: &Common, _: Option<u64>, _: Budget) -> Result<Option<Self>> {
        Ok(None)
    }

    fn of_sorted(
        recipe: Recipe,
        common: &Common,
        keys: Sorted<'_>,
        budget: Budget,
    ) -> Result<Self> {
        let (hashes, queue) = (keys.hashes, Aligned::zeroed(keys.hashes.len() as u64)?);
        let (geometry, payload) = build(hashes, queue, &recipe.options, recipe.target, budget)?;
        Ok(Self {
            shortcut: Shortcut::new(&geometry, common.level),
            common: common.clone(),
            key_count: hashes.len() as u64,
            geometry,
            storage: Buffer::owning(payload),
        })
    }
}
