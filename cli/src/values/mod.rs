//! The values of options, as people type them. Spaces around items are ignored.

mod attribute;
mod by_pattern;
mod geometry;
mod limit;

pub use attribute::{attribute, time_code_start};
pub use by_pattern::{ByPattern, by_pattern};
use exrkit::{ColourSpace, Compression, EnvironmentMap, Role, SampleType, Value, Wrap};
pub use geometry::{Flip, offset, rect, scale, size, tiles, turn};
pub use limit::{LimitSetting, limit, within};

use crate::error::Result;
use crate::sequence::frames::Start;

pub fn name(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err("a name is empty".into()),
        name => Ok(name.into()),
    }
}

pub fn renaming(text: &str) -> Result<(String, String)> {
    let (old, new) = text.split_once('=').ok_or("expected OLD=NEW")?;
    Ok((old.trim().into(), new.trim().into()))
}

pub fn role(text: &str) -> Result<(String, Role)> {
    let (pattern, role) = text.rsplit_once('=').ok_or("expected CHANNELS=ROLE")?;
    Ok((name(pattern)?, role.trim().trim_start_matches('@').parse()?))
}

/// A codec, and its level if one is given.
pub type Codec = (Compression, Option<f32>);

pub fn compression(text: &str) -> Result<Codec> {
    let Some((name, level)) = text.split_once(':') else { return Ok((text.trim().parse()?, None)) };
    let compression: Compression = name.trim().parse()?;
    let level = level.trim().parse().map_err(|_| format!("the level {level:?} is not a number"))?;
    compression.check_level(level)?;
    Ok((compression, Some(level)))
}

pub fn sample_type(text: &str) -> Result<SampleType> {
    match text.trim().to_ascii_lowercase().as_str() {
        "f16" | "half" => Ok(SampleType::F16),
        "f32" | "float" => Ok(SampleType::F32),
        _ => Err("expected f16 or f32".into()),
    }
}

pub fn stops(text: &str) -> Result<f32> {
    /// Far beyond any use, and 2 to this power still fits in an `f32`.
    const MAX_STOPS: f32 = 100.0;
    match text.trim().parse::<f32>() {
        Ok(stops) if stops.abs() <= MAX_STOPS => Ok(stops),
        _ => Err(format!("expected a number from -{MAX_STOPS} to {MAX_STOPS}").into()),
    }
}

pub fn tolerance(text: &str) -> Result<f64> {
    match text.trim().parse() {
        Ok(tolerance) if tolerance >= 0.0 => Ok(tolerance),
        _ => Err("expected a number, 0 or above".into()),
    }
}

/// A share from 0 to 1.
pub fn percentage(text: &str) -> Result<f64> {
    let text = text.trim();
    match text.trim_end_matches('%').trim_end().parse::<f64>() {
        Ok(percent) if percent != 0.0 && !text.ends_with('%') => {
            Err(format!("{text} could be a share or a percentage; write it with %, as in 0.1%")
                .into())
        }
        Ok(percent) if (0.0..=100.0).contains(&percent) => Ok(percent / 100.0),
        _ => Err("expected a percentage from 0% to 100%".into()),
    }
}

pub fn finite(text: &str) -> Result<f32> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f32| number.is_finite())
        .ok_or("expected a finite number".into())
}

pub fn pixels(text: &str) -> Result<usize> {
    text.trim().parse().map_err(|_| "expected a whole number of pixels, 0 or above".into())
}

/// What the samples of an input stand for.
#[derive(Clone)]
pub enum Encoding {
    Colour(ColourSpace),
    Data,
}

pub fn encoding(text: &str) -> Result<Encoding> {
    let is_data =
        ["data", "raw", "non-color"].iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    Ok(if is_data { Encoding::Data } else { Encoding::Colour(text.parse()?) })
}

pub fn envmap(text: &str) -> Result<EnvironmentMap> {
    match Value::parse("envmap", None, text) {
        Ok(Value::EnvironmentMap(map)) => Ok(map),
        _ => Err("expected latlong or cube".into()),
    }
}

/// Across and down. One stands for both.
pub fn wrap(text: &str) -> Result<(Wrap, Wrap)> {
    let (across, down) = text.split_once(',').unwrap_or((text, text));
    Ok((across.trim().parse()?, down.trim().parse()?))
}

pub fn renumbering(text: &str) -> Result<Start<i32>> {
    start(text, frame_number)
}

fn frame_number(text: &str) -> Result<i32> {
    text.trim().parse().map_err(|_| format!("{text:?} is not the number of a frame").into())
}

/// `VALUE` or `FRAME=VALUE`.
fn start<T>(text: &str, parse: fn(&str) -> Result<T>) -> Result<Start<T>> {
    Ok(match text.split_once('=') {
        Some((frame, value)) => Start { frame: Some(frame_number(frame)?), value: parse(value)? },
        None => Start { frame: None, value: parse(text)? },
    })
}
