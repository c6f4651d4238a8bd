//! Making the smaller levels of a mip or rip map in memory.

use crate::base::error::Result;
use crate::format::header::Tiles;
use crate::image::{Layer, Part, PartData};
use crate::pipeline::{halve, whole};

impl Layer {
    /// Stores the layer as these tiles, and makes the levels that they call for with a box filter.
    /// Ids and their coverage are not blended: they keep one sample of each box.
    ///
    /// ```
    /// use exrkit::{Image, Level, LevelMode, Rounding, Tiles};
    ///
    /// let mut image = Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer_mut(0)?;
    /// layer.generate_levels(Tiles::new(64, 64).with_levels(LevelMode::Mip, Rounding::Down))?;
    /// assert_eq!(layer.level(Level::mip(1))?.width(), layer.width() / 2);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a channel is subsampled, a side of the tiles is 0, or there is no memory.
    pub fn generate_levels(&mut self, tiles: Tiles) -> Result<()> {
        let mut header = self.header().clone();
        header.set_tiles(Some(tiles))?;
        header.outdate_since(self.header(), None);
        let full = Part::Flat(Self(PartData::new(header.clone(), self.channels().to_vec())));
        let levels =
            halve::all_levels(&header, full, |halve, larger| whole::apply(halve, &[larger]))?;
        let smaller = levels[1..].iter().map(|level| level.data().channels.clone()).collect();
        (self.0.header, self.0.smaller) = (header, smaller);
        Ok(())
    }
}
