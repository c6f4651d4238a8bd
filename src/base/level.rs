//! The name of one resolution of a mip or rip map.

use std::fmt;

/// One resolution of a part: how often its width and its height have been halved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Level {
    x: usize,
    y: usize,
}

impl Level {
    /// The full resolution, which every part has.
    pub const FULL: Self = Self::mip(0);

    /// Halved `n` times each way.
    pub const fn mip(n: usize) -> Self {
        Self::rip(n, n)
    }

    /// Halved `x` times in width and `y` times in height.
    pub const fn rip(x: usize, y: usize) -> Self {
        Self { x, y }
    }

    /// How often the width is halved.
    pub const fn x(self) -> usize {
        self.x
    }

    /// How often the height is halved.
    pub const fn y(self) -> usize {
        self.y
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}
