//! The way of one part from its source to the writer.

use std::sync::Arc;

use super::form::{Form, blank_corner, conform};
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::meaning::Regrouped;
use crate::format::header::{ChannelInfo, Compression, Header, LineOrder};
use crate::image::Part;
use crate::ops::occupied_bounds;
use crate::pixels::sample::overflow::Overflows;
use crate::read::{Selection, StoredPart};
use crate::write::Writer;

/// Changes a band, and counts the samples that this makes too large.
type Step<'r> = Arc<dyn Fn(Part, &Overflows) -> Result<Part> + Send + Sync + 'r>;

#[derive(Clone)]
pub(super) struct Plan<'r> {
    pub source: StoredPart<'r>,
    pub header: Header,
    /// Each with the form that it was shown, which its bands must follow.
    steps: Vec<(Form, Step<'r>)>,
    /// That of the [`Form`] after the last step.
    kept: Option<Rect>,
    /// Whether a step may do more than rename channels.
    changes_samples: bool,
    /// Whether the caller named the codec, even if it is the source's.
    pub codec_named: bool,
}

impl<'r> Plan<'r> {
    pub fn new(source: StoredPart<'r>) -> Self {
        Self {
            source,
            header: source.header.clone(),
            steps: Vec::new(),
            kept: None,
            changes_samples: false,
            codec_named: false,
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut Header) -> Result<()>) -> Result<()> {
        let before = self.header.clone();
        edit(&mut self.header)?;
        ensure!(
            self.header.is_deep() == before.is_deep(),
            Argument,
            "a header cannot make pixels deep or flat; that takes `map` or `flatten`"
        );
        for ChannelInfo { name, sampling, .. } in self.header.channels() {
            let old = before.channels()[before.channel_index(name.as_bytes())?].sampling;
            ensure!(
                old == *sampling,
                Argument,
                "channel {name:?} has sampling {old:?}, which cannot become {sampling:?}"
            );
        }
        self.header.follow_edit(&before);
        let (old, new) = (before.data_window(), self.header.data_window());
        if old != new {
            self.kept = Some(self.kept.unwrap_or(old).intersection(new).unwrap_or_default());
        }
        Ok(())
    }

    pub fn push(&mut self, step: Step<'r>) -> Result<()> {
        let (shown, band) = (self.header.clone(), blank_corner(&self.header)?);
        // A band has one level, whatever the part has.
        let tiles = band.header().tiles();
        self.header = apply(&step, band, &Overflows::uncounted(false))?
            .header()
            .with_data_window(shown.data_window())?;
        if self.header.tiles() == tiles {
            self.header.set_tiles(shown.tiles())?;
        }
        self.steps.push((Form { header: shown, kept: self.kept.take() }, step));
        self.changes_samples = true;
        Ok(())
    }

    /// Keeps some channels, under new names. Those that are left out are not decoded.
    pub fn regroup(&mut self, Regrouped { header, sources }: Regrouped) -> Result<()> {
        let old = sources.iter().map(|&at| self.header.channels()[at].clone());
        if !old.clone().eq(header.channels().iter().cloned()) {
            let shown = self.header.with_channels(old.clone())?;
            let sources = old.map(|channel| shown.channel_index(channel.name.as_bytes()));
            let sources = sources.collect::<Result<Vec<_>>>()?;
            let renamed = header.clone();
            let step = move |band: Part, _: &Overflows| {
                let header = renamed.for_cut(band.header().data_window())?;
                band.with_data(|data| {
                    Ok(data.regrouped(Regrouped { header, sources: sources.clone() }))
                })
            };
            self.steps.push((Form { header: shown, kept: self.kept.take() }, Arc::new(step)));
        }
        self.header = header;
        Ok(())
    }

    /// The bounds of the planned pixels in each of these channels.
    pub fn bounds(&self, channels: &[usize]) -> Result<Vec<Rect>> {
        let _threads = self.source.reader.enter_threads();
        self.source.check_listed()?;
        let chosen = channels.iter().map(|&at| self.header.channels()[at].clone());
        let wanted = self.header.with_channels(chosen)?;
        let window = wanted.data_window();
        let all: Vec<usize> = (0..channels.len()).collect();
        let overflows = &Overflows::uncounted(self.header.implies_clamping());
        let selection =
            self.selection(&wanted).region(window.grown_to(self.source.header.sampling_cell()));
        let mut bounds = vec![Rect::default(); channels.len()];
        let mut last = None;
        for band in selection.bands()?.without_releasing() {
            let rect = band.rect().intersection(window).unwrap_or_default();
            let found = if self.source.header.is_deep() && self.is_plain() {
                let counts = band.read_sample_counts()?;
                let occupied = occupied_bounds(rect, |pixel| counts[pixel] > 0);
                vec![occupied.unwrap_or_default(); channels.len()]
            } else {
                let pixels = self.read(&band, rect, &wanted, overflows, last.take())?;
                conform(last.insert(pixels), &wanted, overflows)?.content_bounds(&all)
            };
            bounds.iter_mut().zip(found).for_each(|(all, band)| *all = all.union(band));
        }
        Ok(bounds)
    }

    /// The source's channels that it takes to make those of `wanted`.
    fn selection(&self, wanted: &Header) -> Selection<'r> {
        let first = self.steps.first().map_or(wanted, |(shown, _)| &shown.header);
        Selection::new(self.source).channels(first.channels().iter().map(ChannelInfo::name))
    }

    /// Whether the source's pixels go through no step and no other window.
    fn is_plain(&self) -> bool {
        self.steps.is_empty() && self.kept.is_none()
    }

    /// Whether the source's smaller levels are those of the result.
    fn keeps_levels(&self) -> bool {
        let mut cuts = self.steps.iter().map(|(shown, _)| shown.kept).chain([self.kept]);
        cuts.all(|kept| kept.is_none()) && self.header.levels().eq(self.source.header.levels())
    }

    pub fn copies_chunks(&self) -> bool {
        // Only decoding finds every chunk that recovery has to replace.
        self.is_plain()
            && self.header.takes_chunks_of(self.source.header)
            && !self.source.reader.options.recover
    }

    /// A channel that the source's codec would degrade once more, though nobody asked for that codec.
    pub fn degraded_unasked(&self) -> Option<&ChannelInfo> {
        let codec = self.header.compression();
        // What PXR24 has rounded once stays as it is, unless a step changes it.
        let harmless =
            self.copies_chunks() || (codec == Compression::Pxr24 && !self.changes_samples);
        let unasked = codec == self.source.header.compression() && !self.codec_named && !harmless;
        let at = unasked.then(|| self.header.lossy_channels().next()).flatten()?;
        Some(&self.header.channels()[at])
    }

    /// `last` is the band that was written last, of any part, whose memory the next one takes.
    pub fn write(
        &self,
        index: usize,
        writer: &mut Writer,
        release: bool,
        last: &mut Option<Part>,
    ) -> Result<()> {
        writer.switch_to(index, Level::FULL)?;
        if self.copies_chunks() {
            return self.copy_chunks(writer, release);
        }
        let source = self.source;
        let selection = self.selection(&self.header);
        let overflows = &writer.format().overflows.clone();
        if self.header.levels().len() > 1 && !self.keeps_levels() {
            let part = self.read(
                &selection,
                self.header.data_window(),
                &self.header,
                overflows,
                last.take(),
            )?;
            // The planned header tells the ids. But the levels are made before the types are narrowed,
            // so that a clamped sun still gives them all its light.
            let as_read =
                |info: &ChannelInfo| Ok(part.data().channel(info.name.as_bytes())?.info().clone());
            let as_read = self.header.channels().iter().map(as_read).collect::<Result<Vec<_>>>()?;
            let mut part = conform(&part, &self.header.with_channels(as_read)?, overflows)?;
            let (Part::Flat(layer), Some(tiles)) = (&mut part, self.header.tiles()) else {
                return Err(
                    source.error_here(error!(Argument, "levels cannot be generated for deep data"))
                );
            };
            source.reader.options.common.threads.run(|| layer.generate_levels(tiles))?;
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
            for band in if release { bands } else { bands.without_releasing() } {
                let rect = band.rect().intersection(window).unwrap_or_default();
                let pixels = self.read(&band, rect, &self.header, overflows, last.take())?;
                writer.write_part(last.insert(pixels))?;
            }
        }
        Ok(())
    }

    /// The pixels of `rect` after all steps. It need not fit the sampling of channels that they drop.
    fn read(
        &self,
        selection: &Selection,
        rect: Rect,
        wanted: &Header,
        overflows: &Overflows,
        last: Option<Part>,
    ) -> Result<Part> {
        let _threads = self.source.reader.enter_threads();
        let around = rect.grown_to(self.source.header.sampling_cell());
        let mut part = selection.clone().region(around).read_band(last)?;
        for (shown, step) in &self.steps {
            // Replaced before the step runs: a step has to copy the planes that are still shared.
            part = shown.impose(&part, overflows)?;
            part = apply(step, part, overflows)?;
        }
        if self.kept.is_some_and(|kept| !kept.contains(rect)) {
            part = Form { header: wanted.clone(), kept: self.kept }.impose(&part, overflows)?;
        }
        if around == rect { Ok(part) } else { part.reframe(rect) }
    }

    fn copy_chunks(&self, writer: &mut Writer, release: bool) -> Result<()> {
        let (source, grid) = (self.source, &self.source.chunks.grid);
        let decreasing = self.header.line_order() == LineOrder::Decreasing;
        let in_file = |nth: usize| grid.nth_in_file(nth, decreasing);
        let mut held = 0;
        source.in_batches(
            source.reader.batch_for_copying(),
            0..grid.count,
            |nth| std::iter::once(in_file(nth)),
            |source, batch| {
                for nth in batch {
                    let chunk = source.read_chunk(in_file(nth))?;
                    writer.write_chunk(&chunk)?;
                    held += chunk.as_bytes().len();
                    if release && held > 8 << 20 {
                        source.release_all_but((nth + 1..grid.count).map(in_file));
                        held = 0;
                    }
                }
                Ok(())
            },
        )
    }
}

fn apply(step: &Step, band: Part, overflows: &Overflows) -> Result<Part> {
    let before = band.header().data_window();
    let band = step(band, overflows)?;
    let after = band.header().data_window();
    ensure!(
        before == after,
        Argument,
        "a step turned the band {before} into {after}, but must keep its window"
    );
    Ok(band)
}
