//! From files to a file, a band of rows at a time.

mod channels;

use std::fmt;
use std::sync::Arc;

use crate::error::{Result, ensure};
use crate::ops::crop::{auto_windows, check_crop, corner};
use crate::read::StoredPart;
use crate::{
    Channel, Compression, DeepBuilder, Header, Layer, Level, LineOrder, Part, Reader, Rect,
    Selection, Sink, Text, Warning, Windows, WriteOptions, Writer,
};

type Step<'r> = Arc<dyn Fn(Part) -> Result<Part> + Send + Sync + 'r>;

/// A plan to write the parts of open files to a new file, with changes, in bounded memory.
///
/// A part whose pixels and encoding stay as they are is copied chunk by chunk, without decoding, so
/// editing attributes and splitting or merging parts is fast and loses nothing. Other parts stream
/// through in bands of rows. Only generating levels holds a whole part.
///
/// ```
/// use exrkit::{Reader, Rewrite};
///
/// let reader = Reader::open("test-images/scene-dwaa.exr")?;
/// let mut rewrite = Rewrite::new(&reader);
/// rewrite.edit_headers(|header| header.set("owner", "Zoë"))?;
/// let mut file = Vec::new();
/// rewrite.write(&mut file)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "nothing happens before `write`"]
pub struct Rewrite<'r> {
    plans: Vec<Plan<'r>>,
}

#[derive(Clone)]
struct Plan<'r> {
    source: StoredPart<'r>,
    header: Header,
    /// Each with the channels that it was shown, which are those that it is given.
    steps: Vec<(Vec<Text>, Step<'r>)>,
}

impl<'r> Rewrite<'r> {
    /// All parts of a file, unchanged.
    pub fn new(reader: &'r Reader) -> Self {
        let parts = (0..reader.headers().len()).flat_map(|index| reader.stored_part(index));
        Self {
            plans: parts
                .map(|source| Plan { source, header: source.header.clone(), steps: Vec::new() })
                .collect(),
        }
    }

    /// The headers as they are planned.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = &Header> {
        self.plans.iter().map(|plan| &plan.header)
    }

    /// One of the parts, as a plan of its own.
    ///
    /// # Errors
    /// If there is no such part.
    pub fn part(&self, index: usize) -> Result<Self> {
        Ok(Self { plans: vec![crate::header::part_at(self.plans.iter(), index)?.clone()] })
    }

    /// Adds the parts of another plan after these.
    pub fn append(&mut self, other: Rewrite<'r>) {
        self.plans.extend(other.plans);
    }

    /// Changes each header. The pixels follow: they are recompressed, retiled, converted to other
    /// types, cut or padded to another window, and given the levels that the header declares.
    /// Channels may be left out, but not added; that takes [`map`](Self::map).
    ///
    /// # Errors
    /// The first that `edit` returns. The plan is then unchanged.
    pub fn edit_headers(&mut self, mut edit: impl FnMut(&mut Header) -> Result<()>) -> Result<()> {
        self.update(|plan| edit(&mut plan.header))
    }

    /// Sets the codec, and its level if one is given, of every part that can take it. Returns the
    /// indices of the deep parts that keep their own.
    ///
    /// # Errors
    /// If the codec has no such level, or no part can take it.
    pub fn set_compression(
        &mut self,
        compression: Compression,
        level: Option<f32>,
    ) -> Result<Vec<usize>> {
        let refuses = |header: &Header| header.is_deep() && !compression.supports_deep();
        let kept: Vec<usize> =
            (0..self.plans.len()).filter(|&index| refuses(&self.plans[index].header)).collect();
        let some_take_it = kept.len() < self.plans.len();
        self.edit_headers(|header| {
            if refuses(header) && some_take_it {
                return Ok(());
            }
            header.set_compression(compression)?;
            level.map_or(Ok(()), |level| header.set_compression_level(level))
        })?;
        Ok(kept)
    }

    /// Crops every part; see [`Layer::crop`].
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        self.edit_headers(|header| {
            check_crop(header, rect)?;
            header.for_cut(rect).map(|cut| *header = cut)
        })
    }

    /// Reads the source's pixels once, and plans the crop of [`Image::auto_crop`](crate::Image::auto_crop).
    /// Returns the bounds of the content. If there is none, the parts keep one pixel.
    ///
    /// # Errors
    /// If no part has one of the channels, or a chunk cannot be read.
    pub fn auto_crop(&mut self, names: &[&str], windows: Windows) -> Result<Option<Rect>> {
        let headers: Vec<_> = self.plans.iter().map(|plan| plan.source.header).collect();
        let (content, windows) =
            auto_windows(&headers, names, windows, |index, names| self.plans[index].bounds(names))?;
        let mut windows = windows.into_iter();
        self.edit_headers(|header| {
            header.for_cut(windows.next().unwrap_or_default()).map(|cut| *header = cut)
        })?;
        Ok(content)
    }

    /// Passes the pixels through `step`, which gets a band of rows at a time. It may change the
    /// channels and flatten, but must keep the band's window and treat all bands alike.
    ///
    /// It is called at once on a tiny empty band of each part, to learn the new header.
    ///
    /// ```
    /// # let reader = exrkit::Reader::open("test-images/scene-zip.exr")?;
    /// let mut rewrite = exrkit::Rewrite::new(&reader);
    /// rewrite.map(|part| part.rename([("A", "mask")]))?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The first that `step` returns. The plan is then unchanged.
    pub fn map(&mut self, step: impl Fn(Part) -> Result<Part> + Send + Sync + 'r) -> Result<()> {
        self.map_where(|_| true, step)
    }

    /// Writes the file. The sink may be the path of a source.
    ///
    /// # Errors
    /// If a chunk cannot be read, the parts cannot share a file, or the sink fails.
    pub fn write<'s>(&self, sink: impl Into<Sink<'s>>) -> Result<()> {
        self.write_with(sink, &WriteOptions::new()).map(drop)
    }

    /// The same with options. It returns the writer's warnings; each reader keeps its own.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    pub fn write_with<'s>(
        &self,
        sink: impl Into<Sink<'s>>,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        self.plans.iter().try_for_each(|plan| plan.source.check_listed())?;
        // A stream may forget what has been read only if no later plan goes back.
        let streams = self
            .plans
            .iter()
            .map(|plan| plan.source)
            .filter(|source| source.reader.input.is_stream());
        let release = streams.map(|source| source.index).is_sorted_by(|a, b| a < b);
        let mut writer = Writer::create_with(sink, self.headers().cloned(), options)?;
        self.plans
            .iter()
            .enumerate()
            .try_for_each(|(index, plan)| plan.write(index, &mut writer, release))?;
        writer.finish()
    }

    fn update(&mut self, mut change: impl FnMut(&mut Plan<'r>) -> Result<()>) -> Result<()> {
        let mut plans = self.plans.clone();
        for (index, plan) in plans.iter_mut().enumerate() {
            let label = (self.plans.len() > 1).then(|| plan.header.label(index));
            change(plan).map_err(|error| label.into_iter().fold(error, crate::Error::at))?;
        }
        self.plans = plans;
        Ok(())
    }
}

impl<'r> Plan<'r> {
    fn push(&mut self, step: Step<'r>) -> Result<()> {
        let (window, tiles) = (self.header.data_window(), self.header.tiles());
        let tiny = self.header.for_cut(corner(&self.header))?;
        let band = if tiny.is_deep() {
            let mut builder = DeepBuilder::new(&tiny)?;
            builder.push_pixel::<f32>(&[])?;
            builder.finish()?.into()
        } else {
            Layer::zeroed(tiny)?.into()
        };
        let shown = self.header.channels().iter().map(|channel| channel.name().clone()).collect();
        self.header = apply(&step, band)?.header().with_data_window(window)?;
        if tiles.is_some() {
            self.header.set_tiles(tiles)?;
        }
        self.steps.push((shown, step));
        Ok(())
    }

    fn bounds(&self, names: &[&str]) -> Result<Option<Rect>> {
        self.source.check_listed()?;
        let whole = Selection::new(self.source);
        let whole = if names.is_empty() {
            whole
        } else {
            whole.channels(names.iter().collect::<std::collections::BTreeSet<_>>())
        };
        let mut bounds = Rect::default();
        for band in whole.bands()?.keeping() {
            let found = if self.source.header.is_deep() {
                let counts = band.read_sample_counts()?;
                crate::ops::occupied_bounds(band.rect(), |pixel| counts[pixel] > 0)
            } else {
                band.read_layer()?.nonzero_bounds(&[])?
            };
            bounds = bounds.union(found.unwrap_or_default());
        }
        Ok((!bounds.is_empty()).then_some(bounds))
    }

    fn write(&self, index: usize, writer: &mut Writer, release: bool) -> Result<()> {
        writer.switch_to(index, Level::FULL)?;
        let source = self.source;
        // Only decoding finds every chunk that recovery has to replace.
        if self.steps.is_empty()
            && self.header.takes_chunks_of(source.header)
            && !source.reader.options.recover
        {
            return self.copy_chunks(writer, release);
        }
        let selection = match self.steps.first() {
            Some((shown, _)) => Selection::new(source).channels(shown),
            None => Selection::new(source)
                .channels(self.header.channels().iter().map(|channel| &channel.name)),
        };
        if self.header.levels().len() > 1 && !self.header.levels().eq(source.header.levels()) {
            let mut part = self.read(&selection, self.header.data_window())?;
            let (Part::Flat(layer), Some(tiles)) = (&mut part, self.header.tiles()) else {
                return Err(source.blame(crate::error::error!(
                    Argument,
                    "levels cannot be generated for deep data"
                )));
            };
            layer.generate_levels(tiles)?;
            return writer.write_levels(index, &part);
        }
        for (level, window) in self.header.levels() {
            writer.switch_to(index, level)?;
            let selection = selection
                .clone()
                .level(level)
                .region(window.grown_to(source.header.sampling_cell()));
            let mut bands =
                selection.bands()?.going(self.header.line_order() == LineOrder::Decreasing);
            if self.header.is_deep() && self.header.tiles().is_some() {
                bands = bands.meeting_every(self.header.chunk_size().1);
            }
            for band in if release { bands } else { bands.keeping() } {
                match self.read(&band, band.rect().intersection(window).unwrap_or_default())? {
                    Part::Flat(layer) => writer.write_layer(&layer)?,
                    Part::Deep(layer) => writer.write_deep_layer(&layer)?,
                }
            }
        }
        Ok(())
    }

    /// The pixels of `rect` after all steps. It need not fit the sampling of channels that they drop.
    fn read(&self, selection: &Selection, rect: Rect) -> Result<Part> {
        let around = rect.grown_to(self.source.header.sampling_cell());
        let part = selection.clone().region(around).read_part()?;
        let part = self.steps.iter().try_fold(part, |part, (shown, step)| {
            let kept = |channel: &&Channel| shown.binary_search(channel.name()).is_ok();
            let mut part = part;
            if part.header().channels().len() > shown.len() {
                part = part.restacked(|stack| {
                    stack.map_levels(|_, all| Ok(all.iter().filter(kept).cloned().collect()))
                })?;
            }
            apply(step, part)
        })?;
        if around == rect { Ok(part) } else { part.reframe(rect) }
    }

    fn copy_chunks(&self, writer: &mut Writer, release: bool) -> Result<()> {
        let (source, grid) = (self.source, &self.source.listing.grid);
        let decreasing = self.header.line_order() == LineOrder::Decreasing;
        let mut order = (0..grid.count).map(|nth| grid.nth_in_file(nth, decreasing));
        let mut held = 0;
        while let Some(index) = order.next() {
            let chunk = source.reader.read_chunk(source.index, index)?;
            writer.write_chunk(&chunk)?;
            held += chunk.as_bytes().len();
            if release && held > 8 << 20 {
                source.release_all_but(order.clone());
                held = 0;
            }
        }
        Ok(())
    }
}

fn apply(step: &Step, band: Part) -> Result<Part> {
    let before = band.header().data_window();
    let band = step(band)?;
    let after = band.header().data_window();
    ensure!(
        before == after,
        Argument,
        "a step turned the band {before} into {after}, but must keep its window"
    );
    Ok(band)
}

impl fmt::Debug for Rewrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.headers()).finish()
    }
}
