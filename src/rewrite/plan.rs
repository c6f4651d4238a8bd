//! The way of one part from its source to the writer.

use std::sync::Arc;

use crate::error::{Result, ensure};
use crate::ops::crop::corner;
use crate::ops::patterns::matching;
use crate::read::StoredPart;
use crate::{
    ChannelInfo, Compression, DeepBuilder, Header, Layer, Level, LineOrder, Part, Rect, Selection,
    Text, Writer,
};

type Step<'r> = Arc<dyn Fn(Part) -> Result<Part> + Send + Sync + 'r>;

#[derive(Clone)]
pub(super) struct Plan<'r> {
    pub source: StoredPart<'r>,
    pub header: Header,
    /// Each with the header that it was shown, which its bands must follow.
    pub steps: Vec<(Header, Step<'r>)>,
    /// Whether the caller named the codec, even if it is the source's.
    pub codec_named: bool,
}

impl<'r> Plan<'r> {
    pub fn new(source: StoredPart<'r>) -> Self {
        Self { source, header: source.header.clone(), steps: Vec::new(), codec_named: false }
    }

    pub fn push(&mut self, step: Step<'r>) -> Result<()> {
        let (window, tiles) = (self.header.data_window(), self.header.tiles());
        let tiny = self.header.for_cut(corner(&self.header))?;
        let band = if tiny.is_deep() {
            let mut builder = DeepBuilder::new(&tiny)?;
            builder.push_pixel::<f32>(&[])?;
            builder.finish()?.into()
        } else {
            Layer::zeroed(tiny)?.into()
        };
        let shown = self.header.clone();
        self.header = apply(&step, band)?.header().with_data_window(window)?;
        if tiles.is_some() {
            self.header.set_tiles(tiles)?;
        }
        self.steps.push((shown, step));
        Ok(())
    }

    /// The bounds of the planned pixels in the channels that match a pattern.
    pub fn bounds(&self, patterns: &[Text]) -> Result<Option<Rect>> {
        self.source.check_listed()?;
        let wanted = self.header.with_channels(matching(&self.header, patterns).cloned())?;
        let (window, mut bounds) = (wanted.data_window(), Rect::default());
        let selection =
            self.selection(&wanted).region(window.grown_to(self.source.header.sampling_cell()));
        for band in selection.bands()?.keeping() {
            let rect = band.rect().intersection(window).unwrap_or_default();
            let found = if self.source.header.is_deep() && self.steps.is_empty() {
                let counts = band.read_sample_counts()?;
                crate::ops::occupied_bounds(rect, |pixel| counts[pixel] > 0)
            } else {
                conform(&self.read(&band, rect)?, &wanted)?.content_bounds()?
            };
            bounds = bounds.union(found.unwrap_or_default());
        }
        Ok((!bounds.is_empty()).then_some(bounds))
    }

    /// The source's channels that it takes to make those of `wanted`.
    fn selection(&self, wanted: &Header) -> Selection<'r> {
        let first = self.steps.first().map_or(wanted, |(shown, _)| shown);
        Selection::new(self.source).channels(first.channels().iter().map(ChannelInfo::name))
    }

    fn copies_chunks(&self) -> bool {
        // Only decoding finds every chunk that recovery has to replace.
        self.steps.is_empty()
            && self.header.takes_chunks_of(self.source.header)
            && !self.source.reader.options.recover
    }

    /// A channel that the source's codec would degrade once more, though nobody asked for that codec.
    pub fn degraded_unasked(&self) -> Option<&ChannelInfo> {
        let codec = self.header.compression();
        // What PXR24 has rounded once stays as it is.
        let again = codec == self.source.header.compression() && codec != Compression::Pxr24;
        let unasked = again && !self.codec_named && !self.copies_chunks();
        self.header.channels().iter().find(|channel| unasked && codec.is_lossy_for(channel))
    }

    pub fn write(&self, index: usize, writer: &mut Writer, release: bool) -> Result<()> {
        writer.switch_to(index, Level::FULL)?;
        if self.copies_chunks() {
            return self.copy_chunks(writer, release);
        }
        let source = self.source;
        let selection = self.selection(&self.header);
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
                let rect = band.rect().intersection(window).unwrap_or_default();
                writer.write_part(&self.read(&band, rect)?)?;
            }
        }
        Ok(())
    }

    /// The pixels of `rect` after all steps. It need not fit the sampling of channels that they drop.
    fn read(&self, selection: &Selection, rect: Rect) -> Result<Part> {
        let around = rect.grown_to(self.source.header.sampling_cell());
        let mut part = selection.clone().region(around).read_part()?;
        for (shown, step) in &self.steps {
            // Replaced before the step runs: a step has to copy the planes that are still shared.
            part = conform(&part, shown)?;
            part = apply(step, part)?;
        }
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

/// The band with the channels, the types and the attributes of `header`.
fn conform(band: &Part, header: &Header) -> Result<Part> {
    band.restacked(|stack| {
        let channel =
            |info: &ChannelInfo| stack.channel(info.name.as_bytes())?.convert(info.sample_type);
        let mut new = stack.map_levels(|_, _| header.channels().iter().map(channel).collect())?;
        new.header = header
            .with_channels_of(&new.header)
            .with_deep(stack.header.is_deep())?
            .for_cut(stack.header.data_window())?;
        Ok(new)
    })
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
