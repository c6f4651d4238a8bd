//! Small values on their way between JavaScript and the library.

use exrkit::{Layout, Rect, SampleType};
use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

/// A plain object, with values that convert to `JsValue`.
macro_rules! object {
    ($($key:ident: $value:expr),+ $(,)?) => {
        $crate::values::object_of(&[$((stringify!($key), JsValue::from($value))),+])
    };
}
pub(crate) use object;

pub fn object_of(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (key, value) in fields {
        Reflect::set(&object, &JsValue::from_str(key), value).expect("a new object takes any key");
    }
    object.into()
}

#[cfg(feature = "read")]
pub fn array(items: impl IntoIterator<Item = impl Into<JsValue>>) -> js_sys::Array {
    items.into_iter().map(Into::into).collect()
}

#[wasm_bindgen]
extern "C" {
    /// The package's `Rect`.
    pub type Region;

    #[wasm_bindgen(method, getter)]
    fn x(this: &Region) -> i32;

    #[wasm_bindgen(method, getter)]
    fn y(this: &Region) -> i32;

    #[wasm_bindgen(method, getter)]
    fn width(this: &Region) -> usize;

    #[wasm_bindgen(method, getter)]
    fn height(this: &Region) -> usize;
}

impl Region {
    pub fn rect(&self) -> Rect {
        Rect::new(self.x(), self.y(), self.width(), self.height())
    }
}

pub fn region_of(rect: Rect) -> JsValue {
    object! { x: rect.x(), y: rect.y(), width: rect.width(), height: rect.height() }
}

pub fn sample_type_named(name: &str) -> SampleType {
    match name {
        "f16" => SampleType::F16,
        "u32" => SampleType::U32,
        _ => SampleType::F32,
    }
}

/// That of the package's `Pixels`.
pub fn layout_of(width: usize, channels: usize, bottom_up: bool) -> Layout {
    match bottom_up {
        true => {
            Layout::Strided { pixel: channels, row: -((width * channels) as isize), channel: 1 }
        }
        false => Layout::Interleaved,
    }
}
