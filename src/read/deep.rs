//! Decoding deep chunks, in two passes: the sample counts, and then the samples into memory of
//! just the size that the counts call for.
//!
//! A deep chunk holds a table with a running total of samples for each pixel, restarting on each
//! line, and then the samples line by line and channel by channel. Each is compressed on its own.

use std::ops::Range;

use super::StoredPart;
use super::fetch::Pieces;
use super::flat::{DecodePlan, is_raw};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::{PIXELS_OF_A_DEEP_SAMPLE, counted_pixels, within};
use crate::base::memory::{recycle, zeroed};
use crate::base::progress::Meter;
use crate::codec::{Packed, RowsMut, Shape, Spacing, raw};
use crate::format::chunk::Sizes;
use crate::format::header::{ChannelInfo, Compression};
use crate::pixels::sample::SampleType;
use crate::transfer::worker::{Codecs, Worker};

/// Where the samples of a block of whole chunks lie.
pub(crate) struct SampleCounts {
    pub rect: Rect,
    /// The number of samples before each pixel, in row order, and then the total.
    pub offsets: Vec<usize>,
}

impl SampleCounts {
    pub fn total(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }
}

/// Reads the count tables of the chunks that `region` touches, into the memory of `offsets` if they fit.
pub(crate) fn counts(
    part: StoredPart,
    level: usize,
    region: Rect,
    mut offsets: Vec<usize>,
    meter: &mut Meter,
) -> Result<SampleCounts> {
    let plan = DecodePlan::new(part, level, region)?;
    let rect = plan.grid.rect(plan.columns.clone(), plan.rows.clone());
    let limits = &part.reader.options.limits;
    part.check_backing(rect)?;
    within(rect.wide_area().saturating_mul(8), limits.memory, "bytes of sample counts")
        .map_err(|error| part.error_here(error))?;
    part.spend_pixels(part.counted_pixels(plan.grid, region))?;
    let length = rect.area().saturating_add(1);
    if length <= offsets.capacity() {
        offsets.clear();
        offsets.resize(length, 0);
    } else {
        offsets = zeroed(length)?;
    }
    let mut rest = &mut offsets[1..];
    let totals = [ChannelInfo::new("count", SampleType::U32)];
    plan.run(
        meter,
        |_, band| (band, rest.split_off_mut(..band.area()).expect("the bands add up to the whole")),
        |plan, worker, (band, counts), rows, failures| {
            for index in plan.indices(rows) {
                let shape = Shape::flat(&totals, part.chunks.grid.rect(index));
                let (x, y) = band.offset_of(shape.rect);
                let lines = counts[y * band.width() + x..].chunks_mut(band.width());
                if let Err(error) = read_table(plan.part, index, &shape, worker, lines) {
                    failures.push((index, error));
                }
            }
        },
    )?;
    let mut total = 0usize;
    for offset in &mut offsets {
        total = total.saturating_add(*offset);
        *offset = total;
    }
    Ok(SampleCounts { rect, offsets })
}

fn decode(
    codecs: &mut Codecs,
    compression: Compression,
    chunk: &Packed,
    rows: &mut [Option<RowsMut>],
) -> Result<()> {
    if is_raw(chunk) {
        raw::unpack(&chunk.shape, chunk.payload, rows);
        return Ok(());
    }
    let codec = codecs.decoder(compression)?;
    codec.prepare(&[*chunk], &|channel| rows[channel].is_some());
    codec.decode(0, chunk, rows)
}

/// Checks a chunk's table and, only if it is sound, stores each pixel's count in `lines`.
fn read_table<'c>(
    part: StoredPart,
    index: usize,
    shape: &Shape,
    worker: &mut Worker,
    lines: impl Iterator<Item = &'c mut [usize]>,
) -> Result<()> {
    let (start, sizes) = part.locate(index)?;
    let compression = part.header.compression();
    if sizes == Sizes::default() {
        return Ok(());
    }
    let length =
        if compression == Compression::None { shape.raw_size() } else { sizes.table as usize };
    let mut pieces = Pieces::new(part, &mut worker.stored);
    let range = pieces.add(start, length)?;
    worker.staging.arrange(shape, |_| true)?;
    let chunk = Packed { shape: *shape, payload: &pieces.bytes()[range] };
    decode(
        &mut worker.codecs,
        compression,
        &chunk,
        &mut [worker.staging.planes_mut().next().flatten()],
    )?;

    let table = worker.staging.plane(0);
    let table = (0..shape.rect.height()).map(|line| table.row::<u32>(line));
    let mut samples = 0;
    for (y, totals) in shape.rect.ys().zip(table.clone()) {
        ensure!(
            totals.is_sorted(),
            Invalid,
            "the running total of samples goes backwards in row {y}"
        );
        samples += u64::from(totals[totals.len() - 1]);
    }
    let needed = samples.saturating_mul(part.header.pixel_size() as u64);
    ensure!(
        needed == sizes.raw,
        Invalid,
        "its {samples} samples take {needed} bytes, but {} are declared",
        sizes.raw
    );
    // Only now is it certain that a large size is no damage.
    part.check_chunk_bytes(part.raw_size(index).saturating_add(sizes.raw))?;
    for (counts, totals) in lines.zip(table) {
        counts[0] = totals[0] as usize;
        for (count, pair) in counts[1..].iter_mut().zip(totals.windows(2)) {
            *count = (pair[1] - pair[0]) as usize;
        }
    }
    Ok(())
}

/// Fills the planes that are `Some`, one per channel of the part, with the samples of `counts`.
pub(crate) fn samples(
    part: StoredPart,
    level: usize,
    counts: &SampleCounts,
    mut planes: Vec<Option<&mut [u8]>>,
    meter: &mut Meter,
) -> Result<()> {
    let mut plan = DecodePlan::new(part, level, counts.rect)?;
    let channels = part.header.channels();
    plan.bytes = counts.total().saturating_mul(part.header.pixel_size());
    let as_pixels = (counts.total() as u64).saturating_mul(PIXELS_OF_A_DEEP_SAMPLE);
    part.spend_pixels(counted_pixels(as_pixels, part.header.pixel_size(), 0))?;
    let line = |rect: Rect, nth: usize| {
        let (x, y) = counts.rect.offset_of(rect);
        let pixel = (y + nth) * counts.rect.width() + x;
        counts.offsets[pixel]..counts.offsets[pixel + rect.width()]
    };
    plan.run(
        meter,
        |_, band| {
            let samples = line(band, 0).start..line(band, band.height() - 1).end;
            let shares = planes.iter_mut().zip(channels).map(|(plane, channel)| {
                plane.as_mut()?.split_off_mut(..samples.len() * channel.sample_type.size())
            });
            (samples.start, shares.collect::<Vec<_>>())
        },
        |plan, worker, (first, mut planes), rows, failures| {
            for index in plan.indices(rows) {
                let rect = part.chunks.grid.rect(index);
                worker.deep_lines.clear();
                let lines = (0..rect.height()).map(|nth| line(rect, nth));
                worker
                    .deep_lines
                    .extend(lines.map(|Range { start, end }| start - first..end - first));
                if let Err(error) = read_samples(plan.part, index, worker, &mut planes) {
                    failures.push((index, error));
                }
            }
        },
    )
}

/// Decodes one chunk into the worker's `deep_lines` of the planes. A failure leaves them zero.
fn read_samples(
    part: StoredPart,
    index: usize,
    worker: &mut Worker,
    planes: &mut [Option<&mut [u8]>],
) -> Result<()> {
    let lines = &worker.deep_lines[..];
    let shape = Shape { deep_lines: Some(lines), ..part.shape(index) };
    if shape.raw_size() == 0 {
        return Ok(());
    }
    let mut rows: Vec<Option<RowsMut>> = recycle(std::mem::take(&mut worker.rows_mut));
    rows.extend(planes.iter_mut().zip(shape.channels).map(|(plane, channel)| {
        let spacing = Spacing::Deep { lines, sample_size: channel.sample_type.size() };
        Some(RowsMut { bytes: plane.as_mut()?, spacing })
    }));
    let decoded = part.locate(index).and_then(|(start, sizes)| {
        let mut pieces = Pieces::new(part, &mut worker.stored);
        let range = pieces.add(start + sizes.table, sizes.data as usize)?;
        let chunk = Packed { shape, payload: &pieces.bytes()[range] };
        decode(&mut worker.codecs, part.header.compression(), &chunk, &mut rows)
    });
    for rows in rows.iter_mut().flatten().filter(|_| decoded.is_err()) {
        (0..lines.len()).for_each(|line| rows.row::<u8>(line).fill(0));
    }
    worker.rows_mut = recycle(rows);
    decoded
}
