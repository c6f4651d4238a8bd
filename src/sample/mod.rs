//! The three sample types and the conversions between them.

pub(crate) mod halves;

use std::fmt;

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
