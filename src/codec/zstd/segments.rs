//! What a frame holds: a segment for the 2-byte samples, then one for the 4-byte samples.
//!
//! A segment is its size in 8 bytes, then a plane for each byte of the samples, least significant
//! first. Each plane runs through all the segment's rows in raw order. An empty segment is left
//! out, size and all. If rows are differenced, each sample but a row's first is stored minus the
//! one before it.
//!
//! ```text
//! | size | byte 0 | byte 1 | size | byte 0 | byte 1 | byte 2 | byte 3 |
//! |     2-byte samples     |              4-byte samples              |
//! ```

use std::ops::Range;

use crate::base::error::{Result, ensure};
use crate::base::simd::Cpu;
use crate::codec::{Rows, RowsMut, Shape, planes};

const SIZE_FIELD: usize = 8;

/// Where the segments of a chunk lie.
pub(super) struct SegmentMap([Segment; 2]);

#[derive(Clone, Copy)]
struct Segment {
    sample_size: usize,
    samples: usize,
    /// Of the first plane.
    start: usize,
}

impl Segment {
    fn bytes(self) -> Range<usize> {
        self.start..self.start + self.sample_size * self.samples
    }

    fn size_field(self) -> Range<usize> {
        self.start - SIZE_FIELD..self.start
    }
}

impl SegmentMap {
    pub fn new(shape: &Shape) -> Self {
        let mut end = 0;
        Self([2, 4].map(|sample_size| {
            let rows = shape.rows().filter(|row| row.sample_size == sample_size);
            let samples = rows.map(|row| row.samples).sum();
            let start = end + if samples > 0 { SIZE_FIELD } else { 0 };
            end = start + sample_size * samples;
            Segment { sample_size, samples, start }
        }))
    }

    pub fn size(&self) -> usize {
        self.0[1].bytes().end
    }

    fn segments(&self) -> impl Iterator<Item = Segment> {
        self.0.into_iter().filter(|segment| segment.samples > 0)
    }

    /// Where each plane ends.
    pub fn plane_ends(&self) -> impl Iterator<Item = usize> {
        self.segments().flat_map(|Segment { sample_size, samples, start }| {
            (1..=sample_size).map(move |planes| start + planes * samples)
        })
    }

    /// Fills [`SegmentMap::size`] bytes.
    pub fn split(
        &self,
        cpu: Cpu,
        shape: &Shape,
        rows: &[Rows],
        differenced: bool,
        content: &mut [u8],
    ) {
        for segment in self.segments() {
            let size = segment.bytes().len() as u64;
            content[segment.size_field()].copy_from_slice(&size.to_le_bytes());
            let bytes = &mut content[segment.bytes()];
            let mut done = 0;
            for row in shape.rows().filter(|row| row.sample_size == segment.sample_size) {
                let source = rows[row.channel].row(row.index);
                let span = done..done + row.samples;
                let plane_rows = bytes.chunks_exact_mut(segment.samples);
                let plane_rows = plane_rows.map(|plane| &mut plane[span.clone()]);
                planes::split(cpu, source, row.sample_size, differenced, plane_rows);
                done = span.end;
            }
        }
    }

    /// Fills the wanted rows from [`SegmentMap::size`] bytes.
    pub fn join(
        &self,
        cpu: Cpu,
        shape: &Shape,
        content: &[u8],
        differenced: bool,
        rows: &mut [Option<RowsMut>],
    ) -> Result<()> {
        for segment in self.segments() {
            let bytes = &content[segment.bytes()];
            let mut done = 0;
            let stated: u64 = bytemuck::pod_read_unaligned(&content[segment.size_field()]);
            ensure!(
                stated == bytes.len() as u64,
                Invalid,
                "{stated} bytes of {}-byte samples declared, but the chunk has {}",
                segment.sample_size,
                bytes.len()
            );
            for row in shape.rows().filter(|row| row.sample_size == segment.sample_size) {
                let span = done..done + row.samples;
                done = span.end;
                let Some(rows) = &mut rows[row.channel] else { continue };
                let plane_rows =
                    bytes.chunks_exact(segment.samples).map(|plane| &plane[span.clone()]);
                planes::join(cpu, plane_rows, differenced, row.sample_size, rows.row(row.index));
            }
        }
        Ok(())
    }
}
