//! One attribute: a name, a type name and the value's bytes.

use std::fmt;

use bytes::Bytes;

use super::Value;
use super::fields::{put_counted, put_terminated};
use crate::base::error::Result;
use crate::base::text::Text;

/// A named value in a header. It keeps the bytes that it was read from, and is cheap to clone.
#[derive(Clone, Eq)]
pub struct Attribute {
    pub(super) name: Text,
    pub(super) type_name: Text,
    pub(super) bytes: Bytes,
}

impl Attribute {
    pub(super) fn new(name: impl Into<Text>, value: &Value) -> Self {
        let (type_name, bytes) = value.encode();
        Self { name: name.into(), type_name, bytes }
    }

    /// The name.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// The type's name in the file, such as `box2i`.
    pub fn type_name(&self) -> &Text {
        &self.type_name
    }

    /// The value as in the file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The decoded value. It is [`Value::Opaque`] if the type is unknown or the bytes do not fit it.
    pub fn value(&self) -> Value {
        let type_name = self.type_name.clone();
        let bytes = self.bytes.clone();
        self.decode().unwrap_or(Value::Opaque { type_name, bytes })
    }

    pub(super) fn decode(&self) -> Result<Value> {
        Value::decode(&self.type_name, &self.bytes)
    }

    /// Whether the bytes fit the type. Any do for a string, which may be huge.
    pub(super) fn check(&self) -> Result<()> {
        if self.type_name == "string" { Ok(()) } else { self.decode().map(drop) }
    }

    /// With the zeros after its two names, and its size.
    pub(super) fn size_in_file(&self) -> usize {
        self.name.as_bytes().len() + self.type_name.as_bytes().len() + self.bytes.len() + 6
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        put_terminated(out, self.name.as_bytes());
        put_terminated(out, self.type_name.as_bytes());
        put_counted(out, &self.bytes);
    }
}

impl PartialEq for Attribute {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.type_name) == (&other.name, &other.type_name)
            && are_same_bytes(&self.bytes, &other.bytes)
    }
}

/// Many parts may share a value of megabytes, which need not be read to see that.
pub(super) fn are_same_bytes(ours: &[u8], theirs: &[u8]) -> bool {
    std::ptr::eq(ours, theirs) || ours == theirs
}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}): {:.200}", self.name, self.type_name, self.value().to_string())
    }
}

/// The type that the standard gives an attribute with this name.
pub(super) fn standard_type(name: &[u8]) -> Option<&'static str> {
    Some(match str::from_utf8(name).ok()? {
        "channels" => "chlist",
        "compression" => "compression",
        "lineOrder" => "lineOrder",
        "tiles" => "tiledesc",
        "chromaticities" => "chromaticities",
        "timeCode" => "timecode",
        "keyCode" => "keycode",
        "envmap" => "envmap",
        "multiView" | super::meaning::ROLES => "stringvector",
        "preview" => "preview",
        "deepImageState" => "deepImageState",
        "idManifest" => "idmanifest",
        "worldToCamera" | "worldToNDC" => "m44f",
        "framesPerSecond" | "captureRate" => "rational",
        "dataWindow" | "displayWindow" | "originalDataWindow" | "sensorAcquisitionRectangle" => {
            "box2i"
        }
        "pixelAspectRatio" | "screenWindowWidth" => "float",
        "name" | "type" => "string",
        "chunkCount"
        | "version"
        | "acesImageContainerFlag"
        | "imageCounter"
        | "maxSamplesPerPixel" => "int",
        "screenWindowCenter"
        | "adoptedNeutral"
        | "cameraColorBalance"
        | "sensorCenterOffset"
        | "sensorOverallDimensions" => "v2f",
        // These lists are slow to search, so the names that every file has stand above.
        name if STANDARD_FLOATS.split(' ').any(|known| known == name) => "float",
        name if STANDARD_STRINGS.split(' ').any(|known| known == name) => "string",
        _ => return None,
    })
}

const STANDARD_FLOATS: &str = "whiteLuminance xDensity utcOffset \
    longitude latitude altitude cameraCCTSetting cameraTintSetting isoSpeed expTime shutterAngle \
    sensorPhotositePitch nominalFocalLength pinholeFocalLength effectiveFocalLength \
    entrancePupilOffset aperture tStop focus dwaCompressionLevel";

const STANDARD_STRINGS: &str = "view colorInteropID renderingTransform lookModTransform \
    owner comments capDate cameraMake cameraModel cameraSerialNumber cameraFirmwareVersion \
    cameraUuid cameraLabel lensMake lensModel lensSerialNumber lensFirmwareVersion reelName \
    ascFramingDecisionList wrapmodes";
