//! Typed two-dimensional borrows. Crops, rows in a file and repeated rows are all strides.

mod zip;

use std::cell::Cell;
use std::fmt;
use std::ops::{Index, IndexMut};

use crate::base::error::{Result, ensure};
use crate::pixels::buffer::cast;
use crate::pixels::layout::span;
use crate::pixels::sample::Element;

/// A borrowed grid of values whose rows are slices. Index it with `(x, y)`.
///
/// ```
/// let plane = exrkit::Plane::new(&[1, 2, 3, 4, 5, 6], 3, 2)?;
/// assert_eq!(plane.row(1), [4, 5, 6]);
/// assert_eq!(plane.cut(1, 0, 2, 2)?[(0, 1)], 5);
/// # Ok::<(), exrkit::Error>(())
/// ```
pub struct Plane<'a, T> {
    /// From the first value to the last.
    pub(crate) values: &'a [T],
    width: usize,
    height: usize,
    stride: usize,
}

/// A [`Plane`] that can be written. Its rows never overlap.
pub struct PlaneMut<'a, T> {
    pub(crate) values: &'a mut [T],
    width: usize,
    height: usize,
    stride: usize,
}

/// The length that such a grid takes, if `length` values are enough.
fn needed_length(length: usize, width: usize, height: usize, stride: usize) -> Result<usize> {
    let needed = span(height, stride, width);
    ensure!(
        needed <= length,
        Argument,
        "there are {length} values, but {width} x {height} with a stride of {stride} need {needed}"
    );
    Ok(needed)
}

#[track_caller]
#[inline(always)]
pub(crate) fn check_index(index: usize, length: usize, axis: &str) {
    #[cold]
    #[track_caller]
    fn fail(index: usize, length: usize, axis: &str) -> ! {
        panic!("{axis} is {index}, but must be below {length}")
    }
    if index >= length {
        fail(index, length, axis);
    }
}

macro_rules! shape_methods {
    ($plane:ident) => {
        impl<T> $plane<'_, T> {
            /// The number of columns.
            pub fn width(&self) -> usize {
                self.width
            }

            /// The number of rows.
            pub fn height(&self) -> usize {
                self.height
            }

            /// The distance from a value to the one below it.
            pub fn stride(&self) -> usize {
                self.stride
            }

            #[track_caller]
            #[inline]
            fn span_of_row(&self, y: usize) -> std::ops::Range<usize> {
                check_index(y, self.height, "y");
                y * self.stride..y * self.stride + self.width
            }

            fn start_of_cut(
                &self,
                x: usize,
                y: usize,
                width: usize,
                height: usize,
            ) -> Result<usize> {
                ensure!(
                    x.saturating_add(width) <= self.width
                        && y.saturating_add(height) <= self.height,
                    Argument,
                    "{width} x {height} at ({x}, {y}) leaves a plane of {} x {}",
                    self.width,
                    self.height
                );
                // An empty cut at the bottom edge would start past the last value.
                Ok((y * self.stride + x).min(self.values.len()))
            }
        }

        impl<T> Index<(usize, usize)> for $plane<'_, T> {
            type Output = T;

            #[track_caller]
            #[inline]
            fn index(&self, (x, y): (usize, usize)) -> &T {
                check_index(x, self.width, "x");
                &self.values[self.span_of_row(y).start + x]
            }
        }

        impl<T> fmt::Debug for $plane<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}({} x {})", stringify!($plane), self.width, self.height)
            }
        }
    };
}
shape_methods!(Plane);
shape_methods!(PlaneMut);

impl<T> Clone for Plane<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Plane<'_, T> {}

impl<'a, T> Plane<'a, T> {
    /// Rows that follow each other without gaps.
    ///
    /// # Errors
    /// If there are too few values.
    pub fn new(values: &'a [T], width: usize, height: usize) -> Result<Self> {
        Self::with_stride(values, width, height, width)
    }

    /// Rows that start `stride` values apart. With 0, one row is repeated.
    ///
    /// # Errors
    /// If there are too few values.
    pub fn with_stride(
        values: &'a [T],
        width: usize,
        height: usize,
        stride: usize,
    ) -> Result<Self> {
        let values = &values[..needed_length(values.len(), width, height, stride)?];
        let stride = if height > 1 && width > 0 { stride } else { width };
        Ok(Self { values, width, height, stride })
    }

    /// One row. As an operand of [`zip`](Self::zip) it stands for every row.
    pub fn from_row(values: &'a [T]) -> Self {
        Self { values, width: values.len(), height: 1, stride: values.len() }
    }

    /// One column. As an operand it stands for every column.
    pub fn from_column(values: &'a [T]) -> Self {
        Self { values, width: 1, height: values.len(), stride: 1 }
    }

    /// One value. As an operand it stands for every pixel.
    pub fn from_value(value: &'a T) -> Self {
        Self::from_row(std::slice::from_ref(value))
    }

    /// The value at `x`, `y`, if that is inside.
    #[inline]
    pub fn get(self, x: usize, y: usize) -> Option<&'a T> {
        (x < self.width && y < self.height).then(|| &self.values[y * self.stride + x])
    }

    /// One row.
    ///
    /// # Panics
    /// If `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn row(self, y: usize) -> &'a [T] {
        &self.values[self.span_of_row(y)]
    }

    /// The rows from the top down.
    pub fn rows(self) -> PlaneRows<'a, T> {
        PlaneRows { plane: self, rest: 0..self.height }
    }

    /// A rectangle of it.
    ///
    /// # Errors
    /// If that is not inside.
    pub fn cut(self, x: usize, y: usize, width: usize, height: usize) -> Result<Self> {
        Self::with_stride(
            &self.values[self.start_of_cut(x, y, width, height)?..],
            width,
            height,
            self.stride,
        )
    }
}

impl<'a, T: Element> Plane<'a, T> {
    /// The same bits as other elements: `f16` as `u16`, or a row of `f32` as half as many `[f32; 2]`.
    ///
    /// # Errors
    /// If the width, the stride or the address does not suit `U`.
    pub fn reinterpret<U: Element>(self) -> Result<Plane<'a, U>> {
        let row = self.width * size_of::<T>();
        let stride = self.stride * size_of::<T>();
        let size = size_of::<U>();
        ensure!(
            size > 0 && row.is_multiple_of(size) && stride.is_multiple_of(size),
            Argument,
            "rows of {row} bytes that start {stride} apart are no whole number of {size}-byte elements"
        );
        Plane::with_stride(
            cast(bytemuck::cast_slice(self.values))?,
            row / size,
            self.height,
            stride / size,
        )
    }
}

impl<'a, T> PlaneMut<'a, T> {
    /// Rows that follow each other without gaps.
    ///
    /// # Errors
    /// If there are too few values.
    pub fn new(values: &'a mut [T], width: usize, height: usize) -> Result<Self> {
        Self::with_stride(values, width, height, width)
    }

    /// Rows that start `stride` values apart.
    ///
    /// # Errors
    /// If there are too few values, or the rows would overlap.
    pub fn with_stride(
        values: &'a mut [T],
        width: usize,
        height: usize,
        stride: usize,
    ) -> Result<Self> {
        let Plane { values: used, stride, .. } = Plane::with_stride(values, width, height, stride)?;
        ensure!(
            stride >= width,
            Argument,
            "rows of {width} values that start {stride} apart overlap"
        );
        let length = used.len();
        Ok(Self { values: &mut values[..length], width, height, stride })
    }

    /// The same values, for reading.
    pub fn as_plane(&self) -> Plane<'_, T> {
        Plane { values: self.values, width: self.width, height: self.height, stride: self.stride }
    }

    /// The same values as cells, which many pixels can add into; see [`Plane::zip`].
    pub fn as_cells(&mut self) -> Plane<'_, Cell<T>> {
        let values = Cell::from_mut(self.values).as_slice_of_cells();
        Plane { values, width: self.width, height: self.height, stride: self.stride }
    }

    /// One row.
    ///
    /// # Panics
    /// If `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        let span = self.span_of_row(y);
        &mut self.values[span]
    }

    /// The rows from the top down.
    pub fn rows_mut(&mut self) -> PlaneRowsMut<'_, T> {
        PlaneRowsMut { rows: self.values.chunks_mut(self.stride.max(1)), width: self.width }
    }

    /// A rectangle of it.
    ///
    /// # Errors
    /// If that is not inside.
    pub fn cut(self, x: usize, y: usize, width: usize, height: usize) -> Result<Self> {
        let start = self.start_of_cut(x, y, width, height)?;
        Self::with_stride(&mut self.values[start..], width, height, self.stride)
    }
}

impl<T> IndexMut<(usize, usize)> for PlaneMut<'_, T> {
    #[track_caller]
    #[inline]
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        check_index(x, self.width, "x");
        &mut self.row_mut(y)[x]
    }
}

/// The iterator of [`Plane::rows`].
#[derive(Debug)]
pub struct PlaneRows<'a, T> {
    plane: Plane<'a, T>,
    rest: std::ops::Range<usize>,
}

impl<T> Clone for PlaneRows<'_, T> {
    fn clone(&self) -> Self {
        Self { plane: self.plane, rest: self.rest.clone() }
    }
}

/// The iterator of [`PlaneMut::rows_mut`].
pub struct PlaneRowsMut<'a, T> {
    rows: std::slice::ChunksMut<'a, T>,
    width: usize,
}

impl<T> fmt::Debug for PlaneRowsMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PlaneRowsMut({} x {})", self.width, self.rows.len())
    }
}

/// Implements the iterator traits for a type that maps the items of one of its fields.
macro_rules! mapped_iterator {
    ([$($generics:tt)*] $type:ty, $item:ty, $field:ident, |$this:ident, $inner:pat_param| $map:expr) => {
        impl<$($generics)*> Iterator for $type {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                let ($inner, $this) = (self.$field.next()?, self);
                Some($map)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.$field.size_hint()
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $type {
            #[inline(always)]
            fn next_back(&mut self) -> Option<$item> {
                let ($inner, $this) = (self.$field.next_back()?, self);
                Some($map)
            }
        }

        impl<$($generics)*> ExactSizeIterator for $type {}
        impl<$($generics)*> std::iter::FusedIterator for $type {}
    };
}
pub(crate) use mapped_iterator;

mapped_iterator!(['a, T] PlaneRows<'a, T>, &'a [T], rest, |this, y| this.plane.row(y));
mapped_iterator!(['a, T] PlaneRowsMut<'a, T>, &'a mut [T], rows, |this, row| &mut row[..this.width]);
