//! Converting between the two layouts of an environment map.
//!
//! Each new pixel is the mean of a grid of directions around its own, and each of those is looked up between
//! four old pixels. In both layouts the outermost centres lie on the seams, the poles and the rims of the faces.

use std::f64::consts::{PI, TAU};

use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::base::text::Text;
use crate::format::header::meaning::Change;
use crate::format::header::{EnvironmentMap, Header};
use crate::image::Channel;
use crate::image::rows::{BandMut, fill_together};
use crate::ops::channels::choice::Choice;
use crate::pipeline::resample::cube_side;
use crate::pipeline::sizes::check_growth;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::Sample;
use crate::pixels::sample::rows::fill;

/// `+y` is up.
type Direction = [f64; 3];

/// The pixels of a map. Positions count from the centre of its first one.
#[derive(Clone, Copy)]
enum Layout {
    LatitudeLongitude { width: usize, height: usize },
    Cube { side: usize },
}

/// A position in a map: in one face of a cube, or in the whole of the other layout.
struct Position {
    /// The first row of its face.
    top: usize,
    x: f64,
    y: f64,
}

impl Layout {
    fn new(map: EnvironmentMap, window: Rect) -> Result<Self> {
        if map == EnvironmentMap::LatitudeLongitude {
            return Ok(Self::LatitudeLongitude { width: window.width(), height: window.height() });
        }
        let side = cube_side(window);
        ensure!(
            side > 0,
            Argument,
            "the data window {window} is too low for the six faces of a cube"
        );
        Ok(Self::Cube { side })
    }

    /// The last column and row of a face.
    fn last(self) -> (usize, usize) {
        match self {
            Self::LatitudeLongitude { width, height } => (width - 1, height - 1),
            Self::Cube { side } => (side - 1, side - 1),
        }
    }

    /// The pixels around the horizon.
    fn girth(self) -> usize {
        match self {
            Self::LatitudeLongitude { width, height } => width.max(2 * height),
            Self::Cube { side } => 4 * side,
        }
    }

    /// The direction at some distance from the centre of a pixel.
    fn direction(self, (x, y): (usize, usize), (right, down): (f64, f64)) -> Direction {
        let (last_x, last_y) = self.last();
        // From -1 at the first centre to 1 at the last. A single pixel spans that itself.
        let spread = |at: usize, more: f64, last: usize| match last {
            0 => 2.0 * more,
            _ => 2.0 * (at as f64 + more) / last as f64 - 1.0,
        };
        let Self::Cube { side } = self else {
            // Both sides of the seam, and all pixels of a pole, must come out alike.
            let is_pole = last_y > 0 && (y == 0 || y == last_y);
            let (x, right) =
                if is_pole { (0, right * last_x as f64) } else { (x % last_x.max(1), right) };
            let longitude = -PI * spread(x, right, last_x);
            let latitude = -PI / 2.0 * spread(y, down, last_y);
            return [
                longitude.sin() * latitude.cos(),
                latitude.sin(),
                longitude.cos() * latitude.cos(),
            ];
        };
        let (u, v) = (spread(x, right, last_x), spread(y % side, down, last_y));
        [[1.0, -v, u], [-1.0, -v, -u], [u, 1.0, -v], [u, -1.0, v], [-u, -v, 1.0], [u, -v, -1.0]]
            [y / side]
    }

    fn position(self, [x, y, z]: Direction) -> Position {
        let (last_x, last_y) = self.last();
        let Self::Cube { side } = self else {
            let (longitude, latitude) = (x.atan2(z), y.atan2((x * x + z * z).sqrt()));
            let (x, y) =
                ((0.5 - longitude / TAU) * last_x as f64, (0.5 - latitude / PI) * last_y as f64);
            return Position { top: 0, x, y };
        };
        let largest = x.abs().max(y.abs()).max(z.abs());
        let (face, u, v) = match () {
            () if x == largest => (0, z, -y),
            () if -x == largest => (1, -z, -y),
            () if y == largest => (2, x, -z),
            () if -y == largest => (3, x, z),
            () if z == largest => (4, -x, -y),
            () => (5, x, -y),
        };
        let place = |along: f64| (along / largest + 1.0) / 2.0 * last_x as f64;
        Position { top: face * side, x: place(u), y: place(v) }
    }

    /// The four pixels around a direction, with their weights.
    fn neighbours(self, direction: Direction) -> [(usize, usize, f64); 4] {
        let Position { top, x, y } = self.position(direction);
        let (last_x, last_y) = self.last();
        let pair = |at: f64, last: usize| {
            let before = (at as usize).min(last);
            let share = (at - before as f64).clamp(0.0, 1.0);
            [(before, 1.0 - share), ((before + 1).min(last), share)]
        };
        let (columns, rows) = (pair(x, last_x), pair(y, last_y));
        std::array::from_fn(|nth| {
            let ((x, across), (y, down)) = (columns[nth % 2], rows[nth / 2]);
            (x, top + y, across * down)
        })
    }
}

struct Remap {
    header: Header,
    old_window: Rect,
    from: Layout,
    to: Layout,
    /// The directions for a pixel, each way.
    grid: usize,
    /// Sorted.
    blended: Vec<Text>,
}

impl Remap {
    /// `corner` is where the bands' channels start in the new map.
    fn fill_rows(
        &self,
        sources: &[Channel],
        (left, top): (usize, usize),
        width: usize,
        bands: &mut [BandMut],
    ) {
        let is_blended: Vec<bool> = sources
            .iter()
            .map(|source| self.blended.binary_search(source.name()).is_ok())
            .collect();
        let step = |nth: usize| (nth as f64 + 0.5) / self.grid as f64 - 0.5;
        // For each channel, the weighted sum of its finite samples and their weight.
        let mut sums = vec![(0.0, 0.0); sources.len()];
        for y in bands[0].rows.clone() {
            for x in 0..width {
                let pixel = (left + x, top + y);
                sums.fill((0.0, 0.0));
                for nth in 0..self.grid * self.grid {
                    let direction =
                        self.to.direction(pixel, (step(nth % self.grid), step(nth / self.grid)));
                    let neighbours = self.from.neighbours(direction);
                    for (source, (sum, total)) in sources.iter().zip(&mut sums) {
                        for (old_x, old_y, weight) in neighbours {
                            let value = f64::from(source.sample::<f32>(old_x, old_y));
                            if value.is_finite() {
                                *sum += value * weight;
                                *total += weight;
                            }
                        }
                    }
                }
                let mut nearest = None;
                for (at, (source, band)) in sources.iter().zip(&mut *bands).enumerate() {
                    let value = match sums[at] {
                        (sum, total) if is_blended[at] && total > 0.0 => {
                            Sample::F32((sum / total) as f32)
                        }
                        _ => {
                            let (old_x, old_y) =
                                *nearest.get_or_insert_with(|| self.nearest(pixel));
                            source.sample(old_x, old_y)
                        }
                    };
                    let size = source.sample_type().size();
                    fill(value, source.sample_type(), &mut band.row(y)[x * size..][..size]);
                }
            }
        }
    }

    /// The old pixel at the centre of a new one.
    fn nearest(&self, pixel: (usize, usize)) -> (usize, usize) {
        let neighbours = self.from.neighbours(self.to.direction(pixel, (0.0, 0.0)));
        let (x, y, _) =
            neighbours.into_iter().max_by(|a, b| a.2.total_cmp(&b.2)).expect("there are four");
        (x, y)
    }
}

impl Operation for Remap {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    fn needed_rect(&self, _: usize, _: Rect) -> Rect {
        self.old_window
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        /// What a direction costs, in copies of a sample.
        const COST: usize = 16;
        let sources = inputs.part(0)?.as_band().channels;
        let band = output.rect();
        let corner = self.header.data_window().offset_of(band);
        output.fill_all(|_, channels| {
            fill_together(channels, COST * self.grid * self.grid, |bands| {
                self.fill_rows(sources, corner, band.width(), bands);
                Ok(())
            })
        })
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::remap_envmap`](crate::Layer::remap_envmap) to every part. Each is held
    /// in memory as a whole, within the limits.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn remap_envmap(
        &mut self,
        map: EnvironmentMap,
        width: usize,
        patterns: &[&str],
    ) -> Result<()> {
        self.refuse_deep("converted")?;
        let limits = self.limits();
        ensure!(width > 0, Argument, "the width is 0, but must be 1 or more");
        within(width as u64, limits.dimension, "pixels on a side")?;
        let height =
            if map == EnvironmentMap::Cube { width.saturating_mul(6) } else { width.div_ceil(2) };
        let window = Rect::from_size(width, height);

        let mut plan = self.clone();
        plan.expand_chroma()?;
        let choice = Choice::of_any(patterns);
        let blended = choice.resolve(plan.planned(), |meaning| !meaning.role().is_id())?;
        plan.update(|part| {
            let old = &part.recipe.header;
            let old_map = old.envmap().ok_or_else(|| {
                error!(Argument, "there is no attribute envmap; set it to latlong or cube to say what the image is")
            })?;
            let channels = old.channels().iter().map(|info| info.clone().with_sampling(1, 1));
            let mut header = old.with_channels(channels)?.for_cut(window)?;
            check_growth(old, &header, &limits)?;
            header.set_display_window(window)?;
            [Change::Window, Change::Frame, Change::Mirror].into_iter().for_each(|change| header.outdate(change));
            header.set("pixelAspectRatio", 1.0)?;
            header.set("envmap", map)?;

            let (from, to) = (Layout::new(old_map, old.data_window())?, Layout::new(map, window)?);
            // Half as fine again as the old pixels, since those of the two layouts are not of one size everywhere.
            // A map that is only a strip must not ask for more directions than it has pixels.
            let fine = (3 * from.girth()).div_ceil(2 * to.girth());
            let grid = fine.min(2 * (old.data_window().area() / window.area()).isqrt() + 2);
            let remap = Remap { header, old_window: old.data_window(), from, to, grid, blended: blended.names(old) };
            part.push(remap, &[])
        })?;
        *self = plan;
        Ok(())
    }
}
