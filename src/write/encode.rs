//! The one encode path: rows, through a codec, to chunks with their leaders.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::source::{DeepSource, SourcePlane};
use crate::base::error::{Result, ensure};
use crate::base::limits::within;
use crate::base::memory::{recycle, reserve};
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::codec::{Encode, Rows, Settings, Shape, Spacing, raw};
use crate::format::chunk::{Grid, Leader, LeaderFormat, Sizes};
use crate::format::header::{ChannelInfo, Header, LineOrder, Role};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;
use crate::transfer::worker::{Staging, Worker};

/// What the workers need to know about a part.
pub(crate) struct PartFormat {
    pub header: Header,
    pub grid: Grid,
    number: u32,
    leader_format: LeaderFormat,
    level: Option<f32>,
    exact: Vec<usize>,
    /// The `f32` channels that the codec narrows to `f16`.
    narrowed: Vec<usize>,
    pub overflows: Arc<Overflows>,
    /// The one channel of a deep chunk's table.
    totals: [ChannelInfo; 1],
}

/// Where the pixels of a chunk are.
pub(crate) enum ChunkPixels<'a> {
    /// In the caller's memory: a source per channel.
    Flat(&'a [SourcePlane<'a>]),
    Deep(&'a DeepSource<'a>),
    /// In a copy, because they came in pieces or too few at a time to keep the threads busy.
    Staged(Staging),
}

pub(super) struct ChunkJob<'a> {
    pub part: usize,
    pub index: usize,
    pub pixels: ChunkPixels<'a>,
}

impl PartFormat {
    pub fn new(header: Header, number: usize, multi_part: bool, clamp: bool) -> Self {
        let exact = spared_channels(&header);
        Self {
            grid: Grid::new(&header),
            number: number as u32,
            leader_format: LeaderFormat::new(&header, multi_part),
            level: header.compression_level(),
            narrowed: narrowed_channels(&header, &exact),
            exact,
            overflows: Arc::new(Overflows::new(clamp || header.implies_clamping())),
            totals: [ChannelInfo::new("count", SampleType::U32)],
            header,
        }
    }

    pub fn shape(&self, index: usize) -> Shape<'_> {
        Shape::flat(self.header.channels(), self.grid.rect(index))
    }

    /// The index of the chunk that comes `nth` in the file.
    pub fn nth_in_file(&self, nth: usize) -> usize {
        self.grid.nth_in_file(nth, self.header.line_order() == LineOrder::Decreasing)
    }

    /// Fails unless the part is of the same kind as the pixels.
    pub fn expect_deep(&self, deep: bool) -> Result<()> {
        let (pixels, part) = if deep { ("deep", "flat") } else { ("flat", "deep") };
        ensure!(
            self.header.is_deep() == deep,
            Argument,
            "{pixels} pixels cannot go into a {part} part"
        );
        Ok(())
    }

    /// A channel that the codec changes, but would have kept exact under this later header.
    pub fn not_spared_as_needed_by(&self, header: &Header) -> Option<&Text> {
        let unspared = spared_channels(header).into_iter().filter(|at| !self.exact.contains(at));
        let mut channels = unspared.map(|at| &self.header.channels()[at]);
        channels.find(|channel| header.compression().is_lossy_for(channel)).map(ChannelInfo::name)
    }

    /// About how many bytes a job reads.
    pub(super) fn weight(&self, job: &ChunkJob) -> usize {
        let shape = self.shape(job.index);
        let ChunkPixels::Deep(source) = job.pixels else { return shape.raw_size() };
        let samples: usize =
            source.lines(shape.rect).map(|line| line[line.len() - 1] - line[0]).sum();
        samples * self.header.pixel_size() + 4 * shape.rect.area()
    }

    pub fn write_leader(&self, index: usize, sizes: Sizes, out: &mut Vec<u8>) {
        self.leader_format
            .write(&Leader { part: self.number, place: self.grid.place(index), sizes }, out);
    }

    /// Appends a chunk with its leader.
    pub(super) fn encode(
        &self,
        worker: &mut Worker,
        job: &ChunkJob,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.try_encode(worker, job, out).map_err(|error| {
            error.at(format_args!("{}, chunk {}", self.header.label(job.part), job.index))
        })
    }

    fn try_encode(&self, worker: &mut Worker, job: &ChunkJob, out: &mut Vec<u8>) -> Result<()> {
        // The sizes are known last, so the leader is written twice.
        let start = out.len();
        self.write_leader(job.index, Sizes::default(), out);
        let shape = self.shape(job.index);
        let sizes = match &job.pixels {
            ChunkPixels::Deep(source) => self.encode_deep(worker, &shape, source, out)?,
            ChunkPixels::Flat(sources) => {
                let channels = shape.channels;
                let staging = &mut worker.staging;
                let direct = |at: usize| sources[at].is_direct(&channels[at]);
                staging.arrange(&shape, |at| !direct(at))?;
                self.stage(staging, &shape, sources);
                let rows = |at| {
                    if direct(at) {
                        sources[at].rows(&channels[at], shape.rect)
                    } else {
                        staging.plane(at)
                    }
                };
                Sizes::flat(self.compress(
                    worker.codecs.encoder(self.header.compression())?,
                    &mut worker.rows,
                    &shape,
                    rows,
                    out,
                )?)
            }
            ChunkPixels::Staged(staging) => {
                let codec = worker.codecs.encoder(self.header.compression())?;
                Sizes::flat(self.compress(
                    codec,
                    &mut worker.rows,
                    &shape,
                    |at| staging.plane(at),
                    out,
                )?)
            }
        };
        let end = out.len();
        self.write_leader(job.index, sizes, out);
        out.copy_within(end.., start);
        out.truncate(end);
        Ok(())
    }

    fn encode_deep(
        &self,
        worker: &mut Worker,
        shape: &Shape,
        source: &DeepSource,
        out: &mut Vec<u8>,
    ) -> Result<Sizes> {
        let Worker { codecs, staging, deep_lines, rows, .. } = worker;
        let codec = codecs.encoder(self.header.compression())?;
        deep_lines.clear();
        deep_lines.extend(source.lines(shape.rect).map(|line| line[0]..line[line.len() - 1]));
        let samples = Shape { deep_lines: Some(deep_lines), ..*shape };
        within(samples.raw_size() as u64, i32::MAX as u64, "bytes of samples in a chunk")?;

        let totals = Shape::flat(&self.totals, shape.rect);
        staging.arrange(&totals, |_| true)?;
        for mut table in staging.planes_mut().flatten() {
            for (nth, line) in source.lines(shape.rect).enumerate() {
                let running = table.row::<u32>(nth).iter_mut().zip(&line[1..]);
                running.for_each(|(total, offset)| *total = (offset - line[0]) as u32);
            }
        }
        let table = self.compress(codec, rows, &totals, |_| staging.plane(0), out)?;
        let plane = |at: usize| {
            let sample_size = shape.channels[at].sample_type.size();
            Rows {
                bytes: source.planes[at],
                spacing: Spacing::Deep { lines: deep_lines, sample_size },
            }
        };
        let data = self.compress(codec, rows, &samples, plane, out)?;
        Ok(Sizes { table: table as u64, data: data as u64, raw: samples.raw_size() as u64 })
    }

    /// Appends the codec's output, or the raw rows unless that is smaller. Returns its length.
    fn compress<'r>(
        &self,
        codec: &mut dyn Encode,
        spare: &mut Vec<Rows<'static>>,
        shape: &Shape,
        plane: impl Fn(usize) -> Rows<'r>,
        out: &mut Vec<u8>,
    ) -> Result<usize> {
        let raw_size = shape.raw_size();
        let settings = Settings { level: self.level, exact: &self.exact };
        let mut rows: Vec<Rows> = recycle(std::mem::take(spare));
        rows.extend((0..shape.channels.len()).map(plane));
        // Room that is not used costs no pages, but growing would leave copies behind.
        reserve(out, raw_size + LeaderFormat::LONGEST)?;
        let start = out.len();
        let coded = raw_size > 0 && codec.encode(shape, &rows, &settings, out)?;
        if !coded || out.len() - start >= raw_size {
            out.truncate(start);
            raw::pack(shape, &rows, out);
        } else {
            self.count_clamped_by_codec(shape, &rows);
        }
        *spare = recycle(rows);
        Ok(out.len() - start)
    }

    fn count_clamped_by_codec(&self, shape: &Shape, rows: &[Rows]) {
        for &at in &self.narrowed {
            let channel = &shape.channels[at];
            for line in 0..shape.rect.sampled(channel.sampling).height() {
                self.overflows.count_in_floats(Cpu::new(), &channel.name, rows[at].row(line));
            }
        }
    }

    /// A sentence for each channel with samples that were too large.
    pub fn overflow_messages(&self) -> impl Iterator<Item = String> {
        let cause = if self.narrowed.is_empty() { "" } else { "; DWA stores all colours as f16" };
        self.overflows.messages().into_iter().map(move |message| message + cause)
    }

    /// Copies what the sources have of a chunk into those planes for which there is room.
    pub fn stage(&self, staging: &mut Staging, shape: &Shape, sources: &[SourcePlane]) {
        for ((plane, source), channel) in staging.planes_mut().zip(sources).zip(shape.channels) {
            if let Some(mut plane) = plane {
                source.copy_to(channel, shape.rect, &mut plane, &self.overflows);
            }
        }
    }
}

/// The channels that the codec must keep exact: ids, and other data that it would take for colour.
fn spared_channels(header: &Header) -> Vec<usize> {
    let codec = header.compression();
    let channels = header.channels();
    let is_spared = |&at: &usize| match header.meanings()[at].role() {
        Role::Colour => false,
        role => role.is_id() || codec.is_lossy_for(&channels[at]),
    };
    (0..channels.len()).filter(|at| codec.can_spare() && is_spared(at)).collect()
}

/// The `f32` colours of a DWA part. One is kept exact along with a spared channel of the same last name and type.
fn narrowed_channels(header: &Header, exact: &[usize]) -> Vec<usize> {
    if !header.is_dwa() {
        return Vec::new();
    }
    let channels = header.channels();
    let is_float = |at: &usize| channels[*at].sample_type == SampleType::F32;
    let base_name = |at: usize| channels[at].split_name().1;
    let spared: BTreeSet<_> = exact.iter().copied().filter(is_float).map(base_name).collect();
    header.lossy_channels().filter(is_float).filter(|&at| !spared.contains(base_name(at))).collect()
}
