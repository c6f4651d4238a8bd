//! Which bytes of the file a read needs, and fetching them in few requests.
//!
//! The offset table says where each chunk starts, and a chunk ends where the next one starts. So the
//! ranges are known before a chunk is touched: a costly source is asked for many chunks at once, and an
//! asynchronous caller can fetch them itself. Both end in a [`Fetched`], in which a [`StoredPart`]
//! looks before it asks its source.

use std::ops::Range;

use super::{Reader, Selection, StoredPart};
use crate::base::error::{ErrorKind, Result, ensure, error};
use crate::base::memory::zeroed;
use crate::base::parallel::{self, Concurrency, Pool};
use crate::io::{Fetched, WORTH_A_REQUEST};

/// A batch of `bytes_in_flight` is cut into about this many requests, which run at the same time.
const REQUESTS_IN_A_BATCH: usize = 4;

/// Sorts ranges and joins those that touch, as long as the result has at most `largest` bytes. Returns
/// how many are left at the front.
pub(super) fn join_neighbours(ranges: &mut [Range<u64>], largest: u64) -> usize {
    ranges.sort_unstable_by_key(|range| range.start);
    let mut kept = 0;
    for at in 0..ranges.len() {
        let next = ranges[at].clone();
        match ranges[..kept].last_mut() {
            Some(last) if next.end <= last.end => {}
            Some(last) if next.start <= last.end && next.end - last.start <= largest => {
                last.end = next.end;
            }
            _ => {
                ranges[kept] = next;
                kept += 1;
            }
        }
    }
    kept
}

fn total_length(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    ranges.fold(0, |total, range| total.saturating_add(range.end - range.start))
}

impl<'r> Selection<'r> {
    /// The ranges of the file that reading this selection needs, in ascending order. Neighbouring
    /// chunks are joined, up to a quarter of [`bytes_in_flight`](crate::ReadOptions::bytes_in_flight).
    ///
    /// Fetch them in any way, and hand them to [`with_fetched`](Self::with_fetched).
    /// [`Reader::from_prefix`] has an example.
    ///
    /// # Errors
    /// If there is no such level, the offset table cannot be read, or the source is a stream.
    pub fn byte_ranges(&self) -> Result<Vec<Range<u64>>> {
        let (level, rect) = self.resolve()?;
        let part = self.part;
        ensure!(
            !part.reader.input.is_stream(),
            Argument,
            "a stream has no byte ranges, since its length is not known"
        );
        part.table()?;
        // The sample that covers a pixel may lie in an earlier chunk.
        let rect = rect.grown_to(part.header.sampling_cell());
        Ok(part.reader.requests(part.extents(part.chunks.grid.levels[level].touched_by(rect))))
    }

    /// The same selection, decoded from these bytes. Those that they lack are asked of the source, or
    /// are an error if the reader was made [from a prefix](Reader::from_prefix).
    pub fn with_fetched(mut self, fetched: &'r Fetched) -> Self {
        self.part.fetched = Some(fetched);
        self
    }
}

impl Reader<'_> {
    fn requests(&self, extents: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
        let mut ranges: Vec<_> = extents.collect();
        let largest = self.options.common.bytes_in_flight.fixed() / REQUESTS_IN_A_BATCH;
        let count = join_neighbours(&mut ranges, largest as u64);
        ranges.truncate(count);
        ranges
    }

    /// The bytes to fetch ahead of decoding. Workers read their own runs of chunks from a cheap source.
    pub(crate) fn batch_for_decoding(&self) -> Option<u64> {
        self.input.is_costly().then_some(self.options.common.bytes_in_flight.fixed() as u64)
    }

    /// The bytes to fetch ahead of taking chunks one by one, which would be two reads for each.
    pub(crate) fn batch_for_copying(&self) -> Option<u64> {
        let is_at_hand = self.input.as_slice().is_some() || self.input.is_stream();
        self.batch_for_decoding().or((!is_at_hand).then_some(WORTH_A_REQUEST as u64))
    }

    /// Calls `each` with runs of `items`, in order, and with the bytes that `extents` names for them, at
    /// most `budget` at a time.
    ///
    /// Without a budget there is one run, and nothing is fetched. Nor is it for an item that is too large
    /// on its own, which is left for `each` to cut up.
    pub(crate) fn in_batches<I: Iterator<Item = Range<u64>>>(
        &self,
        budget: Option<u64>,
        mut items: Range<usize>,
        extents: impl Fn(usize) -> I,
        mut each: impl FnMut(Range<usize>, Option<&Fetched>) -> Result<()>,
    ) -> Result<()> {
        let Some(budget) = budget.map(|budget| budget.min(self.options.limits.memory)) else {
            return each(items, None);
        };
        self.stored_part(0)?.table()?;
        while !items.is_empty() {
            let mut bytes = 0u64;
            let fitting = items.clone().take_while(|&item| {
                bytes = bytes.saturating_add(total_length(extents(item)));
                bytes <= budget
            });
            let count = fitting.count();
            let batch = items.start..items.start + count.max(1);
            items.start = batch.end;
            let fetched = (count > 0).then(|| self.fetch(batch.clone().flat_map(&extents)));
            each(batch, fetched.transpose()?.as_ref())?;
        }
        Ok(())
    }

    fn fetch(&self, extents: impl Iterator<Item = Range<u64>>) -> Result<Fetched> {
        let _threads = self.enter_threads();
        let mut requests = self.requests(extents).into_iter();
        let mut fetched = Fetched::new();
        let workers = parallel::workers(if self.input.is_costly() { requests.len() } else { 1 });
        parallel::run_in_order(
            &Pool::<()>::default(),
            Concurrency { workers, window: usize::MAX },
            |()| requests.next(),
            |(), Range { start, end }| {
                let mut bytes: Vec<u8> = zeroed((end - start) as usize)?;
                let read = self.input.read_at(start, &mut bytes);
                read.map_err(|error| error.at(format_args!("bytes {start} to {}", end - 1)))?;
                Ok((start, bytes))
            },
            |(start, bytes)| {
                fetched.insert(start, bytes);
                Ok(())
            },
        )?;
        Ok(fetched)
    }
}

impl<'r> StoredPart<'r> {
    /// Where a chunk lies with its leader, as far as the table tells. Of a missing chunk it tells
    /// nothing, nor of the last one in a stream.
    pub fn extent(self, index: usize) -> Option<Range<u64>> {
        let table = self.table().ok()?;
        let start = Some(table.offsets[self.chunks.first + index]).filter(|&start| start != 0)?;
        let longest = match self.header.is_deep() {
            // Nothing else bounds a deep chunk, so each entry of many could ask for the whole file.
            true if table.is_repeated(start) => 0,
            true => u64::MAX,
            false => self.most_stored(index),
        };
        // A file may have gaps.
        let after_leader = start.saturating_add(self.chunks.leader_format.length() as u64);
        let end = table.end_of(start)?.min(after_leader.saturating_add(longest));
        (start < end).then_some(start..end)
    }

    pub fn extents(self, chunks: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<u64>> {
        chunks.filter_map(move |index| self.extent(index))
    }

    /// [`Reader::in_batches`] for items that stand for some `chunks` of this part. `each` gets a part
    /// that has them at hand.
    pub fn in_batches<I: Iterator<Item = usize>>(
        self,
        budget: Option<u64>,
        items: Range<usize>,
        chunks: impl Fn(usize) -> I,
        mut each: impl FnMut(StoredPart, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        self.table()?;
        if self.fetched.is_some() {
            return each(self, items);
        }
        self.reader.in_batches(
            budget,
            items,
            |item| self.extents(chunks(item)),
            |batch, fetched| each(StoredPart { fetched, ..self }, batch),
        )
    }

    /// Does `job` with a part that has these chunks at hand, if they fit one batch.
    pub fn with_chunks<T>(
        self,
        chunks: impl Iterator<Item = usize> + Clone,
        mut job: impl FnMut(StoredPart) -> Result<T>,
    ) -> Result<T> {
        let mut result = None;
        self.in_batches(
            self.reader.batch_for_decoding(),
            0..1,
            |_| chunks.clone(),
            |part, _| job(part).map(|done| result = Some(done)),
        )?;
        Ok(result.expect("one item makes one batch"))
    }

    /// Fills the buffer from a range that the file is known to have.
    pub fn read_at(self, position: u64, buffer: &mut [u8]) -> Result<()> {
        let Some(fetched) = self.fetched else {
            return self.reader.input.read_at(position, buffer);
        };
        if fetched.copy_to(position, buffer) {
            return Ok(());
        }
        let count = buffer.len() as u64;
        self.reader.input.read_at(position, buffer).map_err(|error| {
            // A caller is not to blame for lacking bytes that no range has named.
            match self.table().ok().and_then(|table| table.after(position)) {
                Some(next) if error.kind() == ErrorKind::Argument && next < position + count => error!(
                    Invalid,
                    "{count} bytes are needed at byte {position}, but another chunk is said to start at {next}"
                ),
                _ => error,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_joined_where_they_touch_and_fit() {
        let mut ranges = [30..40, 0..10, 10..20, 10..20, 20..30, 41..50, 50..99];
        let count = join_neighbours(&mut ranges, 25);
        assert_eq!(ranges[..count], [0..20, 20..40, 41..50, 50..99]);
    }
}
