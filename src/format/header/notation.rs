//! Attribute values as people read and type them.

use std::fmt::{self, Debug, Display};
use std::str::FromStr;

use super::attribute::standard_type;
use super::value::{DEEP_STATES, ENVIRONMENT_MAPS};
use super::{Chromaticities, ColourSpace, KeyCode, TimeCode, Value};
use crate::base::error::{Result, error, listing};

const MAP_WORDS: &[&str] = &["latlong", "cube"];
const STATE_WORDS: &[&str] = &["messy", "sorted", "non-overlapping", "tidy"];

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// `Debug` is the form that writes very large and very small floats with an exponent.
fn show_numbers<T: Debug>(numbers: &[T]) -> String {
    list(numbers, |number| format!("{number:?}"))
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&match self {
            Self::Int(number) => show_numbers(&[number]),
            Self::Float(number) => show_numbers(&[number]),
            Self::Double(number) => show_numbers(&[number]),
            Self::V2i(numbers) => show_numbers(numbers),
            Self::V2f(numbers) => show_numbers(numbers),
            Self::V2d(numbers) => show_numbers(numbers),
            Self::V3i(numbers) => show_numbers(numbers),
            Self::V3f(numbers) => show_numbers(numbers),
            Self::V3d(numbers) => show_numbers(numbers),
            Self::Box2i(numbers) => show_numbers(numbers),
            Self::Box2f(numbers) => show_numbers(numbers),
            Self::M33f(numbers) => show_numbers(numbers),
            Self::M33d(numbers) => show_numbers(numbers),
            Self::M44f(numbers) => show_numbers(numbers),
            Self::M44d(numbers) => show_numbers(numbers),
            Self::Floats(numbers) => show_numbers(numbers),
            Self::Chromaticities(points) => show_numbers(points.0.as_flattened()),
            Self::KeyCode(code) => show_numbers(&code.fields()),
            Self::Rational(above, below) => format!("{above}/{below}"),
            Self::Text(text) => text.to_string(),
            Self::Texts(texts) => list(texts, ToString::to_string),
            Self::Channels(channels) => list(channels, |channel| channel.name.to_string()),
            Self::Compression(compression) => compression.to_string(),
            Self::LineOrder(order) => {
                ["increasing", "decreasing", "random"][*order as usize].into()
            }
            Self::EnvironmentMap(map) => MAP_WORDS[*map as usize].into(),
            Self::DeepState(state) => STATE_WORDS[*state as usize].into(),
            Self::Tiles(tiles) => tiles.to_string(),
            Self::Thumbnail(picture) => {
                format!("{} x {} pixels", picture.width(), picture.height())
            }
            Self::TimeCode(code) => code.to_string(),
            Self::Bytes { hint, bytes } => format!("{} bytes of {hint:?}", bytes.len()),
            Self::IdManifest(bytes) | Self::Opaque { bytes, .. } => {
                format!("{} bytes", bytes.len())
            }
        })
    }
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|_| !text.trim().is_empty())
}

fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N]> {
    let parsed: Option<Vec<T>> = items(text).map(|item| item.parse().ok()).collect();
    parsed.and_then(|list| list.try_into().ok()).ok_or_else(|| {
        // Only the float types can parse a fraction.
        let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
        match N {
            1 => error!(Argument, "{text:?} is not a {kind}"),
            _ => error!(Argument, "{text:?} is not {N} {kind}s separated by commas"),
        }
    })
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    numbers(text).map(|[number]| number)
}

fn word<T: Copy>(text: &str, words: &[&str], values: &[T]) -> Result<T> {
    let at = words.iter().position(|word| word.eq_ignore_ascii_case(text.trim()));
    at.map(|at| values[at])
        .ok_or_else(|| error!(Argument, "{text:?} is not one of {}", listing(words)))
}

/// Eight numbers separated by commas.
pub(super) fn numeric_chromaticities(text: &str) -> Result<Chromaticities> {
    numbers::<f32, 8>(text).map(|numbers| Chromaticities(bytemuck::cast(numbers)))
}

fn chromaticities(text: &str) -> Result<Chromaticities> {
    if text.contains(',') {
        return numeric_chromaticities(text);
    }
    let space: ColourSpace = text.parse()?;
    Ok(space.chromaticities().expect("every space that can be named has primaries"))
}

fn rational(text: &str) -> Result<Value> {
    let ratio = match text.split_once('/') {
        Some((above, below)) => number(above).ok().zip(number(below).ok()),
        None => decimal_ratio(text.trim()),
    };
    let ratio = ratio.map(|(above, below)| Value::Rational(above, below));
    ratio.ok_or_else(|| error!(Argument, "{text:?} is not a ratio such as 24, 12.5 or 24000/1001"))
}

/// A number such as `12.5`, in its lowest terms.
fn decimal_ratio(text: &str) -> Option<(i32, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let fraction = fraction.trim_end_matches('0');
    let mut above: i64 = format!("{whole}{fraction}").parse().ok()?;
    let mut below = 10_i64.checked_pow(fraction.len().try_into().ok()?)?;
    for factor in [2, 5] {
        while above % factor == 0 && below % factor == 0 {
            (above, below) = (above / factor, below / factor);
        }
    }
    above.try_into().ok().zip(below.try_into().ok())
}

/// The rate of American television that a number such as `23.976` or `29.97` is short for: 1000/1001 of a whole one.
fn television_rate(text: &str) -> Option<Value> {
    /// `23.98` is as far off as anyone writes it.
    const ROUNDING: f64 = 0.005;
    let typed: f64 = text.trim().parse().ok()?;
    let whole = typed.round();
    let is_it =
        (12.0..=1000.0).contains(&whole) && (typed - whole * 1000.0 / 1001.0).abs() < ROUNDING;
    is_it.then(|| Value::Rational(whole as i32 * 1000, 1001))
}

impl Value {
    /// Reads a value as it prints: numbers and list items separated by commas, a rational as
    /// `24000/1001`, `24` or `12.5`, a time code as `01:02:03:04`. Chromaticities may also be the name of a
    /// [`ColourSpace`], and a frame rate such as `23.976` or `29.97` stands for the exact one.
    ///
    /// The type is `type_name`, or else the standard one for the attribute `name`, or else `string`.
    ///
    /// ```
    /// use exrkit::Value;
    /// assert_eq!(Value::parse("framesPerSecond", None, "24000/1001")?, Value::Rational(24000, 1001));
    /// assert_eq!(Value::parse("offset", Some("v2f"), "0.5, 2")?, Value::V2f([0.5, 2.0]));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text does not fit the type, or the type has no form as text.
    pub fn parse(name: &str, type_name: Option<&str>, text: &str) -> Result<Self> {
        let type_name = type_name.or(standard_type(name.as_bytes())).unwrap_or("string");
        let is_rate = type_name == "rational" && ["framesPerSecond", "captureRate"].contains(&name);
        if is_rate && let Some(rate) = television_rate(text) {
            return Ok(rate);
        }
        Self::parse_as(type_name, text)
            .map_err(|error| error.at(format_args!("{name} ({type_name})")))
    }

    fn parse_as(type_name: &str, text: &str) -> Result<Self> {
        Ok(match type_name {
            "int" => Self::Int(number(text)?),
            "float" => Self::Float(number(text)?),
            "double" => Self::Double(number(text)?),
            "v2i" => Self::V2i(numbers(text)?),
            "v2f" => Self::V2f(numbers(text)?),
            "v2d" => Self::V2d(numbers(text)?),
            "v3i" => Self::V3i(numbers(text)?),
            "v3f" => Self::V3f(numbers(text)?),
            "v3d" => Self::V3d(numbers(text)?),
            "box2i" => Self::Box2i(numbers(text)?),
            "box2f" => Self::Box2f(numbers(text)?),
            "m33f" => Self::M33f(numbers(text)?),
            "m33d" => Self::M33d(numbers(text)?),
            "m44f" => Self::M44f(numbers(text)?),
            "m44d" => Self::M44d(numbers(text)?),
            "string" => text.into(),
            "stringvector" => Self::Texts(items(text).map(Into::into).collect()),
            "floatvector" => Self::Floats(items(text).map(number).collect::<Result<_>>()?),
            "chromaticities" => chromaticities(text)?.into(),
            "keycode" => KeyCode::new(numbers(text)?)?.into(),
            "envmap" => word(text, MAP_WORDS, ENVIRONMENT_MAPS)?.into(),
            "deepImageState" => word(text, STATE_WORDS, DEEP_STATES)?.into(),
            "rational" => rational(text)?,
            "timecode" => {
                let [hours, minutes, seconds, frame] = numbers(&text.replace([':', ';'], ","))
                    .map_err(|_| error!(Argument, "{text:?} is not a time such as 01:02:03:04"))?;
                TimeCode::new(hours, minutes, seconds, frame)?
                    .with_drop_frame(text.contains(';'))
                    .into()
            }
            _ => {
                return Err(error!(
                    Unsupported,
                    "this type cannot be given as text; int, float, double, v2i to v3d, box2i, \
                     box2f, m33f to m44d, string, stringvector, floatvector, rational, \
                     chromaticities, timecode, keycode, envmap and deepImageState can"
                ));
            }
        })
    }
}
