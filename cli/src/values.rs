//! The values of options, as people type them. Spaces around items are ignored.

use exrkit::{Compression, ErrorKind, Limits, Rect, Role, SampleType, Tiles, Value};

use crate::error::Result;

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

pub fn compression(text: &str) -> Result<(Compression, Option<f32>)> {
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

/// One number stands for a square.
pub fn tiles(text: &str) -> Result<Tiles> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    match (width.trim().parse(), height.trim().parse()) {
        (Ok(width @ 1..), Ok(height @ 1..)) => Ok(Tiles::new(width, height)),
        _ => Err("expected a width and a height above 0, such as 64x64".into()),
    }
}

pub fn rect(text: &str) -> Result<Rect> {
    let numbers: Option<Vec<i32>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[x, y, width, height]) if width > 0 && height > 0 => {
            Ok(Rect::new(x, y, width as usize, height as usize))
        }
        _ => Err("expected four whole numbers, with a width and a height above 0".into()),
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

pub fn pixels(text: &str) -> Result<usize> {
    text.trim().parse().map_err(|_| "expected a whole number of pixels, 0 or above".into())
}

/// A name that holds a colon itself, as in `oiio:ColorSpace:string=…`, needs its type spelled out.
pub fn attribute(text: &str) -> Result<(String, Value)> {
    let (target, value) = text.split_once('=').ok_or("expected NAME=VALUE or NAME:TYPE=VALUE")?;
    let (name, type_name) =
        target.rsplit_once(':').map_or((target, None), |(name, kind)| (name, Some(kind.trim())));
    let name = self::name(name)?;
    if ["compression", "tiles", "channels"].contains(&name.as_str()) {
        return Err(
            format!("{name} describes the pixels' layout; see `convert` and `channels`").into()
        );
    }
    match Value::parse(&name, type_name, value) {
        Ok(value) => Ok((name, value)),
        Err(error) if type_name.is_some() && error.kind() == ErrorKind::Unsupported => {
            Err(format!("{error}. A name with a colon needs its type, as in a:b:string=text")
                .into())
        }
        Err(error) => Err(error.into()),
    }
}

/// A field of [`Limits`], and its new value.
#[derive(Clone)]
pub struct LimitSetting {
    field: fn(&mut Limits) -> &mut u64,
    value: u64,
}

impl LimitSetting {
    pub fn apply(&self, limits: &mut Limits) {
        *(self.field)(limits) = self.value;
    }
}

pub fn limit(text: &str) -> Result<LimitSetting> {
    let (name, number) = text.split_once('=').ok_or("expected NAME=N")?;
    let field: fn(&mut Limits) -> &mut u64 = match name.trim() {
        "memory" => |limits| &mut limits.memory,
        "header-bytes" => |limits| &mut limits.header_bytes,
        "attribute-bytes" => |limits| &mut limits.attribute_bytes,
        "parts" => |limits| &mut limits.parts,
        "channels" => |limits| &mut limits.channels,
        "dimension" => |limits| &mut limits.dimension,
        "deep-samples" => |limits| &mut limits.deep_samples,
        _ => return Err("the limits are memory, header-bytes, attribute-bytes, parts, channels, dimension and deep-samples".into()),
    };
    let value = number_with_unit(number)
        .ok_or("expected a whole number, perhaps with K, M, G or T for powers of 1024")?;
    Ok(LimitSetting { field, value })
}

/// A number such as `500` or `2G`. `2GB` and `2GiB` mean the same, in any letter case.
fn number_with_unit(text: &str) -> Option<u64> {
    /// Each is 1024 times the one before.
    const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];
    let text = text.trim().to_ascii_uppercase();
    let digits_end = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    let (digits, unit) = text.split_at(digits_end);
    let unit = unit.trim().trim_end_matches('B').trim_end_matches('I');
    let power = UNITS.iter().position(|known| *known == unit)?;
    digits.parse::<u64>().ok()?.checked_mul(1024_u64.pow(power as u32))
}
