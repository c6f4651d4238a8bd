//! What a call tells JavaScript on its way: progress, warnings and errors.

use std::fmt::Display;
use std::ops::ControlFlow;

use exrkit::{Error, ErrorKind, Warning};
use wasm_bindgen::prelude::*;

use crate::values::object;

#[wasm_bindgen]
extern "C" {
    /// If a method throws, the exception passes through the module, which JavaScript then replaces.
    #[derive(Clone)]
    pub type Call;

    #[wasm_bindgen(method)]
    pub fn progress(this: &Call, fraction: f64);

    #[wasm_bindgen(method)]
    pub fn warn(this: &Call, message: &str);
}

impl Call {
    pub fn warn_of_all(&self, warnings: Vec<Warning>) {
        warnings.iter().for_each(|warning| self.warn(&in_javascripts_words(warning)));
    }

    /// For the library's options.
    pub fn on_progress(&self) -> impl Fn(f64) -> ControlFlow<()> + use<> {
        let call = self.clone();
        move |fraction| {
            call.progress(fraction);
            ControlFlow::Continue(())
        }
    }
}

/// The library's advice names the flags of the command.
fn in_javascripts_words(message: &dyn Display) -> String {
    const OPTIONS: [(&str, &str); 3] = [
        ("(--recover)", "(recover: true)"),
        ("(--clamp)", "(clamp: true)"),
        ("(--compression, or `set_compression`)", "(compression: ...)"),
    ];
    OPTIONS.iter().fold(message.to_string(), |text, (flag, option)| text.replace(flag, option))
}

/// What becomes an `ExrError`.
pub struct Failure {
    pub kind: &'static str,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    /// A mistake of the caller's that the library does not get to see.
    #[cfg(feature = "edit")]
    pub fn argument(message: String) -> Self {
        Self { kind: "argument", message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::Limit => "limit",
            ErrorKind::Argument => "argument",
            _ => "invalid",
        };
        Self { kind, message: in_javascripts_words(&error) }
    }
}

impl From<Failure> for JsValue {
    fn from(Failure { kind, message }: Failure) -> Self {
        object! { exrKind: kind, message: message }
    }
}
