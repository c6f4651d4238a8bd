//! The values of attributes, and their bytes in a file.

use bytes::Bytes;

use super::fields::{Fields, put, put_counted, put_terminated};
use super::{
    ChannelInfo, Chromaticities, Compression, DeepState, EnvironmentMap, KeyCode, LevelMode,
    LineOrder, Rounding, Thumbnail, Tiles, TimeCode,
};
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::pixels::sample::SampleType;

/// The value of an attribute. Each variant's documentation starts with its type name in a file.
///
/// Numbers, strings, vectors, matrices and lists convert to it:
///
/// ```
/// # let mut header = exrkit::Reader::open("test-images/scene-zip.exr")?.headers()[0].clone();
/// header.set("owner", "Zoë")?;
/// header.set("adoptedNeutral", [0.3127, 0.329])?;
/// header.set("toPrint", [[2.0f32, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]])?;
/// header.set("keywords", ["night", "rain"])?;
/// assert_eq!(header.get("owner").unwrap().as_str(), Some("Zoë"));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `int`.
    Int(i32),
    /// `float`.
    Float(f32),
    /// `double`.
    Double(f64),
    /// `v2i`.
    V2i([i32; 2]),
    /// `v2f`.
    V2f([f32; 2]),
    /// `v2d`.
    V2d([f64; 2]),
    /// `v3i`.
    V3i([i32; 3]),
    /// `v3f`.
    V3f([f32; 3]),
    /// `v3d`.
    V3d([f64; 3]),
    /// `box2i`: left, top, right and bottom, all inclusive.
    Box2i([i32; 4]),
    /// `box2f`: left, top, right and bottom.
    Box2f([f32; 4]),
    /// `m33f`, row after row.
    M33f([f32; 9]),
    /// `m33d`, row after row.
    M33d([f64; 9]),
    /// `m44f`, row after row. Points are row vectors, so the last row translates.
    M44f([f32; 16]),
    /// `m44d`, row after row.
    M44d([f64; 16]),
    /// `rational`: numerator and denominator. The latter may be 0.
    Rational(i32, u32),
    /// `chromaticities`.
    Chromaticities(Chromaticities),
    /// `string`.
    Text(Text),
    /// `stringvector`.
    Texts(Vec<Text>),
    /// `floatvector`.
    Floats(Vec<f32>),
    /// `bytes`.
    Bytes {
        /// A free-form name for the kind of content.
        hint: Text,
        /// The content.
        bytes: Bytes,
    },
    /// `chlist`.
    Channels(Vec<ChannelInfo>),
    /// `compression`.
    Compression(Compression),
    /// `lineOrder`.
    LineOrder(LineOrder),
    /// `envmap`.
    EnvironmentMap(EnvironmentMap),
    /// `deepImageState`.
    DeepState(DeepState),
    /// `tiledesc`.
    Tiles(Tiles),
    /// `preview`.
    Thumbnail(Thumbnail),
    /// `keycode`.
    KeyCode(KeyCode),
    /// `timecode`.
    TimeCode(TimeCode),
    /// `idmanifest`, still compressed. [`IdManifest`](crate::IdManifest) decodes it.
    IdManifest(Bytes),
    /// A type that is unknown, or bytes that do not fit their type.
    Opaque {
        /// The type's name.
        type_name: Text,
        /// The value as in the file.
        bytes: Bytes,
    },
}

pub(super) const LINE_ORDERS: &[LineOrder] =
    &[LineOrder::Increasing, LineOrder::Decreasing, LineOrder::Random];
pub(super) const ENVIRONMENT_MAPS: &[EnvironmentMap] =
    &[EnvironmentMap::LatitudeLongitude, EnvironmentMap::Cube];
pub(super) const DEEP_STATES: &[DeepState] =
    &[DeepState::Messy, DeepState::Sorted, DeepState::NonOverlapping, DeepState::Tidy];

fn choose<T: Copy>(choices: &[T], number: u8, what: &str) -> Result<T> {
    let last = choices.len() - 1;
    let choice = choices.get(usize::from(number)).copied();
    choice.ok_or_else(|| error!(Invalid, "{what} {number} is unknown; 0 to {last} exist"))
}

/// Decodes and encodes the types that are plain numbers, and passes the rest on.
macro_rules! plain_types {
    ($($variant:ident $name:literal),+) => {
        impl Value {
            /// Fails if the bytes do not fit a known type.
            pub(super) fn decode(type_name: &Text, bytes: &Bytes) -> Result<Self> {
                match type_name.to_str() {
                    $(Some($name) => Fields(bytes).only().map(Self::$variant),)+
                    _ => Self::decode_rest(type_name, bytes),
                }
            }

            /// The type name and the bytes.
            pub(super) fn encode(&self) -> (Text, Bytes) {
                match self {
                    $(Self::$variant(value) => {
                        ($name.into(), Bytes::copy_from_slice(bytemuck::bytes_of(value)))
                    })+
                    _ => self.encode_rest(),
                }
            }
        }
    };
}
plain_types!(
    Int "int", Float "float", Double "double",
    V2i "v2i", V2f "v2f", V2d "v2d",
    V3i "v3i", V3f "v3f", V3d "v3d",
    Box2i "box2i", Box2f "box2f",
    M33f "m33f", M33d "m33d", M44f "m44f", M44d "m44d"
);

impl Value {
    /// The text, if this is a `string`.
    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The text, if this is a `string` in UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        self.as_text()?.to_str()
    }

    /// The number, if this is an `int`, a `float`, a `double` or a `rational`.
    pub fn to_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            Self::Rational(above, below) => Some(f64::from(above) / f64::from(below)),
            _ => None,
        }
    }

    /// The rectangle, if this is a `box2i` with at least one pixel.
    pub fn to_rect(&self) -> Option<Rect> {
        let Self::Box2i(corners) = self else { return None };
        let [left, top, right, bottom] = corners.map(i64::from);
        Some(Rect::spanning(left..right + 1, top..bottom + 1)).filter(|rect| !rect.is_empty())
    }

    /// The same in single precision, if that is the type wanted. A literal such as `[0.3, 0.3]` has doubles.
    pub(super) fn narrowed_to(self, type_name: &str) -> Self {
        match (type_name, self) {
            ("v2f", Self::V2d(vector)) => Self::V2f(vector.map(|number| number as f32)),
            ("m44f", Self::M44d(matrix)) => Self::M44f(matrix.map(|number| number as f32)),
            ("float", value) => value.to_f64().map_or(value, |number| Self::Float(number as f32)),
            (_, value) => value,
        }
    }

    fn decode_rest(type_name: &Text, bytes: &Bytes) -> Result<Self> {
        let mut fields = Fields(bytes);
        Ok(match type_name.as_bytes() {
            b"rational" => fields.only().map(|[a, b]: [u32; 2]| Self::Rational(a as i32, b))?,
            b"chromaticities" => Self::Chromaticities(Chromaticities(fields.only()?)),
            b"string" => Self::Text(fields.0.into()),
            b"stringvector" => {
                let next = || (!fields.0.is_empty()).then(|| fields.counted().map(Text::from));
                Self::Texts(std::iter::from_fn(next).collect::<Result<_>>()?)
            }
            b"floatvector" => {
                let (floats, rest) = bytes.as_chunks();
                ensure!(rest.is_empty(), Invalid, "{} bytes are no whole floats", bytes.len());
                Self::Floats(floats.iter().map(|&float| f32::from_le_bytes(float)).collect())
            }
            b"bytes" => {
                let hint = fields.counted()?.into();
                Self::Bytes { hint, bytes: bytes.slice_ref(fields.0) }
            }
            b"chlist" => Self::Channels(decode_channels(fields)?),
            b"compression" => {
                Self::Compression(choose(Compression::ALL, fields.only()?, "compression")?)
            }
            b"lineOrder" => Self::LineOrder(choose(LINE_ORDERS, fields.only()?, "line order")?),
            b"envmap" => Self::EnvironmentMap(choose(ENVIRONMENT_MAPS, fields.only()?, "layout")?),
            b"deepImageState" => Self::DeepState(choose(DEEP_STATES, fields.only()?, "state")?),
            b"tiledesc" => {
                let [width, height] = fields.get::<[u32; 2]>()?;
                let modes = fields.only::<u8>()?;
                // One byte has the level mode in its low four bits, and the rounding above them.
                let levels = [LevelMode::One, LevelMode::Mip, LevelMode::Rip];
                Self::Tiles(Tiles::new(width as usize, height as usize).with_levels(
                    choose(&levels, modes & 15, "level mode")?,
                    choose(&[Rounding::Down, Rounding::Up], modes >> 4, "rounding")?,
                ))
            }
            b"preview" => {
                let [width, height] = fields.get::<[u32; 2]>()?;
                let (pixels, rest) = fields.0.as_chunks();
                ensure!(rest.is_empty(), Invalid, "{} bytes are no whole pixels", fields.0.len());
                Self::Thumbnail(Thumbnail::new(width as usize, height as usize, pixels.to_vec())?)
            }
            b"keycode" => Self::KeyCode(KeyCode::new(fields.only()?)?),
            b"timecode" => fields
                .only()
                .map(|[time, user]: [u32; 2]| Self::TimeCode(TimeCode::from_bits(time, user)))?,
            b"idmanifest" => fields.get::<u64>().map(|_| Self::IdManifest(bytes.clone()))?,
            _ => Self::Opaque { type_name: type_name.clone(), bytes: bytes.clone() },
        })
    }

    fn encode_rest(&self) -> (Text, Bytes) {
        let mut bytes = Vec::new();
        let out = &mut bytes;
        let (type_name, ()) = match self {
            Self::Rational(above, below) => ("rational", put(out, [*above as u32, *below])),
            Self::Chromaticities(value) => ("chromaticities", put(out, value.0)),
            Self::Text(text) => ("string", out.extend(text.as_bytes())),
            Self::Texts(texts) => {
                ("stringvector", texts.iter().for_each(|text| put_counted(out, text.as_bytes())))
            }
            Self::Floats(floats) => {
                ("floatvector", floats.iter().for_each(|&float| put(out, float)))
            }
            Self::Bytes { hint, bytes } => {
                put_counted(out, hint.as_bytes());
                ("bytes", out.extend_from_slice(bytes))
            }
            Self::Channels(channels) => ("chlist", encode_channels(channels, out)),
            Self::Compression(value) => ("compression", out.push(*value as u8)),
            Self::LineOrder(value) => ("lineOrder", out.push(*value as u8)),
            Self::EnvironmentMap(value) => ("envmap", out.push(*value as u8)),
            Self::DeepState(value) => ("deepImageState", out.push(*value as u8)),
            Self::Tiles(tiles) => {
                put(out, [tiles.width() as u32, tiles.height() as u32]);
                ("tiledesc", out.push(tiles.level_mode() as u8 | (tiles.rounding() as u8) << 4))
            }
            Self::Thumbnail(picture) => {
                put(out, [picture.width() as u32, picture.height() as u32]);
                ("preview", out.extend(picture.pixels().as_flattened()))
            }
            Self::KeyCode(code) => ("keycode", put(out, code.fields())),
            Self::TimeCode(code) => ("timecode", put(out, <[u32; 2]>::from(code.to_bits()))),
            Self::IdManifest(bytes) => return ("idmanifest".into(), bytes.clone()),
            Self::Opaque { type_name, bytes } => return (type_name.clone(), bytes.clone()),
            _ => unreachable!("plain numbers are encoded by the caller"),
        };
        (type_name.into(), bytes.into())
    }
}

/// The final zero may be missing, and bytes after it are ignored, as by the reference library.
fn decode_channels(mut fields: Fields) -> Result<Vec<ChannelInfo>> {
    let mut channels = Vec::new();
    while fields.0.first().is_some_and(|&byte| byte != 0) {
        let name = Text::from(fields.terminated()?);
        let [number, flags, x, y]: [i32; 4] = fields.get()?;
        let sample_type = SampleType::from_id(number as usize).ok_or_else(|| {
            error!(Invalid, "channel {name:?} has sample type {number}, but 0 to 2 exist")
        })?;
        let linear = choose(&[false, true], flags as u8, "pLinear value")?;
        ensure!(x > 0 && y > 0, Invalid, "channel {name:?} has sampling {x} x {y}; the least is 1");
        channels.push(ChannelInfo {
            name,
            sample_type,
            sampling: (x as usize, y as usize),
            linear,
        });
    }
    Ok(channels)
}

fn encode_channels(channels: &[ChannelInfo], out: &mut Vec<u8>) {
    for ChannelInfo { name, sample_type, sampling: (x, y), linear } in channels {
        put_terminated(out, name.as_bytes());
        put(out, [*sample_type as u32, u32::from(*linear), *x as u32, *y as u32]);
    }
    out.push(0);
}

macro_rules! value_from {
    ($($variant:ident: $type:ty),+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}
value_from!(
    Int: i32, Float: f32, Double: f64, Text: Text, Text: &str, Text: String, Text: &String,
    V2i: [i32; 2], V2f: [f32; 2], V2d: [f64; 2], V3i: [i32; 3], V3f: [f32; 3], V3d: [f64; 3],
    M33f: [f32; 9], M33d: [f64; 9], M44f: [f32; 16], M44d: [f64; 16],
    Texts: Vec<Text>, Floats: Vec<f32>, Floats: &[f32], Chromaticities: Chromaticities,
    EnvironmentMap: EnvironmentMap, DeepState: DeepState, Thumbnail: Thumbnail,
    KeyCode: KeyCode, TimeCode: TimeCode
);

macro_rules! value_from_rows {
    ($($variant:ident: $rows:ty),+) => {$(
        /// A matrix, from its rows.
        impl From<$rows> for Value {
            fn from(rows: $rows) -> Self {
                Self::$variant(bytemuck::cast(rows))
            }
        }
    )+};
}
value_from_rows!(M33f: [[f32; 3]; 3], M33d: [[f64; 3]; 3], M44f: [[f32; 4]; 4], M44d: [[f64; 4]; 4]);

macro_rules! value_from_strings {
    ($($list:ty $(where $length:ident)?),+) => {$(
        impl$(<const $length: usize>)? From<$list> for Value {
            fn from(strings: $list) -> Self {
                Self::Texts(strings.iter().map(|string| string.as_bytes().into()).collect())
            }
        }
    )+};
}
value_from_strings!(Vec<&str>, Vec<String>, &[&str], &[String], [&str; N] where N, [String; N] where N);

impl From<Rect> for Value {
    fn from(rect: Rect) -> Self {
        let last = |end: i64| (end - 1).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Self::Box2i([rect.x(), rect.y(), last(rect.xs().end), last(rect.ys().end)])
    }
}
