//! From files to a file, a band of rows at a time.

mod channels;
mod form;
mod plan;

use std::fmt;

use self::plan::Plan;
use crate::base::error::{Error, Result};
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::header::{Compression, Header, Role, meaning, part_at};
use crate::image::Part;
use crate::io::Sink;
use crate::ops::CropWindow;
use crate::ops::geometry::crop::{auto_windows, check_crop};
use crate::read::Reader;
use crate::transfer::options::WriteOptions;
use crate::write::Writer;

/// A plan to write the parts of open files to a new file, with changes, in bounded memory.
///
/// A part whose pixels and encoding stay as they are is copied chunk by chunk, without decoding, so
/// editing attributes and splitting or merging parts is fast and loses nothing. Other parts stream
/// through in bands of rows. Only generating levels holds a whole part.
///
/// A part that streams keeps its codec. If that is lossy, it may lose again, and there is a warning
/// unless [`set_compression`](Self::set_compression) was called.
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
    filling: Vec<(Text, Role)>,
}

impl<'r> Rewrite<'r> {
    /// All parts of a file, unchanged.
    pub fn new(reader: &'r Reader) -> Self {
        let parts = (0..reader.headers().len()).flat_map(|index| reader.stored_part(index));
        Self { plans: parts.map(Plan::new).collect(), ..Self::default() }
    }

    /// The headers as they are planned. What they inherit, and the attributes of ids that have left the
    /// file, are settled when it is written.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = &Header> {
        self.planned()
    }

    /// One of the parts, as a plan of its own. It takes along the colour space, the Cryptomatte sets
    /// and the ID manifest that it has from the others.
    ///
    /// # Errors
    /// If there is no such part.
    pub fn part(&self, index: usize) -> Result<Self> {
        let mut one = Self::default();
        one.replace(vec![part_at(self.plans.iter(), index)?.clone()]);
        Ok(one)
    }

    /// Adds the parts of another plan after these.
    pub fn append(&mut self, other: Rewrite<'r>) {
        self.plans.extend(other.plans);
    }

    /// Changes each header. The pixels follow: they are recompressed, retiled, converted to other
    /// types, cut or padded to another window, and given the levels that the header declares.
    /// Channels may be left out, but not added; that takes [`map`](Self::map). Attributes that the
    /// change makes untrue are updated or dropped, unless `edit` has set them itself.
    ///
    /// Windows apply in turn. Types are converted once before each step and once at the end, and
    /// levels are made last, unless the source's still fit.
    ///
    /// # Errors
    /// If `edit` fails, adds a channel or changes its sampling, or turns deep to flat or back. The plan is
    /// then unchanged.
    pub fn edit_headers(&mut self, mut edit: impl FnMut(&mut Header) -> Result<()>) -> Result<()> {
        self.update(|plan| plan.edit(&mut edit))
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
        self.update(|plan| {
            if refuses(&plan.header) && some_take_it {
                return Ok(());
            }
            plan.codec_named = true;
            plan.edit(|header| {
                header.set_compression(compression)?;
                level.map_or(Ok(()), |level| header.set_compression_level(level))
            })
        })?;
        Ok(kept)
    }

    /// Crops every part; see [`Layer::crop`](crate::Layer::crop).
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        self.edit_headers(|header| check_crop(header, rect))?;
        self.reframe(rect)
    }

    /// Gives every part this window; see [`Layer::reframe`](crate::Layer::reframe).
    ///
    /// # Errors
    /// If the window does not suit one of them.
    pub fn reframe(&mut self, window: Rect) -> Result<()> {
        self.edit_headers(|header| header.for_cut(window).map(|cut| *header = cut))
    }

    /// Reads the pixels as they are planned so far, and plans the crop of
    /// [`Image::auto_crop`](crate::Image::auto_crop). Returns the bounds of the content. If there is
    /// none, the parts keep one pixel.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or a chunk cannot be read.
    pub fn auto_crop(&mut self, patterns: &[&str], windows: CropWindow) -> Result<Option<Rect>> {
        let headers: Vec<_> = self.planned().collect();
        let found = auto_windows(&headers, patterns, windows, |index, channels| {
            self.plans[index].bounds(channels)
        })?;
        let describe = |&(part, at): &(usize, usize)| {
            let header: &Header = headers[part];
            (header.channels()[at].name.clone(), header.meanings()[at].role())
        };
        self.filling = found.filling.iter().map(describe).collect();
        let mut windows = found.windows.into_iter();
        self.edit_headers(|header| {
            header.for_cut(windows.next().unwrap_or_default()).map(|cut| *header = cut)
        })?;
        Ok(found.content)
    }

    /// If the last [`auto_crop`](Self::auto_crop) found nothing to cut, the channels that fill the frame,
    /// with their roles. A far depth usually does; the pattern `@alpha` passes over it.
    pub fn filling_channels(&self) -> impl ExactSizeIterator<Item = (&Text, Role)> + Clone {
        self.filling.iter().map(|(name, role)| (name, *role))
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
        self.map_where(|_| true, move |band, _| step(band))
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
        let sink = sink.into();
        let mut warnings =
            Warnings { list: Vec::new(), strict: options.common.strict, place: sink.name() };
        self.warn_of_loss(&mut warnings).map_err(|error| error.in_file(&sink.name()))?;
        let is_copied = |index: usize| self.plans[index].copies_chunks();
        let mut headers: Vec<_> = self.planned().cloned().collect();
        for (_, header) in headers.iter_mut().enumerate().filter(|&(index, _)| !is_copied(index)) {
            header.outdate_if_lossy();
        }
        let mut writer = Writer::start(sink, headers, &is_copied, options)?;
        let mut last_band = None;
        for (index, plan) in self.plans.iter().enumerate() {
            plan.write(index, &mut writer, release, &mut last_band)?;
        }
        warnings.list.extend(writer.finish()?);
        Ok(warnings.list)
    }

    fn warn_of_loss(&self, warnings: &mut Warnings) -> Result<()> {
        for (index, plan) in self.plans.iter().enumerate() {
            let Some(channel) = plan.degraded_unasked() else { continue };
            let (label, codec) = (plan.header.label(index), plan.header.compression());
            let message = format_args!(
                "{label}: {codec} may lose more of channels such as {:?} as they are compressed again; \
                 name a codec (--compression) to avoid or accept that",
                channel.name
            );
            warnings.add(WarningKind::Lossy, message).map_err(Error::into_argument_error)?;
        }
        Ok(())
    }

    fn update(&mut self, mut change: impl FnMut(&mut Plan<'r>) -> Result<()>) -> Result<()> {
        let mut plans = self.plans.clone();
        for (index, plan) in plans.iter_mut().enumerate() {
            let label = (self.plans.len() > 1).then(|| plan.header.label(index));
            change(plan).map_err(|error| label.into_iter().fold(error, Error::at))?;
        }
        self.replace(plans);
        Ok(())
    }

    /// Takes these plans, and brings up to date what they inherit from each other.
    fn replace(&mut self, mut plans: Vec<Plan<'r>>) {
        meaning::link_each(plans.iter_mut().map(|plan| &mut plan.header));
        self.plans = plans;
    }

    fn planned(&self) -> impl ExactSizeIterator<Item = &Header> + Clone {
        self.plans.iter().map(|plan| &plan.header)
    }
}

impl fmt::Debug for Rewrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.headers()).finish()
    }
}
