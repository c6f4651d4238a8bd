//! A file whose bytes lie in JavaScript's memory. Chunks are copied into the module as they are decoded.

use std::io;

use exrkit::{Limits, ReadAt, ReadOptions, Reader, Result, Scratch, Source};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::call::Call;

#[wasm_bindgen]
extern "C" {
    pub type File;

    #[wasm_bindgen(method, getter)]
    fn bytes(this: &File) -> Uint8Array;

    #[wasm_bindgen(method, getter)]
    fn recover(this: &File) -> bool;

    #[wasm_bindgen(method)]
    fn limit(this: &File, name: &str) -> f64;
}

struct Bytes(Uint8Array);

impl ReadAt for Bytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.length().into())
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        let start = position as u32;
        self.0.subarray(start, start + buffer.len() as u32).copy_to(buffer);
        Ok(())
    }
}

impl File {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for (name, limit) in [
            ("headerBytes", &mut limits.header_bytes),
            ("attributeBytes", &mut limits.attribute_bytes),
            ("parts", &mut limits.parts),
            ("channels", &mut limits.channels),
            ("dimension", &mut limits.dimension),
            ("deepSamples", &mut limits.deep_samples),
            ("memory", &mut limits.memory),
            ("pixels", &mut limits.pixels),
            ("outputBytes", &mut limits.output_bytes),
        ] {
            *limit = self.limit(name) as u64;
        }
        limits
    }

    /// The library bounds the sides of a part, but not of a region, whose every band takes time.
    #[cfg(feature = "read")]
    pub fn check_sides(&self, rect: exrkit::Rect) -> crate::call::Result<()> {
        let (side, limit) = (rect.width().max(rect.height()) as u64, self.limits().dimension);
        let message = format!("too large: {side} pixels on a side, but the limit is {limit}");
        if side <= limit { Ok(()) } else { Err(crate::call::Failure { kind: "limit", message }) }
    }

    pub fn open(&self) -> Result<Reader<'static>> {
        let options = ReadOptions::new()
            .limits(self.limits())
            .recover(self.recover())
            .scratch(Scratch::new());
        Reader::open_with(Source::positioned(Bytes(self.bytes())), &options)
    }

    /// Does a job on a file that has been opened before, and tells only the warnings of that job.
    pub fn run<T>(
        &self,
        call: &Call,
        job: impl FnOnce(&Reader) -> crate::call::Result<T>,
    ) -> crate::call::Result<T> {
        let reader = self.open()?;
        reader.take_warnings();
        let result = job(&reader)?;
        call.warn_of_all(reader.take_warnings());
        Ok(result)
    }
}
