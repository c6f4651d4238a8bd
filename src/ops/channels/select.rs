//! Choosing and naming the channels of a file, where a name need only exist in one of the parts.

use super::patterns::Patterns;
use super::rename::Renaming;
use crate::base::error::{Result, ensure};
use crate::format::header::Role;
use crate::pipeline::Rewrite;

impl Rewrite<'_> {
    /// Keeps the channels of [`Layer::select`](crate::Layer::select). A part that has none of them is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part.
    pub fn select(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(patterns, true)
    }

    /// Keeps the channels of [`Layer::without`](crate::Layer::without). A part that has no others is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or no channel is left.
    pub fn without(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(patterns, false)
    }

    /// Applies [`Layer::rename`](crate::Layer::rename) wherever the old names exist.
    ///
    /// # Errors
    /// If an old name is in no part, or a new one is empty or taken.
    pub fn rename(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Result<()> {
        let renaming = Renaming::new(pairs, self.planned())?;
        self.update(|part| part.regroup(renaming.apply_to(&part.recipe.header)?))
    }

    /// Applies [`Header::set_role`](crate::Header::set_role) wherever the patterns match.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part.
    pub fn set_role(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        role: Role,
    ) -> Result<()> {
        let patterns = Patterns::new(patterns, self.planned())?;
        self.edit_headers(|header| {
            header.declare_roles(patterns.channels(header, true).into_iter().map(|at| (at, role)));
            Ok(())
        })
    }

    fn filter(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        keep: bool,
    ) -> Result<()> {
        let patterns = Patterns::new(patterns, self.planned())?;
        let mut parts = Vec::new();
        for part in &self.parts {
            let kept = patterns.channels(&part.recipe.header, keep);
            if !kept.is_empty() {
                let mut less = part.clone();
                less.regroup(part.recipe.header.keeping(kept)?)?;
                parts.push(less);
            }
        }
        ensure!(!parts.is_empty(), Argument, "no channel would be left");
        self.replace(parts);
        Ok(())
    }
}
