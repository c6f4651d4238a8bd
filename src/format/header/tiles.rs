//! Tiles, levels and the order of chunks.

use std::fmt;

use crate::base::geometry::Rect;
use crate::base::level::Level;

/// The order in which a part's chunks lie in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineOrder {
    /// From the top down.
    #[default]
    Increasing,
    /// From the bottom up.
    Decreasing,
    /// Any. Only tiles can be written so; scan lines become increasing.
    Random,
}

/// Which smaller copies of itself a tiled part holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LevelMode {
    /// None.
    #[default]
    One,
    /// Each is half as wide and half as high as the one before, down to one pixel.
    Mip,
    /// Width and height are halved independently, in every combination.
    Rip,
}

/// How an odd size is halved for the next level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// 9 gives 4, 2 and 1.
    #[default]
    Down,
    /// 9 gives 5, 3, 2 and 1.
    Up,
}

/// The size of a part's tiles, and its levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiles {
    width: usize,
    height: usize,
    mode: LevelMode,
    rounding: Rounding,
}

impl Tiles {
    /// Tiles of this size, with one level.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height, mode: LevelMode::One, rounding: Rounding::Down }
    }

    /// The same tiles with other levels.
    #[must_use]
    pub const fn with_levels(self, mode: LevelMode, rounding: Rounding) -> Self {
        Self { mode, rounding, ..self }
    }

    /// The width of a tile. Those at the right edge are cut short.
    pub const fn width(self) -> usize {
        self.width
    }

    /// The height of a tile. Those at the bottom edge are cut short.
    pub const fn height(self) -> usize {
        self.height
    }

    /// Which levels there are.
    pub const fn level_mode(self) -> LevelMode {
        self.mode
    }

    /// How the levels' sizes are rounded.
    pub const fn rounding(self) -> Rounding {
        self.rounding
    }

    /// The levels of a data window, in the order of the offset table, with their windows.
    pub(crate) fn levels(
        self,
        window: Rect,
    ) -> impl ExactSizeIterator<Item = (Level, Rect)> + Clone {
        let up = self.rounding == Rounding::Up;
        let count = |size: usize| {
            let size = size.max(1);
            size.ilog2() as usize + 1 + usize::from(up && !size.is_power_of_two())
        };
        let (across, down) = match self.mode {
            LevelMode::One => (1, 1),
            LevelMode::Mip => (count(window.width().max(window.height())), 1),
            LevelMode::Rip => (count(window.width()), count(window.height())),
        };
        (0..across * down).map(move |at| {
            let level = match self.mode {
                LevelMode::Rip => Level::rip(at % across, at / across),
                _ => Level::mip(at),
            };
            let halve = |size: usize, _| if up { size.div_ceil(2) } else { (size / 2).max(1) };
            let width = (0..level.x()).fold(window.width(), halve);
            (
                level,
                Rect::new(
                    window.x(),
                    window.y(),
                    width,
                    (0..level.y()).fold(window.height(), halve),
                ),
            )
        })
    }
}

impl fmt::Display for Tiles {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {}", self.width, self.height)?;
        let rounding = ["down", "up"][self.rounding as usize];
        match self.mode {
            LevelMode::One => Ok(()),
            LevelMode::Mip => write!(f, ", mip levels rounded {rounding}"),
            LevelMode::Rip => write!(f, ", rip levels rounded {rounding}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_halve_as_the_rounding_says() {
        let sizes = |mode, rounding| -> Vec<_> {
            let levels = Tiles::new(4, 4).with_levels(mode, rounding).levels(Rect::from_size(9, 2));
            levels.map(|(_, rect)| (rect.width(), rect.height())).collect()
        };
        assert_eq!(sizes(LevelMode::Mip, Rounding::Down), [(9, 2), (4, 1), (2, 1), (1, 1)]);
        assert_eq!(sizes(LevelMode::Mip, Rounding::Up), [(9, 2), (5, 1), (3, 1), (2, 1), (1, 1)]);
        assert_eq!(sizes(LevelMode::Rip, Rounding::Down)[3..6], [(1, 2), (9, 1), (4, 1)]);
    }
}
