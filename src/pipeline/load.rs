//! Passes that end in memory.

use super::Rewrite;
use super::levels::all_levels;
use super::pass::{Demand, Pass};
use super::recipe::{NodeSource, Recipe};
use super::stages::least_pixel_bytes;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::limits::within;
use crate::format::header::Header;
use crate::image::assemble::concatenate;
use crate::image::{Image, Layer, Part, Spares};

/// Memory for some rectangles of parts, which come in pieces of whole rows.
#[derive(Default)]
pub(crate) struct Collectors {
    list: Vec<Collector>,
    bytes: u64,
    limit: u64,
}

impl Collectors {
    /// Deep samples are held to the limit as they come, and all else at once.
    pub fn new<'h>(
        wanted: impl Iterator<Item = (&'h Header, Rect)> + Clone,
        limit: u64,
    ) -> Result<Self> {
        let mut collectors = Self { limit, ..Self::default() };
        let bytes = wanted
            .clone()
            .map(|(header, rect)| rect.area().saturating_mul(least_pixel_bytes(header)));
        collectors.account_for(bytes.fold(0, usize::saturating_add))?;
        collectors.list =
            wanted.map(|(header, rect)| Collector::new(header, rect)).collect::<Result<_>>()?;
        Ok(collectors)
    }

    /// Takes a piece of the rectangle with this index.
    pub fn add(&mut self, index: usize, piece: &Part) -> Result<()> {
        let deep_samples = piece.as_band().offsets.last().unwrap_or(&0);
        self.account_for(deep_samples * piece.header().pixel_size())?;
        self.list[index].add(piece)
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn finish(self) -> impl Iterator<Item = Result<Part>> {
        self.list.into_iter().map(Collector::finish)
    }

    fn account_for(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes as u64);
        within(self.bytes, self.limit, "bytes of pixels")
    }
}

enum Collector {
    Flat(Layer),
    /// How many samples there are is known only at the end.
    Deep(Header, Vec<Part>),
}

impl Collector {
    fn new(header: &Header, window: Rect) -> Result<Self> {
        let header = header.for_cut(window)?;
        if header.is_deep() {
            Ok(Self::Deep(header, Vec::new()))
        } else {
            Layer::zeroed(header).map(Self::Flat)
        }
    }

    fn add(&mut self, piece: &Part) -> Result<()> {
        match self {
            Self::Deep(_, pieces) => pieces.push(piece.clone()),
            Self::Flat(layer) => {
                let window = layer.rect();
                let piece = piece.as_band();
                for (to, from) in layer.0.channels.iter_mut().zip(piece.channels) {
                    let sampling = to.info.sampling;
                    let (_, top) = window.sampled(sampling).offset_of(piece.rect.sampled(sampling));
                    let rows = to.rows_mut()?.skip(top).take(from.height());
                    rows.enumerate().for_each(|(y, row)| row.copy_from_slice(from.row(y)));
                }
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Part> {
        match self {
            Self::Flat(layer) => Ok(layer.into()),
            Self::Deep(header, pieces) => {
                let bands: Vec<_> = pieces.iter().map(Part::as_band).collect();
                let window = header.data_window();
                concatenate(header, window, &bands, &Spares::default()).map(Part::Deep)
            }
        }
    }
}

impl Rewrite<'_> {
    /// Makes the planned parts in memory, with all their levels. A layer that came from memory and has had no
    /// step still shares its pixels.
    ///
    /// # Errors
    /// If a chunk cannot be read, an operation fails, or the pixels are above a reader's limits.
    pub fn read_image(&self) -> Result<Image> {
        let mut demands = Vec::new();
        let mut counts = Vec::new();
        for recipe in self.recipes() {
            let levels =
                if unchanged_layer(recipe).is_some() { Vec::new() } else { demands_of(recipe)? };
            counts.push(levels.len());
            demands.extend(levels);
        }
        let pass = Pass::new(&demands)?;
        let mut collectors = pass.collectors(0..demands.len())?;
        pass.run_in_order(|demand, parts| collectors.add(demand, &parts[0]))?;

        let mut made = collectors.finish();
        let finish = |(recipe, count): (&Recipe, usize)| {
            let mut levels = made.by_ref().take(count);
            let mut part = unchanged_layer(recipe)
                .map(Ok)
                .or_else(|| levels.next())
                .expect("it has a level")?;
            levels.try_for_each(|level| level.map(|level| part.push_level(level)))?;
            part.data_mut().header = recipe.header.clone();
            Ok(part)
        };
        self.recipes().zip(counts).map(finish).collect()
    }
}

/// The layer in memory whose pixels a recipe gives, all of them and no others.
fn unchanged_layer(recipe: &Recipe) -> Option<Part> {
    let NodeSource::Memory(part) = &recipe.node.source else { return None };
    let is_same = recipe.kept.is_none()
        && recipe.header.channels() == part.header().channels()
        && recipe.header.levels().eq(recipe.node.levels());
    is_same.then(|| part.clone())
}

/// A demand for each level, which gives what a file would get.
fn demands_of<'r>(recipe: &Recipe<'r>) -> Result<Vec<Demand<'r>>> {
    let header = &recipe.header;
    if recipe.has_its_levels() {
        return header
            .levels()
            .map(|(level, window)| Demand::new(&[recipe], level, window))
            .collect();
    }
    let full = recipe.unconverted()?;
    let levels = all_levels(header, full, |shrink, larger| Recipe::of_operation(shrink, [larger]))?;
    let demand = |level: Recipe<'r>| {
        let window = level.header.data_window();
        Demand::new(&[&level.with_header(header.with_data_window(window)?)], Level::FULL, window)
    };
    levels.into_iter().map(demand).collect()
}
