//! numpy's memory as slices.
//!
//! The library takes a slice and strides. So the package hands over an array as a flat view from its lowest address
//! to its highest, with the strides of a row, a pixel and a channel in samples. The library leaves alone whatever
//! lies between the samples, so threads may fill views that interleave, such as two halves of one picture.

use exrkit::{Channel, Layout, SampleType, f16};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::error::OrRaise;

pub type Strides = (isize, isize, isize);

pub fn layout_of((row, pixel, channel): Strides) -> Layout {
    Layout::SignedStrides { pixel, row, channel }
}

#[derive(FromPyObject)]
pub enum Readable<'py> {
    F16(PyReadonlyArray1<'py, f16>),
    F32(PyReadonlyArray1<'py, f32>),
    U32(PyReadonlyArray1<'py, u32>),
}

#[derive(FromPyObject)]
pub enum Writable<'py> {
    F16(PyReadwriteArray1<'py, f16>),
    F32(PyReadwriteArray1<'py, f32>),
    U32(PyReadwriteArray1<'py, u32>),
}

/// The samples of a [`Readable`], which other threads can use without the interpreter.
#[derive(Clone, Copy)]
pub enum Samples<'a> {
    F16(&'a [f16]),
    F32(&'a [f32]),
    U32(&'a [u32]),
}

/// Evaluates an expression for whichever type an array of one of the three enums has.
macro_rules! with_any_type {
    ($enum:ident, $value:expr, |$samples:ident| $body:expr) => {
        match $value {
            $enum::F16($samples) => $body,
            $enum::F32($samples) => $body,
            $enum::U32($samples) => $body,
        }
    };
}
pub(crate) use with_any_type;

impl Readable<'_> {
    pub fn samples(&self) -> PyResult<Samples<'_>> {
        Ok(match self {
            Self::F16(array) => Samples::F16(array.as_slice()?),
            Self::F32(array) => Samples::F32(array.as_slice()?),
            Self::U32(array) => Samples::U32(array.as_slice()?),
        })
    }
}

impl Samples<'_> {
    pub fn sample_type(self) -> SampleType {
        match self {
            Self::F16(_) => SampleType::F16,
            Self::F32(_) => SampleType::F32,
            Self::U32(_) => SampleType::U32,
        }
    }
}

/// A flat array that takes over a channel's memory.
pub fn array_of(py: Python<'_>, channel: Channel) -> PyResult<Bound<'_, PyAny>> {
    Ok(match channel.sample_type() {
        SampleType::F16 => PyArray1::<f16>::from_vec(py, channel.into_vec().or_raise()?).into_any(),
        SampleType::F32 => PyArray1::<f32>::from_vec(py, channel.into_vec().or_raise()?).into_any(),
        _ => PyArray1::<u32>::from_vec(py, channel.into_vec().or_raise()?).into_any(),
    })
}
