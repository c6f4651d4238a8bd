//! Planes as array views and arrays as channels. Arrays are indexed `[y, x]`.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder};

use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::ChannelInfo;
use crate::image::Channel;
use crate::pixels::plane::{Plane, PlaneMut};
use crate::pixels::sample::Scalar;

impl<'a, T> From<Plane<'a, T>> for ArrayView2<'a, T> {
    fn from(plane: Plane<'a, T>) -> Self {
        let shape =
            (plane.height(), plane.width()).strides(strides(plane.values.len(), plane.stride()));
        Self::from_shape(shape, plane.values).expect("a plane fits its values")
    }
}

impl<'a, T> From<PlaneMut<'a, T>> for ArrayViewMut2<'a, T> {
    fn from(plane: PlaneMut<'a, T>) -> Self {
        let shape =
            (plane.height(), plane.width()).strides(strides(plane.values.len(), plane.stride()));
        Self::from_shape(shape, plane.values).expect("a plane fits its values")
    }
}

fn strides(length: usize, row: usize) -> (usize, usize) {
    if length == 0 { (0, 0) } else { (row, 1) }
}

impl Channel {
    /// Takes an array's memory without a copy, unless its rows are not contiguous or run upwards.
    ///
    /// # Errors
    /// If the array's layout cannot be described, which no array from safe code has.
    pub fn from_array<T: Scalar>(name: impl Into<Text>, array: Array2<T>) -> Result<Self> {
        let (height, width) = array.dim();
        let (1, Ok(stride)) = (array.strides()[1], usize::try_from(array.strides()[0])) else {
            return Self::new(name, width, height, array.iter().copied().collect());
        };
        let (samples, offset) = array.into_raw_vec_and_offset();
        let size = size_of::<T>();
        Self::from_buffer(
            ChannelInfo::new(name, T::TYPE),
            width,
            height,
            samples.into(),
            offset.unwrap_or(0) * size,
            stride * size,
        )
    }
}
