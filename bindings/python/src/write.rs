//! Writing arrays.

use exrkit::{
    ChannelData, ChannelInfo, Header, Layer, Layout, Level, Rect, Result, Warning, WriteOptions,
    Writer,
};
use pyo3::prelude::*;

use crate::arrays::{Readable, Samples, Strides, layout_of, with_any_type};
use crate::attributes::{Change, Setting};
use crate::call::Call;
use crate::error::{OrRaise, warn_of_all};
use crate::file_object::Output;
use crate::storage::{Codec, Tiling, changes};
use crate::values::{DType, Name, Region, rect_of};

/// A part as Python gives it.
#[derive(FromPyObject)]
pub struct NewPart<'py> {
    data_window: Region,
    display_window: Region,
    /// Each with the names of its channels.
    arrays: Vec<(Vec<Name>, Readable<'py>, Strides)>,
    /// The type that floats are stored in, if not their own.
    dtype: Option<DType>,
    codec: Codec,
    tiling: Tiling,
    attributes: Vec<Setting>,
}

/// A part that can be written without the interpreter.
struct ReadyPart<'a> {
    /// With the types of the arrays.
    header: Header,
    dtype: Option<DType>,
    arrays: Vec<(&'a [Name], Samples<'a>, Layout)>,
}

impl NewPart<'_> {
    fn ready(&self, py: Python) -> PyResult<ReadyPart<'_>> {
        let mut arrays = Vec::new();
        let mut channels = Vec::new();
        for (names, array, strides) in &self.arrays {
            let samples = array.samples()?;
            channels.extend(
                names.iter().map(|Name(name)| ChannelInfo::new(name, samples.sample_type())),
            );
            arrays.push((&names[..], samples, layout_of(*strides)));
        }
        let header = self.header(channels, &changes(py, &self.attributes)?).or_raise()?;
        Ok(ReadyPart { header, dtype: self.dtype, arrays })
    }

    fn header(&self, channels: Vec<ChannelInfo>, changes: &[Change]) -> Result<Header> {
        let mut header = Header::new(rect_of(self.data_window), channels)?;
        header.set_display_window(rect_of(self.display_window))?;
        changes.iter().try_for_each(|change| change.apply(&mut header))?;
        self.tiling.apply(&mut header)?;
        header.set_compression(self.codec.compression()?)?;
        self.codec.level.map_or(Ok(()), |level| header.set_compression_level(level))?;
        Ok(header)
    }
}

impl ReadyPart<'_> {
    fn stored_header(&self) -> Header {
        self.dtype.map_or(self.header.clone(), |DType(stored)| self.header.with_sample_type(stored))
    }

    fn rect(&self) -> Rect {
        self.header.data_window()
    }

    fn write(&self, writer: &mut Writer, index: usize) -> Result<()> {
        let Some(tiles) = self.header.tiles().filter(|_| self.header.levels().len() > 1) else {
            let arrays = self.arrays.iter().map(|&(names, samples, layout)| {
                with_any_type!(Samples, samples, |samples| ChannelData::new(names, samples, layout))
            });
            writer.switch_to(index, Level::FULL)?;
            return writer.write_channels(self.rect(), arrays);
        };
        let mut layer = self.to_layer()?;
        layer.generate_levels(tiles)?;
        self.header.levels().try_for_each(|(level, _)| {
            writer.switch_to(index, level)?;
            writer.write_layer(&layer.level(level)?)
        })
    }

    /// A copy with all attributes, since those tell which channels are ids and what lies beyond the edges.
    fn to_layer(&self) -> Result<Layer> {
        let mut channels = Vec::new();
        for &(names, samples, layout) in &self.arrays {
            let layer = with_any_type!(Samples, samples, |samples| Layer::from_pixels(
                self.rect(),
                names,
                samples,
                layout
            ));
            channels.extend(layer?.into_channels());
        }
        let mut layer = Layer::new(self.rect(), channels)?;
        *layer.header_mut() = self.header.clone();
        Ok(layer)
    }
}

fn write_parts(
    target: &Output,
    parts: &[ReadyPart],
    options: &WriteOptions,
) -> Result<Vec<Warning>> {
    let headers = parts.iter().map(ReadyPart::stored_header);
    let mut writer = Writer::create_with(target.sink(), headers, options)?;
    parts.iter().enumerate().try_for_each(|(index, part)| part.write(&mut writer, index))?;
    writer.finish()
}

#[pyfunction]
pub fn write(
    py: Python,
    target: Output,
    parts: Vec<NewPart>,
    clamp: bool,
    threads: Option<usize>,
) -> PyResult<()> {
    let parts = parts.iter().map(|part| part.ready(py)).collect::<PyResult<Vec<_>>>()?;
    let samples =
        parts.iter().map(|part| part.rect().area().saturating_mul(part.header.channels().len()));
    let call = Call::new(py, threads)?.of_samples(samples.fold(0, usize::saturating_add));
    let options = WriteOptions::new().clamp(clamp).progress(call.progress());
    warn_of_all(py, call.run(py, || write_parts(&target, &parts, &options))?)
}
