//! Small values on their way between Python and the library.

use std::str::FromStr;

use exrkit::{Level, Limits, Rect, SampleType, Text};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::error::{OrRaise, argument_error};

/// `x`, `y`, `width` and `height`.
pub type Region = (i32, i32, usize, usize);

pub fn rect_of((x, y, width, height): Region) -> Rect {
    Rect::new(x, y, width, height)
}

pub fn region_of(rect: Rect) -> Region {
    (rect.x(), rect.y(), rect.width(), rect.height())
}

pub fn level_of((across, down): (usize, usize)) -> Level {
    Level::rip(across, down)
}

/// A name or a string of a file. Bytes that are not UTF-8 are surrogates in Python, as those of file names are.
#[derive(Clone)]
pub struct Name(pub Text);

impl AsRef<[u8]> for Name {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl From<&Text> for Name {
    fn from(text: &Text) -> Self {
        Self(text.clone())
    }
}

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let encoded =
            object.cast::<PyString>()?.call_method1("encode", ("utf-8", "surrogateescape"));
        Ok(Self(encoded.map_err(argument_error)?.cast::<PyBytes>()?.as_bytes().into()))
    }
}

impl<'py> IntoPyObject<'py> for Name {
    type Target = PyString;
    type Output = Bound<'py, PyString>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let bytes = PyBytes::new(py, self.as_ref());
        PyString::from_encoded_object(&bytes, Some(c"utf-8"), Some(c"surrogateescape"))
    }
}

/// Anything that the library parses from text, such as a codec, a filter or a colour space.
pub struct Parsed<T>(pub T);

impl<T: FromStr<Err = exrkit::Error>> FromPyObject<'_, '_> for Parsed<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract::<String>().map_err(argument_error)?.trim().parse().or_raise().map(Self)
    }
}

/// A sample type, which goes by numpy's name for it.
#[derive(Clone, Copy)]
pub struct DType(pub SampleType);

const DTYPES: [(SampleType, &str); 3] =
    [(SampleType::F16, "float16"), (SampleType::F32, "float32"), (SampleType::U32, "uint32")];

impl FromPyObject<'_, '_> for DType {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let name: String = object.extract()?;
        let found = DTYPES.into_iter().find(|(_, known)| *known == name);
        found.map(|(sample_type, _)| Self(sample_type)).ok_or_else(|| argument_error(name))
    }
}

impl DType {
    pub fn name(self) -> &'static str {
        DTYPES.into_iter().find(|(known, _)| *known == self.0).expect("there are three types").1
    }
}

/// Declares the fields of [`Limits`] as the keys of a dictionary, with conversions both ways.
macro_rules! limit_fields {
    ($($field:ident),+) => {
        #[derive(FromPyObject, IntoPyObject)]
        #[pyo3(from_item_all)]
        pub struct LimitFields {
            $($field: u64),+
        }

        impl From<Limits> for LimitFields {
            fn from(limits: Limits) -> Self {
                Self { $($field: limits.$field),+ }
            }
        }

        impl From<LimitFields> for Limits {
            fn from(fields: LimitFields) -> Self {
                let mut limits = Self::default();
                $(limits.$field = fields.$field;)+
                limits
            }
        }
    };
}
limit_fields!(
    memory,
    pixels,
    output_bytes,
    dimension,
    parts,
    channels,
    deep_samples,
    header_bytes,
    attribute_bytes
);

/// The library's default limits, or those for files from strangers.
#[pyfunction]
pub fn limits(untrusted: bool) -> LimitFields {
    if untrusted { Limits::untrusted() } else { Limits::default() }.into()
}
