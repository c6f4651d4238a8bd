//! Names and strings of a file as those of JavaScript, and back.

use exrkit::{Reader, Result, Text};
use wasm_bindgen::prelude::*;

/// Text that is not UTF-8 has its stray bytes escaped, so that different names stay different.
pub fn to_string(text: &Text) -> String {
    text.to_str().map_or_else(|| text.to_string(), str::to_owned)
}

/// The one of some names that [`to_string`] spells so, or else the name as it is given.
pub fn stored(given: &str, mut known: impl Iterator<Item = Text>) -> Text {
    known.find(|name| to_string(name) == given).unwrap_or_else(|| given.into())
}

/// Names of channels or patterns, as the file spells them.
pub fn channels(reader: &Reader, given: &[String]) -> Vec<Text> {
    let infos = reader.headers().iter().flat_map(|header| header.channels());
    let escaped: Vec<_> =
        infos.map(|info| info.name()).filter(|name| name.to_str().is_none()).collect();
    given.iter().map(|name| stored(name, escaped.iter().copied().cloned())).collect()
}

/// The index of a part that is given by its index or its name.
pub fn part(reader: &Reader, key: &JsValue) -> Result<Option<usize>> {
    let Some(name) = key.as_string() else { return Ok(key.as_f64().map(|index| index as usize)) };
    let known = reader.headers().iter().filter_map(|header| header.name());
    reader.find_part(stored(&name, known)).map(Some)
}
