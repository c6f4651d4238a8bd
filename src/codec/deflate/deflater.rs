//! Deflating: the choice of coder, and where blocks begin and end.

use std::ops::Range;

use fearless_simd::Simd;
use flate2::{Compress, FlushCompress, Status};

use super::block::{BitWriter, Block};
use super::counts::SymbolCounts;
use super::history::History;
use super::matcher::{Match, Matcher};
use super::tuning::{
    LEAST_GAIN, LONGEST_STRETCH, MOST_SYMBOLS, PIECE, PIECE_AT_SEAM, SHORTEST_STRETCH,
};
use crate::base::error::{Result, ensure};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};

/// Deflate with a window of 32 KiB, a fast level, and check bits that make it a multiple of 31.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5E];

/// Packs bytes as zlib streams into scratch of its own.
pub(crate) struct Deflater {
    cpu: Cpu,
    stream: Vec<u8>,
    history: Vec<u64>,
    matches: Vec<Match>,
    /// `flate2`'s coder, and its level.
    thorough: Option<(Compress, u8)>,
}

impl Deflater {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, stream: Vec::new(), history: Vec::new(), matches: Vec::new(), thorough: None }
    }

    /// A stream that holds `bytes`, and may be a little longer than they are.
    ///
    /// `seams` are ascending offsets at which the bytes may change in kind; there need be none.
    /// `level` is from 0 to 9, or `None` for the default. Levels 1 to 4 are the default too, as it
    /// is about as small as zlib's level 4 and much faster.
    pub fn deflate(&mut self, bytes: &[u8], seams: &[usize], level: Option<u8>) -> Result<&[u8]> {
        let length = match level {
            None | Some(1..=4) => self.deflate_quickly(bytes, seams)?,
            Some(level) => self.deflate_with_flate2(bytes, level)?,
        };
        Ok(&self.stream[..length])
    }

    fn deflate_quickly(&mut self, bytes: &[u8], seams: &[usize]) -> Result<usize> {
        // No block is larger than its bytes stored, so the excess is for the blocks' headers.
        let room = memory::scratch(&mut self.stream, bytes.len() + bytes.len() / 16 + 64)?;
        let history = History::new(bytes.len(), &mut self.history)?;
        let matches = &mut self.matches;
        matches.clear();
        memory::reserve(matches, bytes.len().min(2 * MOST_SYMBOLS))?;
        let mut writer = BitWriter::new(room);
        writer.put_bytes(&ZLIB_HEADER);
        dispatch!(self.cpu, simd => write_blocks(simd, bytes, seams, Matcher::new(simd, bytes, history, matches), &mut writer));
        writer.put_bytes(&simd_adler32::adler32(&bytes).to_be_bytes());
        Ok(writer.written())
    }

    fn deflate_with_flate2(&mut self, bytes: &[u8], level: u8) -> Result<usize> {
        let room = memory::scratch(&mut self.stream, bytes.len() + bytes.len() / 4 + 64)?;
        self.thorough.take_if(|(_, kept)| *kept != level);
        let fresh = || (Compress::new(flate2::Compression::new(level.into()), true), level);
        let (coder, _) = self.thorough.get_or_insert_with(fresh);
        coder.reset();
        let status = coder.compress(bytes, room, FlushCompress::Finish);
        let size = bytes.len();
        let most = room.len();
        ensure!(
            matches!(status, Ok(Status::StreamEnd)),
            Limit,
            "{size} bytes deflate to over {most}"
        );
        Ok(coder.total_out() as usize)
    }
}

/// Searches the bytes a piece at a time. A piece joins the block before it unless a code of its own
/// saves more than the header costs.
#[inline(always)]
fn write_blocks<S: Simd>(
    simd: S,
    bytes: &[u8],
    mut seams: &[usize],
    mut matcher: Matcher<S>,
    writer: &mut BitWriter,
) {
    let mut block = SymbolCounts::ZERO;
    let mut block_bits = 0;
    let mut block_symbols = 0;
    let mut block_start = 0;
    let mut start = 0;
    loop {
        let earlier = matcher.matches.len();
        // Each loop gets a function of its own, and so all the registers.
        let (end, symbols) = simd.vectorize(
            #[inline(always)]
            || next_piece(start..bytes.len(), &mut seams, &mut matcher),
        );
        let (block_matches, piece_matches) = matcher.matches.split_at(earlier);
        let piece = simd.vectorize(
            #[inline(always)]
            || SymbolCounts::of(&bytes[..end], start, piece_matches),
        );
        let joined = block.plus(&piece);
        let piece_bits = piece.estimate();
        let joined_bits = joined.estimate();
        // A block is written once the piece after it is known, so the last piece is an empty one.
        let last = start == bytes.len();
        let differs = block_symbols > 0 && block_bits + piece_bits + LEAST_GAIN < joined_bits;
        if last || differs || block_symbols > MOST_SYMBOLS {
            let bytes = &bytes[..start];
            Block {
                bytes,
                start: block_start,
                matches: block_matches,
                counts: block,
                estimate: block_bits,
                last,
            }
            .write(simd, writer);
            if last {
                return;
            }
            matcher.matches.drain(..earlier);
            block_start = start;
            block = piece;
            block_bits = piece_bits;
            block_symbols = symbols;
        } else {
            block = joined;
            block_bits = joined_bits;
            block_symbols += symbols;
        }
        start = end;
    }
}

/// Searches enough of `rest` to tell what its symbols are like, and stops at a seam if it can.
/// Gives the position reached and the number of symbols.
#[inline(always)]
fn next_piece<S: Simd>(
    rest: Range<usize>,
    seams: &mut &[usize],
    matcher: &mut Matcher<S>,
) -> (usize, usize) {
    let mut at = rest.start;
    let mut symbols = 0;
    let mut enough = 1;
    matcher.settled = at;
    while at < rest.end && symbols < enough {
        *seams = &seams[seams.iter().take_while(|&&seam| seam < at + SHORTEST_STRETCH).count()..];
        let seam = seams.first().map_or(rest.end, |&seam| seam.min(rest.end));
        let stop = seam.min(at + LONGEST_STRETCH);
        let earlier = matcher.matches.len();
        matcher.find_matches(at..stop);
        let end = stop.max(matcher.settled);
        let spared: usize = matcher.matches[earlier..].iter().map(|found| found.length() - 1).sum();
        symbols = symbols + (end - at) - spared;
        at = end;
        enough = if stop == seam { PIECE_AT_SEAM } else { PIECE };
    }
    (at, symbols)
}
