//! Moving the data window with its pixels, while the display window stays.

use crate::base::error::{Result, ensure};
use crate::format::header::Header;
use crate::format::header::meaning::Change;

impl Header {
    pub(crate) fn translated(&self, right: i32, down: i32) -> Result<Self> {
        let (across, rows) = self.sampling_cell();
        let fits = |distance: i32, step| (distance.unsigned_abs() as usize).is_multiple_of(step);
        ensure!(
            fits(right, across) && fits(down, rows),
            Argument,
            "a move by ({right}, {down}) does not fit the {across} x {rows} sampling; it must be a multiple of that"
        );
        let mut header = self.with_data_window(self.data_window().translated(right, down))?;
        if (right, down) != (0, 0) {
            header.outdate(Change::Position);
        }
        Ok(header)
    }
}
