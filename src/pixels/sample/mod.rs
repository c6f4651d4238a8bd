//! The three sample types and the conversions between them.

pub(crate) mod halves;
pub(crate) mod overflow;
pub(crate) mod rows;

use std::fmt;

use half::f16;

/// How a channel stores its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SampleType {
    /// 32-bit unsigned integers, the format's "uint".
    U32,
    /// 16-bit floats, the format's "half".
    F16,
    /// 32-bit floats, the format's "float".
    F32,
}

impl SampleType {
    /// The bytes in one sample.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::F16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The type with this number in a file. The number of a type is `self as u8`.
    pub(crate) fn from_id(id: usize) -> Option<Self> {
        [Self::U32, Self::F16, Self::F32].get(id).copied()
    }
}

impl fmt::Display for SampleType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["u32", "f16", "f32"][*self as usize])
    }
}

/// One value of any of the three types.
///
/// Conversions keep the value: integers are never scaled to 0..1. Floats round to nearest and
/// overflow to infinity. On the way to `u32` they are cut towards zero and clamped, and NaN is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sample {
    /// An unsigned integer.
    U32(u32),
    /// A 16-bit float.
    F16(f16),
    /// A 32-bit float.
    F32(f32),
}

impl Sample {
    /// Which of the three it is.
    #[inline]
    pub fn sample_type(self) -> SampleType {
        match self {
            Self::U32(_) => SampleType::U32,
            Self::F16(_) => SampleType::F16,
            Self::F32(_) => SampleType::F32,
        }
    }

    /// The nearest `f32`.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        match self {
            Self::F16(value) => halves::widen_by_table(value.to_bits()),
            _ => self.to_f32_without_table(),
        }
    }

    #[inline(always)]
    pub(crate) fn to_f32_without_table(self) -> f32 {
        match self {
            Self::U32(value) => value as f32,
            Self::F16(value) => halves::widen(value.to_bits()),
            Self::F32(value) => value,
        }
    }

    /// The nearest `f16`. Integers above 65504 give infinity.
    #[inline(always)]
    pub fn to_f16(self) -> f16 {
        match self {
            Self::U32(65505..) => f16::INFINITY,
            Self::F16(value) => value,
            _ => f16::from_bits(halves::narrow(self.to_f32_without_table())),
        }
    }

    /// The whole part, clamped to the range of `u32`.
    #[inline(always)]
    pub fn to_u32(self) -> u32 {
        match self {
            Self::U32(value) => value,
            _ => self.to_f32_without_table() as u32,
        }
    }

    /// The bit pattern after conversion to a type; an `f16` takes the low half.
    #[inline(always)]
    pub(crate) fn bits_as(self, sample_type: SampleType) -> u32 {
        match sample_type {
            SampleType::U32 => self.to_u32(),
            SampleType::F16 => self.to_f16().to_bits().into(),
            SampleType::F32 => self.to_f32_without_table().to_bits(),
        }
    }

    /// Whether the two have one type and the same bits. Unlike `==`, that holds for a NaN.
    #[inline]
    pub(crate) fn is_identical_to(self, other: Self) -> bool {
        let own = self.sample_type();
        own == other.sample_type() && self.bits_as(own) == other.bits_as(own)
    }

    /// The inverse of `bits_as`.
    #[inline(always)]
    pub(crate) fn from_bits(sample_type: SampleType, bits: u32) -> Self {
        match sample_type {
            SampleType::U32 => Self::U32(bits),
            SampleType::F16 => Self::F16(f16::from_bits(bits as u16)),
            SampleType::F32 => Self::F32(f32::from_bits(bits)),
        }
    }

    /// Sample number `index` of those that start at byte `start`.
    #[inline(always)]
    pub(crate) fn load(sample_type: SampleType, bytes: &[u8], start: usize, index: usize) -> Self {
        let bits = match sample_type.size() {
            2 => u16::from_le_bytes(bytes[start..].as_chunks().0[index]).into(),
            _ => u32::from_le_bytes(bytes[start..].as_chunks().0[index]),
        };
        Self::from_bits(sample_type, bits)
    }
}

impl Default for Sample {
    fn default() -> Self {
        Self::F32(0.0)
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::U32(value) => value.fmt(f),
            _ => self.to_f32_without_table().fmt(f),
        }
    }
}

pub(crate) mod sealed {
    pub trait Plain: bytemuck::Pod + Send + Sync {}

    pub trait Value: Sized {
        fn from_sample(sample: super::Sample) -> Self;

        /// The values' type and bytes, unless each value has a type of its own.
        fn as_bytes(_: &[Self]) -> Option<(super::SampleType, &[u8])> {
            None
        }

        fn as_bytes_mut(_: &mut [Self]) -> Option<(super::SampleType, &mut [u8])> {
            None
        }
    }

    pub trait Flat {}
}

/// What memory can be viewed as: `u8`, `u16`, `u32`, `f16`, `f32`, and arrays of them.
pub trait Element: Copy + Send + Sync + sealed::Plain {}

/// What a pixel accessor can fill: `f16`, `f32`, `u32` and [`Sample`].
pub trait SampleValue: Copy + Into<Sample> + sealed::Value {}

/// What a channel can store: `f16`, `f32` and `u32`.
pub trait Scalar: Element + SampleValue {
    /// The same type as a value.
    const TYPE: SampleType;
}

/// What a buffer of yours can be made of: samples such as `f32`, or pixels such as `[f32; 3]`. A slice of
/// pixels stands for their samples, one after another, so its arrays are whole pixels only with
/// [`Layout::Interleaved`](crate::Layout::Interleaved).
///
/// ```
/// let reader = exrkit::Reader::open("test-images/scene-zip.exr")?;
/// let picture = reader.picture();
/// let mut pixels = vec![[0.0f32; 4]; picture.rect().area()];
/// picture.read_into(&mut pixels, exrkit::Layout::Interleaved)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
pub trait SampleOrPixel: Copy + sealed::Flat {
    /// The type of one sample.
    type Sample: SampleValue;

    /// The samples of a buffer.
    fn samples(buffer: &[Self]) -> &[Self::Sample];

    /// The same, to be written.
    fn samples_mut(buffer: &mut [Self]) -> &mut [Self::Sample];
}

impl<T: SampleValue> sealed::Flat for T {}
impl<T: SampleValue, const N: usize> sealed::Flat for [T; N] {}

impl<T: SampleValue> SampleOrPixel for T {
    type Sample = T;

    fn samples(buffer: &[T]) -> &[T] {
        buffer
    }

    fn samples_mut(buffer: &mut [T]) -> &mut [T] {
        buffer
    }
}

impl<T: SampleValue, const N: usize> SampleOrPixel for [T; N] {
    type Sample = T;

    fn samples(buffer: &[Self]) -> &[T] {
        buffer.as_flattened()
    }

    fn samples_mut(buffer: &mut [Self]) -> &mut [T] {
        buffer.as_flattened_mut()
    }
}

/// The type and the bytes of a buffer's samples.
pub(crate) fn untyped<T: SampleOrPixel<Sample: Scalar>>(buffer: &[T]) -> (SampleType, &[u8]) {
    (T::Sample::TYPE, bytemuck::cast_slice(T::samples(buffer)))
}

pub(crate) fn untyped_mut<T: SampleOrPixel<Sample: Scalar>>(
    buffer: &mut [T],
) -> (SampleType, &mut [u8]) {
    (T::Sample::TYPE, bytemuck::cast_slice_mut(T::samples_mut(buffer)))
}

impl<T: sealed::Plain> Element for T {}
impl sealed::Plain for u8 {}
impl sealed::Plain for u16 {}
impl<T: sealed::Plain, const N: usize> sealed::Plain for [T; N] {}

macro_rules! scalar {
    ($type:ty, $variant:ident, $convert:ident) => {
        impl sealed::Plain for $type {}
        impl SampleValue for $type {}

        impl Scalar for $type {
            const TYPE: SampleType = SampleType::$variant;
        }

        impl From<$type> for Sample {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        #[doc = concat!("As [`Sample::", stringify!($convert), "`].")]
        impl From<Sample> for $type {
            #[inline]
            fn from(sample: Sample) -> Self {
                sample.$convert()
            }
        }

        impl sealed::Value for $type {
            #[inline(always)]
            fn from_sample(sample: Sample) -> Self {
                sample.$convert()
            }

            fn as_bytes(values: &[Self]) -> Option<(SampleType, &[u8])> {
                Some((Self::TYPE, bytemuck::cast_slice(values)))
            }

            fn as_bytes_mut(values: &mut [Self]) -> Option<(SampleType, &mut [u8])> {
                Some((Self::TYPE, bytemuck::cast_slice_mut(values)))
            }
        }
    };
}
scalar!(u32, U32, to_u32);
scalar!(f16, F16, to_f16);
scalar!(f32, F32, to_f32);

impl SampleValue for Sample {}

impl sealed::Value for Sample {
    #[inline(always)]
    fn from_sample(sample: Sample) -> Self {
        sample
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_follow_the_format_at_the_edges() {
        assert_eq!(size_of::<Sample>(), 8);
        assert_eq!(Sample::U32(65504).to_f16(), f16::MAX);
        assert_eq!(Sample::U32(65505).to_f16(), f16::INFINITY);
        assert_eq!(Sample::F32(65519.0).to_f16(), f16::MAX);
        assert_eq!(Sample::F32(65520.0).to_f16(), f16::INFINITY);
        assert_eq!(Sample::F16(f16::INFINITY).to_u32(), u32::MAX);
        let to_u32 = [-1.0, f32::NAN, 2.9, 4_294_967_296.0].map(|v| Sample::F32(v).to_u32());
        assert_eq!(to_u32, [0, 0, 2, u32::MAX]);
    }
}
