//! The limits that a job keeps to. They come with its sources: every file, and the images that were given some.

use std::collections::HashSet;

use super::recipe::{Node, Recipe, origins};
use crate::base::error::Result;
use crate::base::limits::{Allowance, Limits};

/// The limits of an image in memory, which all its parts share.
pub(super) struct ImageLimits {
    limits: Limits,
    pixels: Allowance,
}

impl ImageLimits {
    pub fn new(limits: Limits) -> Self {
        Self { limits, pixels: limits.for_pixels() }
    }
}

/// The limits of one source, and what is left of its pixels.
#[derive(Clone, Copy)]
pub(super) struct Budget<'a> {
    pub limits: &'a Limits,
    pub pixels: &'a Allowance,
}

impl Budget<'_> {
    /// What tells one from another.
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.pixels).addr()
    }
}

impl Node<'_> {
    pub fn budget(&self) -> Option<Budget<'_>> {
        if let Some(selection) = self.selection() {
            let reader = selection.part.reader;
            return Some(Budget { limits: &reader.options.limits, pixels: &reader.pixels });
        }
        let ImageLimits { limits, pixels } = self.image_limits.as_deref()?;
        Some(Budget { limits, pixels })
    }
}

/// Those of all that the recipes are made from, each once.
pub(super) fn budgets<'g, 'r: 'g>(
    recipes: impl DoubleEndedIterator<Item = &'g Recipe<'r>>,
) -> impl Iterator<Item = Budget<'g>> {
    let mut seen = HashSet::new();
    let all = origins(recipes).into_iter().filter_map(Node::budget);
    all.filter(move |budget| seen.insert(budget.address()))
}

impl Recipe<'_> {
    /// Counts pixels that are made from it outside a pass.
    pub fn spend_pixels(&self, pixels: u64) -> Result<()> {
        budgets([self].into_iter()).try_for_each(|budget| budget.pixels.spend(pixels))
    }
}
