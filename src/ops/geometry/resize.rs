//! Resizing. The display window gets the new size, and all else follows it.

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::{Limits, within};
use crate::base::text::Text;
use crate::format::header::meaning::Change;
use crate::format::header::{EnvironmentMap, Header};
use crate::ops::channels::choice::{Choice, is_colour_or_alpha};
use crate::ops::geometry::crop::{check_proportion, common_window};
use crate::ops::matte::ranks::{Pair, ranks_of};
use crate::ops::matte::rerank::Rerank;
use crate::pipeline::resample::{Mapping, Resample};
use crate::pipeline::sizes::check_growth;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::filter::Filter;

/// A new size for the display window, and how to get there; see [`Layer::resize`](crate::Layer::resize).
#[derive(Clone, Debug)]
#[must_use]
pub struct Resize {
    target: Target,
    filter: Filter,
    blended: Choice,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Scale(f64),
    Size(usize, usize),
    Fit(usize, usize),
}

impl Resize {
    /// Multiplies the width and the height by a factor, and rounds them to at least one pixel.
    pub fn scale(scale: f64) -> Self {
        Self::new(Target::Scale(scale))
    }

    /// To just this size. If that has other proportions, the pixel aspect ratio makes up for it.
    pub fn size(width: usize, height: usize) -> Self {
        Self::new(Target::Size(width, height))
    }

    /// To the largest size with the same proportions that fits into this one.
    pub fn fit(width: usize, height: usize) -> Self {
        Self::new(Target::Fit(width, height))
    }

    /// Another filter than [`Triangle`](Filter::Triangle), which leaves no dark ring around a highlight.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Filters the channels that match a pattern of [`Layer::select`](crate::Layer::select), instead of colour and
    /// its alpha: `["@colour", "ViewLayer.Normal"]`.
    pub fn channels(self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { blended: Choice::of(patterns), ..self }
    }

    fn new(target: Target) -> Self {
        Self { target, filter: Filter::Triangle, blended: Choice::default() }
    }

    /// The new display window.
    fn frame(&self, header: &Header, limits: &Limits) -> Result<Rect> {
        let old = header.display_window();
        let sides = [old.width(), old.height()].map(|side| side as f64);
        let scaled = |scale: f64| sides.map(|side| (side * scale).round().max(1.0) as usize);
        let [width, height] = match self.target {
            Target::Scale(scale) => {
                let is_valid = scale > 0.0 && scale.is_finite();
                ensure!(is_valid, Argument, "the scale is {scale}, but must be a number above 0");
                scaled(scale)
            }
            Target::Size(width, height) | Target::Fit(width, height) => {
                let is_valid = width > 0 && height > 0;
                ensure!(
                    is_valid,
                    Argument,
                    "the size is {width} x {height}, but each side must be 1 or more"
                );
                match self.target {
                    Target::Size(..) => [width, height],
                    _ => scaled((width as f64 / sides[0]).min(height as f64 / sides[1])),
                }
            }
        };
        // Rounding each side on its own would leave a cube without square faces.
        let has_faces = header.envmap() == Some(EnvironmentMap::Cube) && is_cube(old);
        let with_faces = |side: usize| [side, side.saturating_mul(6)];
        let [width, height] = match self.target {
            Target::Scale(_) if has_faces => with_faces(width),
            Target::Fit(..) if has_faces && height >= 6 => with_faces(width.min(height / 6)),
            _ => [width, height],
        };
        within(width.max(height) as u64, limits.dimension, "pixels on a side")?;
        let corner =
            |at: i32, new: usize, old: f64| (f64::from(at) * new as f64 / old).round() as i32;
        Ok(Rect::new(
            corner(old.x(), width, sides[0]),
            corner(old.y(), height, sides[1]),
            width,
            height,
        ))
    }

    /// The header of a resized part, and how its pixels lie over the old ones.
    fn plan(&self, old: &Header, limits: &Limits) -> Result<(Header, Mapping)> {
        let frames = [old.display_window(), self.frame(old, limits)?];
        let mut header = old.clone();
        header.set_display_window(frames[1])?;
        let from = old.data_window();
        let [xs, ys] = Mapping::covering(frames, from);
        let fits = [xs.start, xs.end, ys.start, ys.end].iter().all(|&at| i32::try_from(at).is_ok());
        ensure!(fits, Argument, "the data window {from} would lie beyond any coordinate");
        let to = Rect::spanning(xs, ys).grown_to(old.sampling_cell());
        header = header.for_cut(to)?;
        check_growth(old, &header, limits)?;
        if !matches!(self.target, Target::Scale(_)) {
            // With a tiny display window, a modest size stands for a vast scale.
            let justified = from.wide_area().saturating_add(frames[1].wide_area());
            check_proportion(to, justified, "pixels in a data window so far beyond the frame")?;
        }
        header.outdate(Change::Size);
        follow_pixel_size(&mut header, frames)?;

        let holds = |map: &EnvironmentMap| {
            [from, to] == frames && (*map != EnvironmentMap::Cube || is_cube(from) && is_cube(to))
        };
        let map = old.envmap().filter(holds);
        if old.envmap() != map {
            header.outdate(Change::CubeFaces);
        }
        let mapping = map.and_then(|map| Mapping::of_environment(self.filter, map, from, to));
        Ok((header, mapping.unwrap_or_else(|| Mapping::in_frames(self.filter, frames, from, to))))
    }
}

fn is_cube(window: Rect) -> bool {
    window.height() == 6 * window.width()
}

/// Keeps the picture's shape, and its size in print.
fn follow_pixel_size(header: &mut Header, [old, new]: [Rect; 2]) -> Result<()> {
    let [width, height, new_width, new_height] =
        [old.width(), old.height(), new.width(), new.height()].map(|side| side as f64);
    // Rounding each side to whole pixels should not leave a ratio such as 0.9995.
    let is_proportional = (new_width * height - new_height * width).abs() <= (width + height) / 2.0;
    if !is_proportional {
        header.scale_attribute("pixelAspectRatio", (width * new_height) / (new_width * height))?;
    }
    header.scale_attribute("xDensity", new_width / width)
}

impl Header {
    /// Multiplies an attribute, if it is there and is a number.
    pub(super) fn scale_attribute(&mut self, name: &str, factor: f64) -> Result<()> {
        let number = self.get(name).and_then(|value| value.to_f64());
        number.filter(|_| factor != 1.0).map_or(Ok(()), |number| self.set(name, number * factor))
    }
}

/// Resizes one part. Any other inputs are the parts with further ranks of its Cryptomatte sets.
struct ResizePart {
    header: Header,
    resample: Resample,
    sets: Vec<Rerank>,
}

impl Operation for ResizePart {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        self.resample.expect(inputs[0]);
        Ok(self.header.clone())
    }

    fn needed_rect(&self, input: usize, band: Rect) -> Rect {
        self.resample.needed_rect(input, band)
    }

    fn needed_channels(&self, input: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        let own = wanted.iter().filter(|_| input == 0);
        let ranks = self.sets.iter().flat_map(|set| set.needed_channels(input, wanted));
        Some(own.chain(ranks).cloned().collect())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut is_ranked = vec![false; output.header().channels().len()];
        for set in &self.sets {
            for at in set.fill(&self.resample, inputs, output)? {
                is_ranked[at] = true;
            }
        }
        let others: Vec<usize> = (0..is_ranked.len()).filter(|&at| !is_ranked[at]).collect();
        self.resample.fill_channels(&others, inputs, output)
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::resize`](crate::Layer::resize) to every part. A Cryptomatte set is re-ranked as a whole,
    /// whichever parts its ranks are in.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn resize(&mut self, resize: &Resize) -> Result<()> {
        self.refuse_deep("resized")?;
        let limits = self.limits();
        let chosen = resize.blended.resolve(self.planned(), is_colour_or_alpha)?;
        let blended: Vec<_> = self.planned().map(|header| chosen.names(header)).collect();
        let mut sets =
            ranks_of(self.planned()).iter().filter_map(|set| set.pairs().ok()).collect::<Vec<_>>();
        sets.retain(|pairs| {
            Rerank::suits(pairs, |place| {
                blended[place.part].binary_search(&place.info.name).is_ok()
            })
        });

        // The ranks of a set must agree on which pixels there are.
        let mut inputs = self.parts.clone();
        let mut sets_of_part = vec![Vec::new(); inputs.len()];
        for set in &sets {
            let parts = parts_of(set);
            let window = common_window(parts.iter().map(|&at| &inputs[at].recipe.header))?;
            for at in parts {
                // An edit looks at every channel, and a part may have thousands of sets.
                if sets_of_part[at].is_empty() || inputs[at].recipe.header.data_window() != window {
                    inputs[at].edit(|header| header.reframed(window).map(|cut| *header = cut))?;
                }
                sets_of_part[at].push(set);
            }
        }

        let mut parts = inputs.clone();
        for (index, (part, blended)) in parts.iter_mut().zip(blended).enumerate() {
            let (header, mapping) = resize.plan(&part.recipe.header, &limits)?;
            let mut taken = vec![index];
            let sets =
                sets_of_part[index].iter().map(|pairs| Rerank::new(pairs, &mut taken)).collect();
            let others: Vec<_> = taken[1..].iter().map(|&at| &inputs[at]).collect();
            part.push(
                ResizePart { header, resample: Resample::new(mapping, blended), sets },
                &others,
            )?;
        }
        self.replace(parts);
        Ok(())
    }
}

/// The indices of the parts that hold a set's ranks, each once.
fn parts_of(set: &[Pair]) -> Vec<usize> {
    let mut parts: Vec<usize> = set.as_flattened().iter().map(|place| place.part).collect();
    parts.sort_unstable();
    parts.dedup();
    parts
}
