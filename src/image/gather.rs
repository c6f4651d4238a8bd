//! Copying runs of deep samples into a new layer.

use super::{Channel, DeepLayer};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::memory::reserve;
use crate::base::parallel;
use crate::format::header::Header;

/// A rectangle of deep pixels.
#[derive(Clone, Copy)]
pub(crate) struct DeepRegion<'a> {
    pub rect: Rect,
    pub offsets: &'a [usize],
    pub channels: &'a [Channel],
}

impl DeepRegion<'_> {
    /// The samples of the pixels that it has in part of one row.
    fn samples(self, xs: std::ops::Range<i64>, y: i64) -> std::ops::Range<usize> {
        let Some(common) = self.rect.intersection(Rect::spanning(xs, y..y + 1)) else {
            return 0..0;
        };
        let (x, y) = self.rect.offset_of(common);
        let pixel = y * self.rect.width() + x;
        self.offsets[pixel]..self.offsets[pixel + common.width()]
    }
}

/// A layer whose pixels hold the samples of all the sources, which have the header's channels.
pub(crate) fn concatenate(header: Header, sources: &[DeepRegion]) -> Result<DeepLayer> {
    let (window, mut offsets, mut total) = (header.data_window(), vec![0], 0);
    reserve(&mut offsets, window.area())?;
    for y in window.ys() {
        offsets.extend(window.xs().map(|x| {
            total += sources.iter().map(|source| source.samples(x..x + 1, y).len()).sum::<usize>();
            total
        }));
    }
    let channels = header.channels().iter().map(|info| Channel::zeroed(info.clone(), total, 1));
    let mut channels = channels.collect::<Result<Vec<_>>>()?;
    // A lone source is copied row by row, several pixel by pixel.
    let step = if sources.len() == 1 { window.width() } else { 1 };
    parallel::for_each(
        channels.len().min(total * header.pixel_size() / parallel::TASK_BYTES),
        channels.iter_mut().enumerate(),
        |(at, channel)| {
            let size = channel.sample_type().size();
            let mut rest = channel.bytes_mut().expect("it is new");
            for (y, x) in window.ys().flat_map(|y| window.xs().step_by(step).map(move |x| (y, x))) {
                for source in sources {
                    let samples = source.samples(x..x + step as i64, y);
                    let bytes =
                        &source.channels[at].bytes()[samples.start * size..samples.end * size];
                    rest.split_off_mut(..bytes.len())
                        .expect("they were counted")
                        .copy_from_slice(bytes);
                }
            }
        },
    );
    Ok(DeepLayer::from_offsets(header, offsets, channels))
}
