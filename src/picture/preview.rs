//! Pictures as 8-bit sRGB, for looking at.

use super::{Picture, PictureKind};
use crate::error::{Result, ensure};
use crate::memory::{scratch, zeroed};
use crate::{Chromaticities, Header, Layout, Level, Rect, Thumbnail, parallel};

type Matrix = [[f64; 3]; 3];

/// The colour spaces that `colorInteropID` can name, other than Rec. 709.
const NAMED_SPACES: [(&str, Chromaticities); 5] = {
    let (d65, aces) = ([0.3127, 0.329], [0.32168, 0.33767]);
    [
        ("lin_p3d65_scene", Chromaticities::new([0.68, 0.32], [0.265, 0.69], [0.15, 0.06], d65)),
        (
            "lin_rec2020_scene",
            Chromaticities::new([0.708, 0.292], [0.17, 0.797], [0.131, 0.046], d65),
        ),
        ("lin_adobergb_scene", Chromaticities::new([0.64, 0.33], [0.21, 0.71], [0.15, 0.06], d65)),
        (
            "lin_ap0_scene",
            Chromaticities::new([0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], aces),
        ),
        ("lin_ap1_scene", Chromaticities::new([0.713, 0.293], [0.165, 0.83], [0.128, 0.044], aces)),
    ]
};

fn apply(matrix: Matrix, vector: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2])
}

fn invert(matrix: Matrix) -> Matrix {
    let at = |row: usize, column: usize| matrix[row % 3][column % 3];
    let cofactor = |row: usize, column: usize| {
        at(row + 1, column + 1) * at(row + 2, column + 2)
            - at(row + 1, column + 2) * at(row + 2, column + 1)
    };
    let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row) / determinant))
}

fn to_xyz(space: Chromaticities) -> Matrix {
    let xyz = |[x, y]: [f32; 2]| [x, y, 1.0 - x - y].map(f64::from);
    let (primaries, white) = (space.primaries().map(xyz), xyz(space.white()));
    let unscaled = [0, 1, 2].map(|row| primaries.map(|primary| primary[row]));
    let scale = apply(invert(unscaled), white.map(|part| part / white[1]));
    unscaled.map(|row| [0, 1, 2].map(|column| row[column] * scale[column]))
}

/// The columns of the matrix from a part's colours to those of Rec. 709, without adapting the white.
fn to_rec_709(header: &Header) -> Option<[[f32; 3]; 3]> {
    let named = || {
        NAMED_SPACES.iter().find(|(name, _)| header.get("colorInteropID") == Some((*name).into()))
    };
    let (from, to) = (
        to_xyz(header.chromaticities().or_else(|| Some(named()?.1))?),
        invert(to_xyz(Chromaticities::REC_709)),
    );
    let columns =
        [0, 1, 2].map(|column| apply(to, from.map(|row| row[column])).map(|value| value as f32));
    columns.as_flattened().iter().all(|value| value.is_finite()).then_some(columns)
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// A colour that tells an id from its neighbours. Zero stays black.
fn id_colour(bits: u32) -> [f32; 3] {
    let [_, red, green, blue] = (bits ^ bits >> 15).wrapping_mul(0x9E37_79B1).to_le_bytes();
    [red, green, blue].map(|byte| if bits == 0 { 0.0 } else { 0.2 + f32::from(byte) / 320.0 })
}

/// The values that become black and white. Those that renderers use for "far away" are left out, as
/// are the rarest extremes.
fn range(values: &[f32]) -> (f32, f32) {
    let mut values: Vec<f32> = values.iter().copied().filter(|value| value.abs() < 6e4).collect();
    values.sort_unstable_by(f32::total_cmp);
    let rare = values.len() / 1000;
    let trimmed = [&values[rare..values.len() - rare], &values]
        .into_iter()
        .find(|values| values.first() < values.last());
    trimmed.map_or((0.0, values.last().copied().unwrap_or(0.0).max(1.0)), |values| {
        (values[0], values[values.len() - 1])
    })
}

/// The output's size: square pixels, no side above `longest`, and nothing enlarged.
fn output_size(frame: Rect, aspect: f64, longest: usize) -> (usize, usize) {
    let (width, height) =
        (frame.width() as f64 * aspect.min(1.0), frame.height() as f64 / aspect.max(1.0));
    let scale = (longest as f64 / width.max(height)).min(1.0);
    ((width * scale).round().max(1.0) as usize, (height * scale).round().max(1.0) as usize)
}

impl Picture<'_> {
    /// Renders the display window as opaque 8-bit sRGB over black, shrunk with a box filter until no
    /// side is above `longest_side`. If a region or a smaller level was chosen, that is rendered
    /// instead. The pixels are read band by band.
    ///
    /// Colour is converted from the part's chromaticities, brightened by `exposure` stops and
    /// clipped. Data and vectors are stretched over their range, and ids get arbitrary colours.
    ///
    /// # Errors
    /// If `longest_side` is 0, the region is empty, there is no such level, a chunk cannot be read, or
    /// the result is above the limits.
    pub fn preview(&self, longest_side: usize, exposure: f32) -> Result<Thumbnail> {
        ensure!(longest_side > 0, Argument, "a preview needs a side of at least 1 pixel");
        let (header, kind, gain) = (self.header(), self.kind(), exposure.exp2());
        let aspect = header
            .get("pixelAspectRatio")
            .and_then(|value| value.to_f64())
            .filter(|ratio| ratio.is_normal() && *ratio > 0.0);
        let whole = self.selection.region.is_none() && self.selection.level == Level::FULL;
        let frame = if whole { header.display_window() } else { self.selection.resolve()?.1 };
        ensure!(!frame.is_empty(), Argument, "the region {frame} is empty");
        let (width, height) = output_size(frame, aspect.unwrap_or(1.0), longest_side);
        self.selection.check_memory((width as u64 * height as u64).saturating_mul(16))?;
        self.selection.part.check_listed()?;
        let colours = self.shrink(frame, width, height)?;

        let is_data = matches!(kind, PictureKind::Data | PictureKind::Vector);
        let (low, high) = if is_data { range(colours.as_flattened()) } else { (0.0, 1.0) };
        let matrix = to_rec_709(header)
            .filter(|_| matches!(kind, PictureKind::Colour | PictureKind::LuminanceChroma));
        let mut pixels: Vec<[u8; 4]> = zeroed(colours.len())?;
        parallel::for_each(
            colours.len() >> 14,
            pixels.chunks_mut(1 << 14).zip(colours.chunks(1 << 14)),
            |(pixels, colours)| {
                for (pixel, &colour) in pixels.iter_mut().zip(colours) {
                    let colour = matrix.map_or(colour, |[r, g, b]| {
                        [0, 1, 2]
                            .map(|at| r[at] * colour[0] + g[at] * colour[1] + b[at] * colour[2])
                    });
                    let [red, green, blue] = colour.map(|value| {
                        let value = (value - low) / (high - low) * gain;
                        let shown = if is_data || kind == PictureKind::Ids {
                            value
                        } else {
                            encode_srgb(value)
                        };
                        (shown * 255.0 + 0.5) as u8
                    });
                    *pixel = [red, green, blue, 255];
                }
            },
        );
        Thumbnail::new(width, height, pixels)
    }

    /// A frame's mean colours in a grid of boxes.
    fn shrink(&self, frame: Rect, width: usize, height: usize) -> Result<Vec<[f32; 3]>> {
        let (window, mut buffer) =
            (self.header().find_level(self.selection.level)?.1, Vec::<f32>::new());
        let mut sums: Vec<[f32; 3]> = zeroed(width * height)?;
        let Some(inside) = frame.intersection(window) else { return Ok(sums) };
        // The box that a pixel falls into, and one over the number of pixels along that box.
        let place = |at: i64, start: i64, from: usize, to: usize| {
            let (from, to) = (from as u64, to as u64);
            let index = (at - start) as u64 * to / from;
            (
                index as usize,
                1.0 / (((index + 1) * from).div_ceil(to) - (index * from).div_ceil(to)) as f32,
            )
        };
        let columns: Vec<_> =
            inside.xs().map(|x| place(x, frame.xs().start, frame.width(), width)).collect();
        for band in self.selection.clone().region(inside).bands()?.keeping() {
            let rect = band.rect();
            band.check_allocation(rect.area() as u64 * 16)?;
            let samples = scratch(&mut buffer, rect.area() * 4)?;
            Picture { selection: band, choice: self.choice.clone() }
                .read_into(samples, Layout::Interleaved)?;
            for (y, line) in rect.ys().zip(samples.as_chunks::<4>().0.chunks(rect.width())) {
                let (row, weight) = place(y, frame.ys().start, frame.height(), height);
                for (&[red, green, blue, _], &(column, share)) in line.iter().zip(&columns) {
                    let colour = if self.kind() == PictureKind::Ids {
                        id_colour(red.to_bits())
                    } else {
                        [red, green, blue]
                    };
                    for (sum, value) in sums[row * width + column].iter_mut().zip(colour) {
                        *sum += if value.is_nan() {
                            0.0
                        } else {
                            value.clamp(-1e30, 1e30) * weight * share
                        };
                    }
                }
            }
        }
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rec_709_has_the_published_matrix() {
        let expected = [
            [0.4123908, 0.3575844, 0.1804807],
            [0.2126390, 0.7151688, 0.0721923],
            [0.0193308, 0.1191948, 0.9505320],
        ];
        for (found, expected) in
            to_xyz(Chromaticities::REC_709).as_flattened().iter().zip(expected.as_flattened())
        {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
        }
    }
}
