//! Attributes on their way between a header and `exrkit._attributes`.
//!
//! Numbers travel as the library prints and parses them, so that it alone knows their bytes.

use exrkit::{Attribute, Bytes, Header, Text, Value};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::error::{OrRaise, argument_error, warn};
use crate::values::Name;

/// An attribute of a file.
#[derive(IntoPyObject)]
pub struct Found<'py> {
    name: Name,
    type_name: Name,
    /// The value as in the file.
    stored: Bound<'py, PyBytes>,
    content: Content,
}

#[derive(IntoPyObject)]
enum Content {
    /// A string, or how any other value prints.
    Text(Name),
    Texts(Vec<Name>),
    /// The content of the type `bytes`, or all of a value that does not print.
    Bytes(Vec<u8>),
}

impl<'py> Found<'py> {
    pub fn new(py: Python<'py>, attribute: &Attribute) -> Self {
        let content = match attribute.value() {
            Value::Text(text) => Content::Text(Name(text)),
            Value::Texts(texts) => Content::Texts(texts.into_iter().map(Name).collect()),
            Value::Bytes { bytes, .. } => Content::Bytes(bytes.into()),
            Value::Channels(_)
            | Value::Thumbnail(_)
            | Value::IdManifest(_)
            | Value::Opaque { .. } => Content::Bytes(attribute.as_bytes().into()),
            value => Content::Text(Name(value.to_string().into())),
        };
        Self {
            name: attribute.name().into(),
            type_name: attribute.type_name().into(),
            stored: PyBytes::new(py, attribute.as_bytes()),
            content,
        }
    }
}

/// An attribute that is to be set or removed.
#[derive(FromPyObject)]
pub struct Setting {
    name: Name,
    /// `None` removes it.
    value: Option<Given>,
    /// The type's name and the bytes, if the value was read from a file and would not give them back by itself.
    stored: Option<(Name, PyBackedBytes)>,
}

#[derive(FromPyObject)]
enum Given {
    Text(Name),
    Bytes(PyBackedBytes),
    Numbers { type_name: String, text: String },
    Texts(Vec<Name>),
}

impl Given {
    /// An attribute of the standard gets the standard's type, and may be given as text: `timeCode` as `01:00:00:00`.
    fn value(&self, name: &Text) -> exrkit::Result<Value> {
        let name = name.to_string();
        match self {
            Self::Text(Name(text)) => match text.to_str() {
                Some(text) => Value::parse(&name, None, text),
                None => Ok(text.clone().into()),
            },
            Self::Numbers { type_name, text } => match Value::parse(&name, None, text) {
                Ok(Value::Text(_) | Value::Texts(_)) | Err(_) => {
                    Value::parse(&name, Some(type_name), text)
                }
                standard => standard,
            },
            Self::Texts(texts) => {
                Ok(Value::Texts(texts.iter().map(|text| text.0.clone()).collect()))
            }
            Self::Bytes(bytes) => {
                Ok(Value::Bytes { hint: Text::default(), bytes: Bytes::copy_from_slice(bytes) })
            }
        }
    }
}

/// A [`Setting`] that any header takes.
pub struct Change(Text, Option<Value>);

impl Setting {
    /// It is `None`, after a warning, for an attribute that a file should not have had in the first place.
    pub fn checked(&self, py: Python, header: &Header) -> PyResult<Option<Change>> {
        let Name(name) = &self.name;
        let Some(given) = &self.value else { return Ok(Some(Change(name.clone(), None))) };
        let try_out = |value: Value| {
            let change = Change(name.clone(), Some(value));
            change.apply(&mut header.clone()).map(|()| change)
        };
        let plain = || given.value(name).and_then(try_out);
        let Some((Name(type_name), bytes)) = &self.stored else {
            return plain().map(Some).map_err(argument_error);
        };
        let bytes = Bytes::copy_from_slice(bytes);
        let change = try_out(Value::Opaque { type_name: type_name.clone(), bytes });
        match (change, given) {
            (Ok(change), _) => Ok(Some(change)),
            // Bytes that do not fit their type must not come back as an attribute of the type `bytes`.
            (Err(error), Given::Bytes(_)) => {
                warn(py, format_args!("{error}; it is left out")).map(|()| None)
            }
            (Err(_), _) => plain().map(Some).or_raise(),
        }
    }
}

impl Change {
    pub fn apply(&self, header: &mut Header) -> exrkit::Result<()> {
        match self {
            Self(name, Some(value)) => header.set(name, value.clone()),
            Self(name, None) => header.remove(name).map(drop),
        }
    }
}
