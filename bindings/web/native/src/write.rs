//! Writing an array as a file.

use exrkit::{
    ChannelData, ChannelInfo, Compression, Header, SampleType, Value, WriteOptions, Writer, f16,
};
use js_sys::{Float32Array, Uint8Array, Uint16Array, Uint32Array};
use wasm_bindgen::prelude::*;

use crate::call::{Call, Result};
use crate::values::{Region, layout_of, sample_type_named};

#[wasm_bindgen]
extern "C" {
    /// How a file is to be stored.
    pub type Storage;

    #[wasm_bindgen(method, getter)]
    fn compression(this: &Storage) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn level(this: &Storage) -> Option<f32>;

    /// The type that floats are stored in, if not their own.
    #[wasm_bindgen(method, getter, js_name = type)]
    fn sample_type(this: &Storage) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn clamp(this: &Storage) -> bool;

    #[wasm_bindgen(method, getter, js_name = displayWindow)]
    fn display_window(this: &Storage) -> Option<Region>;

    #[wasm_bindgen(method, getter)]
    fn attributes(this: &Storage) -> Vec<Setting>;

    /// An attribute. It has one of `text`, `texts` and `bytes`, or none if it is to be removed.
    type Setting;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Setting) -> String;

    #[wasm_bindgen(method, getter, js_name = type)]
    fn type_name(this: &Setting) -> String;

    /// Whether the type is only what the value looks like.
    #[wasm_bindgen(method, getter, js_name = isGuessed)]
    fn is_guessed(this: &Setting) -> bool;

    #[wasm_bindgen(method, getter)]
    fn text(this: &Setting) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn texts(this: &Setting) -> Option<Vec<String>>;

    #[wasm_bindgen(method, getter)]
    fn bytes(this: &Setting) -> Option<Vec<u8>>;
}

impl Setting {
    fn value(&self) -> exrkit::Result<Option<Value>> {
        let (name, type_name) = (self.name(), self.type_name());
        Ok(match (self.text(), self.texts()) {
            // The standard's type comes before a guess. An attribute without one parses as a string.
            (Some(text), _) if self.is_guessed() => match Value::parse(&name, None, &text)? {
                Value::Text(_) => Some(Value::parse(&name, Some(&type_name), &text)?),
                standard => Some(standard),
            },
            (Some(text), _) => Some(Value::parse(&name, Some(&type_name), &text)?),
            (_, Some(texts)) => Some(Value::Texts(texts.into_iter().map(Into::into).collect())),
            _ => self
                .bytes()
                .map(|bytes| Value::Opaque { type_name: type_name.into(), bytes: bytes.into() }),
        })
    }
}

impl Storage {
    pub fn codec(&self) -> exrkit::Result<Option<(Compression, Option<f32>)>> {
        self.compression().map(|name| Ok((name.parse()?, self.level()))).transpose()
    }

    /// Sets all but the codec.
    pub fn edit(&self, header: &mut Header) -> exrkit::Result<()> {
        for setting in self.attributes() {
            match setting.value()? {
                Some(value) => header.set(setting.name(), value)?,
                None => drop(header.remove(setting.name())?),
            }
        }
        if let Some(window) = self.display_window() {
            header.set_display_window(window.rect())?;
        }
        // The attributes tell which channels are ids, and those keep their type.
        if let Some(name) = self.sample_type() {
            *header = header.with_sample_type(sample_type_named(&name));
        }
        Ok(())
    }

    pub fn options(&self, call: &Call) -> WriteOptions {
        WriteOptions::new().clamp(self.clamp()).progress(call.on_progress())
    }
}

/// `data` has a sample of each of the channels for each pixel.
#[wasm_bindgen]
pub fn write(
    region: &Region,
    channels: Vec<String>,
    data: &JsValue,
    bottom_up: bool,
    storage: &Storage,
    call: &Call,
) -> Result<Uint8Array> {
    let rect = region.rect();
    let layout = layout_of(rect.width(), channels.len(), bottom_up);
    let write_samples = |sample_type, samples: ChannelData| {
        let infos = channels.iter().map(|name| ChannelInfo::new(name, sample_type));
        let mut header = Header::new(rect, infos)?;
        storage.edit(&mut header)?;
        if let Some((compression, level)) = storage.codec()? {
            header.set_compression(compression)?;
            level.map_or(Ok(()), |level| header.set_compression_level(level))?;
        }

        let mut bytes = Vec::new();
        let mut writer = Writer::create_with(&mut bytes, [header], &storage.options(call))?;
        writer.write_channels(rect, [samples])?;
        call.warn_of_all(writer.finish()?);
        Ok(Uint8Array::from(&bytes[..]))
    };
    if let Some(floats) = data.dyn_ref::<Float32Array>() {
        write_samples(SampleType::F32, ChannelData::new(&channels, &floats.to_vec(), layout))
    } else if let Some(integers) = data.dyn_ref::<Uint32Array>() {
        write_samples(SampleType::U32, ChannelData::new(&channels, &integers.to_vec(), layout))
    } else {
        let bits = data.unchecked_ref::<Uint16Array>().to_vec();
        let halves: &[f16] = bytemuck::cast_slice(&bits);
        write_samples(SampleType::F16, ChannelData::new(&channels, halves, layout))
    }
}
