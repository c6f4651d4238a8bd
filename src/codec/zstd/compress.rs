//! How hard Zstandard searches, unless the caller sets a level.
//!
//! In grainy pictures a search for matches takes most of the time and finds next to nothing. What
//! pays there is a block for each byte plane, since low and high bytes want different Huffman
//! codes: that is about three times as fast as the reference's level, and a few percent smaller.
//! Smooth and patterned pictures come out up to twice as large that way, so they keep that level.
//!
//! Zeros have no say in which kind a chunk is. Most of a render's passes are empty or flat, and any
//! search finds those.

use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_end, ZSTD_e_flush};
use zstd::zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer, ResetDirective, SafeResult};

use super::segments::SegmentMap;
use crate::base::simd::{Cpu, dispatch};

/// The reference's default.
pub(super) const THOROUGH_LEVEL: i32 = 5;

/// Planes below this size do not repay a Huffman table each.
const SMALLEST_BLOCK: usize = 1024;
/// The search that goes with a block for each plane, where matches hardly matter: the fastest
/// regular level, long matches only, and a small hash table.
const QUICK_SEARCH: [CParameter; 3] =
    [CParameter::CompressionLevel(1), CParameter::MinMatch(7), CParameter::HashLog(12)];
/// A difference is small if it is this near to 0, on either side.
const SMALL_DIFFERENCE: u8 = 4;
/// A chunk looks grainy if more than this many ninths of its bytes, zeros aside, are large differences.
const GRAINY_NINTHS: usize = 4;
/// And if it has this many of them for each plane.
const LEAST_GRAIN: usize = 256;

/// Compresses differenced planes into `frame`, and gives its size.
pub(super) fn adaptively(
    cpu: Cpu,
    compressor: &mut CCtx,
    segment_map: &SegmentMap,
    content: &[u8],
    frame: &mut [u8],
) -> SafeResult {
    let planes = segment_map.plane_ends().count();
    if content.len() >= SMALLEST_BLOCK * planes {
        let Differences { nonzero, large } = dispatch!(cpu, _ => Differences::of(content));
        let looks_grainy = large > nonzero / 9 * GRAINY_NINTHS && large > LEAST_GRAIN * planes;
        // Grain does not shrink. If the large differences took under a byte each, they are a pattern.
        if looks_grainy
            && let Some(size) = plane_by_plane(compressor, segment_map, content, frame)?
            && size > large
        {
            return Ok(size);
        }
    }
    compressor.compress(frame, content, THOROUGH_LEVEL)
}

/// How many bytes are of each kind.
#[derive(Debug, Default, PartialEq)]
struct Differences {
    nonzero: usize,
    large: usize,
}

impl Differences {
    /// It leaves out the bytes after the last whole group.
    #[inline(always)]
    fn of(content: &[u8]) -> Self {
        let mut total = Self::default();
        // In groups whose counts fit a byte, so that a vector holds as many counts as it does bytes.
        for group in content.as_chunks::<128>().0 {
            let mut nonzero = 0u8;
            let mut large = 0u8;
            for &byte in group {
                let is_large = byte.wrapping_add(SMALL_DIFFERENCE) > 2 * SMALL_DIFFERENCE;
                nonzero = nonzero.wrapping_add(u8::from(byte != 0));
                large = large.wrapping_add(u8::from(is_large));
            }
            total.nonzero += usize::from(nonzero);
            total.large += usize::from(large);
        }
        total
    }
}

/// The size of the frame, or `None` if the extra blocks do not fit.
fn plane_by_plane(
    compressor: &mut CCtx,
    segment_map: &SegmentMap,
    content: &[u8],
    frame: &mut [u8],
) -> Result<Option<usize>, usize> {
    compressor.reset(ResetDirective::SessionAndParameters)?;
    for parameter in QUICK_SEARCH {
        compressor.set_parameter(parameter)?;
    }
    compressor.set_pledged_src_size(Some(content.len() as u64))?;
    let mut output = OutBuffer::around(frame);
    let mut start = 0;
    for end in segment_map.plane_ends() {
        let directive = if end == content.len() { ZSTD_e_end } else { ZSTD_e_flush };
        let mut input = InBuffer::around(&content[start..end]);
        if compressor.compress_stream2(&mut output, &mut input, directive)? > 0 {
            compressor.reset(ResetDirective::SessionOnly)?;
            return Ok(None);
        }
        start = end;
    }
    Ok(Some(output.pos()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    #[test]
    fn differences_are_counted_as_by_a_plain_loop() {
        let random = &mut Random(1);
        let bytes: Vec<u8> = (0..1280).map(|_| (random.below(15) as u8).wrapping_sub(7)).collect();
        let count = |least| bytes.iter().filter(|byte| byte.cast_signed().abs() >= least).count();
        for cpu in every_cpu() {
            let found = dispatch!(cpu, _ => Differences::of(&bytes));
            assert_eq!(found, Differences { nonzero: count(1), large: count(5) });
        }
    }
}
