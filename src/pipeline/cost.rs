//! Holding a whole pass to the limits before it starts.
//!
//! A file has to back the pixels that are decoded from it. Nothing backs those that are added by padding or
//! enlarging, and two pixels that lie far apart can ask for any number. All of those show in the stages,
//! whichever operation has asked for them, so they are counted here.

use std::collections::HashMap;

use super::pass::Demand;
use super::recipe::NodeSource;
use super::stages::{Link, Stage, Stages, least_pixel_bytes};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::limits::{Limits, counted_pixels, within};
use crate::format::header::Header;

/// Some pixels, in the units of two limits.
#[derive(Clone, Copy, Default)]
struct Amount {
    bytes: u64,
    pixels: u64,
}

impl Amount {
    /// `chunk_area` is the size of the pieces in which they are handled.
    fn add(&mut self, pixels: u64, header: &Header, chunk_area: u64) {
        let pixel_bytes = least_pixel_bytes(header);
        let counted = counted_pixels(pixels, pixel_bytes, pixels / chunk_area);
        self.bytes = self.bytes.saturating_add(pixels.saturating_mul(pixel_bytes as u64));
        self.pixels = self.pixels.saturating_add(counted);
    }

    /// Adds the zeros that a link gives when it is asked for a rectangle.
    fn add_padding(&mut self, link: &Link, asked: Rect, chunk_area: u64) {
        if let (Some(header), Some(fitted)) = (&link.header, link.fitted(asked)) {
            self.add(fitted.wide_area() - link.read_for(asked).wide_area(), header, chunk_area);
        }
    }
}

/// Fails if a pass would exceed the limits of its sources. Each is charged with the pixels that the pass adds, and with
/// those that it decodes of the others. A file's own are counted as they are decoded.
pub(super) fn check(stages: &Stages, demands: &[Demand], limits: &Limits) -> Result<()> {
    // For each budget: the first stage that draws on it, and the pixels that are decoded under it.
    let mut sources = Vec::new();
    let mut decoded = HashMap::<_, u64>::new();
    for (index, stage) in stages.list.iter().enumerate() {
        let Some(budget) = stage.node.budget() else { continue };
        let own = decoded.entry(budget.address()).or_insert_with(|| {
            sources.push((index, budget));
            0
        });
        let pixels = stage.stored().map_or(0, |(part, grid)| part.counted_pixels(grid, stage.area));
        *own = own.saturating_add(pixels);
    }
    let Some(&(first_source, _)) = sources.first() else { return Ok(()) };

    let (taken, added) = taken_and_added(stages, demands);
    // Up to twice the input is in proportion to that, and streams as it does.
    let most_bytes = if added.bytes <= taken.bytes { u64::MAX } else { limits.memory };
    check_sides(stages, demands, limits)
        .and_then(|()| within(added.bytes, most_bytes, "bytes of pixels that are added"))
        .map_err(|error| stages.error_here(first_source, error))?;

    let total = decoded.values().copied().fold(added.pixels, u64::saturating_add);
    for (index, budget) in sources {
        let others = total - decoded[&budget.address()];
        let spent = budget.pixels.check(total).and_then(|()| budget.pixels.spend(others));
        spent.map_err(|error| stages.error_here(index, error))?;
    }
    Ok(())
}

/// The pixels that come from files and layers, and those that come from nowhere.
fn taken_and_added(stages: &Stages, demands: &[Demand]) -> (Amount, Amount) {
    let mut taken = Amount::default();
    let mut added = Amount::default();
    for stage in stages.list.iter().filter(|stage| !stage.area.is_empty()) {
        if !matches!(stage.node.source, NodeSource::Operation(..)) {
            taken.add(stage.area.wide_area(), &stage.node.header, u64::MAX);
            continue;
        }
        let mut largest_input = 0;
        for (link, asked) in stage.links.iter().zip(stage.asked_for(stage.area)) {
            added.add_padding(link, asked, u64::MAX);
            largest_input = largest_input.max(link.fitted(asked).map_or(0, Rect::wide_area));
        }
        added.add(stage.area.wide_area().saturating_sub(largest_input), &stage.header, u64::MAX);
    }
    for (demand, links) in demands.iter().zip(&stages.demand_links) {
        let chunk_area = (demand.unit.0 as u64).saturating_mul(demand.unit.1 as u64);
        links.iter().for_each(|link| added.add_padding(link, demand.rect, chunk_area));
    }
    (taken, added)
}

/// A layer in memory may be larger than the limit, and so may what is made of it.
fn check_sides(stages: &Stages, demands: &[Demand], limits: &Limits) -> Result<()> {
    let side = |rect: Rect| rect.width().max(rect.height()) as u64;
    let is_layer = |stage: &&Stage| matches!(stage.node.source, NodeSource::Memory(_));
    let of_layers = stages.list.iter().filter(is_layer).map(|stage| side(stage.window));
    let made =
        stages.list.iter().map(|stage| stage.area).chain(demands.iter().map(|demand| demand.rect));
    within(
        made.map(side).max().unwrap_or(0),
        of_layers.fold(limits.dimension, u64::max),
        "pixels on a side",
    )
}
