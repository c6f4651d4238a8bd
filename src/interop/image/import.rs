//! Layers from the pictures of the `image` crate, whose colours are neither linear nor premultiplied.

use image::DynamicImage;

use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::simd::Cpu;
use crate::base::sort::sort_by;
use crate::format::header::meaning::Curve;
use crate::format::header::{ChannelInfo, ColourSpace, Header};
use crate::image::floats::{BLOCK, store};
use crate::image::rows::{BandMut, fill_together};
use crate::image::{Channel, Layer, PartData};
use crate::ops::colour::curve::decode;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;

/// What the samples of another format stand for; see [`Layer::from_dynamic_image`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ImportOptions {
    space: Option<ColourSpace>,
    is_data: bool,
    is_premultiplied: bool,
}

impl ImportOptions {
    /// What most formats imply: integers are sRGB, floats are linear Rec. 709, and alpha is not multiplied in.
    pub fn new() -> Self {
        Self::default()
    }

    /// The colours are in this space.
    pub fn source(self, space: ColourSpace) -> Self {
        Self { space: Some(space), ..self }
    }

    /// Whether the samples are no colours, as in a normal map. They are then only scaled from 0 to 1.
    pub fn data(self, is_data: bool) -> Self {
        Self { is_data, ..self }
    }

    /// Whether the stored colours have been multiplied by alpha, as a TIFF may say.
    pub fn premultiplied(self, is_premultiplied: bool) -> Self {
        Self { is_premultiplied, ..self }
    }
}

impl Layer {
    /// Makes linear, premultiplied light of a picture that the `image` crate has decoded, and labels it with its
    /// colour space. The channels are `R G B` or `Y`, and perhaps `A`. Eight bits become `f16`, and more become `f32`.
    ///
    /// ```
    /// use exrkit::{ImportOptions, Layer};
    ///
    /// let grey = image::GrayImage::from_pixel(1, 1, image::Luma([188]));
    /// let layer = Layer::from_dynamic_image(&grey.into(), &ImportOptions::new())?;
    /// assert!((layer.channel("Y")?.statistics().mean().unwrap() - 0.5).abs() < 0.005);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the picture is empty, the curve of the space is not known, or there is no memory.
    pub fn from_dynamic_image(picture: &DynamicImage, options: &ImportOptions) -> Result<Self> {
        let names: &[&str] = match picture.color().channel_count() {
            1 => &["Y"],
            2 => &["Y", "A"],
            3 => &["R", "G", "B"],
            _ => &["R", "G", "B", "A"],
        };
        let bytes = picture.color().bytes_per_pixel() / picture.color().channel_count();
        let sample_type = if bytes == 1 { SampleType::F16 } else { SampleType::F32 };
        let usual_space = if bytes == 4 { "rec709" } else { "srgb" };
        let space = options.space.clone().map_or_else(|| usual_space.parse(), Ok)?;
        ensure!(space.curve != Curve::Unknown, Argument, "the curve of {space} is not known");

        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let infos = names.iter().map(|&name| ChannelInfo::new(name, sample_type));
        let mut header = Header::new(Rect::from_size(width, height), infos.clone())?;
        label(&mut header, &space.linear(), options)?;
        let channels = infos.clone().map(|info| Channel::zeroed(info, width, height));
        let mut channels = channels.collect::<Result<Vec<_>>>()?;
        let import = Import {
            infos: infos.collect(),
            width,
            curve: if options.is_data { Curve::Linear } else { space.curve },
            has_alpha: picture.color().has_alpha() && !options.is_data,
            is_premultiplied: options.is_premultiplied,
        };
        let samples = (
            picture.as_flat_samples_u8(),
            picture.as_flat_samples_u16(),
            picture.as_flat_samples_f32(),
        );
        match samples {
            (Some(flat), _, _) => import.fill(&mut channels, flat.samples, u8::MAX.into()),
            (_, Some(flat), _) => import.fill(&mut channels, flat.samples, u16::MAX.into()),
            (_, _, Some(flat)) => import.fill(&mut channels, flat.samples, 1.0),
            _ => {
                Err(error!(Unsupported, "samples of the kind {:?} cannot be read", picture.color()))
            }
        }?;
        sort_by(&mut channels, |a, b| a.name().cmp(b.name()));
        Ok(Self(PartData::new(header, channels)))
    }
}

fn label(header: &mut Header, space: &ColourSpace, options: &ImportOptions) -> Result<()> {
    if options.is_data {
        return header.set("colorInteropID", "data");
    }
    space.interop_id().map_or(Ok(()), |id| header.set("colorInteropID", id.clone()))?;
    space.chromaticities().map_or(Ok(()), |primaries| header.set("chromaticities", primaries))
}

struct Import {
    /// In the order of a pixel's samples.
    infos: Vec<ChannelInfo>,
    width: usize,
    curve: Curve,
    /// Whether the last channel is the alpha of the others.
    has_alpha: bool,
    is_premultiplied: bool,
}

impl Import {
    /// `white` is the sample that stands for 1.
    fn fill<T: Copy + Into<f32> + Sync>(
        &self,
        channels: &mut [Channel],
        samples: &[T],
        white: f32,
    ) -> Result<()> {
        let count = self.infos.len();
        fill_together(channels, 1, |bands| {
            for y in bands[0].rows.clone() {
                let row = &samples[y * self.width * count..][..self.width * count];
                for (x, pixels) in (0..).step_by(BLOCK).zip(row.chunks(BLOCK * count)) {
                    self.fill_block(bands, (x, y), pixels.len() / count, |at, values| {
                        let own = pixels[at..].iter().step_by(count);
                        values
                            .iter_mut()
                            .zip(own)
                            .for_each(|(value, &sample)| *value = sample.into() / white);
                    });
                }
            }
            Ok(())
        })
    }

    /// `load` gives the values of one channel.
    fn fill_block(
        &self,
        bands: &mut [BandMut],
        (x, y): (usize, usize),
        length: usize,
        load: impl Fn(usize, &mut [f32]),
    ) {
        let cpu = Cpu::new();
        let colours = self.infos.len() - usize::from(self.has_alpha);
        let alphas = &mut [1f32; BLOCK][..length];
        if self.has_alpha {
            load(colours, alphas);
        }
        let values = &mut [0f32; BLOCK][..length];
        for (at, (band, info)) in bands.iter_mut().zip(&self.infos).enumerate() {
            load(at, values);
            if at < colours {
                self.make_light(cpu, values, alphas);
            }
            store(cpu, info, values, band.row(y), x, &Overflows::uncounted(false));
        }
    }

    fn make_light(&self, cpu: Cpu, values: &mut [f32], alphas: &[f32]) {
        if !self.is_premultiplied {
            decode(cpu, self.curve, values);
            values.iter_mut().zip(alphas).for_each(|(value, alpha)| *value *= alpha);
        } else if self.curve != Curve::Linear {
            // A curve belongs to the colour itself, and not to the share of the pixel that it covers.
            let share = |alpha: f32| if alpha > 0.0 { alpha } else { 1.0 };
            values.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value /= share(alpha));
            decode(cpu, self.curve, values);
            values.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value *= share(alpha));
        }
    }
}
