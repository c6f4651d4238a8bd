//! Between layers and the caller's buffers, in any layout. These are the targets and sources of reading and
//! writing files, with a layer in the place of the codec.

use super::pixels::{Region, sorted_order};
use super::{Layer, View};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::memory::scratch;
use crate::base::parallel::{self, TASK_BYTES};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::pixels::layout::Layout;
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::{SampleOrPixel, SampleType, Scalar, untyped_mut};
use crate::transfer::target::{CallerBuffer, TargetChannel};
use crate::write::channels::{ChannelData, source_planes};

/// A buffer that does not lie in rows is filled from a stand-in of about this many samples, which stays in the cache.
const STAND_IN_SAMPLES: usize = 1 << 20;

impl Layer {
    /// A layer with a copy of these pixels, in their type, and the defaults of [`Header::new`]. `names` says
    /// which channels the buffer holds, in their order there.
    ///
    /// ```
    /// use exrkit::{Layer, Layout, Rect};
    ///
    /// let pixels = [[1.0f32, 0.5, 0.0], [0.0, 0.5, 1.0]];
    /// let layer = Layer::from_pixels(Rect::from_size(2, 1), ["R", "G", "B"], &pixels, Layout::Interleaved)?;
    /// assert_eq!(layer.plane::<f32>("R")?.row(0), [1.0, 0.0]);
    /// assert!(layer.rgb()?.pixels::<f32, 3>()?.eq(pixels));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the buffer has the wrong size or there is no memory, or as for `Header::new`.
    pub fn from_pixels<T: SampleOrPixel<Sample: Scalar>>(
        window: Rect,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
        samples: &[T],
        layout: Layout,
    ) -> Result<Self> {
        let names: Vec<Text> = names.into_iter().map(|name| name.as_ref().into()).collect();
        let channels = names.iter().map(|name| ChannelInfo::new(name, T::Sample::TYPE));
        Self::from_buffer(Header::new(window, channels)?, ChannelData::new(&names, samples, layout))
    }

    fn from_buffer(header: Header, buffer: ChannelData) -> Result<Self> {
        let sources = source_planes(&header, header.data_window(), [buffer])?;
        let mut layer = Self::zeroed(header)?;
        let mut view = layer.view_mut()?;
        let (workers, bands) = view.bands();
        let overflows = Overflows::uncounted(false);
        parallel::for_each(workers, bands, |mut band| {
            let rect = band.rect();
            // Row by row, so that an interleaved one is fetched once for all its channels.
            for y in 0..rect.height() {
                for (channel, source) in band.channels.iter_mut().zip(&sources) {
                    let info = channel.info.clone();
                    let (row, _) = channel.run_mut(0, y, rect.width()).expect("it has every row");
                    source.copy_line(&info, rect, y, row, &overflows);
                }
            }
        });
        Ok(layer)
    }
}

impl Region<'_> {
    fn read_into(
        self,
        (sample_type, bytes): (SampleType, &mut [u8]),
        layout: Layout,
    ) -> Result<()> {
        let target_channels = (0..self.channels.len()).map(TargetChannel::of).collect();
        let mut buffer = CallerBuffer::new(bytes, sample_type, layout, target_channels, self.rect)?;
        if buffer.lies_in_rows() {
            self.fill(&mut buffer);
            return Ok(());
        }
        let height = self.rect.height();
        let rows = (STAND_IN_SAMPLES / self.rect.width() / self.channels.len()).max(1);
        let mut memory = Vec::new();
        for top in (0..height).step_by(rows) {
            let band = self.band(top..height.min(top + rows));
            let words = scratch(&mut memory, buffer.words_for_stand_in(band.rect))?;
            let mut stand_in = buffer.stand_in(band.rect, words);
            band.fill(&mut stand_in);
            buffer.take_from(&stand_in);
        }
        Ok(())
    }

    /// Fills a buffer that covers it and lies in rows.
    fn fill(self, buffer: &mut CallerBuffer) {
        let rect = self.rect;
        let targets = buffer.targets();
        let bytes: usize = targets.iter().map(|target| target.bytes.len()).sum();
        let bands = targets.into_iter().flat_map(|mut target| {
            let bands = parallel::bands(rect.width(), rect.height());
            bands.map(move |rows| target.take_above(rect.ys().start + rows.end as i64))
        });
        parallel::for_each(bytes / TASK_BYTES, bands, |mut band| {
            band.write(rect, &|target_channel, x, y| {
                let at = target_channel.stored.expect("each was given an index");
                self.channels[at].run(self.x + x, self.y + y)
            });
        });
    }
}

macro_rules! read_into {
    ($type:ty) => {
        impl $type {
            /// Copies all pixels into the caller's memory, on all threads, converting their type. It does what
            /// [`Selection::read_into`](crate::Selection::read_into) does from a file.
            ///
            #[doc = sorted_order!()]
            ///
            /// ```
            /// let image = exrkit::Image::read("test-images/passes.exr")?;
            /// let normals = image.pass("ViewLayer.Normal")?;
            /// let mut planes = vec![0.0f32; normals.rect().area() * 3];
            /// normals.read_into(&mut planes, exrkit::Layout::Planar)?;
            /// # Ok::<(), exrkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// If the buffer has the wrong size, or its samples overlap.
            pub fn read_into<T: SampleOrPixel<Sample: Scalar>>(
                &self,
                buffer: &mut [T],
                layout: Layout,
            ) -> Result<()> {
                self.as_region().read_into(untyped_mut(buffer), layout)
            }
        }
    };
}
read_into!(Layer);
read_into!(View<'_>);
