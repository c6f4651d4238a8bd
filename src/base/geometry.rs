//! Rectangles in a file's pixel space.

use std::fmt;
use std::ops::Range;

/// A rectangle in a file's pixel space, such as a data window. `x` grows rightwards and `y`
/// downwards, and both may be negative.
///
/// Pixel accessors do not use this space: they take `usize` offsets from a layer's corner, which
/// [`offset_at`](Self::offset_at) gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    x: i32,
    y: i32,
    width: usize,
    height: usize,
}

impl Rect {
    /// The rectangle whose top left pixel is at `x`, `y`.
    pub const fn new(x: i32, y: i32, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// The rectangle whose top left pixel is at the origin.
    pub const fn from_size(width: usize, height: usize) -> Self {
        Self::new(0, 0, width, height)
    }

    /// The leftmost column.
    pub const fn x(self) -> i32 {
        self.x
    }

    /// The top row.
    pub const fn y(self) -> i32 {
        self.y
    }

    /// The number of columns.
    pub const fn width(self) -> usize {
        self.width
    }

    /// The number of rows.
    pub const fn height(self) -> usize {
        self.height
    }

    /// Whether it holds no pixel.
    pub const fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// Whether every pixel of `other` lies inside.
    pub fn contains(self, other: Rect) -> bool {
        let covers = |a: Range<i64>, b: Range<i64>| a.start <= b.start && b.end <= a.end;
        other.is_empty() || (covers(self.xs(), other.xs()) && covers(self.ys(), other.ys()))
    }

    /// The pixels that lie in both, if there are any.
    pub fn intersection(self, other: Rect) -> Option<Rect> {
        let common = |a: Range<i64>, b: Range<i64>| a.start.max(b.start)..a.end.min(b.end);
        let both = Self::spanning(common(self.xs(), other.xs()), common(self.ys(), other.ys()));
        (!both.is_empty()).then_some(both)
    }

    /// The smallest rectangle that holds the pixels of both.
    #[must_use]
    pub fn union(self, other: Rect) -> Rect {
        let either = |a: Range<i64>, b: Range<i64>| a.start.min(b.start)..a.end.max(b.end);
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::spanning(either(self.xs(), other.xs()), either(self.ys(), other.ys())),
        }
    }

    /// The same, grown by this many columns on its left and on its right, and rows above and below. An empty
    /// one stays empty, and none starts before the least coordinate that there is.
    #[must_use]
    pub fn padded(self, columns: usize, rows: usize) -> Rect {
        let pad = |range: Range<i64>, more: usize| {
            let start = range.start.saturating_sub_unsigned(more as u64).max(i32::MIN.into());
            start..range.end.saturating_add_unsigned(more as u64)
        };
        if self.is_empty() {
            self
        } else {
            Self::spanning(pad(self.xs(), columns), pad(self.ys(), rows))
        }
    }

    /// The same, moved to the right and down, as far as there are coordinates.
    #[must_use]
    pub const fn translated(self, right: i32, down: i32) -> Rect {
        Self { x: self.x.saturating_add(right), y: self.y.saturating_add(down), ..self }
    }

    /// The offsets from its corner, as pixel accessors take them, of a position in the file's space. `None` if
    /// that is outside.
    ///
    /// ```
    /// let overscan = exrkit::Rect::new(-8, -8, 1936, 1096);
    /// assert_eq!(overscan.offset_at(0, 0), Some((8, 8)));
    /// assert_eq!(overscan.offset_at(-9, 0), None);
    /// ```
    pub fn offset_at(self, x: i32, y: i32) -> Option<(usize, usize)> {
        let pixel = Self::new(x, y, 1, 1);
        self.contains(pixel).then(|| self.offset_of(pixel))
    }

    /// The rectangle with these columns and rows, whose starts must fit an `i32`.
    pub(crate) fn spanning(xs: Range<i64>, ys: Range<i64>) -> Self {
        let length = |range: &Range<i64>| {
            usize::try_from(range.end.saturating_sub(range.start).max(0)).unwrap_or(usize::MAX)
        };
        Self::new(xs.start as i32, ys.start as i32, length(&xs), length(&ys))
    }

    pub(crate) fn xs(self) -> Range<i64> {
        self.x.into()..i64::from(self.x).saturating_add_unsigned(self.width as u64)
    }

    pub(crate) fn ys(self) -> Range<i64> {
        self.y.into()..i64::from(self.y).saturating_add_unsigned(self.height as u64)
    }

    /// The number of pixels, saturating.
    pub const fn area(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// The same for comparing with a limit. A `usize` of 32 bits would saturate below that.
    pub(crate) fn wide_area(self) -> u64 {
        (self.width as u64).saturating_mul(self.height as u64)
    }

    /// The column and row at which `inner` starts, counted from this rectangle's corner.
    pub(crate) fn offset_of(self, inner: Rect) -> (usize, usize) {
        (inner.x.abs_diff(self.x) as usize, inner.y.abs_diff(self.y) as usize)
    }

    /// The part with these columns and rows, counted from this rectangle's corner.
    pub(crate) fn part(self, xs: Range<usize>, ys: Range<usize>) -> Rect {
        let (x, y) = (self.xs().start + xs.start as i64, self.ys().start + ys.start as i64);
        Self::new(x as i32, y as i32, xs.len(), ys.len())
    }

    /// The samples that a channel with this sampling has here, in units of samples.
    #[inline(always)]
    pub(crate) fn sampled(self, sampling: (usize, usize)) -> Rect {
        if sampling == (1, 1) { self } else { self.subsampled(sampling) }
    }

    #[cold]
    fn subsampled(self, (across, down): (usize, usize)) -> Rect {
        let scale = |range: Range<i64>, step: usize| {
            let up = |at: i64| (at - 1).div_euclid(step as i64) + 1;
            up(range.start)..up(range.end)
        };
        Self::spanning(scale(self.xs(), across), scale(self.ys(), down))
    }

    /// The smallest rectangle around this one whose edges lie on multiples of the steps.
    pub(crate) fn grown_to(self, (across, down): (usize, usize)) -> Rect {
        let grow = |range: Range<i64>, step: i64| {
            let end = range.end.saturating_add((-range.end).rem_euclid(step));
            range.start - range.start.rem_euclid(step)..end
        };
        Self::spanning(grow(self.xs(), across as i64), grow(self.ys(), down as i64))
    }
}

/// The least common multiple of two positive numbers, saturating.
pub(crate) fn common_multiple(a: usize, b: usize) -> usize {
    let mut divisor = a;
    let mut rest = b;
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {} at ({}, {})", self.width, self.height, self.x, self.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_counts_multiples_in_absolute_coordinates() {
        for (start, length, step) in [(-7, 9, 2), (-6, 1, 3), (-5, 2, 3), (4, 32, 3), (0, 5, 1)] {
            let expected = (start..start + length).filter(|y: &i32| y % step == 0).count();
            let rect = Rect::new(0, start, 1, length as usize);
            assert_eq!(rect.sampled((1, step as usize)).height(), expected);
        }
    }

    #[test]
    fn padding_adds_on_all_sides_unless_there_is_nothing_to_pad() {
        assert_eq!(Rect::new(1, 1, 3, 4).padded(2, 1), Rect::new(-1, 0, 7, 6));
        assert_eq!(Rect::new(i32::MIN, 0, 1, 1).padded(5, 0), Rect::new(i32::MIN, 0, 6, 1));
        assert!(Rect::default().padded(2, 2).is_empty());
    }

    #[test]
    fn growing_rounds_outwards() {
        assert_eq!(Rect::new(-3, 1, 4, 2).grown_to((2, 3)), Rect::new(-4, 0, 6, 3));
    }

    #[test]
    fn rectangles_that_only_touch_do_not_intersect() {
        let (left, right) = (Rect::new(-2, 0, 2, 2), Rect::new(0, 1, usize::MAX, 2));
        assert_eq!(left.intersection(right), None);
        assert_eq!(left.union(Rect::new(3, 3, 1, 1)), Rect::new(-2, 0, 6, 4));
    }
}
