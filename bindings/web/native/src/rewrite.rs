//! A new file from an open one, which keeps all that is not asked to change.

use exrkit::{CropWindow, Reader, Rect, Rewrite};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::call::{Call, Result};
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
    fn parts<'r>(&self, reader: &'r Reader) -> Result<Rewrite<'r>> {
        let whole = Rewrite::new(reader);
        Ok(match names::part(reader, &self.part())? {
            Some(index) => whole.part(index)?,
            None => whole,
        })
    }

    fn plan<'r>(&self, reader: &'r Reader) -> Result<Rewrite<'r>> {
        let mut plan = self.parts(reader)?;
        let patterns = names::channels(reader, &self.channels());
        if !patterns.is_empty() {
            plan.select(patterns)?;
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
fn crop(plan: &mut Rewrite, rect: Rect) -> exrkit::Result<()> {
    let windows: Vec<_> = plan.headers().map(|header| header.data_window()).collect();
    windows.into_iter().enumerate().try_for_each(|(index, window)| {
        // If it has nothing, the library says so.
        plan.edit_parts([index], |part| part.crop(window.intersection(rect).unwrap_or(rect)))
    })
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
            crop(&mut plan, region.rect())?;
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
