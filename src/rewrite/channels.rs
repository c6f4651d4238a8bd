//! The channel operations for whole files, where a name need only exist in one of the parts.

use std::sync::Arc;

use super::Rewrite;
use crate::error::{Result, ensure};
use crate::ops::grade::check_alpha;
use crate::ops::merge::part_name;
use crate::ops::patterns::{check_found, is_called, matches, matches_any, text_pairs, texts};
use crate::{ChannelInfo, Header, Layer, Part, Shuffle, Text};

impl<'r> Rewrite<'r> {
    /// Keeps the channels of [`Layer::select`]. A part that has none of them is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part.
    pub fn select(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(texts(patterns), true)
    }

    /// Keeps the channels of [`Layer::without`]. A part that has no others is left out.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or no channel is left.
    pub fn without(&mut self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.filter(texts(patterns), false)
    }

    /// Applies [`Layer::rename`] wherever the old names exist.
    ///
    /// # Errors
    /// If an old name is in no part, or a new one is empty or taken.
    pub fn rename(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Result<()> {
        let pairs = text_pairs(pairs);
        check_found(pairs.iter().map(|(old, _)| old), self.all_channels(), is_called)?;
        let olds: Vec<Text> = pairs.iter().map(|(old, _)| old.clone()).collect();
        let has_one = |header: &Header| {
            header.channels().iter().any(|channel| olds.iter().any(|old| is_called(old, channel)))
        };
        self.map_where(has_one, move |part| part.restacked(|stack| stack.rename(&pairs)))
    }

    /// Applies [`Layer::shuffle`] to the parts that have all its sources.
    ///
    /// # Errors
    /// If no part has, or a new name is empty or repeated.
    pub fn shuffle(&mut self, shuffle: &Shuffle) -> Result<()> {
        self.headers().map(|header| shuffle.check(header)).reduce(Result::or).unwrap_or(Ok(()))?;
        let own = shuffle.clone();
        self.map_where(|header| shuffle.check(header).is_ok(), move |part| part.shuffle(&own))
    }

    /// Applies [`Layer::premultiply`] to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn premultiply(&mut self) -> Result<()> {
        self.use_alpha(Layer::premultiply)
    }

    /// Applies [`Layer::unpremultiply`] to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.use_alpha(Layer::unpremultiply)
    }

    /// Applies [`DeepLayer::flatten`](crate::DeepLayer::flatten) to the deep parts.
    ///
    /// # Errors
    /// If one has no depths.
    pub fn flatten(&mut self) -> Result<()> {
        self.map_where(Header::is_deep, |part| match part {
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
            for (group, members) in plan.header.members() {
                let (mut one, whole) = (plan.clone(), &plan.header);
                one.header =
                    whole.with_channels(members.iter().map(|&at| whole.channels()[at].clone()))?;
                one.header.set("name", part_name(whole, &group, self.plans.len() > 1))?;
                plans.push(one);
            }
        }
        self.plans = plans;
        Ok(())
    }

    fn all_channels(&self) -> impl Iterator<Item = &ChannelInfo> + Clone {
        self.plans.iter().flat_map(|plan| plan.header.channels())
    }

    /// Only the headers change, so that the other channels need not be decoded.
    fn filter(&mut self, patterns: Vec<Text>, keep: bool) -> Result<()> {
        check_found(&patterns, self.all_channels(), matches)?;
        let kept = |channel: &&ChannelInfo| matches_any(&patterns, channel) == keep;
        ensure!(
            self.all_channels().any(|channel| kept(&channel)),
            Argument,
            "no channel would be left"
        );
        self.plans.retain(|plan| plan.header.channels().iter().any(|channel| kept(&channel)));
        self.edit_headers(|header| {
            header
                .with_channels(header.channels().iter().filter(kept).cloned())
                .map(|less| *header = less)
        })
    }

    fn use_alpha(&mut self, change: fn(&mut Layer) -> Result<()>) -> Result<()> {
        let flat = self.plans.iter().map(|plan| &plan.header).filter(|header| !header.is_deep());
        ensure!(
            flat.clone().count() > 0,
            Argument,
            "there is no flat part; flatten deep ones first"
        );
        check_alpha(flat)?;
        self.map_where(
            |header| !header.is_deep() && check_alpha([header].into_iter()).is_ok(),
            move |mut part| {
                if let Part::Flat(layer) = &mut part {
                    change(layer)?;
                }
                Ok(part)
            },
        )
    }

    pub(super) fn map_where(
        &mut self,
        applies: impl Fn(&Header) -> bool,
        step: impl Fn(Part) -> Result<Part> + Send + Sync + 'r,
    ) -> Result<()> {
        let step = Arc::new(step);
        self.update(|plan| if applies(&plan.header) { plan.push(step.clone()) } else { Ok(()) })
    }
}
