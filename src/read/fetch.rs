//! Getting the stored bytes of chunks, and checking their sizes before anything is allocated.

use std::ops::Range;

use smallvec::SmallVec;

use super::ranges::join_neighbours;
use super::{Reader, StoredPart};
use crate::base::error::{ErrorKind, Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::limits::{counted_pixels, within};
use crate::base::memory::reserve;
use crate::codec::Shape;
use crate::format::chunk::{Chunk, LeaderFormat, LevelGrid, Sizes};
use crate::format::header::Compression;
use crate::io::WORTH_A_SYSTEM_CALL;

/// The most chunks that are fetched at once.
pub(super) const MAX_RUN: usize = 64;

/// Only a deep chunk's leader says how large it is once decoded. Where asking costs a request for each,
/// or reading a stream far ahead, it is taken to be this many times its stored size, which few real files
/// exceed.
const DEEP_RATIO: u64 = 8;

/// Bytes of the file: all of them if it is in memory, otherwise pieces copied into a kept buffer.
pub(super) struct Pieces<'a> {
    part: StoredPart<'a>,
    buffer: &'a mut Vec<u8>,
    used: usize,
}

impl<'a> Pieces<'a> {
    pub fn new(part: StoredPart<'a>, buffer: &'a mut Vec<u8>) -> Self {
        Self { part, buffer, used: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        self.part.reader.input.as_slice().unwrap_or(self.buffer)
    }

    /// Adds a piece of the file and returns where it is in `bytes`.
    pub fn add(&mut self, position: u64, length: usize) -> Result<Range<usize>> {
        self.add_spans(position, length, &mut std::iter::once(0..length))
    }

    /// The same, but only the `spans` of the piece need to be right.
    fn add_spans(
        &mut self,
        position: u64,
        length: usize,
        spans: &mut dyn Iterator<Item = Range<usize>>,
    ) -> Result<Range<usize>> {
        let input = &*self.part.reader.input;
        input.require(position, length as u64)?;
        if input.as_slice().is_some() {
            return Ok(position as usize..position as usize + length);
        }
        let piece = self.used..self.used.saturating_add(length);
        if let Some(more) = piece.end.checked_sub(self.buffer.len()) {
            // With headroom from the start, a slightly larger chunk leaves no copy behind.
            let headroom = if self.buffer.capacity() < piece.end { length } else { 0 };
            reserve(self.buffer, more.saturating_add(headroom))?;
            self.buffer.resize(piece.end, 0);
        }
        for span in spans {
            self.part
                .read_at(position + span.start as u64, &mut self.buffer[piece.clone()][span])?;
        }
        self.used = piece.end;
        Ok(piece)
    }

    /// Adds the payloads of flat chunks. `wanted` says how many targets take each channel. Of
    /// uncompressed chunks, the others may be left unread.
    pub fn add_run(
        &mut self,
        indices: &[usize],
        wanted: &[u8],
    ) -> SmallVec<[Result<Range<usize>>; MAX_RUN]> {
        let part = self.part;
        // Of an uncompressed chunk, the rows of unwanted channels need not be read at all.
        let sparse = part.header.compression() == Compression::None && wanted.contains(&0);
        let in_memory = part.reader.input.as_slice().is_some();
        let together = self.add_neighbours(if sparse || in_memory { &[] } else { indices });
        let payloads = indices.iter().map(|&index| {
            let position = part.position(index)?;
            let leader_length = part.chunks.leader_format.length();
            // Where this many bytes from the chunk's start are, if they came with its neighbours. A table that
            // is wrong can make a chunk longer than the piece that was read for it.
            let at_hand = |length: usize| {
                let before = together.partition_point(|&(start, _)| start <= position);
                let (start, piece) = together[..before].last()?;
                let offset = usize::try_from(position - start).ok()?;
                (offset.checked_add(length)? <= piece.len())
                    .then(|| piece.start + offset..piece.start + offset + length)
            };
            let leader =
                at_hand(leader_length).map_or_else(|| self.add(position, leader_length), Ok)?;
            let length = part.sizes(index, &self.bytes()[leader])?.data as usize;
            if let Some(chunk) = at_hand(leader_length + length) {
                return Ok(chunk.start + leader_length..chunk.end);
            }
            let start = position + leader_length as u64;
            match sparse {
                true => {
                    self.add_spans(start, length, &mut wanted_spans(&part.shape(index), wanted))
                }
                false => self.add(start, length),
            }
        });
        payloads.collect()
    }

    /// Reads chunks that lie side by side with one call. Returns each piece's position in the file,
    /// ascending, and its place in `bytes`. Any failure is left for the reading of single chunks to report.
    fn add_neighbours(&mut self, indices: &[usize]) -> SmallVec<[(u64, Range<usize>); MAX_RUN]> {
        let mut ranges: SmallVec<[_; MAX_RUN]> =
            self.part.extents(indices.iter().copied()).collect();
        let count = join_neighbours(&mut ranges, u64::MAX);
        let pieces = ranges[..count].iter().map_while(|&Range { start, end }| {
            Some((start, self.add(start, usize::try_from(end - start).ok()?).ok()?))
        });
        pieces.collect()
    }
}

/// The runs of a raw chunk that hold wanted channels.
fn wanted_spans<'a>(
    shape: &Shape<'a>,
    wanted: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let mut end = 0;
    let rows = shape.rows().filter_map(move |row| {
        end += row.bytes();
        (wanted[row.channel] > 0).then_some(end - row.bytes()..end)
    });
    let mut rows = rows.peekable();
    std::iter::from_fn(move || {
        let mut span = rows.next()?;
        while let Some(row) = rows.next_if(|row| row.start - span.end < WORTH_A_SYSTEM_CALL) {
            span.end = row.end;
        }
        Some(span)
    })
}

/// Fails unless a codec could make `raw` bytes out of `stored`.
fn check_expansion(compression: Compression, stored: u64, raw: u64, what: &str) -> Result<()> {
    ensure!(
        compression != Compression::None || stored == raw,
        Invalid,
        "{stored} bytes of {what} declared, but uncompressed they take {raw}"
    );
    ensure!(
        raw <= stored.saturating_mul(compression.max_ratio()),
        Invalid,
        "{stored} bytes of {what} declared, too few for {compression} to make {raw} of"
    );
    Ok(())
}

impl<'r> StoredPart<'r> {
    pub fn shape(self, index: usize) -> Shape<'r> {
        Shape::flat(self.header.channels(), self.chunks.grid.rect(index))
    }

    /// The uncompressed bytes of a flat chunk, or of the count table of a deep one.
    pub fn raw_size(self, index: usize) -> u64 {
        self.raw_size_of(self.chunks.grid.rect(index))
    }

    /// The most bytes that a flat chunk may store. A short last one may be as large as a whole one.
    pub fn most_stored(self, index: usize) -> u64 {
        let grid = &self.chunks.grid;
        let rect = self.chunks.grid.rect(index);
        let height = if grid.tiled { rect.height() } else { self.header.chunk_size().1 };
        self.raw_size_of(Rect::new(rect.x(), rect.y(), rect.width(), height))
    }

    pub fn raw_size_of(self, rect: Rect) -> u64 {
        match self.header.is_deep() {
            true => rect.wide_area().saturating_mul(4),
            false => Shape::flat(self.header.channels(), rect).raw_size() as u64,
        }
    }

    /// What decoding the chunks that a rectangle touches counts towards the limit on pixels, without any deep samples.
    pub fn counted_pixels(self, grid: &LevelGrid, rect: Rect) -> u64 {
        let (columns, rows) = grid.touching(rect);
        let chunks = (columns.len() as u64).saturating_mul(rows.len() as u64);
        let pixel_bytes = if self.header.is_deep() { 1 } else { self.header.pixel_size() };
        counted_pixels(grid.rect(columns, rows).wide_area(), pixel_bytes, chunks)
    }

    /// About what it takes to decode all channels of a rectangle. Deep chunks are always decoded whole.
    pub fn decoded_bytes(self, grid: &LevelGrid, rect: Rect) -> u64 {
        if !self.header.is_deep() {
            return rect.wide_area().saturating_mul(self.header.pixel_size() as u64);
        }
        let input = &self.reader.input;
        let samples =
            grid.touched_by(rect).map(|index| match input.is_costly() || input.is_stream() {
                true => self
                    .extent(index)
                    .map_or(0, |stored| (stored.end - stored.start).saturating_mul(DEEP_RATIO)),
                // A chunk that is broken is reported when it is decoded.
                false => self.locate(index).map_or(0, |(_, sizes)| sizes.raw),
            });
        let (columns, rows) = grid.touching(rect);
        let pixels = grid.rect(columns, rows).wide_area().max(rect.wide_area());
        samples.fold(pixels.saturating_mul(size_of::<usize>() as u64), u64::saturating_add)
    }

    /// Loads the offset table, which shows that the file is long enough to list this part's chunks.
    /// Recovery could make zeros of all of them, so it also holds the part to the limit on memory.
    pub fn check_listed(self) -> Result<()> {
        self.table()?;
        let levels = self.chunks.grid.levels.iter().filter(|_| self.reader.options.recover);
        let raw =
            levels.fold(0, |sum: u64, level| sum.saturating_add(self.raw_size_of(level.window)));
        within(raw, self.reader.options.limits.memory, "bytes to recover")
            .map_err(|error| self.error_here(error))
    }

    /// Fails unless the file is long enough to hold a rectangle, however well that compresses.
    pub fn check_backing(self, rect: Rect) -> Result<()> {
        self.table()?;
        let reader = self.reader;
        let compression = self.header.compression();
        let raw = self.raw_size_of(rect);
        if reader.options.recover {
            return Ok(());
        }
        let least = raw / compression.max_ratio();
        let length = reader.input.length_up_to(least).map_err(|error| self.error_here(error))?;
        if length < least {
            let error = error!(
                Invalid,
                "its pixels take at least {least} bytes as {compression} chunks, but the file ends after {length}"
            );
            return Err(self.error_here(reader.advise_recovery(error)));
        }
        Ok(())
    }

    /// Fails unless the file has `least` bytes, which it takes to hold what is read of it up to this part.
    pub fn check_file_length(self, least: u64) -> Result<()> {
        let length =
            self.reader.input.length_up_to(least).map_err(|error| self.error_here(error))?;
        if length < least {
            let error = error!(
                Invalid,
                "the pixels up to here take at least {least} bytes, but the file ends after {length}"
            );
            return Err(self.error_here(self.reader.advise_recovery(error)));
        }
        Ok(())
    }

    pub fn position(self, index: usize) -> Result<u64> {
        let position = self.table()?.offsets[self.chunks.first + index];
        ensure!(position != 0, Invalid, "it is missing: the file ends early or was never finished");
        Ok(position)
    }

    /// The sizes in the leader at the start of `bytes`, once they are known to be possible.
    pub fn sizes(self, index: usize, bytes: &[u8]) -> Result<Sizes> {
        let sizes = self.chunks.leader(index, bytes)?.sizes;
        let compression = self.header.compression();
        let raw = self.raw_size(index);
        self.check_chunk_bytes(raw)?;
        if !self.header.is_deep() {
            ensure!(
                sizes.data <= raw || sizes.data <= self.most_stored(index),
                Invalid,
                "{} bytes declared, but its pixels take only {raw}",
                sizes.data
            );
            check_expansion(compression, sizes.data, raw, "pixels")?;
        } else if sizes != Sizes::default() {
            // The reference pads the uncompressed tables of tiles at the edge.
            let padded =
                compression == Compression::None && self.chunks.grid.tiled && sizes.table > raw;
            check_expansion(
                compression,
                sizes.table,
                if padded { sizes.table } else { raw },
                "sample counts",
            )?;
            check_expansion(compression, sizes.data, sizes.raw, "samples")?;
        }
        self.check_alone(index, sizes)?;
        Ok(sizes)
    }

    /// Fails if a chunk of this size is above the limit, or above what the codecs take.
    pub fn check_chunk_bytes(self, bytes: u64) -> Result<()> {
        within(bytes, self.reader.options.limits.memory.min(i32::MAX as u64), "bytes in a chunk")
    }

    /// Fails if another chunk starts inside this one. Chunks that share their bytes would let a small file stand
    /// for a huge one.
    fn check_alone(self, index: usize, sizes: Sizes) -> Result<()> {
        let table = self.table()?;
        let position = self.position(index)?;
        let length = sizes.stored().saturating_add(self.chunks.leader_format.length() as u64);
        let later = std::iter::successors(table.after(position), |&start| table.after(start));
        for start in later.take_while(|&start| start - position < length) {
            // The entry may be wrong instead, which is no reason to lose this chunk.
            let end = start.saturating_add(LeaderFormat::LONGEST as u64);
            let count = self.reader.input.length_up_to(end)?.saturating_sub(start);
            if count == 0 {
                break;
            }
            let leader = &mut [0; LeaderFormat::LONGEST][..count as usize];
            match self.read_at(start, leader) {
                // A caller who fetches ranges is asked for no more than those, which bounds a chunk as well.
                Err(error) if error.kind() != ErrorKind::Io => break,
                read => read?,
            }
            let found = self.reader.directory.identify(leader);
            ensure!(
                found.is_none_or(|(entry, _)| table.offsets[entry] != start),
                Invalid,
                "it declares {length} bytes from byte {position} on, but another chunk starts at {start}"
            );
        }
        Ok(())
    }

    /// Where a chunk's payload starts, and its sizes. The file holds all of it.
    pub fn locate(self, index: usize) -> Result<(u64, Sizes)> {
        let position = self.position(index)?;
        let input = &*self.reader.input;
        let leader = &mut [0; LeaderFormat::LONGEST][..self.chunks.leader_format.length()];
        input.require(position, leader.len() as u64)?;
        self.read_at(position, leader)?;
        let start = position + leader.len() as u64;
        let sizes = self.sizes(index, leader)?;
        input.require(start, sizes.stored())?;
        self.check_chunk_bytes(sizes.stored()).map(|()| (start, sizes))
    }

    /// If the file is in memory and these chunks each hold `size` bytes at equal distances: where
    /// the first payload starts, and that distance.
    pub fn even_spacing(self, indices: Range<usize>, size: usize) -> Option<(usize, usize)> {
        let file = self.reader.input.as_slice()?;
        let leader = self.chunks.leader_format.length();
        let offsets = &self.table().ok()?.offsets[self.chunks.first..][indices.clone()];
        let first = usize::try_from(offsets[0]).ok()?;
        let stride = offsets
            .get(1)
            .map_or(Some(0), |&next| usize::try_from(next).ok()?.checked_sub(first))?;
        if offsets.len() > 1 && stride < leader.checked_add(size)? {
            return None;
        }
        for (nth, (index, &offset)) in indices.zip(offsets).enumerate() {
            let start = stride
                .checked_mul(nth)?
                .checked_add(first)
                .filter(|&start| start as u64 == offset)?;
            let chunk = file.get(start..)?.get(..leader.checked_add(size)?)?;
            self.chunks
                .leader(index, chunk)
                .ok()
                .filter(|leader| leader.sizes.data == size as u64)?;
        }
        Some((first + leader, stride))
    }

    pub fn read_chunk(self, index: usize) -> Result<Chunk> {
        let mut bytes = Vec::new();
        let sizes = self.append_chunk(index, &mut bytes, |_, _| {})?;
        Ok(Chunk { index, sizes, bytes, origin: Some(self.header.clone()) })
    }

    /// Appends a chunk's payload as it is stored, after whatever `write_leader` appends for it.
    pub fn append_chunk(
        self,
        index: usize,
        out: &mut Vec<u8>,
        write_leader: impl FnOnce(Sizes, &mut Vec<u8>),
    ) -> Result<Sizes> {
        let read = self.locate(index).and_then(|(position, sizes)| {
            self.check_chunk_bytes(self.raw_size(index).saturating_add(sizes.raw))?;
            write_leader(sizes, out);
            let start = out.len();
            reserve(out, sizes.stored() as usize)?;
            out.resize(start + sizes.stored() as usize, 0);
            self.read_at(position, &mut out[start..]).map(|()| sizes)
        });
        read.map_err(|error| self.error_in_chunk(index, error))
    }

    /// Whether it decodes to the same samples as another because it has the same bytes. To find out is far quicker than
    /// to decode. The answer is no where reading twice is costly, or each file has warnings of its own to give.
    pub fn has_the_bytes_of(self, other: Self) -> bool {
        let is_plain = |part: Self| {
            let Reader { input, options, .. } = part.reader;
            !input.is_stream() && !input.is_costly() && !options.recover
        };
        let mut payloads = [Vec::new(), Vec::new()];
        let mut is_same = |index: usize| {
            let [ours, theirs] = &mut payloads;
            ours.clear();
            theirs.clear();
            let sizes = (
                self.append_chunk(index, ours, |_, _| ()),
                other.append_chunk(index, theirs, |_, _| ()),
            );
            matches!(sizes, (Ok(a), Ok(b)) if a == b) && ours == theirs
        };
        is_plain(self)
            && is_plain(other)
            && self.header.chunks_differ(other.header).is_none()
            && self.check_listed().and(other.check_listed()).is_ok()
            && (0..self.chunks.grid.count).all(&mut is_same)
    }

    /// Whether its source forgets the bytes that are released.
    pub fn can_release(self) -> bool {
        self.reader.input.is_stream() && !self.reader.options.keep_stream
    }

    /// Where the first of these chunks starts in the file, or `u64::MAX` if none is there.
    pub fn first_position(self, chunks: impl Iterator<Item = usize>) -> u64 {
        chunks.flat_map(|index| self.position(index)).min().unwrap_or(u64::MAX)
    }

    /// The same for the chunks of all later parts.
    pub fn first_position_of_later_parts(self) -> u64 {
        let end = self.chunks.first + self.chunks.grid.count;
        let later = self.table().map_or(&[][..], |table| &table.offsets[end..]);
        later.iter().copied().filter(|&offset| offset != 0).min().unwrap_or(u64::MAX)
    }

    /// Lets a stream forget all but these chunks of this part, and the later parts.
    pub fn release_all_but(self, chunks: impl Iterator<Item = usize>) {
        if self.can_release() {
            let needed = self.first_position(chunks).min(self.first_position_of_later_parts());
            self.reader.input.release(needed);
        }
    }
}
