//! Mirroring in place.

use bytemuck::cast_slice_mut;

use crate::base::error::{Result, error};
use crate::base::geometry::Rect;
use crate::base::parallel;
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Header;
use crate::image::{Channel, Layer};
use crate::ops::fill_rows;

/// The header with its data window mirrored in the display window.
fn mirrored(header: &Header, horizontally: bool) -> Result<Header> {
    let (window, frame) = (header.data_window(), header.display_window());
    let (own, frame) =
        if horizontally { (window.xs(), frame.xs()) } else { (window.ys(), frame.ys()) };
    let start = i32::try_from(frame.start + frame.end - own.end)
        .map_err(|_| error!(Argument, "the mirror image of {window} lies beyond any coordinate"))?;
    let (x, y) = if horizontally { (start, window.y()) } else { (window.x(), start) };
    let mut mirrored = header.with_data_window(Rect::new(x, y, window.width(), window.height()))?;
    mirrored.outdate_mirrored(usize::from(!horizontally));
    Ok(mirrored)
}

impl Layer {
    /// Swaps left and right in every level. The data window is mirrored in the display window.
    ///
    /// # Errors
    /// If the new window does not fit the sampling, or there is no memory to copy a shared channel.
    pub fn flip_horizontally(&mut self) -> Result<()> {
        let (header, cpu) = (mirrored(self.header(), true)?, Cpu::new());
        self.0.levels_mut().flatten().try_for_each(Channel::make_writable)?;
        for channels in self.0.levels_mut() {
            fill_rows(channels, |at, _, row| match header.channels()[at].sample_type.size() {
                2 => dispatch!(cpu, _ => cast_slice_mut::<_, u16>(row).reverse()),
                _ => dispatch!(cpu, _ => cast_slice_mut::<_, u32>(row).reverse()),
            })?;
        }
        self.0.header = header;
        Ok(())
    }

    /// Swaps top and bottom in every level. The data window is mirrored in the display window.
    ///
    /// # Errors
    /// As for [`flip_horizontally`](Self::flip_horizontally).
    pub fn flip_vertically(&mut self) -> Result<()> {
        let header = mirrored(self.header(), false)?;
        let bytes = self.rect().area().saturating_mul(header.pixel_size());
        let workers = self.channels().len().min(bytes / parallel::TASK_BYTES);
        self.0.levels_mut().flatten().try_for_each(Channel::make_writable)?;
        parallel::for_each(workers, self.0.levels_mut().flatten(), |channel| {
            let mut rows = channel.rows_mut().expect("it was made writable");
            while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
                upper.swap_with_slice(lower);
            }
        });
        self.0.header = header;
        Ok(())
    }
}
