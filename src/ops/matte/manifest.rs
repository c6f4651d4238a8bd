//! The names of a set's objects: a JSON object from names to ids, in the header or in a file beside the image.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use json_event_parser::{JsonEvent, SliceJsonParser, WriterJsonSerializer};

use super::Cryptomatte;
use crate::base::error::{Error, Result, ensure, error};
use crate::base::limits::{Limits, within};
use crate::base::text::Text;

impl Cryptomatte {
    /// The name and the id of each object that the manifest lists, sorted by name. Without one, there are none.
    ///
    /// # Errors
    /// If the manifest is not a JSON object of ids in hexadecimal.
    pub fn objects(&self) -> Result<Vec<(Text, u32)>> {
        let Some(json) = self.manifest.as_ref().map(Text::as_bytes) else { return Ok(Vec::new()) };
        let objects = parse(json).map_err(|cause| {
            let (set, cause) = (&self.name, Text::from(cause));
            error!(
                Invalid,
                "the manifest of {set:?} must be a JSON object from names to ids: {cause:.200}"
            )
        })?;
        Ok(objects.into_iter().collect())
    }

    /// Takes its manifest from the file that the header names beside the image at this path, unless it has one already or
    /// names none.
    ///
    /// # Errors
    /// If the sidecar is not a file inside the image's folder, also by way of a link; if it cannot be read; or if it
    /// is larger than an attribute may be.
    pub fn read_sidecar(&mut self, image: impl AsRef<Path>, limits: &Limits) -> Result<()> {
        let Some(name) = self.sidecar.as_ref().filter(|_| self.manifest.is_none()) else {
            return Ok(());
        };
        let manifest = read_beside(image.as_ref(), name, limits);
        self.manifest =
            Some(manifest.map_err(|error| error.at(format_args!("the sidecar {name:?}")))?.into());
        Ok(())
    }
}

/// The error is the cause, in words.
fn parse(json: &[u8]) -> Result<BTreeMap<Text, u32>, String> {
    let mut objects = BTreeMap::new();
    let mut name = None;
    for (nth, event) in SliceJsonParser::new(json).enumerate() {
        match (event.map_err(|error| error.to_string())?, name.take()) {
            (JsonEvent::StartObject, _) if nth == 0 => {}
            (JsonEvent::EndObject, _) => {}
            (JsonEvent::ObjectKey(key), _) => name = Some(key),
            (JsonEvent::String(id), Some(name)) => {
                let bits = u32::from_str_radix(id.trim(), 16);
                let bits =
                    bits.map_err(|_| format!("{name} has the id {id}, not 8 hexadecimal digits"))?;
                objects.insert(Text::from(&*name), bits);
            }
            (_, Some(name)) => return Err(format!("the id of {name} is no string")),
            (_, None) => return Err("it is no object".into()),
        }
    }
    Ok(objects)
}

pub(super) fn to_json(ids: &BTreeMap<String, u32>) -> Result<Text> {
    let mut json = WriterJsonSerializer::new(Vec::new());
    json.serialize_event(JsonEvent::StartObject)?;
    for (name, id) in ids {
        json.serialize_event(JsonEvent::ObjectKey(name.into()))?;
        json.serialize_event(JsonEvent::String(format!("{id:08x}").into()))?;
    }
    json.serialize_event(JsonEvent::EndObject)?;
    Ok(json.finish()?.into())
}

fn read_beside(image: &Path, name: &Text, limits: &Limits) -> Result<Vec<u8>> {
    let outside =
        || error!(Invalid, "it must be a relative path to a file inside the image's folder");
    // A renderer on Windows may have written the path.
    let relative = name.to_str().ok_or_else(outside)?.replace('\\', "/");
    // This comes before any look at the disk, whose errors would tell what exists elsewhere.
    let descends = |step| matches!(step, Component::Normal(_) | Component::CurDir);
    if !Path::new(&relative).components().all(descends) {
        return Err(outside());
    }
    let folder = image.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let folder = folder.canonicalize()?;
    let path = folder.join(relative).canonicalize()?;
    if !path.starts_with(&folder) {
        return Err(outside());
    }
    let metadata = path.metadata()?;
    // Opening a pipe would wait for a writer.
    ensure!(metadata.is_file(), Invalid, "it is not a plain file");
    within(metadata.len(), limits.attribute_bytes, "bytes in a manifest")?;
    std::fs::read(path).map_err(Error::from)
}
