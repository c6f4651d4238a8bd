//! The choices for resampling: how samples are weighted, and what lies beyond an edge.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result, error, listing};

/// How the samples around a new one are weighted. It parses and prints as the variant's name, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The mean of the area that the new pixel covers. It is the fastest, and keeps the image's mean.
    Box,
    /// Weights that fall evenly with distance. It is smooth, and never leaves the range of the samples.
    Triangle,
    /// Mitchell and Netravali's cubic. It is sharper, and leaves a faint negative ring around a highlight.
    Mitchell,
    /// A windowed sinc with three lobes. It is the sharpest, and rings most.
    Lanczos3,
}

impl Filter {
    const NAMES: [(Self, &str); 4] = [
        (Self::Box, "box"),
        (Self::Triangle, "triangle"),
        (Self::Mitchell, "mitchell"),
        (Self::Lanczos3, "lanczos3"),
    ];

    /// The distance from which the weight is zero, in the larger of the old and the new pixels.
    pub(crate) fn radius(self) -> f64 {
        match self {
            Self::Box => 0.5,
            Self::Triangle => 1.0,
            Self::Mitchell => 2.0,
            Self::Lanczos3 => 3.0,
        }
    }

    /// The weight at a distance within the radius.
    pub(crate) fn weight(self, distance: f64) -> f64 {
        let x = distance.abs();
        match self {
            Self::Box => 1.0,
            Self::Triangle => 1.0 - x,
            // The family's two parameters are both 1/3.
            Self::Mitchell if x < 1.0 => ((21.0 * x - 36.0) * x * x + 16.0) / 18.0,
            Self::Mitchell => (((36.0 - 7.0 * x) * x - 60.0) * x + 32.0) / 18.0,
            Self::Lanczos3 if x == 0.0 => 1.0,
            // This is sinc(x) sinc(x / 3), with the first sine worked out from the second.
            Self::Lanczos3 => {
                let sine = (PI * x / 3.0).sin();
                3.0 * sine * sine * (3.0 - 4.0 * sine * sine) / (PI * PI * x * x)
            }
        }
    }
}

/// What lies beyond an edge of a texture. It parses and prints as in the attribute `wrapmodes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// Zeros.
    Black,
    /// The sample at the edge.
    Clamp,
    /// The texture again, as a tile.
    Periodic,
    /// Its mirror image.
    Mirror,
}

impl Wrap {
    const NAMES: [(Self, &str); 4] = [
        (Self::Black, "black"),
        (Self::Clamp, "clamp"),
        (Self::Periodic, "periodic"),
        (Self::Mirror, "mirror"),
    ];
}

macro_rules! named {
    ($type:ty, $what:literal, $other_names:expr) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(Self::NAMES[*self as usize].1)
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let mut names = Self::NAMES.into_iter().chain($other_names);
                let found = names.find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
                found.map(|(value, _)| value).ok_or_else(|| {
                    let known = listing(Self::NAMES.map(|(_, name)| name));
                    error!(Argument, "unknown {} {text:?}; choose from {known}", $what)
                })
            }
        }
    };
}
named!(Filter, "filter", [(Self::Lanczos3, "lanczos"), (Self::Triangle, "bilinear")]);
named!(Wrap, "wrap mode", [(Self::Periodic, "repeat")]);
