//! The values of `attr --set` and `--timecode-start`.

use exrkit::{ErrorKind, TimeCode, Value};

use super::start;
use crate::error::Result;
use crate::sequence::frames::Start;

/// Types that people mistype.
const LONG_TYPES: [&str; 7] =
    ["float", "double", "string", "stringvector", "floatvector", "rational", "timecode"];

/// Types in other letters, those that cannot be given as text, and those that people expect there to be. A slip in
/// one of these is too often a real word, as `tint` and `test` are.
const OTHER_TYPES: &str = "int itn v2i v2f v3f box2i m44f keycode chlist compression lineorder tiledesc preview bytes \
    idmanifest integer str text bool boolean half f16 f32 f64 i32 u32";

/// `NAME=VALUE` or `NAME:TYPE=VALUE`. What follows a colon is part of the name, unless it is a type or nearly one.
pub fn attribute(text: &str) -> Result<(String, Value)> {
    let (target, value) = text.split_once('=').ok_or("expected NAME=VALUE or NAME:TYPE=VALUE")?;
    let Some((name, last_word)) = target.rsplit_once(':') else {
        return typed(target, None, value);
    };
    let last_word = last_word.trim();
    match Value::parse(name.trim(), Some(last_word), value) {
        Err(error) if error.kind() == ErrorKind::Unsupported && resembles_a_type(last_word) => {
            Err(format!(
                "{error}. If the colon is part of the name, add a type: {}:string={value}",
                target.trim()
            )
            .into())
        }
        Err(error) if error.kind() == ErrorKind::Unsupported => typed(target, None, value),
        _ => typed(name, Some(last_word), value),
    }
}

fn resembles_a_type(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word.is_empty()
        || LONG_TYPES.iter().any(|name| strsim::osa_distance(&word, name) <= 1)
        || OTHER_TYPES.split(' ').any(|name| word == name)
}

fn typed(name: &str, type_name: Option<&str>, value: &str) -> Result<(String, Value)> {
    let name = super::name(name)?;
    if ["compression", "tiles", "channels"].contains(&name.as_str()) {
        return Err(
            format!("{name} describes the pixels' layout; see `convert` and `channels`").into()
        );
    }
    let value = Value::parse(&name, type_name, value)?;
    Ok((name, value))
}

pub fn time_code_start(text: &str) -> Result<Start<TimeCode>> {
    start(text, |text| match Value::parse("timeCode", None, text)? {
        Value::TimeCode(code) => Ok(code),
        _ => unreachable!("the attribute has this type"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_starts_a_type_only_before_one() {
        for (text, name, value) in [
            ("oiio:ColorSpace=srgb", "oiio:ColorSpace", Value::from("srgb")),
            ("camera:tint=3", "camera:tint", "3".into()),
            ("a:test=3", "a:test", "3".into()),
            ("a:b:int=3", "a:b", Value::Int(3)),
            ("a:int:string=b:c=d", "a:int", "b:c=d".into()),
        ] {
            assert_eq!(attribute(text).unwrap(), (name.into(), value));
        }
        for text in
            ["take:itn=3", "take:Int=3", "take:integer=3", "gain:flaot=1", "a:preview=1", "a:=1"]
        {
            assert!(attribute(text).unwrap_err().to_string().contains("If the colon"), "{text}");
        }
    }
}
