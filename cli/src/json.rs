//! The output of `--json`. Programs depend on it: keys may be added, but never changed.

use std::path::Path;

use exrkit::{
    ChannelInfo, Comparison, LevelMode, Meaning, Rect, Rounding, Statistics, Text, Value,
};
use serde_json::{Value as Json, json};

use crate::console::printable;
use crate::facts::PartFacts;

/// One line. JSON needs only the ASCII control characters escaped, but terminals obey others too.
fn line(value: &Json) -> String {
    let mut line = String::new();
    for character in value.to_string().chars() {
        match character {
            // Delete and the C1 controls, then the controls that change the direction of text.
            '\u{7F}'..='\u{9F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                line += &format!("\\u{:04x}", character as u32)
            }
            _ => line.push(character),
        }
    }
    line + "\n"
}

/// The text itself if it is UTF-8, or else the form that it prints in.
fn text(text: &Text) -> Json {
    text.to_str().map_or_else(|| text.to_string().into(), Json::from)
}

/// A float with the digits that it prints with, or a word if JSON has no number for it.
fn number(value: impl std::fmt::Debug) -> Json {
    let printed = format!("{value:?}");
    printed.parse().map_or(Json::String(printed), Json::Number)
}

fn numbers<T: std::fmt::Debug>(values: &[T]) -> Json {
    values.iter().map(number).collect()
}

fn rect(rect: Rect) -> Json {
    json!({ "x": rect.x(), "y": rect.y(), "width": rect.width(), "height": rect.height() })
}

fn value(value: &Value) -> Json {
    match value {
        Value::Int(value) => number(value),
        Value::Float(value) => number(value),
        Value::Double(value) => number(value),
        Value::V2i(values) => numbers(values),
        Value::V2f(values) => numbers(values),
        Value::V2d(values) => numbers(values),
        Value::V3i(values) => numbers(values),
        Value::V3f(values) => numbers(values),
        Value::V3d(values) => numbers(values),
        Value::Box2i(values) => numbers(values),
        Value::Box2f(values) => numbers(values),
        Value::M33f(values) => numbers(values),
        Value::M33d(values) => numbers(values),
        Value::M44f(values) => numbers(values),
        Value::M44d(values) => numbers(values),
        Value::Floats(values) => numbers(values),
        Value::KeyCode(code) => numbers(&code.fields()),
        Value::Rational(numerator, denominator) => json!([numerator, denominator]),
        Value::Chromaticities(space) => {
            numbers(&[space.primaries().as_flattened(), &space.white()].concat())
        }
        Value::Text(value) => text(value),
        Value::Texts(values) => values.iter().map(text).collect(),
        Value::Channels(channels) => channels.iter().map(|channel| text(channel.name())).collect(),
        Value::Compression(_)
        | Value::LineOrder(_)
        | Value::EnvironmentMap(_)
        | Value::DeepState(_)
        | Value::TimeCode(_) => value.to_string().into(),
        Value::Tiles(tiles) => {
            let mode = match tiles.level_mode() {
                LevelMode::Mip => "mip",
                LevelMode::Rip => "rip",
                _ => "one",
            };
            let rounding = if tiles.rounding() == Rounding::Up { "up" } else { "down" };
            json!({
                "width": tiles.width(),
                "height": tiles.height(),
                "level_mode": mode,
                "rounding": rounding,
            })
        }
        _ => Json::Null,
    }
}

fn channel(channel: &ChannelInfo, meaning: &Meaning, statistics: Option<&Statistics>) -> Json {
    let statistics = statistics.map(|statistics| {
        json!({
            "min": statistics.min(),
            "max": statistics.max(),
            "mean": statistics.mean(),
            "samples": statistics.sample_count(),
            "nan": statistics.nan_count(),
            "infinite": statistics.infinity_count(),
        })
    });
    json!({
        "name": text(channel.name()),
        "group": text(&channel.group()),
        "type": channel.sample_type().to_string(),
        "sampling": channel.sampling(),
        "linear": channel.is_linear(),
        "role": meaning.role().to_string(),
        "view": meaning.view().map(text),
        "colour_space": meaning.colour_space().map(ToString::to_string),
        "stats": statistics,
    })
}

fn part(PartFacts { index, header, size, statistics }: &PartFacts) -> Json {
    let channels = header.channels().iter().enumerate().map(|(at, info)| {
        channel(info, &header.meanings()[at], statistics.as_ref().map(|all| &all[at]))
    });
    let attributes = header.attributes().map(|attribute| {
        json!({
            "name": text(attribute.name()),
            "type": text(attribute.type_name()),
            "bytes": attribute.as_bytes().len(),
            "value": value(&attribute.value()),
        })
    });
    json!({
        "index": index,
        "name": header.name().as_ref().map(text),
        "deep": header.is_deep(),
        "data_window": rect(header.data_window()),
        "display_window": rect(header.display_window()),
        "compression": header.compression().to_string(),
        "line_order": value(&Value::LineOrder(header.line_order())),
        "tiles": header.tiles().map(|tiles| value(&Value::Tiles(tiles))),
        "levels": header.levels().len(),
        "stored_bytes": size.as_ref().ok().map(|size| size.stored),
        "raw_bytes": size.as_ref().ok().map(|size| size.raw),
        "channels": channels.collect::<Json>(),
        "attributes": attributes.collect::<Json>(),
    })
}

/// The line for a file that could be read.
pub fn file(path: &Path, parts: &[PartFacts], warnings: impl Iterator<Item = String>) -> String {
    let parts: Json = parts.iter().map(part).collect();
    let warnings: Json = warnings.collect();
    line(&json!({ "file": text(&printable(path)), "parts": parts, "warnings": warnings }))
}

/// The line for a file that could not be read.
pub fn failure(path: &Path, message: &str) -> String {
    line(&json!({ "file": text(&printable(path)), "error": message }))
}

/// The line of `check`. Each problem is a word for programs and a sentence for people.
pub fn verdict(path: &Path, frame: Option<i32>, problems: &[(&str, String)]) -> String {
    let (words, details): (Vec<_>, Vec<_>) = problems.iter().cloned().unzip();
    line(
        &json!({ "file": text(&printable(path)), "frame": frame, "problems": words, "details": details }),
    )
}

/// The line of `diff`, for files that could be compared or not.
pub fn comparison(paths: [&Path; 2], outcome: Result<(&Comparison, bool), String>) -> String {
    let files = paths.map(|path| text(&printable(path)));
    let (found, are_equal) = match outcome {
        Ok(outcome) => outcome,
        Err(message) => return line(&json!({ "files": files, "error": message })),
    };
    let channels = found.channels.iter().map(|channel| {
        json!({
            "part": channel.part,
            "name": text(&channel.name),
            "max": number(channel.max),
            "rms": number(channel.rms),
            "psnr": number(channel.psnr()),
            "differing": channel.differing,
            "samples": channel.samples,
        })
    });
    line(&json!({
        "files": files,
        "equal": are_equal,
        "differing_share": found.differing_share,
        "colour_psnr": found.colour_psnr.map(number),
        "mismatches": found.mismatches,
        "attributes": found.attributes,
        "storage": found.storage,
        "channels": channels.collect::<Json>(),
    }))
}
