//! Conversion, interleaving and de-interleaving of whole rows.
//!
//! Rows are bytes, aligned to their sample size, so that one compiled kernel serves every caller.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{Simd, prelude::*};
use half::f16;

use super::{Sample, SampleType, SampleValue, Scalar, halves};
use crate::base::simd::{Cpu, dispatch, prefetch_ahead};

/// Pixels per step. Planes often start at the same page offset and would evict each other from the
/// L1 cache if many were walked side by side, so four at a time go through a block this long.
pub(crate) const BLOCK: usize = 128;

/// Converts a row. Both have the same number of samples.
pub(crate) fn convert(
    cpu: Cpu,
    from: SampleType,
    source: &[u8],
    to: SampleType,
    target: &mut [u8],
) {
    use SampleType::*;
    match (from, to) {
        _ if source.is_empty() => {}
        (F16, F16) | (F32, F32) | (U32, U32) => target.copy_from_slice(source),
        (F16, F32) => {
            dispatch!(cpu, simd => widen(simd, cast_slice(source), cast_slice_mut(target)))
        }
        (F32, F16) => {
            dispatch!(cpu, simd => narrow(simd, cast_slice(source), cast_slice_mut(target)))
        }
        (F16, U32) => convert_each::<f16, u32>(source, target),
        (F32, U32) => convert_each::<f32, u32>(source, target),
        (U32, F16) => convert_each::<u32, f16>(source, target),
        (U32, F32) => convert_each::<u32, f32>(source, target),
    }
}

fn convert_each<A: Scalar, B: Scalar>(source: &[u8], target: &mut [u8]) {
    for (to, &from) in cast_slice_mut::<_, B>(target).iter_mut().zip(cast_slice::<_, A>(source)) {
        *to = B::from_sample(from.into());
    }
}

#[inline(always)]
pub(crate) fn widen<S: Simd>(simd: S, source: &[u16], target: &mut [f32]) {
    let (eights, rest) = source.as_chunks::<8>();
    let (to_eights, to_rest) = target.as_chunks_mut();
    for (to, &from) in to_eights.iter_mut().zip(eights) {
        *to = halves::widen8(simd, from.simd_into(simd)).to_array();
    }
    for (to, &from) in to_rest.iter_mut().zip(rest) {
        *to = halves::widen(from);
    }
}

#[inline(always)]
fn narrow<S: Simd>(simd: S, source: &[f32], target: &mut [u16]) {
    let (eights, rest) = source.as_chunks::<8>();
    let (to_eights, to_rest) = target.as_chunks_mut();
    for (to, &from) in to_eights.iter_mut().zip(eights) {
        *to = halves::narrow8(simd, from.simd_into(simd)).to_array();
    }
    for (to, &from) in to_rest.iter_mut().zip(rest) {
        *to = halves::narrow(from);
    }
}

/// Sets every sample of a row to one value.
#[inline]
pub(crate) fn fill(value: Sample, to: SampleType, target: &mut [u8]) {
    let bits = value.bits_as(to);
    match to.size() {
        2 => target.as_chunks_mut().0.fill((bits as u16).to_le_bytes()),
        _ => target.as_chunks_mut().0.fill(bits.to_le_bytes()),
    }
}

/// What one channel gives to a row of pixels.
#[derive(Clone, Copy)]
pub(crate) enum Run<'a> {
    /// Pixel `i` gets sample `(first + i) / repeat`.
    Samples {
        bytes: &'a [u8],
        sample_type: SampleType,
        first: usize,
        repeat: usize,
    },
    Constant(Sample),
}

impl<'a> Run<'a> {
    /// The sample of one pixel.
    #[inline]
    pub fn sample(self, pixel: usize) -> Sample {
        match self {
            Run::Constant(sample) => sample,
            Run::Samples { bytes, sample_type, first, repeat } => {
                Sample::load(sample_type, bytes, 0, (first + pixel) / repeat)
            }
        }
    }

    /// Fills `values` with the samples of as many pixels, converted.
    pub fn load<T: SampleValue>(self, cpu: Cpu, values: &mut [T]) {
        if let Some((to, target)) = T::as_bytes_mut(values) {
            return self.load_bytes(cpu, to, target);
        }
        for (pixel, value) in values.iter_mut().enumerate() {
            *value = T::from_sample(self.sample(pixel));
        }
    }

    fn load_bytes(self, cpu: Cpu, to: SampleType, target: &mut [u8]) {
        match self {
            Run::Constant(sample) => fill(sample, to, target),
            Run::Samples { bytes, sample_type: from, first, repeat: 1 } => {
                let source =
                    &bytes[first * from.size()..][..target.len() / to.size() * from.size()];
                convert(cpu, from, source, to, target);
            }
            Run::Samples { .. } => {
                for (pixel, slot) in target.chunks_exact_mut(to.size()).enumerate() {
                    fill(self.sample(pixel), to, slot);
                }
            }
        }
    }

    /// The samples of the pixels from `start` on as type `to`: borrowed, or else made in `spare`.
    #[inline(always)]
    fn words<'b, W: Pod>(
        self,
        cpu: Cpu,
        start: usize,
        to: SampleType,
        spare: &'b mut [W],
    ) -> &'b [W]
    where
        'a: 'b,
    {
        let word = |sample: Sample| cast_slice::<_, W>(&[sample.bits_as(to)])[0];
        match self {
            Run::Constant(sample) => spare.fill(word(sample)),
            Run::Samples { bytes, sample_type, first, repeat: 1 } => {
                let size = sample_type.size();
                let bytes = &bytes[(first + start) * size..][..spare.len() * size];
                // The processor does not follow twenty planes by itself, and the next block would come too late.
                prefetch_ahead(cpu, bytes, 2);
                if sample_type == to {
                    return cast_slice(bytes);
                }
                convert(cpu, sample_type, bytes, to, cast_slice_mut(spare));
            }
            Run::Samples { .. } => {
                for (pixel, slot) in (start..).zip(&mut *spare) {
                    *slot = word(self.sample(pixel));
                }
            }
        }
        spare
    }
}

/// A row of pixels to be filled: sample `c` of pixel `x` is number `x * stride + c`.
pub(crate) struct Interleaved<'a> {
    pub bytes: &'a mut [u8],
    pub sample_type: SampleType,
    pub width: usize,
    pub channels: usize,
    pub stride: usize,
}

impl Interleaved<'_> {
    /// Fills channel `c` from `run(c)`, and leaves any gaps between the pixels alone.
    pub fn fill<'r>(self, cpu: Cpu, run: &dyn Fn(usize) -> Run<'r>) {
        let Self { bytes, sample_type: to, width, channels, stride } = self;
        let is_half = |at| matches!(run(at), Run::Samples { sample_type: SampleType::F16, .. });
        if to == SampleType::F32
            && stride == channels
            && channels <= MOST_NARROW
            && (0..channels).all(is_half)
        {
            // Halves are interleaved before they are widened, which moves half as many bytes.
            let mut blocks = Blocks::new(cpu, run, SampleType::F16, channels, stride);
            let mut joined = [0u16; MOST_NARROW * BLOCK];
            let target = cast_slice_mut::<_, f32>(&mut bytes[..4 * width * channels]);
            dispatch!(cpu, simd => for (nth, target) in target.chunks_mut(BLOCK * channels).enumerate() {
                blocks.fill(nth * BLOCK, target.len() / channels, &mut joined);
                widen(simd, &joined[..target.len()], target);
            });
        } else if to.size() == 2 {
            dispatch!(cpu, _ => Blocks::<u16>::new(cpu, run, to, channels, stride).fill_row(width, bytes));
        } else {
            dispatch!(cpu, _ => Blocks::<u32>::new(cpu, run, to, channels, stride).fill_row(width, bytes));
        }
    }
}

/// The most channels whose block of halves is kept on the stack.
const MOST_NARROW: usize = 32;

/// Interleaves a row block by block, as words of type `to`.
struct Blocks<'a, 'r, W> {
    cpu: Cpu,
    run: &'a dyn Fn(usize) -> Run<'r>,
    to: SampleType,
    channels: usize,
    stride: usize,
    spare: [[W; BLOCK]; 4],
    joined: [W; 4 * BLOCK],
}

impl<'a, 'r, W: Pod> Blocks<'a, 'r, W> {
    #[inline(always)]
    fn new(
        cpu: Cpu,
        run: &'a dyn Fn(usize) -> Run<'r>,
        to: SampleType,
        channels: usize,
        stride: usize,
    ) -> Self {
        Self {
            cpu,
            run,
            to,
            channels,
            stride,
            spare: [[W::zeroed(); BLOCK]; 4],
            joined: [W::zeroed(); 4 * BLOCK],
        }
    }

    #[inline(always)]
    fn fill_row(&mut self, width: usize, bytes: &mut [u8]) {
        // RGBA in halves is the usual picture, and reads from ZIP about 8% faster without blocks. RGB gained 2%.
        let is_half_rgba = (self.to, self.channels, self.stride) == (SampleType::F16, 4, 4);
        if is_half_rgba && self.join_whole_rows(width, bytes) {
            return;
        }
        for start in (0..width).step_by(BLOCK) {
            self.fill(
                start,
                BLOCK.min(width - start),
                &mut cast_slice_mut(bytes)[start * self.stride..],
            );
        }
    }

    /// Fills the row in one go if all four channels have a sample of the right type for each pixel. Returns whether
    /// they have.
    #[inline(always)]
    fn join_whole_rows(&self, width: usize, bytes: &mut [u8]) -> bool {
        let mut rows: [&[W]; 4] = [&[]; 4];
        for (at, row) in rows.iter_mut().enumerate() {
            match (self.run)(at) {
                Run::Samples { bytes, sample_type, first, repeat: 1 } if sample_type == self.to => {
                    *row = cast_slice(&bytes[first * size_of::<W>()..][..width * size_of::<W>()]);
                }
                _ => return false,
            }
        }
        join(rows, cast_slice_mut(bytes));
        true
    }

    /// Puts `length` pixels from `start` on at the front of `target`.
    #[inline(always)]
    fn fill(&mut self, start: usize, length: usize, target: &mut [W]) {
        for first in (0..self.channels).step_by(4) {
            let count = 4.min(self.channels - first);
            let mut rows: [&[W]; 4] = [&[]; 4];
            for (at, (row, spare)) in rows.iter_mut().zip(&mut self.spare).take(count).enumerate() {
                *row = (self.run)(first + at).words(self.cpu, start, self.to, &mut spare[..length]);
            }
            let [a, b, c, d] = rows;
            let target = &mut target[first..];
            let joined = &mut self.joined;
            match count {
                1 => place([a], joined, target, self.stride),
                2 => place([a, b], joined, target, self.stride),
                3 => place([a, b, c], joined, target, self.stride),
                _ => place([a, b, c, d], joined, target, self.stride),
            }
        }
    }
}

/// Writes `N` rows side by side into pixels that lie `stride` apart.
#[inline(always)]
fn place<W: Pod, const N: usize>(
    rows: [&[W]; N],
    joined: &mut [W],
    target: &mut [W],
    stride: usize,
) {
    if stride == N {
        return join(rows, target);
    }
    join(rows, joined);
    let pixels = &joined.as_chunks::<N>().0[..rows[0].len()];
    let Some((last, pixels)) = pixels.split_last() else { return };
    for (to, pixel) in target.chunks_exact_mut(stride).zip(pixels) {
        to[..N].copy_from_slice(pixel);
    }
    // The target may end with the last pixel, short of a whole stride.
    target[pixels.len() * stride..][..N].copy_from_slice(last);
}

#[inline(always)]
fn join<W: Pod, const N: usize>(mut rows: [&[W]; N], target: &mut [W]) {
    let length = rows[0].len();
    let pixels = &mut target.as_chunks_mut::<N>().0[..length];
    for row in &mut rows {
        *row = &row[..length];
    }
    for x in 0..length {
        for channel in 0..N {
            pixels[x][channel] = rows[channel][x];
        }
    }
}

/// Fills `target` with every `stride`th sample of `source`, converted.
pub(crate) fn gather(
    cpu: Cpu,
    (from, source, stride): (SampleType, &[u8], usize),
    to: SampleType,
    target: &mut [u8],
) {
    if stride == 1 {
        return convert(cpu, from, &source[..target.len() / to.size() * from.size()], to, target);
    }
    let mut block = [0u32; BLOCK];
    for (at, target) in target.chunks_mut(BLOCK * to.size()).enumerate() {
        let source = &source[at * BLOCK * stride * from.size()..];
        let picked = &mut cast_slice_mut(&mut block)[..target.len() / to.size() * from.size()];
        match from.size() {
            2 => {
                dispatch!(cpu, _ => pick::<u16>(cast_slice(source), stride, cast_slice_mut(picked)))
            }
            _ => {
                dispatch!(cpu, _ => pick::<u32>(cast_slice(source), stride, cast_slice_mut(picked)))
            }
        }
        convert(cpu, from, picked, to, target);
    }
}

#[inline(always)]
fn pick<W: Pod>(source: &[W], stride: usize, picked: &mut [W]) {
    #[inline(always)]
    fn firsts<W: Pod>(source: &[W], stride: usize, picked: &mut [W]) {
        for (to, pixel) in picked.iter_mut().zip(source.chunks_exact(stride)) {
            *to = pixel[0];
        }
    }
    // The source may end with the last sample, short of a whole stride.
    let last = picked.len() - 1;
    picked[last] = source[last * stride];
    // With a constant stride the loop becomes shuffles.
    match stride {
        0 => picked.fill(source[0]),
        3 => firsts(source, 3, picked),
        4 => firsts(source, 4, picked),
        _ => firsts(source, stride, picked),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    const TYPES: [SampleType; 3] = [SampleType::U32, SampleType::F16, SampleType::F32];

    fn noise(random: &mut Random, words: usize) -> Vec<u32> {
        (0..words).map(|_| random.next() as u32 >> random.pick(&[0, 0, 15])).collect()
    }

    fn bits(sample_type: SampleType, words: &[u32], index: usize, to: SampleType) -> u32 {
        Sample::load(sample_type, cast_slice(words), 0, index).bits_as(to)
    }

    #[test]
    fn interleaving_equals_converting_sample_by_sample_and_spares_the_gaps() {
        for (seed, cpu) in (0..3000).zip(every_cpu().into_iter().cycle()) {
            let random = &mut Random(seed);
            let width = 1 + random.below(600);
            let channels = 1 + random.below(9);
            let to = random.pick(&TYPES);
            let stride = channels + random.pick(&[0, 0, 3]);
            let types = if seed % 4 < 2 { &TYPES[..] } else { &TYPES[1..2] };
            let planes: Vec<_> = (0..channels)
                .map(|_| (noise(random, width + 2), random.pick(types), random.pick(&[1, 1, 1, 3])))
                .collect();
            let before = noise(random, width * stride);
            let mut after = before.clone();
            let length = ((width - 1) * stride + channels) * to.size();
            let bytes = &mut cast_slice_mut(&mut after)[..length];
            Interleaved { bytes, sample_type: to, width, channels, stride }.fill(cpu, &|channel| {
                let (ref words, sample_type, repeat) = planes[channel];
                Run::Samples { bytes: cast_slice(words), sample_type, first: 2, repeat }
            });
            for at in 0..width * stride {
                let expected = match planes.get(at % stride) {
                    Some((words, from, repeat)) => {
                        bits(*from, words, (at / stride + 2) / repeat, to)
                    }
                    None => bits(to, &before, at, to),
                };
                assert_eq!(bits(to, &after, at, to), expected, "seed {seed}, sample {at}");
            }
        }
    }

    #[test]
    fn gathering_equals_converting_sample_by_sample() {
        for (seed, cpu) in (0..300).zip(every_cpu().into_iter().cycle()) {
            let random = &mut Random(seed);
            let width = 1 + random.below(600);
            let stride = random.below(7);
            let (from, to) = (random.pick(&TYPES), random.pick(&TYPES));
            let source = noise(random, width * stride + 1);
            let mut target = vec![0u32; width];
            let bytes = &cast_slice(&source)[..((width - 1) * stride + 1) * from.size()];
            let row = &mut cast_slice_mut(&mut target)[..width * to.size()];
            gather(cpu, (from, bytes, stride), to, row);
            for x in 0..width {
                assert_eq!(
                    bits(to, &target, x, to),
                    bits(from, &source, x * stride, to),
                    "seed {seed}"
                );
            }
        }
    }
}
