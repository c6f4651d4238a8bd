//! Decoding into an array of JavaScript's.
//!
//! A module's memory can grow but never shrink, so it holds only a band of rows at a time.

use std::ops::Range;

use exrkit::{
    ChannelStack, Level, Picture, Reader, Rect, Role, SampleOrPixel, SampleType, Scalar, Text, f16,
};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::call::{Call, Result};
use crate::names;
use crate::source::File;
use crate::values::{Region, array, layout_of, region_of, sample_type_named};

/// A band has at least this many rows, which are the four chunks that PIZ and DWAA decode side by side.
const FEWEST_ROWS: usize = 128;

#[wasm_bindgen]
extern "C" {
    pub type Query;

    /// An index among the file's pictures. Without one, `channels` has a name.
    #[wasm_bindgen(method, getter)]
    fn picture(this: &Query) -> Option<usize>;

    #[wasm_bindgen(method, getter)]
    fn channels(this: &Query) -> Vec<String>;

    #[wasm_bindgen(method, getter)]
    fn part(this: &Query) -> JsValue;

    #[wasm_bindgen(method, getter)]
    fn region(this: &Query) -> Option<Region>;

    #[wasm_bindgen(method, getter, js_name = levelX)]
    fn level_x(this: &Query) -> usize;

    #[wasm_bindgen(method, getter, js_name = levelY)]
    fn level_y(this: &Query) -> usize;

    #[wasm_bindgen(method, getter, js_name = type)]
    fn sample_type(this: &Query) -> String;

    #[wasm_bindgen(method, getter, js_name = bottomUp)]
    fn bottom_up(this: &Query) -> bool;

    /// The bytes of an array that has just enough samples.
    #[wasm_bindgen(method)]
    fn target(this: &Query, rect: JsValue, channels: Array) -> Uint8Array;
}

impl Query {
    fn stack<'r>(&self, reader: &'r Reader) -> Result<ChannelStack<'r>> {
        let channels = names::channels(reader, &self.channels());
        let stack = match (self.picture(), names::part(reader, &self.part())?) {
            (Some(index), _) => nth_picture(reader, index).into(),
            (None, Some(part)) => reader.stack_in_part(part, channels)?,
            (None, None) => reader.stack(channels)?,
        };
        let stack = stack.level(Level::rip(self.level_x(), self.level_y()));
        Ok(match self.region() {
            Some(region) => stack.region(region.rect()),
            None => stack,
        })
    }
}

fn nth_picture<'r>(reader: &'r Reader, index: usize) -> Picture<'r> {
    reader.pictures().swap_remove(index)
}

#[wasm_bindgen(js_name = shownRange)]
pub fn shown_range(file: &File, picture: usize, call: &Call) -> Result<Array> {
    file.run(call, |reader| {
        let range = nth_picture(reader, picture).shown_range()?;
        Ok(array([*range.start(), *range.end()]))
    })
}

#[wasm_bindgen]
pub fn read(file: &File, query: &Query, call: &Call) -> Result<()> {
    file.run(call, |reader| {
        let stack = query.stack(reader)?;
        let sample_type = sample_type_named(&query.sample_type());
        stack.buffer_length(sample_type)?;
        let rect = stack.rect()?;
        file.check_sides(rect)?;
        let names = stack.channel_names();
        let reading = Reading {
            target: query.target(region_of(rect), array(names.iter().map(names::to_string))),
            rect,
            names,
            bottom_up: query.bottom_up(),
            reader,
            stack,
            call,
        };
        let stored_types = reading.stored_types(sample_type);
        match sample_type {
            SampleType::F16 => reading.halves(&stored_types),
            SampleType::U32 => reading.bands::<u32>(|_| {}),
            _ => reading.bands::<f32>(|_| {}),
        }
    })
}

struct Reading<'r> {
    reader: &'r Reader<'r>,
    stack: ChannelStack<'r>,
    rect: Rect,
    names: Vec<Text>,
    target: Uint8Array,
    bottom_up: bool,
    call: &'r Call,
}

impl Reading<'_> {
    /// The type of each channel in the file, if it is stored as such. It warns of ids and fractions that `wanted` may change.
    fn stored_types(&self, wanted: SampleType) -> Vec<Option<SampleType>> {
        let channels = self.stack.channel_parts().into_iter().zip(&self.names);
        let types = channels.map(|(part, name)| {
            let header = &self.reader.headers()[part];
            let at = header.channels().binary_search_by(|info| info.name().cmp(name)).ok()?;
            let stored = header.channels()[at].sample_type();
            let is_exact =
                stored == wanted || (stored, wanted) == (SampleType::F16, SampleType::F32);
            if header.meanings()[at].role() == Role::Id && !is_exact {
                let advice = format!("read them as {stored} to keep them all");
                self.call.warn(&format!("{name:?} has ids that {wanted} may change; {advice}"));
            } else if wanted == SampleType::U32 && !is_exact {
                self.call.warn(&format!(
                    "{name:?} is {stored}, and loses its signs and fractions as u32"
                ));
            }
            Some(stored)
        });
        types.collect()
    }

    /// A sun that became infinite would spread through every filter of a texture, so it gets the largest half instead.
    fn halves(&self, stored_types: &[Option<SampleType>]) -> Result<()> {
        let is_narrowed = |stored: &Option<_>| stored.is_some_and(|wide| wide != SampleType::F16);
        let has_narrowed = stored_types.iter().any(is_narrowed);
        let mut clamped = 0;
        self.bands(|halves: &mut [f16]| {
            // Unlike `any`, this vectorises.
            if !has_narrowed || !halves.iter().fold(false, |any, half| any | half.is_infinite()) {
                return;
            }
            for (half, stored) in halves.iter_mut().zip(stored_types.iter().cycle()) {
                if half.is_infinite() && is_narrowed(stored) {
                    *half = f16::MAX.copysign(*half);
                    clamped += 1;
                }
            }
        })?;
        if clamped > 0 {
            self.call.warn(&format!(
                "{clamped} samples are beyond ±65504, the most that f16 holds, and became that"
            ));
        }
        Ok(())
    }

    /// Decodes each band, lets `amend` change it, and copies it to its place.
    fn bands<T>(&self, mut amend: impl FnMut(&mut [T])) -> Result<()>
    where
        T: SampleOrPixel<Sample: Scalar> + bytemuck::Pod,
    {
        let rect = self.rect;
        let row = rect.width() * self.names.len();
        let layout = layout_of(rect.width(), self.names.len(), self.bottom_up);
        let mut samples = Vec::new();
        for rows in self.rows_of_bands(rect) {
            let band = Rect::new(
                rect.x(),
                rect.y().saturating_add_unsigned(rows.start as u32),
                rect.width(),
                rows.len(),
            );
            samples.resize(rows.len() * row, T::zeroed());
            self.stack.clone().region(band).read_into(&mut samples, layout)?;
            amend(&mut samples);

            let first_row = if self.bottom_up { rect.height() - rows.end } else { rows.start };
            let bytes: &[u8] = bytemuck::cast_slice(&samples);
            let start = first_row * row * size_of::<T>();
            self.target.subarray(start as u32, (start + bytes.len()) as u32).copy_from(bytes);
            self.call.progress(rows.end as f64 / rect.height() as f64);
        }
        Ok(())
    }

    /// The rows of each band, counted from the rectangle's top. Bands meet where the tallest chunks do, so that none of
    /// those is decoded twice.
    fn rows_of_bands(&self, rect: Rect) -> impl Iterator<Item = Range<usize>> {
        let chunks = self.stack.channel_parts().into_iter().map(|part| {
            let header = &self.reader.headers()[part];
            let lines = header.compression().lines_per_chunk();
            (header.tiles().map_or(lines, |tiles| tiles.height()), header.data_window().y())
        });
        let (chunk_rows, top) = chunks.max().expect("a stack has a channel");
        let height = FEWEST_ROWS.next_multiple_of(chunk_rows);
        let skipped = (i64::from(rect.y()) - i64::from(top)).rem_euclid(height as i64) as usize;
        (0..rect.height() + skipped).step_by(height).map(move |start| {
            start.saturating_sub(skipped)..rect.height().min(start + height - skipped)
        })
    }
}
