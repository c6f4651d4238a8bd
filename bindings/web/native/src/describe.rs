//! Headers as the objects that an `ExrFile` is made of.

use exrkit::{
    Attribute, ChannelInfo, Chromaticities, ColourSpace, Curve, Header, Meaning, Picture,
    PictureKind, Value,
};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::call::{Call, Result};
use crate::names::to_string;
use crate::source::File;
use crate::values::{array, object, region_of};

#[wasm_bindgen]
pub fn describe(file: &File, call: &Call) -> Result<JsValue> {
    let reader = file.open()?;
    call.warn_of_all(reader.take_warnings());
    let pictures = reader.pictures();
    let main = reader.picture();
    let is_main =
        |other: &Picture| (other.part(), other.channels()) == (main.part(), main.channels());
    Ok(object! {
        parts: array(reader.headers().iter().map(part)),
        pictures: array(pictures.iter().map(picture)),
        mainPicture: pictures.iter().position(is_main),
    })
}

fn part(header: &Header) -> JsValue {
    let levels = header.levels().map(|(level, rect)| {
        object! { level: array([level.x(), level.y()]), dataWindow: region_of(rect) }
    });
    object! {
        name: header.name().as_ref().map(to_string),
        dataWindow: region_of(header.data_window()),
        displayWindow: region_of(header.display_window()),
        channels: array(header.channels().iter().zip(header.meanings()).map(channel)),
        compression: header.compression().to_string(),
        tiles: header.tiles().map(|tiles| object! { width: tiles.width(), height: tiles.height() }),
        levels: array(levels),
        isDeep: header.is_deep(),
        colourSpace: colour_space(&header.colour_space()),
        attributes: array(header.attributes().map(|each| attribute(&each))),
    }
}

fn channel((info, meaning): (&ChannelInfo, &Meaning)) -> JsValue {
    let (across, down) = info.sampling();
    object! {
        name: to_string(info.name()),
        type: info.sample_type().to_string(),
        role: meaning.role().to_string(),
        view: meaning.view().map(to_string),
        sampling: array([across, down]),
        cryptomatte: meaning.cryptomatte_rank().map(|(set, _)| to_string(set)),
    }
}

fn colour_space(space: &ColourSpace) -> JsValue {
    let rows = space.chromaticities().and_then(|own| own.matrix_to(Chromaticities::REC_709));
    let curve = match space.curve() {
        Curve::Linear => JsValue::from("linear"),
        Curve::Srgb => "srgb".into(),
        Curve::Gamma(power) => power.into(),
        _ => "unknown".into(),
    };
    object! { name: space.to_string(), curve: curve, toRec709: rows.map(|rows| array(rows.map(array))) }
}

/// Numbers travel as the library prints them, so that a float of 0.1 arrives as 0.1.
fn attribute(attribute: &Attribute) -> JsValue {
    let content: JsValue = match attribute.value() {
        Value::Text(text) => to_string(&text).into(),
        Value::Texts(texts) => array(texts.iter().map(to_string)).into(),
        Value::Bytes { .. }
        | Value::Channels(_)
        | Value::Thumbnail(_)
        | Value::IdManifest(_)
        | Value::Opaque { .. } => Uint8Array::from(attribute.as_bytes()).into(),
        value => value.to_string().into(),
    };
    object! { name: to_string(attribute.name()), type: to_string(attribute.type_name()), content: content }
}

fn picture(picture: &Picture) -> JsValue {
    let kind = match picture.kind() {
        PictureKind::Colour => "colour",
        PictureKind::LuminanceChroma => "luminance-chroma",
        PictureKind::Grey => "grey",
        PictureKind::Vector => "vector",
        PictureKind::Ids => "ids",
        _ => "data",
    };
    object! {
        name: to_string(&picture.name()),
        part: picture.part(),
        kind: kind,
        channels: array(picture.channels().map(|name| name.map(to_string))),
    }
}
