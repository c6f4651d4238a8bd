//! Shrinking a frame for a preview: each of its pixels falls into one box, and a box shows their mean.
//!
//! ```text
//! 7 pixels    0 1 2 3 4 5 6
//! 3 boxes     0 0 0 1 1 2 2      pixel * 3 / 7
//! ```

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::memory::zeroed;
use crate::base::parallel::{self, TASK_BYTES};
use crate::format::header::Thumbnail;
use crate::image::Channel;

/// The box that pixel `at` of `from` falls into when they become `to`.
fn box_of(at: usize, from: usize, to: usize) -> usize {
    (at as u64 * to as u64 / from as u64) as usize
}

/// How many of the pixels fall into that box.
fn box_size(index: usize, from: usize, to: usize) -> f64 {
    let start = |index: usize| (index as u64 * from as u64).div_ceil(to as u64);
    (start(index + 1) - start(index)) as f64
}

/// A grid of boxes over a frame.
pub(super) struct Boxes {
    frame: Rect,
    /// The pixels of the frame that are stored. All others are zero.
    pub inside: Rect,
    width: usize,
    height: usize,
    /// The box of each column of `inside`.
    columns: Vec<usize>,
    /// How many columns of the frame each box has.
    widths: Vec<f64>,
}

/// What one piece of the frame gives a row of boxes.
pub(super) struct BoxRow {
    index: usize,
    content: Content,
}

enum Content {
    /// The piece has all the row's pixels.
    Means(Vec<[f32; 3]>),
    /// It has some. In `f32`, the sum of a large box of one value would drift from it.
    Sums { sums: Vec<[f64; 3]>, ends_row: bool },
}

/// The means of the boxes, as far as the pieces have come from the top down.
pub(super) struct Means {
    /// A row that has no stored pixel is empty.
    rows: Vec<Vec<[f32; 3]>>,
    /// The sums of a row that a later piece will go on with.
    unfinished: Vec<[f64; 3]>,
}

impl Boxes {
    pub fn new(frame: Rect, inside: Rect, (width, height): (usize, usize)) -> Self {
        let left = if inside.is_empty() { 0 } else { frame.offset_of(inside).0 };
        let columns =
            (left..left + inside.width()).map(|x| box_of(x, frame.width(), width)).collect();
        let widths = (0..width).map(|index| box_size(index, frame.width(), width)).collect();
        Self { frame, inside, width, height, columns, widths }
    }

    pub fn no_means(&self) -> Means {
        Means { rows: vec![Vec::new(); self.height], unfinished: Vec::new() }
    }

    /// Adds up what `shade` makes of the pixels of a piece, which covers `rect`.
    pub fn sum(
        &self,
        rect: Rect,
        channels: &[Channel; 3],
        shade: impl Fn([f32; 3]) -> [f32; 3],
    ) -> Result<Vec<BoxRow>> {
        let row_of = |y: i64| {
            let is_stored = self.inside.ys().contains(&y);
            is_stored.then(|| {
                box_of((y - self.frame.ys().start) as usize, self.frame.height(), self.height)
            })
        };
        let common = rect.intersection(self.inside).unwrap_or_default();
        let (left, top) = rect.offset_of(common);
        let mut lines: [Vec<f32>; 3] =
            [zeroed(common.width())?, zeroed(common.width())?, zeroed(common.width())?];
        let mut sums: Vec<[f64; 3]> = zeroed(self.width)?;
        let mut rows = Vec::new();
        for (line, y) in (top..).zip(common.ys()) {
            channels
                .iter()
                .zip(&mut lines)
                .for_each(|(channel, values)| channel.load(left, line, values));
            let [reds, greens, blues] = &lines;
            for (((&red, &green), &blue), &column) in
                reds.iter().zip(greens).zip(blues).zip(&self.columns)
            {
                let pairs = sums[column].iter_mut().zip(shade([red, green, blue]));
                pairs.for_each(|(sum, value)| *sum += f64::from(value));
            }
            let index = row_of(y).expect("the row is stored");
            let ends_row = row_of(y + 1) != Some(index);
            let began_earlier = row_of(common.ys().start - 1) == Some(index);
            if ends_row && !began_earlier {
                rows.push(BoxRow {
                    index,
                    content: Content::Means(self.take_means(index, &mut sums)),
                });
            } else if ends_row || y + 1 == common.ys().end {
                let sums = std::mem::replace(&mut sums, zeroed(self.width)?);
                rows.push(BoxRow { index, content: Content::Sums { sums, ends_row } });
            }
        }
        Ok(rows)
    }

    /// Takes in the rows of the next piece.
    pub fn add(&self, means: &mut Means, rows: Vec<BoxRow>) {
        for BoxRow { index, content } in rows {
            match content {
                Content::Means(row) => means.rows[index] = row,
                Content::Sums { mut sums, ends_row } => {
                    let earlier = std::mem::take(&mut means.unfinished);
                    let pairs = sums.as_flattened_mut().iter_mut().zip(earlier.as_flattened());
                    pairs.for_each(|(sum, earlier)| *sum += earlier);
                    match ends_row {
                        true => means.rows[index] = self.take_means(index, &mut sums),
                        false => means.unfinished = sums,
                    }
                }
            }
        }
    }

    /// The means of a row of boxes. Its sums are left zero.
    fn take_means(&self, row: usize, sums: &mut [[f64; 3]]) -> Vec<[f32; 3]> {
        let lines = box_size(row, self.frame.height(), self.height);
        let means = sums.iter_mut().zip(&self.widths).map(|(sums, columns)| {
            let share = 1.0 / (lines * columns);
            std::mem::take(sums).map(|sum| (sum * share) as f32)
        });
        means.collect()
    }

    /// Opaque pixels of what `show` makes of each mean, from 0 to 1.
    pub fn to_thumbnail(
        &self,
        means: Means,
        show: impl Fn([f32; 3]) -> [f32; 3] + Sync,
    ) -> Result<Thumbnail> {
        let to_bytes = |mean| {
            let [red, green, blue] = show(mean).map(|shown| (shown * 255.0 + 0.5) as u8);
            [red, green, blue, u8::MAX]
        };
        let mut pixels: Vec<[u8; 4]> = zeroed(self.width * self.height)?;
        let workers = pixels.len() * size_of::<[f32; 4]>() / TASK_BYTES;
        parallel::for_each(
            workers,
            pixels.chunks_mut(self.width).zip(means.rows),
            |(pixels, means)| {
                if means.is_empty() {
                    return pixels.fill(to_bytes([0.0; 3]));
                }
                pixels.iter_mut().zip(means).for_each(|(pixel, mean)| *pixel = to_bytes(mean));
            },
        );
        Thumbnail::new(self.width, self.height, pixels)
    }
}
