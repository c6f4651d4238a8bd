//! Element-wise operations with broadcasting: an operand that is one wide or one high stands for
//! every column or row.

use std::cell::Cell;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use super::{Plane, PlaneMut};
use crate::base::error::{Result, ensure};
use crate::base::parallel;

/// The second operand of an operation that has only one.
const NOTHING: Plane<()> = Plane { values: &[()], width: 1, height: 1, stride: 1 };

impl<'a, T> Plane<'a, T> {
    fn check_stretches_to(self, (width, height): (usize, usize)) -> Result<()> {
        ensure!(
            [1, width].contains(&self.width) && [1, height].contains(&self.height),
            Argument,
            "a plane of {} x {} does not broadcast to {width} x {height}: each side must be equal or 1",
            self.width,
            self.height
        );
        Ok(())
    }

    #[inline(always)]
    fn stretched_row(self, y: usize) -> &'a [T] {
        self.row(if self.height == 1 { 0 } else { y })
    }

    fn common_size<A, B>(self, a: Plane<A>, b: Plane<B>) -> Result<(usize, usize)> {
        let side = |sides: [usize; 3]| sides.into_iter().find(|&side| side != 1).unwrap_or(1);
        let size = (side([self.width, a.width, b.width]), side([self.height, a.height, b.height]));
        a.check_stretches_to(size).and(b.check_stretches_to(size)).map(|()| size)
    }

    /// Calls `each` for every pixel of two planes, in row order. Either is broadcast if it is one
    /// wide or one high.
    ///
    /// With [cells](PlaneMut::as_cells), many pixels can add into one row, column or value. Cells
    /// also take `+=`, `-=`, `*=` and `/=` with a plane, which panic where this returns an error.
    ///
    /// ```
    /// use exrkit::{Plane, PlaneMut};
    ///
    /// let image = Plane::new(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
    /// let mut profile = [0.0; 2];
    /// let mut row = PlaneMut::new(&mut profile, 2, 1)?;
    /// let mut sums = row.as_cells();
    /// sums += image;
    /// sums.zip(image, |sum, value| sum.set(sum.get() + 10.0 * value))?;
    /// assert_eq!(profile, [44.0, 66.0]);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the sizes do not broadcast. The message gives both.
    pub fn zip<A>(self, a: Plane<A>, mut each: impl FnMut(&T, &A)) -> Result<()> {
        self.zip_both(a, NOTHING, |value, a, ()| each(value, a))
    }

    /// [`zip`](Self::zip) for three planes.
    ///
    /// # Errors
    /// If the sizes do not broadcast.
    pub fn zip_both<A, B>(
        self,
        a: Plane<A>,
        b: Plane<B>,
        mut each: impl FnMut(&T, &A, &B),
    ) -> Result<()> {
        let (width, height) = self.common_size(a, b)?;
        for y in 0..height {
            read_row(
                width,
                self.stretched_row(y),
                a.stretched_row(y),
                b.stretched_row(y),
                &mut each,
            );
        }
        Ok(())
    }

    /// [`zip`](Self::zip) on several threads, in no fixed order. They are those of the current rayon pool,
    /// unless [`Threads::run`](crate::Threads::run) has chosen others.
    ///
    /// Cells are not `Sync`, so a race on them does not compile:
    ///
    /// ```compile_fail,E0277
    /// use exrkit::{Plane, PlaneMut};
    ///
    /// let image = Plane::new(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
    /// let mut profile = [0.0; 2];
    /// let mut row = PlaneMut::new(&mut profile, 2, 1)?;
    /// row.as_cells().par_zip(image, |sum, value| sum.set(sum.get() + value))?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the sizes do not broadcast.
    pub fn par_zip<A: Sync>(self, a: Plane<A>, each: impl Fn(&T, &A) + Sync) -> Result<()>
    where
        T: Sync,
    {
        self.par_zip_both(a, NOTHING, |value, a, ()| each(value, a))
    }

    /// [`zip_both`](Self::zip_both) on several threads, in no fixed order.
    ///
    /// # Errors
    /// If the sizes do not broadcast.
    pub fn par_zip_both<A: Sync, B: Sync>(
        self,
        a: Plane<A>,
        b: Plane<B>,
        each: impl Fn(&T, &A, &B) + Sync,
    ) -> Result<()>
    where
        T: Sync,
    {
        let (width, height) = self.common_size(a, b)?;
        let bands = parallel::bands(width, height);
        parallel::for_each_with_closure(bands.len(), bands, |rows| {
            for y in rows {
                read_row(
                    width,
                    self.stretched_row(y),
                    a.stretched_row(y),
                    b.stretched_row(y),
                    &mut &each,
                );
            }
        });
        Ok(())
    }
}

impl<T> PlaneMut<'_, T> {
    /// Calls `each` for every value with that of an operand, which is broadcast if it is one wide or
    /// one high.
    ///
    /// ```
    /// use exrkit::{Plane, PlaneMut};
    ///
    /// let mut image = [1.0, 2.0, 3.0, 4.0];
    /// let gain_per_row = Plane::from_column(&[10.0, 100.0]);
    /// PlaneMut::new(&mut image, 2, 2)?.zip(gain_per_row, |value, gain| *value *= gain)?;
    /// assert_eq!(image, [10.0, 20.0, 300.0, 400.0]);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the operand does not broadcast to this plane's size. The message gives both.
    pub fn zip<A>(&mut self, a: Plane<A>, mut each: impl FnMut(&mut T, &A)) -> Result<()> {
        self.zip_both(a, NOTHING, |value, a, ()| each(value, a))
    }

    /// [`zip`](Self::zip) with two operands.
    ///
    /// # Errors
    /// If one does not broadcast to this plane's size.
    pub fn zip_both<A, B>(
        &mut self,
        a: Plane<A>,
        b: Plane<B>,
        mut each: impl FnMut(&mut T, &A, &B),
    ) -> Result<()> {
        let size = (self.width, self.height);
        a.check_stretches_to(size).and(b.check_stretches_to(size))?;
        for (y, row) in self.rows_mut().enumerate() {
            write_row(row, a.stretched_row(y), b.stretched_row(y), &mut each);
        }
        Ok(())
    }

    /// [`zip`](Self::zip) on the threads of [`Plane::par_zip`].
    ///
    /// # Errors
    /// If the operand does not broadcast to this plane's size.
    pub fn par_zip<A: Sync>(&mut self, a: Plane<A>, each: impl Fn(&mut T, &A) + Sync) -> Result<()>
    where
        T: Send,
    {
        self.par_zip_both(a, NOTHING, |value, a, ()| each(value, a))
    }

    /// [`zip_both`](Self::zip_both) on several threads.
    ///
    /// # Errors
    /// If an operand does not broadcast to this plane's size.
    pub fn par_zip_both<A: Sync, B: Sync>(
        &mut self,
        a: Plane<A>,
        b: Plane<B>,
        each: impl Fn(&mut T, &A, &B) + Sync,
    ) -> Result<()>
    where
        T: Send,
    {
        let width = self.width;
        let height = self.height;
        let stride = self.stride.max(1);
        a.check_stretches_to((width, height)).and(b.check_stretches_to((width, height)))?;
        let bands = parallel::bands(width, height);
        let shares = self.values.chunks_mut(parallel::band_height(width).saturating_mul(stride));
        parallel::for_each_with_closure(bands.len(), bands.zip(shares), |(rows, values)| {
            for (y, row) in rows.zip(values.chunks_mut(stride)) {
                write_row(&mut row[..width], a.stretched_row(y), b.stretched_row(y), &mut &each);
            }
        });
        Ok(())
    }
}

// These take slices as arguments, which tells the compiler that they do not alias: it can then
// vectorise, and keep a sum that lives in a cell in a register.

#[inline(never)]
fn write_row<T, A, B>(row: &mut [T], a: &[A], b: &[B], each: &mut impl FnMut(&mut T, &A, &B)) {
    zip_row(row.iter_mut(), a, b, each);
}

#[inline(never)]
fn read_row<T, A, B>(width: usize, row: &[T], a: &[A], b: &[B], each: &mut impl FnMut(&T, &A, &B)) {
    match row {
        [value] => zip_row((0..width).map(|_| value), a, b, each),
        _ => zip_row(row.iter(), a, b, each),
    }
}

/// Decides once per row which operands are single values.
#[inline(always)]
fn zip_row<V, A, B>(
    row: impl Iterator<Item = V>,
    a: &[A],
    b: &[B],
    mut each: impl FnMut(V, &A, &B),
) {
    match (a, b) {
        ([a], [b]) => row.for_each(|value| each(value, a, b)),
        ([a], _) => row.zip(b).for_each(|(value, b)| each(value, a, b)),
        (_, [b]) => row.zip(a).for_each(|(value, a)| each(value, a, b)),
        _ => row.zip(a).zip(b).for_each(|((value, a), b)| each(value, a, b)),
    }
}

macro_rules! accumulate {
    ($($assign:ident $method:ident $operator:ident $apply:ident),+) => {$(
        impl<T: Copy + $operator<Output = T>> $assign<Plane<'_, T>> for Plane<'_, Cell<T>> {
            #[track_caller]
            fn $method(&mut self, operand: Plane<T>) {
                if let Err(error) = self.zip(operand, |cell, &value| cell.set(cell.get().$apply(value))) {
                    panic!("{error}");
                }
            }
        }
    )+};
}
accumulate!(AddAssign add_assign Add add, SubAssign sub_assign Sub sub, MulAssign mul_assign Mul mul, DivAssign div_assign Div div);
