//! zlib streams (RFC 1950 around RFC 1951), which ZIP, PXR24 and DWA store.

use flate2::{Compress, Decompress, FlushCompress, FlushDecompress, Status};

use crate::error::{Result, ensure, error};
use crate::memory;
use crate::simd::Cpu;

/// Unpacks zlib streams into scratch of its own.
pub(crate) struct Inflater {
    bytes: Vec<u8>,
}

impl Inflater {
    pub fn new(_: Cpu) -> Self {
        Self { bytes: Vec::new() }
    }

    /// The `size` bytes that `payload` holds. Another size, a wrong checksum or anything after the
    /// stream is an error. A size that the payload cannot reach is refused before allocating.
    pub fn inflate(&mut self, payload: &[u8], size: usize) -> Result<&[u8]> {
        let stored = payload.len();
        ensure!(size / 1032 <= stored, Invalid, "{stored} deflated bytes cannot hold {size}");
        let bytes = memory::scratch(&mut self.bytes, size)?;
        let mut stream = Decompress::new(true);
        let status = (stream.decompress(payload, bytes, FlushDecompress::Finish))
            .map_err(|fault| error!(Invalid, "{fault}"))?;
        let totals = (stream.total_in() as usize, stream.total_out() as usize);
        ensure!(
            status == Status::StreamEnd && totals == (stored, size),
            Invalid,
            "the deflated data does not hold exactly {size} bytes"
        );
        Ok(bytes)
    }
}

/// Packs bytes as zlib streams into scratch of its own.
pub(crate) struct Deflater {
    stream: Vec<u8>,
}

impl Deflater {
    pub fn new(_: Cpu) -> Self {
        Self { stream: Vec::new() }
    }

    /// A stream that holds `bytes`, and may be a little longer than they are.
    ///
    /// `seams` are ascending offsets at which the bytes may change in kind; there need be none.
    /// `level` is from 0 to 9, or `None` for the fast default.
    pub fn deflate(&mut self, bytes: &[u8], _seams: &[usize], level: Option<u8>) -> Result<&[u8]> {
        let room = memory::scratch(&mut self.stream, bytes.len() + bytes.len() / 4 + 64)?;
        let mut stream = Compress::new(flate2::Compression::new(level.unwrap_or(4).into()), true);
        let status = stream.compress(bytes, room, FlushCompress::Finish);
        ensure!(matches!(status, Ok(Status::StreamEnd)), Limit, "the deflated data is too large");
        Ok(&room[..stream.total_out() as usize])
    }
}
