//! Operations on files and layers, through the one driver.

mod chains;
mod operations;
mod passes;
mod plans;

use std::sync::Mutex;

use exrkit::*;

use crate::common::*;

/// An operation made of closures, which keeps the first input's header.
#[derive(Clone)]
struct Custom<N, F>(N, F);

impl<N, F> Operation for Custom<N, F>
where
    N: Fn(usize, Rect) -> Rect + Send + Sync,
    F: Fn(&mut Inputs, &mut Output) -> Result<()> + Send + Sync,
{
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        Ok(inputs[0].clone())
    }

    fn needed_rect(&self, input: usize, band: Rect) -> Rect {
        self.0(input, band)
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        self.1(inputs, output)
    }
}

fn per_band<F>(fill: F) -> impl Operation + Clone
where
    F: Fn(&mut Inputs, &mut Output) -> Result<()> + Send + Sync + Clone,
{
    Custom(|_, band| band, fill)
}

/// A source that counts how often each of its bytes is read.
struct Counted(Vec<u8>, Mutex<Vec<u32>>);

impl Counted {
    fn new(file: Vec<u8>) -> Self {
        Self(file.clone(), vec![0; file.len()].into())
    }

    /// Opens it and reads its offset tables, which does not count.
    fn open(&self) -> Reader<'_> {
        let reader = Reader::open_with(Source::positioned(self), &in_small_bands()).unwrap();
        reader.part(0).unwrap().byte_ranges().unwrap();
        self.1.lock().unwrap().fill(0);
        reader
    }

    /// The most times that a byte was read since the last call.
    fn most_reads(&self) -> u32 {
        self.1.lock().unwrap().iter_mut().map(std::mem::take).max().unwrap()
    }
}

impl ReadAt for Counted {
    fn size(&self) -> std::io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
        let range = position as usize..position as usize + buffer.len();
        buffer.copy_from_slice(&self.0[range.clone()]);
        self.1.lock().unwrap()[range].iter_mut().for_each(|count| *count += 1);
        Ok(())
    }
}

/// Each row of chunks is then a band.
fn in_small_bands() -> ReadOptions {
    ReadOptions::new().bytes_in_flight(1)
}

fn stored_as(mut layer: Layer, codec: Compression, tiles: Option<Tiles>) -> Layer {
    layer.header_mut().set_compression(codec).unwrap();
    layer.header_mut().set_tiles(tiles).unwrap();
    layer
}

fn written(rewrite: &Rewrite) -> Vec<u8> {
    let mut file = Vec::new();
    rewrite.write(&mut file).unwrap();
    file
}

const MIP: Tiles = Tiles::new(16, 12).with_levels(LevelMode::Mip, Rounding::Down);

/// The groups `g0`, `g1` and so on, each with `R`, `G`, `B` and `A`.
fn groups(window: Rect, count: usize) -> Layer {
    let names =
        (0..count).flat_map(|group| ["R", "G", "B", "A"].map(|base| format!("g{group}.{base}")));
    numbered(window, &names.map(|name| ChannelInfo::new(name, SampleType::F16)).collect::<Vec<_>>())
}
