//! How high the bands of each stage are. That depends on bytes and chunks, and never on the threads, so sums over
//! bands are the same on every machine.

use super::recipe::NodeSource;
use super::stages::{Stage, Stages};
use crate::base::error::Result;
use crate::base::geometry::{Rect, common_multiple};
use crate::base::parallel::TASK_BYTES;
use crate::image::Part;
use crate::read::Selection;

/// A band has about this many bytes once it is decoded, so that it stays in the cache until it is encoded.
const USUAL_BAND_BYTES: usize = 2 * TASK_BYTES;

/// It may have this many to give a codec a whole batch of chunks, and more only if one row of chunks has.
pub(super) const MOST_BAND_BYTES: usize = 4 << 20;

/// With fewer pixels in a band, setting up each channel costs more than copying two bands of its input together.
const FEWEST_PIXELS: usize = 1024;

/// About what each job takes in the lists of a pass.
pub(super) const BYTES_PER_JOB: usize = 256;

impl Stages<'_, '_> {
    /// Settles the height of a stage's bands, after those of its inputs.
    pub(super) fn size_bands(&mut self, index: usize) -> Result<()> {
        let (inputs, [stage, ..]) = self.list.split_at_mut(index) else { return Ok(()) };
        // A band is one of several things in flight.
        let most_bytes = self.bytes_in_flight.fixed() / 4;
        match &stage.node.source {
            NodeSource::File(selection) => {
                stage.size_bands_of_file(selection, most_bytes)?;
                stage.grow_to_demanded_height(self.bytes_in_flight.fixed());
                stage.grow_for_many_takers(self.memory_limit);
            }
            NodeSource::Memory(part) => stage.size_bands_of_layer(part, most_bytes),
            NodeSource::Operation(..) => stage.size_bands_of_operation(inputs),
        }
        Ok(())
    }
}

impl Stage<'_, '_> {
    /// A layer in memory needs no bands, but the operations that take from it follow these.
    fn size_bands_of_layer(&mut self, part: &Part, most_bytes: usize) {
        let samples =
            part.level_as_band(self.level_index, self.window).offsets.last().unwrap_or(&0);
        self.row_bytes += samples * part.header().pixel_size() / self.window.height();
        self.band_height =
            doubled(self.sampling_cell.1, self.row_bytes, USUAL_BAND_BYTES.min(most_bytes));
    }

    /// The bands of a file are whole rows of chunks, so that each chunk is in one.
    fn size_bands_of_file(&mut self, selection: &Selection, most_bytes: usize) -> Result<()> {
        let part = selection.part;
        let (level, _) = selection.clone().level_unless_full(self.level).resolve()?;
        match selection.choices.region {
            Some(_) => part.table().map(drop)?,
            None => part.check_listed()?,
        }
        let grid = &part.chunks.grid.levels[level];
        self.top = grid.window.y().into();

        // Flat rows are all alike. Of deep ones, the heaviest decides the height.
        let (columns, rows) = grid.touching(self.window);
        let (mut sum, mut count, mut heaviest) = (0usize, 0, self.row_bytes);
        for row in rows.take(if part.header.is_deep() { usize::MAX } else { 1 }) {
            let rect = grid.rect(columns.clone(), row..row + 1);
            let bytes = part.decoded_bytes(grid, rect) / rect.height() as u64;
            let bytes = bytes.try_into().unwrap_or(usize::MAX);
            sum = sum.saturating_add(bytes);
            count += 1;
            heaviest = heaviest.max(bytes);
        }
        self.row_bytes = self.row_bytes.max(sum / count.max(1));

        let unit = common_multiple(grid.chunk_height, self.sampling_cell.1);
        let highest = |bytes: usize| doubled(unit, heaviest, bytes.min(most_bytes));
        let batch_height =
            unit.saturating_mul(part.chunks_in_a_batch(level)?.div_ceil(grid.columns));
        self.band_height = match part.reader.input.is_costly() {
            // Each band is a request.
            true => highest(usize::MAX),
            false => highest(USUAL_BAND_BYTES).max(highest(MOST_BAND_BYTES).min(batch_height)),
        };
        Ok(())
    }

    /// A band of an operation comes from one band of each input, where it can: nothing is copied then.
    fn size_bands_of_operation(&mut self, inputs: &[Stage]) {
        let height = self.window.height();
        let mut input_row_bytes = 0usize;
        let asked: Vec<_> = self.asked_for(self.window).collect();
        for (link, asked) in self.links.iter().zip(asked) {
            let input = &inputs[link.stage];
            // An operation that shrinks its input has lower bands.
            let rows_read = link.read_for(asked).height().max(height);
            let scaled = input.band_height as f64 * height as f64 / rows_read as f64;
            let worthwhile = FEWEST_PIXELS
                .div_ceil(self.window.width())
                .next_power_of_two()
                .min(input.band_height);
            self.band_height = self.band_height.min(worthwhile.max(scaled.round() as usize));
            input_row_bytes = input_row_bytes.saturating_add(input.row_bytes);
            // One that drops a subsampled channel still gets bands that fit it.
            if let Some(header) =
                link.header.as_ref().filter(|header| header.data_window() == self.window)
            {
                let (x, y) = header.sampling_cell();
                let (own_x, own_y) = self.sampling_cell;
                self.sampling_cell = (common_multiple(x, own_x), common_multiple(y, own_y));
            }
        }
        if self.node.header.is_deep() {
            self.row_bytes = self.row_bytes.max(input_row_bytes);
        }
        // One that makes more than it takes has lower bands too.
        if self.row_bytes > input_row_bytes {
            self.band_height = self.band_height.min(doubled(1, self.row_bytes, MOST_BAND_BYTES));
        }
        self.band_height = self.band_height.max(1).next_multiple_of(self.sampling_cell.1);
        self.grow_beyond_overlap();
    }

    /// A filter asks for the same rows in neighbouring bands, and each gets a copy of them. Bands grow until at
    /// most half of what they ask for is such overlap, which their memory has to hold anyway.
    fn grow_beyond_overlap(&mut self) {
        let rows_asked = |height: usize| {
            let band = self.window.part(0..self.window.width(), height..2 * height);
            self.asked_for(band).map(Rect::height).max().unwrap_or(0)
        };
        let mut height = self.band_height;
        while height.saturating_mul(4) <= self.window.height() {
            let (single, double) = (rows_asked(height), rows_asked(2 * height));
            // A band takes its own rows and the overlap, so twice as high a one takes that many more.
            let own = double.saturating_sub(single);
            if own == 0 || single <= 2 * own {
                break;
            }
            height *= 2;
        }
        self.band_height = height;
    }

    /// Lets a band hold a whole row of the chunks that it becomes, which would otherwise be copied together from
    /// several. Two such bands must leave room in the budget.
    fn grow_to_demanded_height(&mut self, budget: usize) {
        let height = self.demanded_height;
        if self.row_bytes.saturating_mul(height) < budget / 2
            && height.is_multiple_of(self.band_height)
        {
            self.band_height = self.band_height.max(height);
        }
    }

    /// Each taker has a job for each band. With thousands of groups, low bands would save less memory than their
    /// jobs take.
    fn grow_for_many_takers(&mut self, memory_limit: u64) {
        loop {
            let jobs = self.window.height().div_ceil(self.band_height).saturating_mul(self.takers);
            let doubled_band = self.row_bytes.saturating_mul(self.band_height).saturating_mul(2);
            let is_worth_it = jobs.saturating_mul(BYTES_PER_JOB)
                > doubled_band.max(MOST_BAND_BYTES).saturating_mul(2);
            if !is_worth_it
                || self.band_height >= self.window.height()
                || doubled_band as u64 > memory_limit / 2
            {
                return;
            }
            self.band_height *= 2;
        }
    }

    pub(super) fn make_one_band(&mut self) {
        self.band_height = self.window.height().next_multiple_of(self.band_height);
    }
}

/// `rows`, doubled for as long as they take at most `bytes`. Most chunks are a power of two high, so they then
/// divide a band evenly.
fn doubled(rows: usize, row_bytes: usize, bytes: usize) -> usize {
    let fitting = bytes / row_bytes.saturating_mul(rows).max(1);
    rows << fitting.max(1).ilog2()
}
