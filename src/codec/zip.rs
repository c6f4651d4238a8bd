//! ZIP and ZIPS: the byte filter, then deflate. They differ only in the lines of a chunk.

use super::deflate::{Deflater, Inflater};
use super::{Codec, Packed, Rows, RowsMut, Settings, Shape, filter};
use crate::error::Result;
use crate::memory;
use crate::simd::Cpu;

pub(super) fn new(cpu: Cpu) -> Result<Box<dyn Codec>> {
    let (inflater, deflater) = (Inflater::new(cpu), Deflater::new(cpu));
    Ok(Box::new(Zip { cpu, inflater, deflater, filtered: Vec::new() }))
}

struct Zip {
    cpu: Cpu,
    inflater: Inflater,
    deflater: Deflater,
    filtered: Vec<u8>,
}

impl Codec for Zip {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let filtered = self.inflater.inflate(chunk.payload, chunk.shape.raw_size())?;
        filter::undo(self.cpu, &chunk.shape, filtered, rows);
        Ok(())
    }

    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
    ) -> Result<Option<&[u8]>> {
        let filtered = memory::scratch(&mut self.filtered, shape.raw_size())?;
        filter::apply(self.cpu, shape, rows, filtered);
        let level = settings.level.map(|level| level as u8);
        self.deflater.deflate(filtered, &[filtered.len() / 2], level).map(Some)
    }
}
