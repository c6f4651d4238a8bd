//! An open file, and the pixels that are read from it.

use std::path::PathBuf;

use exrkit::{ChannelStack, Limits, ReadOptions, Role, SampleType, Thumbnail};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::{Strides, Writable, array_of, layout_of, with_any_type};
use crate::call::Call;
use crate::error::{OrRaise, warn_of_all};
use crate::file_object::Input;
use crate::matte::{self, MatteQuery, Objects};
use crate::parts::PartFacts;
use crate::query::Query;
use crate::steps::Step;
use crate::values::{DType, LimitFields, Name, Region, level_of, rect_of, region_of};

#[pyclass(frozen, module = "exrkit._native")]
pub struct Reader {
    pub reader: exrkit::Reader<'static>,
    pub limits: Limits,
    /// Where to look for sidecar files, whatever the working directory has become.
    pub absolute_path: Option<PathBuf>,
}

/// What a query would read.
#[derive(IntoPyObject)]
struct Description {
    channels: Vec<Name>,
    parts: Vec<usize>,
    region: Region,
    dtype: &'static str,
    /// The most samples that it can take to read it.
    work: usize,
    /// The index of each channel of ids that is read in another type, and whether they are Cryptomatte's hashes.
    converted_ids: Vec<(usize, bool)>,
}

/// The rectangle, the offsets and the samples of each channel.
type DeepPixels<'py> = (Region, Bound<'py, PyArray1<i64>>, Vec<(Name, Bound<'py, PyAny>)>);

impl Reader {
    /// Does a job on the file, and issues its warnings. Calls on other threads get neither those nor its Ctrl-C.
    fn run<T: Send>(
        &self,
        py: Python,
        call: Call,
        mut job: impl FnMut(&exrkit::Reader) -> exrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let reader = self.reader.for_job(call.progress());
        let result = call.run(py, || job(&reader))?;
        warn_of_all(py, reader.take_warnings()).map(|()| result)
    }

    /// The most samples that it can take to read a stack, since a part's other channels may have to be decoded too.
    fn samples_behind(&self, stack: &ChannelStack) -> exrkit::Result<usize> {
        let mut parts = stack.channel_parts();
        parts.dedup();
        let headers = parts.into_iter().map(|part| &self.reader.headers()[part]);
        let per_pixel = headers
            .map(|header| if header.is_deep() { usize::MAX } else { header.channels().len() });
        Ok(stack.rect()?.area().saturating_mul(per_pixel.fold(0, usize::saturating_add)))
    }

    fn converted_ids(&self, stack: &ChannelStack, sample_type: SampleType) -> Vec<(usize, bool)> {
        let channels = stack.channel_parts().into_iter().zip(stack.channel_names()).enumerate();
        let converted = channels.filter_map(|(nth, (part, name))| {
            let header = &self.reader.headers()[part];
            let at =
                header.channels().binary_search_by(|channel| channel.name().cmp(&name)).ok()?;
            let meaning = &header.meanings()[at];
            let stored = header.channels()[at].sample_type();
            let is_exact = stored == sample_type
                || (stored, sample_type) == (SampleType::F16, SampleType::F32);
            (meaning.role() == Role::Id && !is_exact)
                .then(|| (nth, meaning.cryptomatte_rank().is_some()))
        });
        converted.collect()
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
        let options = ReadOptions::new().limits(limits).recover(recover).keep_stream(true);
        let reader = py.detach(|| exrkit::Reader::open_with(source.into_source(), &options));
        let reader = reader.or_raise()?;
        warn_of_all(py, reader.take_warnings())?;
        Ok(Self { reader, limits, absolute_path })
    }

    fn parts<'py>(&self, py: Python<'py>) -> Vec<PartFacts<'py>> {
        self.reader.headers().iter().map(|header| PartFacts::new(py, header)).collect()
    }

    /// Without a type, it is the stored one. If the caller `allocates`, it fails unless such an array may be made.
    fn describe(
        &self,
        py: Python,
        query: Query,
        dtype: Option<DType>,
        allocates: bool,
    ) -> PyResult<Description> {
        self.run(py, Call::new(py, None)?.of_samples(0), |reader| {
            let stack = query.stack(reader)?;
            let dtype = dtype.map_or_else(|| stack.sample_type().map(DType), Ok)?;
            if allocates {
                stack.buffer_length(dtype.0)?;
            }
            Ok(Description {
                channels: stack.channel_names().into_iter().map(Name).collect(),
                parts: stack.channel_parts(),
                region: region_of(stack.rect()?),
                dtype: dtype.name(),
                work: self.samples_behind(&stack)?,
                converted_ids: self.converted_ids(&stack, dtype.0),
            })
        })
    }

    /// `work` is that of its description.
    fn read_into(
        &self,
        py: Python,
        query: Query,
        mut samples: Writable,
        strides: Strides,
        work: usize,
        threads: Option<usize>,
    ) -> PyResult<()> {
        let call = Call::new(py, threads)?.of_samples(work);
        with_any_type!(Writable, &mut samples, |array| {
            let buffer = array.as_slice_mut()?;
            self.run(py, call, |reader| query.stack(reader)?.read_into(buffer, layout_of(strides)))
        })
    }

    /// The query must name a part.
    fn read_deep<'py>(
        &self,
        py: Python<'py>,
        query: Query,
        threads: Option<usize>,
    ) -> PyResult<DeepPixels<'py>> {
        let stack = query.stack(&self.reader).or_raise()?;
        let names = stack.channel_names();
        let layer = self.run(py, Call::new(py, threads)?, |reader| {
            let part = reader.part(stack.channel_parts()[0])?.level(level_of(query.level));
            part.region(stack.rect()?).channels(&names).read_deep_layer()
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
        let (rect, coverage) = self.run(py, Call::new(py, threads)?, |reader| {
            matte::read(reader, &matte, region.map(rect_of))
        })?;
        Ok((region_of(rect), array_of(py, coverage)?))
    }

    /// The main picture as a PNG file.
    fn preview(&self, py: Python, longest_side: usize) -> PyResult<Vec<u8>> {
        self.run(py, Call::new(py, None)?, |reader| {
            let picture = reader.picture().preview(longest_side, 0.0)?;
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
