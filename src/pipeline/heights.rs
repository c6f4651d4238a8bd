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

impl Stages<'_, '_> {
    /// A layer in memory needs no bands, but the operations that take from it follow these.
    pub(super) fn size_bands_of_layer(&self, stage: &mut Stage, part: &Part) {
        let samples =
            part.level_as_band(stage.level_index, stage.window).offsets.last().unwrap_or(&0);
        stage.row_bytes += samples * part.header().pixel_size() / stage.window.height();
        let bytes = USUAL_BAND_BYTES.min(self.bytes_in_flight.fixed() / 4);
        stage.band_height = doubled(stage.sampling_cell.1, stage.row_bytes, bytes);
    }

    /// The bands of a file are whole rows of chunks, so that each chunk is in one.
    pub(super) fn size_bands_of_file(
        &self,
        stage: &mut Stage,
        selection: &Selection,
    ) -> Result<()> {
        let part = selection.part;
        let (level, _) = selection.clone().level_unless_full(stage.level).resolve()?;
        match selection.choices.region {
            Some(_) => part.table().map(drop)?,
            None => part.check_listed()?,
        }
        let grid = &part.chunks.grid.levels[level];
        // Flat rows are all alike. Of deep ones, the heaviest decides.
        let (_, rows) = grid.touching(stage.window);
        let rows = rows.take(if part.header.is_deep() { usize::MAX } else { 1 });
        let per_row = rows.map(|row| {
            let rect = grid.rect(0..grid.columns, row..row + 1);
            let touched = Rect::spanning(
                if part.chunks.grid.tiled { stage.window.xs() } else { rect.xs() },
                rect.ys(),
            );
            part.decoded_bytes(grid, touched) / rect.height() as u64
        });
        let decoded = per_row.max().unwrap_or(0).try_into().unwrap_or(usize::MAX);
        stage.row_bytes = stage.row_bytes.max(decoded);
        stage.top = grid.window.y().into();

        let unit = common_multiple(grid.chunk_height, stage.sampling_cell.1);
        let quarter_of_budget = self.bytes_in_flight.fixed() / 4;
        let highest = |bytes: usize| doubled(unit, stage.row_bytes, bytes.min(quarter_of_budget));
        let batch_rows = part.chunks_in_a_batch(level)?.div_ceil(grid.columns);
        stage.band_height = match part.reader.input.is_costly() {
            // Each band is a request.
            true => highest(usize::MAX),
            false => highest(USUAL_BAND_BYTES)
                .max(highest(MOST_BAND_BYTES).min(unit.saturating_mul(batch_rows))),
        };
        Ok(())
    }

    /// A band of an operation comes from one band of each input, where it can: nothing is copied then.
    pub(super) fn size_bands_of_operation(&self, stage: &mut Stage) {
        let height = stage.window.height();
        let mut input_row_bytes = 0usize;
        let asked: Vec<_> = stage.asked_for(stage.window).collect();
        for (link, asked) in stage.links.iter().zip(asked) {
            let input = &self.list[link.stage];
            // An operation that shrinks its input has lower bands.
            let rows_read = link.read_for(asked).height().max(height);
            let scaled = input.band_height as f64 * height as f64 / rows_read as f64;
            stage.band_height = stage.band_height.min(scaled.round() as usize);
            input_row_bytes = input_row_bytes.saturating_add(input.row_bytes);
            // One that drops a subsampled channel still gets bands that fit it.
            if let Some(header) =
                link.header.as_ref().filter(|header| header.data_window() == stage.window)
            {
                let (x, y) = header.sampling_cell();
                let (own_x, own_y) = stage.sampling_cell;
                stage.sampling_cell = (common_multiple(x, own_x), common_multiple(y, own_y));
            }
        }
        if stage.node.header.is_deep() {
            stage.row_bytes = stage.row_bytes.max(input_row_bytes);
        }
        // One that makes more than it takes has lower bands too.
        if stage.row_bytes > input_row_bytes {
            stage.band_height = stage.band_height.min(doubled(1, stage.row_bytes, MOST_BAND_BYTES));
        }
        stage.band_height = stage.band_height.max(1).next_multiple_of(stage.sampling_cell.1);
    }

    /// Lets the bands of a file hold a whole unit of a demand, which would otherwise be copied together from
    /// several. Rows of tiles are cut up, so they are worth it only while they are small.
    pub(super) fn grow_bands_to(
        &mut self,
        index: usize,
        (unit_width, unit_height): (usize, usize),
    ) {
        let stage = &mut self.list[index];
        let most = if unit_width < stage.window.width() { MOST_BAND_BYTES } else { usize::MAX };
        let fits = stage.row_bytes.saturating_mul(unit_height)
            <= most.min(self.bytes_in_flight.fixed() / 4);
        if fits
            && unit_height.is_multiple_of(stage.band_height)
            && matches!(stage.node.source, NodeSource::File(_))
        {
            stage.band_height = unit_height;
        }
    }
}

/// `rows`, doubled for as long as they take at most `bytes`. Most chunks are a power of two high, so they then
/// divide a band evenly.
fn doubled(rows: usize, row_bytes: usize, bytes: usize) -> usize {
    let fitting = bytes / row_bytes.saturating_mul(rows).max(1);
    rows << fitting.max(1).ilog2()
}
