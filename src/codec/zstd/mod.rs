//! ZSTD: the samples as byte planes, in one Zstandard frame.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | `zstd-exr` |
//! | 4 | the version: 1 or 2 |
//! | 4 | 1 if rows are differenced, which needs version 2; otherwise 0 |
//! | 8 | the size of the frame |
//! | | the frame |

mod compress;
mod segments;
#[cfg(test)]
mod tests;

use zstd::zstd_safe::{self, CCtx, DCtx};

use self::segments::SegmentMap;
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::{Error, Result, ensure, error};
use crate::base::memory;
use crate::base::simd::Cpu;

const MAGIC: &[u8; 8] = b"zstd-exr";
const HEADER_SIZE: usize = 24;

/// Zstandard's best: a block of 4 bytes that gives 128 KiB.
const HIGHEST_RATIO: usize = 32 << 10;

/// A context that is made on first use.
fn context<T>(slot: &mut Option<T>, create: fn() -> Option<T>) -> Result<&mut T> {
    if slot.is_none() {
        *slot = create();
    }
    slot.as_mut().ok_or_else(|| error!(Limit, "cannot allocate a Zstandard context"))
}

/// Whether rows are differenced, and the frame.
fn parse(payload: &[u8]) -> Result<(bool, &[u8])> {
    let (header, frame) = payload.split_first_chunk::<HEADER_SIZE>().ok_or_else(|| {
        error!(Invalid, "{} bytes stored, but the ZSTD header takes {HEADER_SIZE}", payload.len())
    })?;
    let [magic, kind, size] = bytemuck::cast::<_, [[u8; 8]; 3]>(*header);
    ensure!(
        magic == *MAGIC,
        Invalid,
        "the chunk starts with \"{}\" instead of \"zstd-exr\"",
        magic.escape_ascii()
    );
    let [version, flags] = bytemuck::cast::<_, [u32; 2]>(kind);
    ensure!(
        matches!((version, flags), (1 | 2, 0) | (2, 1)),
        Invalid,
        "ZSTD version {version} with flags {flags}, but only 1 with 0 and 2 with 0 or 1 exist"
    );
    let size = u64::from_le_bytes(size);
    let left = frame.len();
    ensure!(
        size == left as u64,
        Invalid,
        "a Zstandard frame of {size} bytes declared, but the chunk has {left}"
    );
    Ok((flags == 1, frame))
}

pub(super) struct ZstdDecoder {
    cpu: Cpu,
    decompressor: Option<DCtx<'static>>,
    content: Vec<u8>,
}

impl ZstdDecoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, decompressor: None, content: Vec::new() }
    }
}

impl Decode for ZstdDecoder {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let (differenced, frame) = parse(chunk.payload)?;
        let segment_map = SegmentMap::new(&chunk.shape);
        let needed = segment_map.size();
        let wrong_size = |found: u64| {
            error!(Invalid, "the Zstandard frame holds {found} bytes, but {needed} are needed")
        };
        if let Ok(Some(stated)) = zstd_safe::get_frame_content_size(frame)
            && stated != needed as u64
        {
            return Err(wrong_size(stated));
        }
        let stored = frame.len();
        let most = frame.len().saturating_mul(HIGHEST_RATIO);
        ensure!(
            needed <= most,
            Invalid,
            "a Zstandard frame of {stored} bytes holds at most {most}, but {needed} are needed"
        );

        let content = memory::scratch(&mut self.content, needed)?;
        let decompressor = context(&mut self.decompressor, DCtx::try_create)?;
        let found = decompressor.decompress(content, frame).map_err(|code| {
            let reason = zstd_safe::get_error_name(code);
            error!(Invalid, "the Zstandard frame does not give the {needed} bytes needed: {reason}")
        })?;
        if found != needed {
            return Err(wrong_size(found as u64));
        }
        segment_map.join(self.cpu, &chunk.shape, content, differenced, rows)
    }
}

pub(super) struct ZstdEncoder {
    cpu: Cpu,
    compressor: Option<CCtx<'static>>,
    content: Vec<u8>,
    payload: Vec<u8>,
}

impl ZstdEncoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, compressor: None, content: Vec::new(), payload: Vec::new() }
    }
}

impl Encode for ZstdEncoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        // Neighbours in a deep row are often different surfaces.
        let differenced = shape.deep_lines.is_none();
        let segment_map = SegmentMap::new(shape);
        let content = memory::scratch(&mut self.content, segment_map.size())?;
        segment_map.split(self.cpu, shape, rows, differenced, content);

        let room = HEADER_SIZE + zstd_safe::compress_bound(content.len());
        let payload = memory::scratch(&mut self.payload, room)?;
        let (header, frame) = payload.split_at_mut(HEADER_SIZE);
        let compressor = context(&mut self.compressor, CCtx::try_create)?;
        let size = match settings.level {
            Some(level) => compressor.compress(frame, content, level as i32),
            None if differenced => {
                compress::adaptively(self.cpu, compressor, &segment_map, content, frame)
            }
            None => compressor.compress(frame, content, compress::THOROUGH_LEVEL),
        };
        let size = size.map_err(compression_failed)?;
        let kind = if differenced { [2u32, 1] } else { [1, 0] };
        header.copy_from_slice(
            [*MAGIC, bytemuck::cast(kind), (size as u64).to_le_bytes()].as_flattened(),
        );
        memory::append(out, &payload[..HEADER_SIZE + size]).map(|_| true)
    }
}

/// With valid parameters and enough room, only memory can be lacking.
fn compression_failed(code: zstd_safe::ErrorCode) -> Error {
    error!(Limit, "Zstandard failed to compress: {}", zstd_safe::get_error_name(code))
}
