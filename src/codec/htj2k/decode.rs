//! Decodes a chunk: finds its blocks, then pulls the lines of each wanted component through them.

use std::ops::Range;

use smallvec::SmallVec;

use super::block::BlockDecoder;
use super::codestream::{BigEndianFields, HeaderReader, TileParts};
use super::colour::{self, Mapping, RowInput, Word};
use super::curve::Expander;
use super::layout::{BlockSpan, CodestreamLayout, Component, Transfer};
use super::packet::PacketReader;
use super::wavelet::{self, Block, Direction, Lifting, Wavelet};
use super::wrapper::Wrapper;
use crate::base::error::{Result, ensure, error};
use crate::base::simd::Cpu;
use crate::codec::{Packed, RowsMut};
use crate::pixels::sample::SampleType;

#[derive(Default)]
pub(crate) struct ChunkDecoder {
    seen: Vec<bool>,
    header: HeaderReader,
    packets: PacketReader,
    layout: CodestreamLayout,
    spans: Vec<BlockSpan>,
    blocks: Box<BlockDecoder>,
    /// For the wavelets of the components that are decoded together.
    scratch: [Vec<u64>; 3],
    curves: [Expander; 3],
    levels: Vec<u64>,
}

impl ChunkDecoder {
    pub fn decode(
        &mut self,
        cpu: Cpu,
        lj2k: bool,
        chunk: &Packed,
        rows: &mut [Option<RowsMut>],
    ) -> Result<()> {
        let shape = &chunk.shape;
        let mut stream = BigEndianFields::new(chunk.payload);
        let wrapper = Wrapper::read(&mut stream, lj2k, shape.channels.len(), &mut self.seen)?;
        self.header.read(&mut stream, shape, &wrapper, &mut self.layout)?;
        for component in &self.layout.components {
            let sample_type = shape.channels[component.channel].sample_type;
            check_transfer(component, sample_type, wrapper.early_lj2k)?;
        }
        self.layout.clear_spans(&mut self.spans)?;
        self.packets.read(&self.layout, TileParts::new(stream), &mut self.spans)?;

        let mut next = 0;
        while let Some(first) = self.layout.components.get(next) {
            let group = next..if next == 0 && self.layout.mixed { 3 } else { next + 1 };
            let channel = &shape.channels[first.channel];
            let bits = first.depth.bits;
            next = group.end;
            if self.layout.components[group.clone()].iter().any(|c| rows[c.channel].is_some()) {
                let decode = if bits == 16 { Self::group::<u16> } else { Self::group::<u32> };
                decode(self, cpu, chunk, group, rows)
                    .map_err(|error| error.at(format_args!("channel \"{}\"", channel.name)))?;
            }
        }
        Ok(())
    }

    /// Decodes one component, or the three of the colour transform.
    fn group<W: Word>(
        &mut self,
        cpu: Cpu,
        chunk: &Packed,
        group: Range<usize>,
        rows: &mut [Option<RowsMut>],
    ) -> Result<()> {
        let components = &self.layout.components[group];
        let lines = LineDecoder {
            cpu,
            chunk,
            layout: &self.layout,
            components,
            spans: &self.spans,
            blocks: &mut self.blocks,
            scratch: &mut self.scratch,
        };
        if !components[0].style.lossy {
            return lines.each(&mut |index, y, source| {
                let component = &components[index];
                let Some(rows) = &mut rows[component.channel] else { return Ok(()) };
                ensure!(
                    W::export(cpu, source, Mapping::of(component), rows.row(y)),
                    Invalid,
                    "row {y} decodes to numbers that do not fit {} bits",
                    component.depth.bits
                );
                Ok(())
            });
        }
        for (curve, component) in self.curves.iter_mut().zip(components) {
            curve.load::<W>(match &component.transfer {
                Transfer::Table(entries) => &chunk.payload[entries.clone()],
                _ => &[],
            })?;
        }
        let levels = wavelet::aligned(&mut self.levels, wavelet::padded(components[0].size.0))?;
        lines.each(&mut |index, y, source| {
            if let Some(rows) = &mut rows[components[index].channel] {
                colour::unmix(cpu, source, levels);
                let mapping = Mapping::of(&components[index]);
                self.curves[index].apply::<W>(cpu, levels, mapping, rows.row(y));
            }
            Ok(())
        })
    }
}

/// Tables go with lossy floats, and the other way round.
fn check_transfer(component: &Component, sample_type: SampleType, early_lj2k: bool) -> Result<()> {
    let lossy = component.style.lossy;
    let table = matches!(component.transfer, Transfer::Table(_));
    let feature = match (lossy, table) {
        (false, true) => "a transfer table for the 5/3 wavelet",
        (true, _) if sample_type == SampleType::U32 => "the 9/7 wavelet for u32 samples",
        (true, false) if !early_lj2k => "the 9/7 wavelet and no transfer table",
        (true, true) if early_lj2k => "a transfer table in the first form of LJ2K",
        _ => return Ok(()),
    };
    Err(error!(Unsupported, "JPEG 2000 with {feature} is unsupported"))
}

/// The way from the blocks of a group of components to their lines.
struct LineDecoder<'a> {
    cpu: Cpu,
    chunk: &'a Packed<'a>,
    layout: &'a CodestreamLayout,
    components: &'a [Component],
    spans: &'a [BlockSpan],
    blocks: &'a mut BlockDecoder,
    scratch: &'a mut [Vec<u64>; 3],
}

/// Takes a component's index in its group, the number of a row, and what that row is made from.
type RowConsumer<'a, T> = dyn FnMut(usize, usize, RowInput<T>) -> Result<()> + 'a;

impl LineDecoder<'_> {
    fn each<T: Lifting>(self, consume: &mut RowConsumer<T>) -> Result<()> {
        let Self { cpu, chunk, layout, components, spans, blocks, scratch } = self;
        let coder = &mut |Block { number, cells, extent, quantiser }: Block<T>| {
            blocks.decode(cpu, spans[number].of(chunk.payload), quantiser, extent, cells)
        };
        let mut wavelets = SmallVec::<[_; 3]>::new();
        for (component, scratch) in components.iter().zip(scratch) {
            wavelets.push(Wavelet::new(cpu, layout, component, Direction::Inverse, scratch)?);
        }
        for y in 0..chunk.shape.grid(components[0].channel).1 {
            if let [luma, cb, cr] = &mut wavelets[..] {
                let lines = [luma.pull(y, coder)?, cb.pull(y, coder)?, cr.pull(y, coder)?];
                (0..3).try_for_each(|index| consume(index, y, RowInput::Mixed(lines, index)))?;
            } else {
                consume(0, y, RowInput::Plain(wavelets[0].pull(y, coder)?))?;
            }
        }
        Ok(())
    }
}
