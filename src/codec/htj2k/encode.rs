//! Encodes a chunk: pushes the lines of each component through to blocks, and gathers those.

use std::ops::Range;

use smallvec::SmallVec;

use super::block::BlockEncoder;
use super::colour::{self, Mapping, RowInput, Word};
use super::curve::{self, Compressor};
use super::layout::{BlockSpan, CodestreamLayout};
use super::packet::PacketWriter;
use super::plan::{self, LEVELS, Loss};
use super::wavelet::{Block, Direction, Lifting, Wavelet};
use super::{codestream, wrapper};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::Cpu;
use crate::codec::{Rows, Settings, Shape};
use crate::pixels::sample::SampleType;

#[derive(Default)]
pub(crate) struct ChunkEncoder {
    layout: CodestreamLayout,
    curve: Compressor,
    coder: LineEncoder,
    header: Vec<u8>,
}

/// The way from lines to packets.
#[derive(Default)]
struct LineEncoder {
    /// For the wavelets of the components that are encoded together.
    scratch: [Vec<u64>; 3],
    blocks: Box<BlockEncoder>,
    /// The blocks of those components, in the order in which they were finished.
    bytes: Vec<u8>,
    spans: Vec<BlockSpan>,
    packets: PacketWriter,
    /// The packets so far, by resolution. The last is the output, on loan.
    resolutions: [Vec<u8>; LEVELS + 1],
}

impl ChunkEncoder {
    pub fn encode(
        &mut self,
        cpu: Cpu,
        lj2k: bool,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        if !plan::is_codable(shape) {
            return Ok(false);
        }
        let triple = plan::find_triple(shape.channels);
        let loss = triple.filter(|_| lj2k).and_then(|triple| {
            let quality = settings.level.unwrap_or(plan::DEFAULT_QUALITY);
            let channel = &shape.channels[triple[0]];
            let top = match channel.sample_type {
                _ if triple.iter().any(|index| settings.exact.contains(index)) => return None,
                _ if channel.sampling != (1, 1) => return None,
                SampleType::U32 => return None,
                SampleType::F16 => curve::USUAL_TOP,
                SampleType::F32 => {
                    curve::top_for(cpu, triple.map(|c| &rows[c]), shape.rect.height())
                }
            };
            Some(Loss { quality, top })
        });
        plan::lay_out(shape, triple, loss, &mut self.layout)?;
        self.layout.clear_spans(&mut self.coder.spans)?;
        self.coder.resolutions.iter_mut().for_each(Vec::clear);
        // Most packets go straight to the output, so that a large payload is not in memory twice.
        let start = out.len();
        std::mem::swap(out, &mut self.coder.resolutions[LEVELS]);
        let coded = self.code(cpu, shape, rows, loss);
        std::mem::swap(out, &mut self.coder.resolutions[LEVELS]);
        coded.and_then(|()| self.assemble(lj2k, out, start)).map(|()| true)
    }

    fn code(&mut self, cpu: Cpu, shape: &Shape, rows: &[Rows], loss: Option<Loss>) -> Result<()> {
        if let Some(Loss { top, .. }) = loss {
            let halves = self.layout.components[0].depth.bits == 16;
            let encode = if halves { Self::lossy::<u16> } else { Self::lossy::<u32> };
            encode(self, cpu, shape, rows, top)?;
        }
        for index in if loss.is_some() { 3 } else { 0 }..shape.channels.len() {
            let halves = self.layout.components[index].depth.bits == 16;
            let encode = if halves { Self::exact::<u16> } else { Self::exact::<u32> };
            encode(self, cpu, shape, rows, index)?;
        }
        Ok(())
    }

    /// Even under the colour transform, components are coded one by one. Reading the triple three
    /// times costs less than three times the scratch does.
    fn exact<W: Word>(
        &mut self,
        cpu: Cpu,
        shape: &Shape,
        rows: &[Rows],
        index: usize,
    ) -> Result<()> {
        let components = &self.layout.components;
        let mixed = self.layout.mixed && index < 3;
        let component = &components[index];
        let (width, height) = shape.grid(component.channel);
        self.coder.code(cpu, &self.layout, index..index + 1, &mut |y, wavelets| {
            let row = |index: usize| rows[components[index].channel].row(y.min(height - 1));
            let source = if mixed {
                RowInput::Mixed([0, 1, 2].map(row), index)
            } else {
                RowInput::Plain(row(index))
            };
            let line = wavelets[0].slot(y);
            W::import(cpu, source, Mapping::of(component), line);
            repeat_last(line, width);
        })
    }

    fn lossy<W: Word>(&mut self, cpu: Cpu, shape: &Shape, rows: &[Rows], top: f32) -> Result<()> {
        let layout = &self.layout;
        let mapping = Mapping::of(&self.layout.components[0]);
        self.curve.prepare::<W>(top, mapping)?;
        self.coder.code(cpu, layout, 0..3, &mut |y, wavelets| {
            let [r, g, b] = wavelets else { unreachable!("three were asked for") };
            let mut lines = [r.slot(y), g.slot(y), b.slot(y)];
            for (line, component) in lines.iter_mut().zip(&layout.components) {
                let row = rows[component.channel].row::<W>(y.min(shape.rect.height() - 1));
                self.curve.apply(cpu, row, mapping, line);
                repeat_last(line, row.len());
            }
            if layout.mixed {
                colour::mix(cpu, lines);
            }
        })
    }

    /// Puts the header and the coarser resolutions in front of the finest, which begins at `start`.
    fn assemble(&mut self, lj2k: bool, out: &mut Vec<u8>, mut start: usize) -> Result<()> {
        let coarser = &self.coder.resolutions[..LEVELS];
        let finest = start..out.len();
        let earlier: usize = coarser.iter().map(Vec::len).sum();
        self.header.clear();
        wrapper::write(&self.layout, lj2k, &mut self.header);
        codestream::write_header(
            &self.layout,
            &self.curve.table,
            earlier + finest.len(),
            &mut self.header,
        );

        let shift = self.header.len() + earlier;
        memory::reserve(out, shift + codestream::END.len())?;
        out.resize(finest.end + shift, 0);
        out.copy_within(finest, start + shift);
        for piece in [&self.header].into_iter().chain(coarser) {
            out[start..][..piece.len()].copy_from_slice(piece);
            start += piece.len();
        }
        out.extend(codestream::END);
        Ok(())
    }
}

/// Pads a line with its last sample.
fn repeat_last<T: Copy>(line: &mut [T], width: usize) {
    let last = line[width - 1];
    line[width..].fill(last);
}

/// Puts the line with this number in the slot of each wavelet.
type LineProducer<'a, T> = dyn FnMut(usize, &mut [Wavelet<T>]) + 'a;

impl LineEncoder {
    /// Appends the packets of up to three components of one size.
    fn code<T: Lifting>(
        &mut self,
        cpu: Cpu,
        layout: &CodestreamLayout,
        group: Range<usize>,
        fill: &mut LineProducer<T>,
    ) -> Result<()> {
        let Self { scratch, blocks, bytes, spans, packets, resolutions } = self;
        bytes.clear();
        let coder = &mut |Block { number, cells, extent, quantiser }: Block<T>| {
            let start = bytes.len();
            blocks.encode(cpu, cells, quantiser, extent, bytes)?;
            spans[number] = BlockSpan { start, length: bytes.len() - start };
            Ok(())
        };
        let mut wavelets = SmallVec::<[_; 3]>::new();
        for (component, scratch) in layout.components[group.clone()].iter().zip(scratch) {
            wavelets.push(Wavelet::new(cpu, layout, component, Direction::Forward, scratch)?);
        }
        for y in 0..layout.components[group.start].size.1 {
            fill(y, &mut wavelets);
            wavelets.iter_mut().try_for_each(|wavelet| wavelet.push(y, coder))?;
        }
        for component in group {
            for (resolution, out) in resolutions.iter_mut().enumerate() {
                packets.write(layout, (component, resolution), spans, bytes, out)?;
            }
        }
        Ok(())
    }
}
