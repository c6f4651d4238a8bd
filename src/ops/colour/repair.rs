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
    pub fn with_value(value: f32) -> Self {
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

/// The finite samples of one column that are within some rows of the one that is repaired.
#[derive(Clone, Copy, Default)]
struct Finite {
    sum: f64,
    count: u8,
    /// The row and the value of the nearest, which is the upper one of two.
    nearest: Option<(usize, f32)>,
}

/// Finds replacements along one row. It keeps the last few columns, since bad samples lie side by side where a
/// render has failed.
struct Neighbours<'a> {
    channel: &'a Channel,
    y: usize,
    /// The rows within reach, by their distance from `y`: the one above, and the one below.
    rows: [[Option<&'a [u8]>; 2]; REACH + 1],
    /// For each radius, at the column's index modulo their number.
    columns: [[Finite; REACH]; Neighbours::KEPT],
    /// The first column that has not been looked at.
    next_column: usize,
    /// The last of those that were looked at which has a finite sample.
    last_useful_column: Option<usize>,
}

impl<'a> Neighbours<'a> {
    const KEPT: usize = (2 * REACH + 1).next_power_of_two();

    fn new(channel: &'a Channel, y: usize) -> Self {
        let row =
            |at: Option<usize>| at.filter(|&at| at < channel.height()).map(|at| channel.row(at));
        let rows = std::array::from_fn(|distance| {
            [row(y.checked_sub(distance)), row(Some(y + distance).filter(|_| distance > 0))]
        });
        Self {
            channel,
            y,
            rows,
            columns: Default::default(),
            next_column: 0,
            last_useful_column: None,
        }
    }

    fn column(&self, x: usize) -> [Finite; REACH] {
        let sample_type = self.channel.sample_type();
        let mut found = Finite::default();
        let mut add_rows = |distance: usize| {
            let places = [self.y.wrapping_sub(distance), self.y + distance];
            for (row, place) in self.rows[distance].into_iter().zip(places) {
                let value =
                    row.map_or(f32::NAN, |row| Sample::load(sample_type, row, 0, x).to_f32());
                if value.is_finite() {
                    found.sum += f64::from(value);
                    found.count += 1;
                    found.nearest.get_or_insert((place, value));
                }
            }
            found
        };
        add_rows(0);
        std::array::from_fn(|nth| add_rows(nth + 1))
    }

    /// The replacement for a sample, from the smallest square around it that has finite ones. `x` must ascend
    /// from call to call.
    fn replacement(&mut self, x: usize, is_blended: bool) -> Option<f32> {
        let width = self.channel.width();
        let around = |radius: usize| x.saturating_sub(radius)..width.min(x + radius + 1);
        for column in self.next_column.max(around(REACH).start)..around(REACH).end {
            let found = self.column(column);
            if found[REACH - 1].count > 0 {
                self.last_useful_column = Some(column);
            }
            self.columns[column % Self::KEPT] = found;
        }
        self.next_column = around(REACH).end;
        if self.last_useful_column < Some(around(REACH).start) {
            return None;
        }
        (1..=REACH).find_map(|radius| {
            let square = around(radius)
                .map(|column| (column, self.columns[column % Self::KEPT][radius - 1]));
            if !is_blended {
                let finite = square.filter_map(|(column, found)| Some((column, found.nearest?)));
                let distance =
                    |column: usize, row: usize| column.abs_diff(x) + row.abs_diff(self.y);
                let nearest = finite.min_by_key(|&(column, (row, _))| (distance(column, row), row));
                return nearest.map(|(_, (_, value))| value);
            }
            let (sum, count) = square
                .fold((0.0, 0), |(sum, count), (_, found)| (sum + found.sum, count + found.count));
            (count > 0).then(|| (sum / f64::from(count)) as f32)
        })
    }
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
        let mut neighbours = Neighbours::new(source, y);
        let width = row.len() / size;
        // The search looks at a whole block, which is too much for each of many bad samples in a run.
        let next_bad =
            |row: &[u8], x: usize| match x < width && !value_at(source, left + x, y).is_finite() {
                true => Some(x),
                false => find_bad(sample_type, &row[x * size..]).map(|at| x + at),
            };
        let mut done = 0;
        while let Some(x) = next_bad(row, done) {
            done = x + 1;
            let bad = value_at(source, left + x, y);
            if bad.is_infinite() && treatment.keeps_infinity {
                continue;
            }
            counts[usize::from(bad.is_infinite())] += 1;
            let good =
                self.constant.or_else(|| neighbours.replacement(left + x, treatment.is_blended));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    /// Each square in turn, sample by sample.
    fn naive(channel: &Channel, x: usize, y: usize, is_blended: bool) -> Option<f32> {
        (1..=REACH).find_map(|radius| {
            let around =
                |at: usize, count: usize| at.saturating_sub(radius)..count.min(at + radius + 1);
            let finite: Vec<_> = around(y, channel.height())
                .flat_map(|row| around(x, channel.width()).map(move |column| (column, row)))
                .map(|(column, row)| {
                    (column.abs_diff(x) + row.abs_diff(y), value_at(channel, column, row))
                })
                .filter(|(_, value)| value.is_finite())
                .collect();
            let nearest = finite.iter().min_by_key(|(distance, _)| distance)?.1;
            let sum: f64 = finite.iter().map(|&(_, value)| f64::from(value)).sum();
            Some(if is_blended { (sum / finite.len() as f64) as f32 } else { nearest })
        })
    }

    #[test]
    fn kept_columns_give_what_searching_each_square_does() {
        for seed in 0..100 {
            let random = &mut Random(seed);
            let (width, height) = (1 + random.below(40), 1 + random.below(9));
            let finite_in_100 = random.pick(&[3, 30, 90]);
            let values: Vec<f32> = (0..width * height)
                .map(|at| if random.below(100) < finite_in_100 { at as f32 } else { f32::NAN })
                .collect();
            let channel = &Channel::new("Y", width, height, values).unwrap();
            for y in 0..height {
                let mut neighbours = Neighbours::new(channel, y);
                for x in (0..width).filter(|&x| value_at(channel, x, y).is_nan()) {
                    for is_blended in [false, true] {
                        assert_eq!(
                            neighbours.replacement(x, is_blended),
                            naive(channel, x, y, is_blended)
                        );
                    }
                }
            }
        }
    }
}
