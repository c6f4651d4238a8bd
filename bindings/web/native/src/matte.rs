//! Cryptomatte: the objects in a pixel, and their mattes.

use exrkit::{Cryptomatte, Layout, Matte, Rewrite};
use js_sys::{Array, Float32Array};
use wasm_bindgen::prelude::*;

use crate::call::{Call, Failure, Result};
use crate::names::{stored, to_string};
use crate::source::File;
use crate::values::{object, region_of};

/// The sets that a name stands for, or all sets. There is at least one.
fn sets(plan: &Rewrite, wanted: Option<String>) -> Result<Vec<Cryptomatte>> {
    let sets = plan.cryptomattes();
    if sets.is_empty() {
        return Err(Failure::argument("the file has no Cryptomatte set".into()));
    }
    let Some(wanted) = wanted else { return Ok(sets) };
    Ok(Cryptomatte::find(&sets, stored(&wanted, sets.iter().map(|set| set.name().clone())))?)
}

#[wasm_bindgen(js_name = objectsAt)]
pub fn objects_at(file: &File, set: Option<String>, x: i32, y: i32, call: &Call) -> Result<Array> {
    file.run(call, |reader| {
        let plan = Rewrite::new(reader);
        let found = Array::new();
        for set in sets(&plan, set)? {
            for each in plan.objects_at(&set, x, y)? {
                found.push(&object! {
                    name: each.name.as_ref().map(to_string),
                    id: each.id,
                    coverage: each.coverage,
                    view: each.view.as_ref().map(to_string),
                    cryptomatte: to_string(set.name()),
                });
            }
        }
        Ok(found)
    })
}

/// It is for some `names` or, if there are none, for some `ids` of the one set.
#[wasm_bindgen]
pub fn matte(
    file: &File,
    set: Option<String>,
    names: Vec<String>,
    ids: Vec<u32>,
    view: Option<String>,
    call: &Call,
) -> Result<JsValue> {
    file.run(call, |reader| {
        let mut plan = Rewrite::new(reader);
        let sets = sets(&plan, set)?;
        let matte = match names.is_empty() {
            true => Matte::of_ids(&sets[0], ids),
            false => Matte::find(&sets, names)?,
        };
        plan.matte(&match view {
            Some(view) => matte.view(view),
            None => matte,
        })?;
        // Of several views, the default one has the plain name.
        let image = plan.read_image()?;
        let alpha = image.layer(0)?.view().with_channels(["A"])?;
        let mut coverage = vec![0.0f32; alpha.rect().area()];
        alpha.read_into(&mut coverage, Layout::Interleaved)?;
        Ok(object! { rect: region_of(alpha.rect()), data: Float32Array::from(&coverage[..]) })
    })
}
