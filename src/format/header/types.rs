//! The attribute types that are more than a few numbers.

use std::fmt;

use crate::base::error::{Result, ensure};

/// The CIE x, y coordinates of a colour space's primaries and white point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chromaticities(pub(super) [[f32; 2]; 4]);

impl Chromaticities {
    /// Rec. 709 and sRGB, which a file without the attribute is taken to use.
    pub const REC_709: Self = Self::new([0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]);

    /// From four `[x, y]` pairs.
    pub const fn new(red: [f32; 2], green: [f32; 2], blue: [f32; 2], white: [f32; 2]) -> Self {
        Self([red, green, blue, white])
    }

    /// Red, green and blue.
    pub fn primaries(self) -> [[f32; 2]; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }

    /// The white point.
    pub fn white(self) -> [f32; 2] {
        self.0[3]
    }

    /// Whether the white is that of an image whose red, green and blue are X, Y and Z.
    pub(crate) fn is_xyz(self) -> bool {
        self.white().iter().all(|part| (part - 1.0 / 3.0).abs() <= 0.001)
    }
}

/// How an environment map is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EnvironmentMap {
    /// Longitude across and latitude down.
    LatitudeLongitude,
    /// Six faces stacked downwards.
    Cube,
}

/// A deep part's unchecked promise about the samples of each pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeepState {
    /// No promise.
    #[default]
    Messy,
    /// They ascend in depth.
    Sorted,
    /// They share no depth.
    NonOverlapping,
    /// Both.
    Tidy,
}

/// A thumbnail in a header: 8-bit RGBA with a gamma of about 2.2, top row first.
#[derive(Clone, PartialEq, Eq)]
pub struct Thumbnail {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 4]>,
}

impl Thumbnail {
    /// From its pixels.
    ///
    /// # Errors
    /// If there are none, or not `width * height`.
    pub fn new(width: usize, height: usize, pixels: Vec<[u8; 4]>) -> Result<Self> {
        let count = pixels.len();
        let fits = count > 0 && Some(count) == width.checked_mul(height);
        ensure!(fits, Argument, "{count} pixels do not make a thumbnail of {width} x {height}");
        Ok(Self { width, height, pixels })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The pixels, row after row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }
}

impl fmt::Debug for Thumbnail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Thumbnail({} x {})", self.width, self.height)
    }
}

/// A film edge code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyCode([i32; 7]);

impl KeyCode {
    /// From the film maker, film type, prefix, count, perforation offset, perforations per frame
    /// and perforations per count.
    ///
    /// # Errors
    /// If one is out of its range, which would make the reference library refuse the file.
    pub fn new(fields: [i32; 7]) -> Result<Self> {
        let ranges = [
            ("film maker", 0, 99),
            ("film type", 0, 99),
            ("prefix", 0, 999_999),
            ("count", 0, 9999),
            ("perforation offset", 0, 119),
            ("perforations per frame", 1, 15),
            ("perforations per count", 20, 120),
        ];
        for (found, (name, low, high)) in fields.into_iter().zip(ranges) {
            let fits = (low..=high).contains(&found);
            ensure!(fits, Argument, "{name} is {found}, but must be from {low} to {high}");
        }
        Ok(Self(fields))
    }

    /// The fields, in the order of [`new`](Self::new).
    pub fn fields(self) -> [i32; 7] {
        self.0
    }

    /// The code of the film's manufacturer.
    pub fn film_maker(self) -> i32 {
        self.0[0]
    }

    /// The code of the film stock.
    pub fn film_type(self) -> i32 {
        self.0[1]
    }

    /// The number of the roll.
    pub fn prefix(self) -> i32 {
        self.0[2]
    }

    /// The count along the roll.
    pub fn count(self) -> i32 {
        self.0[3]
    }

    /// How many perforations the frame lies from the count's mark.
    pub fn perforation_offset(self) -> i32 {
        self.0[4]
    }

    /// The perforations of one frame, such as 4 for 35 mm.
    pub fn perforations_per_frame(self) -> i32 {
        self.0[5]
    }

    /// The perforations from one count to the next, such as 64 for 35 mm.
    pub fn perforations_per_count(self) -> i32 {
        self.0[6]
    }
}
