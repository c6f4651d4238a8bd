//! Replacing samples that are NaN or infinite.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::parallel::lock;
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::format::header::{Header, Role};
use crate::image::Channel;
use crate::image::rows::fill_rows;
use crate::ops::channels::choice::Choice;
use crate::ops::measure::bounds::{End, Finder};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::rows::fill;
use crate::pixels::sample::{Sample, SampleType};

/// How many samples away a finite neighbour is looked for.
const REACH: usize = 3;

/// What an infinity without any becomes: the largest value that both float types hold.
const BRIGHTEST: f32 = 65504.0;

/// What replaces NaN and infinity; see [`Layer::repair`](crate::Layer::repair).
#[derive(Clone, Debug)]
#[must_use]
pub struct Repair {
    constant: Option<f32>,
    channels: Choice,
}

impl Repair {
    /// Colour takes the mean of the nearest finite samples, and other data the value of one of them. With none
    /// within three samples, NaN becomes 0 and infinity ±65504.
    pub fn from_neighbours() -> Self {
        Self { constant: None, channels: Choice::default() }
    }

    /// One finite value for all.
    pub fn with_constant(value: f32) -> Self {
        Self { constant: Some(value), channels: Choice::default() }
    }

    /// Repairs only the channels that match a pattern of [`Layer::select`](crate::Layer::select), and even the
    /// infinite depths among them.
    pub fn channels(self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { channels: Choice::of(patterns), ..self }
    }
}

/// A row of samples: the index of its part, the name of its channel, and its place.
type RowKey = (usize, Text, i64);

/// How many samples a [`Repair`] has replaced. Those of a plan are known once it has been written or read.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    /// NaNs and infinities in each row that has any, so that one which is made twice counts once.
    rows: Arc<Mutex<BTreeMap<RowKey, [u64; 2]>>>,
}

impl Repairs {
    /// Those that were NaN.
    pub fn nan_count(&self) -> u64 {
        lock(&self.rows).values().map(|[nans, _]| nans).sum()
    }

    /// Those that were infinite.
    pub fn infinity_count(&self) -> u64 {
        lock(&self.rows).values().map(|[_, infinities]| infinities).sum()
    }

    fn record(&self, row: RowKey, counts: [u64; 2]) {
        let mut rows = lock(&self.rows);
        let known = rows.entry(row).or_default();
        *known = [0, 1].map(|kind| known[kind].max(counts[kind]));
    }
}

#[derive(Clone, Copy)]
struct Treatment {
    is_blended: bool,
    /// A depth that is infinite says that nothing was hit.
    keeps_infinity: bool,
}

struct RepairPart {
    part: usize,
    constant: Option<f32>,
    treatments: BTreeMap<Text, Treatment>,
    window: Rect,
    /// How many pixels [`REACH`] samples of any channel span.
    reach: (usize, usize),
    repairs: Repairs,
}

/// The first sample of a row that is not finite.
fn find_bad(sample_type: SampleType, row: &[u8]) -> Option<usize> {
    Finder::new(sample_type, f32::MAX).find(Cpu::new(), row, End::Left)
}

fn value_at(channel: &Channel, x: usize, y: usize) -> f32 {
    Sample::load(channel.sample_type(), channel.row(y), 0, x).to_f32()
}

/// The replacement for a sample, from the smallest square around it that has finite ones.
fn from_neighbours(channel: &Channel, x: usize, y: usize, is_blended: bool) -> Option<f32> {
    (1..=REACH).find_map(|radius| {
        let around =
            |at: usize, count: usize| at.saturating_sub(radius)..count.min(at + radius + 1);
        let square = around(y, channel.height())
            .flat_map(|row| around(x, channel.width()).map(move |column| (column, row)));
        let finite = square
            .map(|(column, row)| {
                (column.abs_diff(x) + row.abs_diff(y), value_at(channel, column, row))
            })
            .filter(|(_, value)| value.is_finite());
        if !is_blended {
            return finite.min_by_key(|&(distance, _)| distance).map(|(_, value)| value);
        }
        let (sum, count) = finite
            .fold((0.0, 0.0), |(sum, count), (_, value)| (sum + f64::from(value), count + 1.0));
        (count > 0.0).then(|| (sum / count) as f32)
    })
}

impl RepairPart {
    /// Repairs a copy of the samples from `left`, `y` on. Returns how many were NaN, and how many infinite.
    fn repair_row(
        &self,
        source: &Channel,
        treatment: Treatment,
        left: usize,
        y: usize,
        row: &mut [u8],
    ) -> [u64; 2] {
        let sample_type = source.sample_type();
        let size = sample_type.size();
        let largest = if sample_type == SampleType::F16 { BRIGHTEST } else { f32::MAX };
        let mut counts = [0; 2];
        let mut done = 0;
        while let Some(x) = find_bad(sample_type, &row[done * size..]).map(|at| done + at) {
            done = x + 1;
            let bad = value_at(source, left + x, y);
            if bad.is_infinite() && treatment.keeps_infinity {
                continue;
            }
            counts[usize::from(bad.is_infinite())] += 1;
            let good = self
                .constant
                .or_else(|| from_neighbours(source, left + x, y, treatment.is_blended));
            let good = good.unwrap_or(if bad.is_nan() { 0.0 } else { BRIGHTEST.copysign(bad) });
            fill(good.clamp(-largest, largest).into(), sample_type, &mut row[x * size..][..size]);
        }
        counts
    }
}

impl Operation for RepairPart {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        Ok(inputs[0].clone())
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        band.padded(self.reach.0, self.reach.1).intersection(self.window).unwrap_or(band)
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.copy_channels(inputs.part(0)?)?;
        let input = inputs.part(0)?.as_band();
        for (at, source) in input.channels.iter().enumerate() {
            let Some(&treatment) = self.treatments.get(source.name()) else { continue };
            let own = input.share(source.name().as_bytes(), output.rect())?;
            if (0..own.height()).all(|y| find_bad(own.sample_type(), own.row(y)).is_none()) {
                continue;
            }
            let grid = output.rect().sampled(source.info.sampling);
            let (left, top) = input.rect.sampled(source.info.sampling).offset_of(grid);
            output.fill_some(&[at], |channels| {
                fill_rows(channels, |_, y, row| {
                    row.copy_from_slice(own.row(y));
                    let counts = self.repair_row(source, treatment, left, top + y, row);
                    if counts != [0; 2] {
                        self.repairs.record(
                            (self.part, source.name().clone(), grid.ys().start + y as i64),
                            counts,
                        );
                    }
                })
            })?;
        }
        Ok(())
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::repair`](crate::Layer::repair) to every part. The counts fill up as the plan is written.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn repair(&mut self, repair: &Repair) -> Result<Repairs> {
        self.refuse_deep("repaired")?;
        let constant = repair.constant.unwrap_or_default();
        ensure!(constant.is_finite(), Argument, "the constant is {constant}, but must be finite");
        let chosen =
            repair.channels.resolve(self.planned(), |meaning| meaning.role() != Role::Id)?;
        let repairs = Repairs::default();
        let mut indices = 0..;
        self.update(|part| {
            let header = &part.recipe.header;
            let treatment = |at: usize| {
                let role = header.meanings()[at].role();
                let keeps_infinity = role == Role::Depth && chosen.is_guessed();
                (
                    header.channels()[at].name.clone(),
                    Treatment { is_blended: role.is_colour_or_alpha(), keeps_infinity },
                )
            };
            let (across, down) = header.sampling_cell();
            let reach = if repair.constant.is_some() { 0 } else { REACH };
            let operation = RepairPart {
                part: indices.next().unwrap_or_default(),
                constant: repair.constant,
                treatments: chosen.indices(header).into_iter().map(treatment).collect(),
                window: header.data_window(),
                reach: (reach * across, reach * down),
                repairs: repairs.clone(),
            };
            if operation.treatments.is_empty() {
                Ok(())
            } else {
                part.push_and_outdate(operation, &[])
            }
        })?;
        Ok(repairs)
    }
}
