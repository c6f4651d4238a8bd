//! The picture in a file, as RGBA, whatever its channels are called.

mod choose;
mod content;
mod derive;
mod preview;
mod range;
mod render;
mod rgba;
mod shade;
mod shrink;
mod stack;
mod stack_choice;
mod subject;
mod views;

use std::ops::Range;

pub use content::Content;
pub use preview::{Preview, PreviewOptions, PreviewSample};
pub use rgba::{Rgba, read_rgba, write_rgb, write_rgb_from_fn, write_rgba, write_rgba_from_fn};
pub use stack::ChannelStack;
use stack_choice::PartChannels;
use subject::Subject;

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::memory::zeroed;
use crate::base::text::Text;
use crate::format::header::Header;
use crate::io::Fetched;
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, Scalar, untyped_mut};
use crate::read::{Reader, Selection};
use crate::transfer::target::CallerBuffer;

/// What the channels of a [`Picture`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PictureKind {
    /// Red, green and blue.
    Colour,
    /// `Y`, `RY` and `BY`, from which red, green and blue are reconstructed.
    LuminanceChroma,
    /// Luminance alone.
    Grey,
    /// `X Y Z`, `U V W`, or `R G B` that are not colour, given as red, green and blue.
    Vector,
    /// One channel of other data, such as depth, given as grey.
    Data,
    /// Ids: integers, an index pass or Cryptomatte.
    Ids,
}

impl PictureKind {
    fn is_light(self) -> bool {
        matches!(self, Self::Colour | Self::LuminanceChroma | Self::Grey)
    }
}

/// Channels of an open file that are read as RGBA. A missing colour is 0, a missing alpha 1, and
/// pixels outside the data window are clear. A deep part is flattened.
///
/// ```
/// use exrkit::{Layout, PictureKind, Reader, f16};
///
/// let reader = Reader::open("test-images/passes.exr")?;
/// let picture = reader.picture();
/// assert_eq!(picture.kind(), PictureKind::Colour);
/// assert_eq!(picture.channels()[0].unwrap(), "ViewLayer.Combined.R");
///
/// let frame = picture.header().display_window();
/// let mut texture = vec![f16::ZERO; frame.area() * 4];
/// picture.region(frame).read_into(&mut texture, Layout::Interleaved)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a picture reads nothing until it is asked to"]
pub struct Picture<'r> {
    selection: Selection<'r>,
    subject: Subject<'r>,
}

impl Reader<'_> {
    /// The file's main picture.
    ///
    /// Colour comes before data. Then comes the beauty, in whichever part: channels without a name for
    /// their group or part, or else with one such as `beauty` or `ViewLayer.Combined`. Then the default view
    /// is preferred, then a picture with alpha, and then the first.
    pub fn picture(&self) -> Picture<'_> {
        let main = Subject::main(self.headers().iter());
        self.picture_of(main.expect("a file has a part, and a part a channel"))
    }

    /// The picture of the group, the part or the single channel with this name. A group may be named
    /// without its view, and is then that of the default one.
    ///
    /// # Errors
    /// If there is none. The message lists the names.
    pub fn picture_named(&self, name: impl AsRef<[u8]>) -> Result<Picture<'_>> {
        Subject::named(self.headers().iter(), name.as_ref()).map(|found| self.picture_of(found))
    }

    /// A picture for each group of each part, and for each channel that those do not show in colour.
    pub fn pictures(&self) -> Vec<Picture<'_>> {
        Subject::all(self.headers().iter()).map(|subject| self.picture_of(subject)).collect()
    }

    fn picture_of<'r>(&'r self, subject: Subject<'r>) -> Picture<'r> {
        Picture { selection: self.part(subject.part).expect("it was found in that part"), subject }
    }
}

impl<'r> Picture<'r> {
    /// The name of its group or lone channel; for channels without a group, that of the part if any.
    pub fn name(&self) -> Text {
        self.subject.name()
    }

    /// The index of its part.
    pub fn part(&self) -> usize {
        self.selection.part.index
    }

    /// The header of its part.
    pub fn header(&self) -> &'r Header {
        self.selection.header()
    }

    /// What its channels are.
    pub fn kind(&self) -> PictureKind {
        self.subject.choice.kind
    }

    /// The sources of red, green, blue and alpha. For luminance and chroma they are `Y RY BY A`.
    pub fn channels(&self) -> [Option<&'r Text>; 4] {
        self.subject.channels()
    }

    /// Another level of a mip or rip map.
    pub fn level(self, level: Level) -> Self {
        Self { selection: self.selection.level(level), ..self }
    }

    /// A rectangle instead of the data window, such as the display window.
    pub fn region(self, region: Rect) -> Self {
        Self { selection: self.selection.region(region), ..self }
    }

    /// The pixels that are read.
    pub fn rect(&self) -> Rect {
        self.selection.rect()
    }

    /// The ranges of the file that reading it needs; see [`Selection::byte_ranges`].
    ///
    /// # Errors
    /// As for that.
    pub fn byte_ranges(&self) -> Result<Vec<Range<u64>>> {
        let (level, rect) = self.selection.resolve()?;
        let window = self.selection.part.chunks.grid.levels[level].window;
        let sources =
            window.intersection(rect).map(|inside| self.subject.sources_of(inside, window));
        self.selection.clone().region(sources.unwrap_or_default()).byte_ranges()
    }

    /// The same picture, decoded from these bytes; see [`Selection::with_fetched`].
    pub fn with_fetched(self, fetched: &'r Fetched) -> Self {
        Self { selection: self.selection.with_fetched(fetched), ..self }
    }

    /// Reads the four channels into the caller's memory.
    ///
    /// # Errors
    /// As for [`Selection::read_into`].
    pub fn read_into<T: SampleOrPixel<Sample: Scalar>>(
        &self,
        buffer: &mut [T],
        layout: Layout,
    ) -> Result<()> {
        let run = PartChannels::of_rgba(self.subject.clone(), 4);
        let (sample_type, bytes) = untyped_mut(buffer);
        let (_, rect) = self.selection.resolve()?;
        let target_channels = run.target_channels().collect();
        let buffer = CallerBuffer::new(bytes, sample_type, layout, target_channels, rect)?;
        self.selection.fill_buffers(&mut [buffer], |band, targets| run.fill(band, targets))
    }

    /// Reads the four channels, interleaved, into a new buffer.
    ///
    /// # Errors
    /// If a chunk cannot be read, or the pixels are above the limits.
    pub fn read<T: Scalar>(&self) -> Result<Rgba<T>> {
        let length = self.rect().area().saturating_mul(4);
        self.selection.check_allocation((length as u64).saturating_mul(size_of::<T>() as u64))?;
        let mut samples: Vec<T> = zeroed(length)?;
        self.read_into(&mut samples, Layout::Interleaved)?;
        Ok(Rgba { rect: self.rect(), samples, channels: self.channels().map(|name| name.cloned()) })
    }
}
