//! Reading and writing a plain picture in one call.

use std::fmt;

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::io::{Sink, Source};
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, Scalar};
use crate::read::Reader;
use crate::transfer::options::ReadOptions;
use crate::write::Writer;

/// A picture as interleaved red, green, blue and alpha, row after row.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Rgba<T> {
    /// Its place and size in the file's pixel space.
    pub rect: Rect,
    /// Four for each pixel.
    pub samples: Vec<T>,
    /// The channels that were chosen; see [`Picture::channels`](crate::Picture::channels).
    pub channels: [Option<Text>; 4],
}

impl<T> fmt::Debug for Rgba<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Rgba")
            .field("rect", &self.rect)
            .field("channels", &self.channels)
            .finish_non_exhaustive()
    }
}

/// Reads the data window of a file's [main picture](Reader::picture).
///
/// ```
/// let picture = exrkit::read_rgba::<f32>("test-images/luminance-chroma.exr")?;
/// assert_eq!(picture.samples.len(), picture.rect.area() * 4);
/// # Ok::<(), exrkit::Error>(())
/// ```
///
/// # Errors
/// If the source cannot be read, or the file is broken or above the default limits.
pub fn read_rgba<'a, T: Scalar>(source: impl Into<Source<'a>>) -> Result<Rgba<T>> {
    Reader::open_for_one_read(source.into(), &ReadOptions::new())?.picture().read()
}

pub(super) const NAMES: [&str; 4] = ["R", "G", "B", "A"];

fn start<'a, T: Scalar>(sink: Sink<'a>, rect: Rect, names: &[&str]) -> Result<Writer<'a>> {
    Writer::create(
        sink,
        [Header::new(rect, names.iter().map(|&name| ChannelInfo::new(name, T::TYPE)))?],
    )
}

fn write_slice<T: Scalar>(sink: Sink, rect: Rect, names: &[&str], samples: &[T]) -> Result<()> {
    let found = samples.len();
    let needed = rect.area().saturating_mul(names.len());
    ensure!(
        found == needed,
        Argument,
        "there are {found} samples, but {} x {} pixels need {needed}",
        rect.width(),
        rect.height()
    );
    let mut writer = start::<T>(sink, rect, names)?;
    writer.write_pixels(rect, names, samples, Layout::Interleaved)?;
    writer.finish().map(drop)
}

fn write_each<T: Scalar, const N: usize>(
    sink: Sink,
    rect: Rect,
    mut pixel: impl FnMut(usize, usize) -> [T; N],
) -> Result<()> {
    let mut writer = start::<T>(sink, rect, &NAMES[..N])?;
    let mut band = Vec::new();
    let width = rect.width();
    let step = writer.header().compression().lines_per_chunk();
    for top in (0..rect.height()).step_by(step) {
        let rows = top..rect.height().min(top + step);
        band.clear();
        rows.clone().for_each(|y| band.extend((0..width).map(|x| pixel(x, y))));
        writer.write_pixels(rect.part(0..width, rows), &NAMES[..N], &band, Layout::Interleaved)?;
    }
    writer.finish().map(drop)
}

/// Writes interleaved red, green and blue as a file that every program opens: one part of ZIP scan
/// lines, with the type of the samples.
///
/// # Errors
/// If there are not three samples per pixel, or the sink fails.
pub fn write_rgb<'a, T: SampleOrPixel<Sample: Scalar>>(
    sink: impl Into<Sink<'a>>,
    width: usize,
    height: usize,
    samples: &[T],
) -> Result<()> {
    write_slice(sink.into(), Rect::from_size(width, height), &NAMES[..3], T::samples(samples))
}

/// [`write_rgb`] with alpha, by which the colours should be premultiplied.
///
/// # Errors
/// If there are not four samples per pixel, or the sink fails.
pub fn write_rgba<'a, T: SampleOrPixel<Sample: Scalar>>(
    sink: impl Into<Sink<'a>>,
    width: usize,
    height: usize,
    samples: &[T],
) -> Result<()> {
    write_slice(sink.into(), Rect::from_size(width, height), &NAMES, T::samples(samples))
}

/// [`write_rgb`] with the colours that `pixel(x, y)` returns. It is called in row order, and the
/// image is never in memory as a whole.
///
/// ```
/// let mut file = Vec::new();
/// exrkit::write_rgb_from_fn(&mut file, 64, 64, |x, y| [x as f32 / 64.0, y as f32 / 64.0, 0.5])?;
/// # Ok::<(), exrkit::Error>(())
/// ```
///
/// # Errors
/// If there is no pixel, or the sink fails.
pub fn write_rgb_from_fn<'a, T: Scalar>(
    sink: impl Into<Sink<'a>>,
    width: usize,
    height: usize,
    pixel: impl FnMut(usize, usize) -> [T; 3],
) -> Result<()> {
    write_each(sink.into(), Rect::from_size(width, height), pixel)
}

/// [`write_rgb_from_fn`] with alpha.
///
/// # Errors
/// If there is no pixel, or the sink fails.
pub fn write_rgba_from_fn<'a, T: Scalar>(
    sink: impl Into<Sink<'a>>,
    width: usize,
    height: usize,
    pixel: impl FnMut(usize, usize) -> [T; 4],
) -> Result<()> {
    write_each(sink.into(), Rect::from_size(width, height), pixel)
}
