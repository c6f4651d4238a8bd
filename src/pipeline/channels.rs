//! The channel operations for whole files, where a name need only exist in one of the parts.

use std::sync::Arc;

use super::Rewrite;
use crate::base::error::{Result, ensure};
use crate::format::header::{Header, Role};
use crate::image::{Layer, Part};
use crate::ops::Shuffle;
use crate::ops::channels::patterns::Patterns;
use crate::ops::channels::rename::Renaming;
use crate::ops::colour::grade::check_alpha;
use crate::pixels::sample::overflow::Overflows;

impl<'r> Rewrite<'r> {
    /// Keeps the channels of [`Layer::select`]. A part that has none of them is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part.
    pub fn select(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(patterns, true)
    }

    /// Keeps the channels of [`Layer::without`]. A part that has no others is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or no channel is left.
    pub fn without(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(patterns, false)
    }

    /// Applies [`Layer::rename`] wherever the old names exist.
    ///
    /// # Errors
    /// If an old name is in no part, or a new one is empty or taken.
    pub fn rename(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Result<()> {
        let renaming = Renaming::new(pairs, self.planned())?;
        self.update(|plan| plan.regroup(renaming.apply_to(&plan.header)?))
    }

    /// Applies [`Header::set_role`] wherever the patterns match.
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

    /// Applies [`Layer::shuffle`] to the parts that have all its sources.
    ///
    /// # Errors
    /// If no part has, or a new name is empty or repeated.
    pub fn shuffle(&mut self, shuffle: &Shuffle) -> Result<()> {
        self.headers().map(|header| shuffle.check(header)).reduce(Result::or).unwrap_or(Ok(()))?;
        let own = shuffle.clone();
        self.map_where(|header| shuffle.check(header).is_ok(), move |part, _| part.shuffle(&own))
    }

    /// Applies [`Layer::premultiply`] to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn premultiply(&mut self) -> Result<()> {
        self.use_alpha(Layer::premultiply_counting)
    }

    /// Applies [`Layer::unpremultiply`] to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.use_alpha(Layer::unpremultiply_counting)
    }

    /// Applies [`DeepLayer::flatten`](crate::DeepLayer::flatten) to the deep parts.
    ///
    /// # Errors
    /// If one has no depths.
    pub fn flatten(&mut self) -> Result<()> {
        self.map_where(Header::is_deep, |part, _| match part {
            Part::Deep(layer) => layer.flatten().map(Part::Flat),
            flat => Ok(flat),
        })
    }

    /// Makes a part of each group of a flat part, as [`Layer::split_groups`] does. Deep parts stay
    /// whole, since their groups share one depth.
    ///
    /// # Errors
    /// If a group's name cannot be that of a part.
    pub fn split_groups(&mut self) -> Result<()> {
        let mut plans = Vec::new();
        for plan in &self.plans {
            if plan.header.is_deep() {
                plans.push(plan.clone());
                continue;
            }
            for group in plan.header.split_groups(self.plans.len() > 1)? {
                let mut one = plan.clone();
                one.regroup(group)?;
                plans.push(one);
            }
        }
        self.replace(plans);
        Ok(())
    }

    fn filter(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        keep: bool,
    ) -> Result<()> {
        let patterns = Patterns::new(patterns, self.planned())?;
        let mut plans = Vec::new();
        for plan in &self.plans {
            let kept = patterns.channels(&plan.header, keep);
            if !kept.is_empty() {
                let mut less = plan.clone();
                less.regroup(plan.header.keeping(kept)?)?;
                plans.push(less);
            }
        }
        ensure!(!plans.is_empty(), Argument, "no channel would be left");
        self.replace(plans);
        Ok(())
    }

    fn use_alpha(&mut self, change: fn(&mut Layer, &Overflows) -> Result<()>) -> Result<()> {
        let flat = self.planned().filter(|header| !header.is_deep());
        ensure!(
            flat.clone().count() > 0,
            Argument,
            "there is no flat part; flatten deep ones first"
        );
        check_alpha(flat)?;
        self.map_where(
            |header| !header.is_deep() && check_alpha([header].into_iter()).is_ok(),
            move |mut part, overflows| {
                if let Part::Flat(layer) = &mut part {
                    change(layer, overflows)?;
                }
                Ok(part)
            },
        )
    }

    pub(super) fn map_where(
        &mut self,
        applies: impl Fn(&Header) -> bool,
        step: impl Fn(Part, &Overflows) -> Result<Part> + Send + Sync + 'r,
    ) -> Result<()> {
        let step = Arc::new(step);
        self.update(|plan| if applies(&plan.header) { plan.push(step.clone()) } else { Ok(()) })
    }
}
