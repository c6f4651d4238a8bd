//! A new file from an open one, which keeps all that is not asked to change.

use exrkit::{CropWindow, Reader, Rect, Rewrite, Text};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::call::{Call, Failure, Result};
use crate::names;
use crate::source::File;
use crate::values::{Region, region_of};
use crate::write::Storage;

#[wasm_bindgen]
extern "C" {
    /// Some channels of one part, or of all.
    pub type Choice;

    #[wasm_bindgen(method, getter)]
    fn part(this: &Choice) -> JsValue;

    /// Patterns. None stands for all channels.
    #[wasm_bindgen(method, getter)]
    fn channels(this: &Choice) -> Vec<String>;
}

impl Choice {
    fn plan<'r>(&self, reader: &'r Reader) -> Result<Rewrite<'r>> {
        let mut plan = Rewrite::new(reader);
        if let Some(index) = names::part(reader, &self.part())? {
            plan = plan.part(index)?;
        }
        let patterns = names::channels(reader, &self.channels());
        if patterns.is_empty() {
            return Ok(plan);
        }
        plan.select(&patterns)?;

        // As a pattern, the name of a channel can stand for others too: `a*` for `ab`, or `glow` for `glow.R`.
        let is_channel = |name: &Text| plan.headers().all(|header| header.meaning(name).is_ok());
        if patterns.iter().all(is_channel) {
            plan.edit_headers(|header| {
                let named = header.channels().iter().filter(|info| patterns.contains(info.name()));
                header.with_channels(named.cloned()).map(|fewer| *header = fewer)
            })?;
        }
        Ok(plan)
    }
}

#[wasm_bindgen(js_name = nonzeroBounds)]
pub fn nonzero_bounds(file: &File, choice: &Choice, call: &Call) -> Result<JsValue> {
    file.run(call, |reader| {
        let bounds = choice.plan(reader)?.auto_crop(&[], CropWindow::PerPart)?;
        Ok(bounds.map(region_of).into())
    })
}

/// Cuts each part to what it has of the rectangle.
fn crop(plan: &mut Rewrite, rect: Rect, call: &Call) -> Result<()> {
    let headers: Vec<_> = plan.headers().cloned().collect();
    for (index, header) in headers.iter().enumerate() {
        let window = header.data_window();
        let inside = window.intersection(rect).ok_or_else(|| {
            Failure::argument(format!(
                "the crop {rect} misses part {index}, whose data window is {window}"
            ))
        })?;
        plan.edit_parts([index], |part| part.crop(inside))?;
    }
    for (index, (before, after)) in headers.iter().zip(plan.headers()).enumerate() {
        let names = before.attributes().map(|attribute| attribute.name().clone());
        let dropped = names.filter(|name| after.get(name).is_none());
        let lost: Vec<_> = dropped.map(|name| format!("the attribute {name}")).collect();
        if !lost.is_empty() {
            call.warn(&format!(
                "part {index} loses {}, which the crop makes untrue",
                lost.join(" and ")
            ));
        }
    }
    Ok(())
}

#[wasm_bindgen]
pub fn rewrite(
    file: &File,
    choices: Vec<Choice>,
    region: Option<Region>,
    storage: &Storage,
    call: &Call,
) -> Result<Uint8Array> {
    file.run(call, |reader| {
        let mut plan = Rewrite::default();
        for choice in choices {
            plan.append(choice.plan(reader)?);
        }
        if let Some(region) = region {
            crop(&mut plan, region.rect(), call)?;
        }
        if let Some((compression, level)) = storage.codec()? {
            for index in plan.set_compression(compression, level)? {
                call.warn(&format!(
                    "part {index} keeps its codec: it is deep, which {compression} cannot hold"
                ));
            }
        }
        plan.edit_headers(|header| storage.edit(header))?;

        let mut bytes = Vec::new();
        call.warn_of_all(plan.write_with(&mut bytes, &storage.options(call))?);
        Ok(Uint8Array::from(&bytes[..]))
    })
}
