//! Converting colours to another space: undoing a curve, a matrix, and another curve.

use std::collections::{BTreeMap, HashSet};

use super::curve::{decode, encode};
use super::matrix::{self, transform};
use crate::base::error::{Result, ensure, error, listing};
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::meaning::{Change, Component, Curve};
use crate::format::header::{Chromaticities, ColourSpace, Header, Meaning, Role};
use crate::image::Channel;
use crate::image::floats::{BLOCK, store};
use crate::image::rows::{BandMut, fill_together};
use crate::ops::channels::choice::{Choice, Chosen};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::overflow::Overflows;

/// An infinity goes through a matrix as this, or white that is infinitely bright would become NaN.
const BRIGHTEST: f32 = 1e36;

/// A colour space to convert to, and how; see [`Layer::convert_colour`](crate::Layer::convert_colour).
#[derive(Clone, Debug)]
#[must_use]
pub struct ColourConversion {
    /// `None` stands for the source.
    target: Option<ColourSpace>,
    source: Option<ColourSpace>,
    exposure: f32,
    colours: Choice,
}

impl ColourConversion {
    /// From the space that each part's [attributes give](Header::colour_space) to this one.
    pub fn to(target: ColourSpace) -> Self {
        Self { target: Some(target), ..Self::in_own_space() }
    }

    /// Each part keeps its space and its attributes, so that there is only the [`exposure`](Self::exposure). Unlike
    /// [`Layer::expose`](crate::Layer::expose), that heeds a curve and can be limited to some channels.
    pub fn in_own_space() -> Self {
        Self { target: None, source: None, exposure: 0.0, colours: Choice::default() }
    }

    /// Takes the colours to be in this space, whatever the attributes say.
    pub fn source(self, source: ColourSpace) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Also brightens them by this many stops, while they are linear.
    pub fn exposure(self, exposure: f32) -> Self {
        Self { exposure, ..self }
    }

    /// Takes the channels that match a pattern of [`Layer::select`](crate::Layer::select) for colour, instead of
    /// those whose role is colour. Alpha is never converted.
    ///
    /// A part with none of them keeps its colours and its space. A part has only one space, so if that changes, the
    /// colours in it that were left out are [declared](Header::set_role) to be data.
    pub fn channels(self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { colours: Choice::of(patterns), ..self }
    }
}

/// Three channels that are converted together, or one grey.
struct Colour {
    channels: Vec<usize>,
    alphas: Vec<Option<usize>>,
}

fn colours_of(header: &Header, chosen: &Chosen) -> Vec<Vec<usize>> {
    let mut triples = BTreeMap::<_, Vec<_>>::new();
    let mut colours = Vec::new();
    for at in chosen.indices(header) {
        let meaning = &header.meanings()[at];
        let (is_primary, place) = match meaning.component {
            Component::Alpha | Component::AlphaOf(_) | Component::Chroma => continue,
            Component::Primary(primary) => (true, primary),
            Component::X => (false, 0),
            Component::Y => (false, 1),
            Component::Z => (false, 2),
            _ => {
                colours.push(vec![at]);
                continue;
            }
        };
        triples.entry((meaning.view(), meaning.group(), is_primary)).or_default().push((place, at));
    }
    for mut members in triples.into_values() {
        members.sort_unstable();
        colours.push(members.into_iter().map(|(_, at)| at).collect());
    }
    colours
}

struct Convert {
    header: Header,
    colours: Vec<Colour>,
    curves: [Curve; 2],
    /// It includes the gain, which is all that grey takes.
    matrix: Option<[[f32; 3]; 3]>,
    gain: f32,
}

/// What a space consists of, if that is known.
fn definition(space: &ColourSpace) -> Result<(Chromaticities, Curve)> {
    let known = space.chromaticities().filter(|_| space.curve != Curve::Unknown);
    known.map(|chromaticities| (chromaticities, space.curve)).ok_or_else(|| {
        error!(Argument, "the colour space {space} is not known, so name the source (--from)")
    })
}

impl Convert {
    fn new(old: &Header, conversion: &ColourConversion, colours: Vec<Vec<usize>>) -> Result<Self> {
        let source = conversion.source.clone().unwrap_or_else(|| old.colour_space());
        let target = conversion.target.as_ref().unwrap_or(&source);
        let ((from, decoded), (to, encoded)) = (definition(&source)?, definition(target)?);
        let gain = conversion.exposure.exp2();
        let matrix = matrix::between(from, to).ok_or_else(|| {
            error!(
                Argument,
                "there is no way from {source} to {target}: three primaries must span a triangle"
            )
        })?;
        let keeps_primaries = ColourSpace::from(from).matches(&to.into());
        let matrix = (!keeps_primaries).then(|| matrix.map(|row| row.map(|factor| factor * gain)));

        let converted: HashSet<usize> = colours.iter().flatten().copied().collect();
        let is_left_out = |at: &usize| old.meanings()[*at].is_light() && !converted.contains(at);
        let left_out = (0..old.channels().len()).filter(is_left_out);

        let colour = |channels: Vec<usize>| Colour {
            alphas: channels.iter().map(|&at| old.meanings()[at].alpha()).collect(),
            channels,
        };
        let in_triples = old.rgb_groups().into_iter().flatten().collect();
        let colours = match matrix {
            None => colours.into_iter().flatten().map(|at| colour(vec![at])).collect(),
            Some(_) => colours
                .into_iter()
                .map(|channels| check_whole(old, &channels, &in_triples).map(|()| colour(channels)))
                .collect::<Result<_>>()?,
        };
        let mut header = old.clone();
        conversion.target.iter().for_each(|target| header.relabel(target));
        if matrix.is_some() || decoded != encoded {
            header.declare_roles(left_out.map(|at| (at, Role::Data)).collect::<Vec<_>>());
        }
        header.outdate_since(old, None);
        header.outdate(Change::Values);
        Ok(Self { header, colours, curves: [decoded, encoded], matrix, gain })
    }

    fn changes_nothing(&self) -> bool {
        self.matrix.is_none() && self.gain == 1.0 && self.curves[0] == self.curves[1]
    }

    /// Fills the same rows of each channel of a colour.
    fn fill_rows(
        &self,
        colour: &Colour,
        sources: &[Channel],
        bands: &mut [BandMut],
        overflows: &Overflows,
    ) {
        let cpu = Cpu::new();
        let width = sources[colour.channels[0]].width();
        let mut block = [[0f32; BLOCK]; 3];
        let mut alpha_block = [[1f32; BLOCK]; 3];
        for y in bands[0].rows.clone() {
            for x in (0..width).step_by(BLOCK) {
                let length = BLOCK.min(width - x);
                for (nth, &at) in colour.channels.iter().enumerate() {
                    sources[at].load_samples(x, y, &mut block[nth][..length]);
                    // A curve belongs to the colour itself, and not to the share of the pixel that it covers.
                    let alpha = colour.alphas[nth].filter(|_| self.curves != [Curve::Linear; 2]);
                    let alpha = alpha.map(|alpha| &sources[alpha]);
                    if let Some(alpha) =
                        alpha.filter(|alpha| alpha.info.sampling == sources[at].info.sampling)
                    {
                        alpha.load_samples(x, y, &mut alpha_block[nth][..length]);
                    }
                }
                let count = colour.channels.len();
                dispatch!(cpu, _ => self.convert(cpu, &mut block[..count], &alpha_block, length));
                for ((&at, values), band) in colour.channels.iter().zip(&block).zip(&mut *bands) {
                    store(cpu, &sources[at].info, &values[..length], band.row(y), x, overflows);
                }
            }
        }
    }

    #[inline(always)]
    fn convert(
        &self,
        cpu: Cpu,
        colour: &mut [[f32; BLOCK]],
        alphas: &[[f32; BLOCK]; 3],
        length: usize,
    ) {
        let has_curve = self.curves != [Curve::Linear; 2];
        let share = |alpha: f32| if alpha > 0.0 { alpha } else { 1.0 };
        for (values, alphas) in colour.iter_mut().zip(alphas).filter(|_| has_curve) {
            let values = &mut values[..length];
            values.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value /= share(alpha));
            decode(cpu, self.curves[0], values);
        }
        match (&self.matrix, &mut *colour) {
            (Some(matrix), [red, green, blue]) => {
                let bounded = |light: f32| light.clamp(-BRIGHTEST, BRIGHTEST);
                for ((red, green), blue) in red[..length].iter_mut().zip(green).zip(blue) {
                    [*red, *green, *blue] =
                        transform(matrix, [bounded(*red), bounded(*green), bounded(*blue)]);
                }
            }
            _ => colour[0][..length].iter_mut().for_each(|grey| *grey *= self.gain),
        }
        for (values, alphas) in colour.iter_mut().zip(alphas).filter(|_| has_curve) {
            let values = &mut values[..length];
            encode(cpu, self.curves[1], values);
            values.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value *= share(alpha));
        }
    }
}

/// Fails unless these channels are one grey, or three primaries that can go through a matrix.
fn check_whole(header: &Header, channels: &[usize], in_triples: &HashSet<usize>) -> Result<()> {
    let infos = channels.iter().map(|&at| &header.channels()[at]);
    let first = &header.channels()[channels[0]];
    // A lone `R` is taken for a grey mask, unless green and blue stand beside it.
    ensure!(
        (channels.len() == 3 || matches!(channels, [only] if !in_triples.contains(only)))
            && infos.clone().all(|info| info.sampling == first.sampling),
        Argument,
        "{} are not three primaries of one sampling; if they are no colour, give them another role (--role)",
        listing(infos.map(|info| &info.name))
    );
    Ok(())
}

impl Operation for Convert {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let input = inputs.part(0)?;
        let sources = input.as_band().channels;
        output.take_shape_of(input)?;
        sources.iter().enumerate().try_for_each(|(at, source)| output.set_channel(at, source))?;
        let overflows = output.overflows();
        self.colours.iter().try_for_each(|colour| {
            output.fill_some(&colour.channels, |channels| {
                fill_together(channels, 1, |bands| {
                    self.fill_rows(colour, sources, bands, overflows);
                    Ok(())
                })
            })
        })
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::convert_colour`](crate::Layer::convert_colour) to the parts that have colours, flat or deep.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn convert_colour(&mut self, conversion: &ColourConversion) -> Result<()> {
        let stops = conversion.exposure;
        ensure!(
            stops.exp2().is_normal(),
            Argument,
            "the exposure is {stops}, but must be from -126 to 127 stops"
        );
        let mut plan = self.clone();
        plan.expand_chroma()?;
        let chosen = conversion.colours.resolve(plan.planned(), Meaning::is_light)?;
        ensure!(
            plan.planned().any(|header| !colours_of(header, &chosen).is_empty()),
            Argument,
            "no channel is colour; the channels are {}",
            listing(plan.planned().flat_map(Header::channels).map(|channel| channel.name()))
        );
        plan.update(|part| {
            let colours = colours_of(&part.recipe.header, &chosen);
            let has_colours = !colours.is_empty();
            if !has_colours && part.recipe.header.meanings().iter().any(Meaning::is_light) {
                return Ok(());
            }
            let convert =
                has_colours.then(|| Convert::new(&part.recipe.header, conversion, colours));
            match convert.transpose()?.filter(|convert| !convert.changes_nothing()) {
                Some(convert) => part.push(convert, &[]),
                // A part without colours may still carry the labels of its file.
                None => part.edit(|header| {
                    conversion.target.iter().for_each(|target| header.relabel(target));
                    Ok(())
                }),
            }
        })?;
        *self = plan;
        Ok(())
    }
}
