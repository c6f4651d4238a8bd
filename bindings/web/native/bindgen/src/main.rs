//! `exrkit-bindgen MODULE FOLDER NAME` writes `NAME.js` and `NAME_bg.wasm`.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder, name] = &arguments[..] else {
        return Err("usage: exrkit-bindgen MODULE FOLDER NAME".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name(name).no_modules(true)?.omit_default_module_path(true);
    Ok(bindgen.generate(folder)?)
}
