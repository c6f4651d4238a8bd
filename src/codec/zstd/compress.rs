//! How hard Zstandard searches, unless the caller sets a level.
//!
//! In grainy pictures a search for matches takes most of the time and finds next to nothing. What
//! pays there is a block for each byte plane, since low and high bytes want different Huffman
//! codes: that is about three times as fast as the reference's level, and a few percent smaller.
//! Smooth and patterned pictures come out up to twice as large that way, so they keep that level.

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
/// A chunk looks grainy if more than one byte in this many is not a small difference.
const BYTES_PER_LARGE_DIFFERENCE: usize = 4;
/// Grain hardly shrinks. A chunk that looks grainy, but comes out at this many sevenths of its size
/// or less, is taken for a pattern, and is compressed again at [`THOROUGH_LEVEL`].
const PATTERN_SEVENTHS: usize = 3;

/// Compresses differenced planes into `frame`, and gives its size.
pub(super) fn adaptively(
    cpu: Cpu,
    compressor: &mut CCtx,
    segment_map: &SegmentMap,
    content: &[u8],
    frame: &mut [u8],
) -> SafeResult {
    if content.len() >= SMALLEST_BLOCK * segment_map.plane_ends().count()
        && dispatch!(cpu, _ => looks_grainy(content))
        && let Some(size) = plane_by_plane(compressor, segment_map, content, frame)?
        && size > content.len() / 7 * PATTERN_SEVENTHS
    {
        return Ok(size);
    }
    compressor.compress(frame, content, THOROUGH_LEVEL)
}

/// Whether many of the bytes are far from 0.
#[inline(always)]
fn looks_grainy(content: &[u8]) -> bool {
    let mut large = 0;
    // In groups whose count fits a byte, so that a vector holds as many counts as it does bytes.
    for group in content.as_chunks::<128>().0 {
        let mut count = 0u8;
        for byte in group {
            count = count
                .wrapping_add(u8::from(byte.wrapping_add(SMALL_DIFFERENCE) > 2 * SMALL_DIFFERENCE));
        }
        large += usize::from(count);
    }
    large > content.len() / BYTES_PER_LARGE_DIFFERENCE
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
