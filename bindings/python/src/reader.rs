//! An open file, and the pixels that are read from it.

use std::path::PathBuf;

use exrkit::{ChannelStack, Limits, ReadOptions, Thumbnail};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::{Strides, Writable, array_of, layout_of, with_any_type};
use crate::call::{Call, Interrupt};
use crate::error::{OrRaise, warn_of_all};
use crate::file_object::Input;
use crate::matte::{self, MatteQuery, Objects};
use crate::parts::PartFacts;
use crate::steps::Step;
use crate::values::{DType, LimitFields, Name, Region, level_of, rect_of, region_of};

#[pyclass(frozen, module = "exrkit._native")]
pub struct Reader {
    pub reader: exrkit::Reader<'static>,
    pub interrupt: Interrupt,
    pub limits: Limits,
    /// Where to look for sidecar files, whatever the working directory has become.
    pub absolute_path: Option<PathBuf>,
}

/// The arguments of `read` that choose pixels.
#[derive(FromPyObject)]
pub struct Query {
    /// None stands for the main picture.
    channels: Vec<Name>,
    part: Option<PartKey>,
    region: Option<Region>,
    level: (usize, usize),
}

#[derive(FromPyObject)]
pub enum PartKey {
    Index(usize),
    Name(Name),
}

/// The rectangle, the offsets and the samples of each channel.
type DeepPixels<'py> = (Region, Bound<'py, PyArray1<i64>>, Vec<(Name, Bound<'py, PyAny>)>);

impl Reader {
    fn stack(&self, query: &Query) -> exrkit::Result<ChannelStack<'_>> {
        let reader = &self.reader;
        let stack = match &query.part {
            None => reader.stack(&query.channels),
            Some(PartKey::Index(index)) => reader.stack_in_part(*index, &query.channels),
            Some(PartKey::Name(name)) => {
                reader.stack_in_part(reader.find_part(name)?, &query.channels)
            }
        };
        let stack = stack?.level(level_of(query.level));
        Ok(match query.region {
            Some(region) => stack.region(rect_of(region)),
            None => stack,
        })
    }

    pub fn call(&self, threads: Option<usize>) -> Call {
        Call::new(threads, [self.interrupt.clone()])
    }

    /// Does a job on the file, and issues the warnings that it has given.
    pub fn run<T: Send>(
        &self,
        py: Python,
        call: Call,
        job: impl FnMut() -> exrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let result = call.run(py, job)?;
        warn_of_all(py, self.reader.take_warnings()).map(|()| result)
    }
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, source: Input, limits: LimitFields, recover: bool) -> PyResult<Self> {
        let absolute_path = match &source {
            Input::Path(path) => std::path::absolute(path).ok(),
            _ => None,
        };
        let limits = Limits::from(limits);
        let interrupt = Interrupt::default();
        let options = ReadOptions::new().limits(limits).recover(recover);
        let options = options.keep_stream(true).progress(interrupt.progress());
        let reader = py.detach(|| exrkit::Reader::open_with(source.into_source(), &options));
        let reader = reader.or_raise()?;
        warn_of_all(py, reader.take_warnings())?;
        Ok(Self { reader, interrupt, limits, absolute_path })
    }

    fn parts<'py>(&self, py: Python<'py>) -> Vec<PartFacts<'py>> {
        self.reader.headers().iter().map(|header| PartFacts::new(py, header)).collect()
    }

    /// The name and the part of each channel, the rectangle, and the type: `dtype`, or else the stored one.
    fn describe(
        &self,
        query: Query,
        dtype: Option<DType>,
    ) -> PyResult<(Vec<Name>, Vec<usize>, Region, &'static str)> {
        let stack = self.stack(&query).or_raise()?;
        let dtype = dtype.map_or_else(|| stack.sample_type().map(DType), Ok).or_raise()?;
        let names = stack.channel_names().into_iter().map(Name).collect();
        Ok((names, stack.channel_parts(), region_of(stack.rect().or_raise()?), dtype.name()))
    }

    /// Fails unless an array of this type may be made for the pixels.
    fn check_allocation(&self, py: Python, query: Query, dtype: DType) -> PyResult<()> {
        py.detach(|| self.stack(&query)?.buffer_length(dtype.0)).or_raise().map(drop)
    }

    fn read_into(
        &self,
        py: Python,
        query: Query,
        mut samples: Writable,
        strides: Strides,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let stack = self.stack(&query).or_raise()?;
        // Other channels of a part may have to be decoded too, and a deep pixel may have any number of samples.
        let headers = stack.channel_parts().into_iter().map(|part| &self.reader.headers()[part]);
        let per_pixel = headers
            .map(|header| if header.is_deep() { usize::MAX } else { header.channels().len() });
        let work = stack
            .rect()
            .or_raise()?
            .area()
            .saturating_mul(per_pixel.fold(0, usize::saturating_add));
        let call = self.call(threads).of_samples(work);
        with_any_type!(Writable, &mut samples, |array| {
            let buffer = array.as_slice_mut()?;
            self.run(py, call, || stack.read_into(buffer, layout_of(strides)))
        })
    }

    /// The query must name a part.
    fn read_deep<'py>(
        &self,
        py: Python<'py>,
        query: Query,
        threads: Option<usize>,
    ) -> PyResult<DeepPixels<'py>> {
        let stack = self.stack(&query).or_raise()?;
        let names = stack.channel_names();
        let layer = self.run(py, self.call(threads), || {
            let part = self.reader.part(stack.channel_parts()[0])?;
            part.level(level_of(query.level))
                .region(stack.rect()?)
                .channels(&names)
                .read_deep_layer()
        })?;
        let region = region_of(layer.rect());
        let offsets = PyArray1::from_iter(py, layer.offsets().iter().map(|&offset| offset as i64));
        let mut channels = layer.into_channels();
        channels.sort_by_cached_key(|channel| names.iter().position(|name| name == channel.name()));
        let arrays =
            channels.into_iter().map(|channel| Ok((channel.name().into(), array_of(py, channel)?)));
        Ok((region, offsets, arrays.collect::<PyResult<_>>()?))
    }

    fn cryptomattes(&self, py: Python) -> PyResult<Vec<(Name, Objects)>> {
        matte::objects(py, self)
    }

    fn matte_step(&self, py: Python, query: MatteQuery) -> PyResult<Step> {
        let matte = query.find(py, self)?;
        Ok(Step::alone(move |plan| plan.matte(&matte)))
    }

    /// The rectangle and the flat samples of a matte.
    fn matte<'py>(
        &self,
        py: Python<'py>,
        query: MatteQuery,
        region: Option<Region>,
        threads: Option<usize>,
    ) -> PyResult<(Region, Bound<'py, PyAny>)> {
        let matte = query.find(py, self)?;
        let (rect, coverage) = self.run(py, self.call(threads), || {
            matte::read(&self.reader, &matte, region.map(rect_of))
        })?;
        Ok((region_of(rect), array_of(py, coverage)?))
    }

    /// The main picture as a PNG file.
    fn preview(&self, py: Python, longest_side: usize) -> PyResult<Vec<u8>> {
        self.run(py, self.call(None), || {
            let picture = self.reader.picture().preview(longest_side, 0.0)?;
            Ok(png_of(&picture).map_err(std::io::Error::from)?)
        })
    }
}

fn png_of(picture: &Thumbnail) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width() as u32, picture.height() as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels().as_flattened())?;
    writer.finish().map(|()| file)
}
