//! Headers: the attributes that describe a part.
//!
//! A header is a list of named, typed values. A few of them say how the pixels are laid out; those
//! are kept as fields and encoded anew on demand. All others keep the bytes they were read from.

mod attribute;
mod channel;
mod compression;
pub(crate) mod encode;
pub(crate) mod fields;
mod layout;
mod manifest;
mod many_attributes;
pub(crate) mod meaning;
mod notation;
pub(crate) mod parse;
mod rules;
mod texture;
mod tiles;
mod time_code;
mod types;
mod value;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use attribute::Attribute;
pub use channel::ChannelInfo;
pub(crate) use channel::split_at_last_dot;
pub use compression::Compression;
pub(crate) use layout::{find_part, no_channel, part_at};
pub use manifest::{IdGroup, IdLifetime, IdManifest};
pub use meaning::{ColourSpace, Meaning, Role};
pub use tiles::{LevelMode, LineOrder, Rounding, Tiles};
pub use time_code::TimeCode;
pub use types::{Chromaticities, DeepState, EnvironmentMap, KeyCode, Thumbnail};
pub use value::Value;

use self::meaning::{Meanings, Ties, chromaticities_in};
use crate::base::error::{Error, Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::pixels::filter::Filter;

pub(crate) const MAGIC: [u8; 4] = [0x76, 0x2F, 0x31, 0x01];

/// Bits of the version word.
mod flag {
    pub const TILED: u32 = 0x200;
    pub const LONG_NAMES: u32 = 0x400;
    pub const DEEP: u32 = 0x800;
    pub const MULTI_PART: u32 = 0x1000;
}

/// The values of `type`, by whether a part is deep and whether it is tiled.
const STORAGE: [[&str; 2]; 2] = [["scanlineimage", "tiledimage"], ["deepscanline", "deeptile"]];

/// Aligns the pixels of an uncompressed file, and keeps room for late attributes. No `Header` holds it.
const PADDING: &str = "exrkitPadding";

/// The attributes that describe how pixels are stored.
const LAYOUT: [&str; 9] = [
    "channels",
    "compression",
    "dataWindow",
    "lineOrder",
    "tiles",
    "type",
    "chunkCount",
    "version",
    PADDING,
];

/// The attributes that every part has, with defaults for those that are not fields.
const REQUIRED: [(&str, Option<Value>); 8] = [
    ("channels", None),
    ("compression", None),
    ("dataWindow", None),
    ("displayWindow", None),
    ("lineOrder", None),
    ("pixelAspectRatio", Some(Value::Float(1.0))),
    ("screenWindowCenter", Some(Value::V2f([0.0; 2]))),
    ("screenWindowWidth", Some(Value::Float(1.0))),
];

/// Everything about a part but its pixels. It is cheap to clone.
///
/// ```
/// use exrkit::{ChannelInfo, Compression, Header, Rect, SampleType, Value};
///
/// let channels = ["R", "G", "B"].map(|name| ChannelInfo::new(name, SampleType::F16));
/// let mut header = Header::new(Rect::from_size(1920, 1080), channels)?;
/// header.set_compression(Compression::Piz)?;
/// header.set("framesPerSecond", Value::Rational(24, 1))?;
/// assert_eq!(header.get("framesPerSecond"), Some(Value::Rational(24, 1)));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Header {
    /// In file order. An entry that a field stands for only keeps its place.
    attributes: Arc<Vec<Attribute>>,
    channels: Arc<[ChannelInfo]>,
    data_window: Rect,
    display_window: Rect,
    compression: Compression,
    /// Whether that was read from a file, and nobody has set one since.
    inherits_codec: bool,
    level: Option<f32>,
    line_order: LineOrder,
    tiles: Option<Tiles>,
    level_filter: Filter,
    deep: bool,
    ties: Arc<Ties>,
    /// Worked out when first asked for. Whatever changes a channel or an attribute starts it anew.
    meanings: Arc<OnceLock<Meanings>>,
}

impl Header {
    /// A flat part of ZIP scan lines in increasing order, whose display window is its data window.
    ///
    /// # Errors
    /// If the window is empty, there is no channel, a name is empty or repeated, or a channel's
    /// sampling does not divide the window's position and size.
    pub fn new(data_window: Rect, channels: impl IntoIterator<Item = ChannelInfo>) -> Result<Self> {
        // The 0 only keeps the place of an attribute that a field stands for.
        let required =
            REQUIRED.map(|(name, value)| Attribute::new(name, &value.unwrap_or(0.into())));
        let blank = Self {
            attributes: Arc::new(required.into()),
            channels: Arc::default(),
            data_window,
            display_window: data_window,
            compression: Compression::default(),
            inherits_codec: false,
            level: None,
            line_order: LineOrder::default(),
            tiles: None,
            level_filter: Filter::Box,
            deep: false,
            ties: Arc::default(),
            meanings: Arc::default(),
        };
        blank.with_channels(channels)
    }

    /// The same header with other channels.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_channels(&self, channels: impl IntoIterator<Item = ChannelInfo>) -> Result<Self> {
        let mut channels: Vec<_> = channels.into_iter().collect();
        sort_by(&mut channels, |a, b| a.name.cmp(&b.name));
        Self { channels: channels.into(), meanings: Arc::default(), ..self.clone() }.checked()
    }

    /// The same header with another data window.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_data_window(&self, data_window: Rect) -> Result<Self> {
        Self { data_window, ..self.clone() }.checked()
    }

    /// The same header for a deep or a flat part. A codec that cannot hold deep data becomes ZIPS,
    /// and a part that becomes flat loses the attributes that speak of deep samples.
    ///
    /// # Errors
    /// If a deep part would have a subsampled channel.
    pub fn with_deep(&self, deep: bool) -> Result<Self> {
        let mut header = Self { deep, ..self.clone() };
        if deep != self.deep {
            header.meanings = Arc::default();
        }
        if deep && !header.compression.supports_deep() {
            header.set_compression(Compression::Zips)?;
        }
        if self.deep && !deep {
            ["version", "deepImageState", "maxSamplesPerPixel"]
                .iter()
                .for_each(|name| header.forget(name));
        }
        header.checked()
    }

    /// The channels, sorted by the bytes of their names, whatever order they were given in: `A B G R`.
    pub fn channels(&self) -> &[ChannelInfo] {
        &self.channels
    }

    /// The names of the channels' groups, sorted. Channels without a dot are in the group `""`.
    pub fn groups(&self) -> Vec<Text> {
        self.members().into_keys().collect()
    }

    /// The pixels that are stored.
    pub fn data_window(&self) -> Rect {
        self.data_window
    }

    /// The frame that is shown. It need not overlap the data window.
    pub fn display_window(&self) -> Rect {
        self.display_window
    }

    /// Sets the frame that is shown. All parts of a file must have the same.
    ///
    /// # Errors
    /// If it is empty, or reaches beyond ±1,073,741,822.
    pub fn set_display_window(&mut self, display_window: Rect) -> Result<()> {
        Self { display_window, ..self.clone() }.checked().map(|header| *self = header)
    }

    /// The codec.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// Sets the codec. A level that was set for another codec is forgotten.
    ///
    /// # Errors
    /// If the part is deep and the codec cannot hold deep data.
    pub fn set_compression(&mut self, compression: Compression) -> Result<()> {
        let level = self.level.filter(|_| compression == self.compression);
        *self = Self { compression, inherits_codec: false, level, ..self.clone() }.checked()?;
        Ok(())
    }

    /// The level that was set or, for DWA, that the attribute `dwaCompressionLevel` gives. Files
    /// record no other level. `None` stands for the codec's default.
    pub fn compression_level(&self) -> Option<f32> {
        let recorded = || self.get("dwaCompressionLevel")?.to_f64().map(|level| level as f32);
        let level = if self.is_dwa() { recorded() } else { self.level };
        level.filter(|&level| self.compression.check_level(level).is_ok())
    }

    /// Sets the level of the current codec; see [`Compression::level_range`].
    ///
    /// # Errors
    /// If the codec has no such level.
    pub fn set_compression_level(&mut self, level: f32) -> Result<()> {
        self.compression.check_level(level)?;
        self.level = Some(level);
        self.inherits_codec = false;
        if self.is_dwa() {
            self.store(Attribute::new("dwaCompressionLevel", &level.into()));
        }
        Ok(())
    }

    /// The order of the chunks in the file.
    pub fn line_order(&self) -> LineOrder {
        self.line_order
    }

    /// Sets the order of the chunks in the file.
    pub fn set_line_order(&mut self, line_order: LineOrder) {
        self.line_order = line_order;
    }

    /// The tiles, or `None` for scan lines.
    pub fn tiles(&self) -> Option<Tiles> {
        self.tiles
    }

    /// Stores the part as tiles or, with `None`, as scan lines.
    ///
    /// # Errors
    /// If a side of the tiles is 0 or above 536,870,911, or a channel is subsampled.
    pub fn set_tiles(&mut self, tiles: Option<Tiles>) -> Result<()> {
        *self = Self { tiles, ..self.clone() }.checked()?;
        match tiles {
            Some(tiles) => self.store(Attribute::new("tiles", &Value::Tiles(tiles))),
            None => self.forget("tiles"),
        }
        Ok(())
    }

    /// The levels, starting with the full one, each with its window. All share one top left corner.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = (Level, Rect)> + Clone + use<> {
        // Scan lines have one level, as plain tiles of any size do.
        self.tiles.unwrap_or(Tiles::new(1, 1)).levels(self.data_window)
    }

    /// The number of chunks in all levels.
    pub fn chunk_count(&self) -> usize {
        let (width, height) = self.chunk_size();
        let count = |rect: Rect| {
            rect.width().div_ceil(width).saturating_mul(rect.height().div_ceil(height))
        };
        self.levels().fold(0, |total, (_, rect)| count(rect).saturating_add(total))
    }

    /// Whether pixels hold any number of samples.
    pub fn is_deep(&self) -> bool {
        self.deep
    }

    /// The attribute `name`, which tells the parts of a file apart.
    pub fn name(&self) -> Option<Text> {
        self.get("name")?.as_text().cloned()
    }

    /// The attribute `chromaticities`.
    pub fn chromaticities(&self) -> Option<Chromaticities> {
        chromaticities_in(self.stored(b"chromaticities"))
    }

    /// All attributes, in the order of the file.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = Attribute> {
        self.attributes.iter().map(|attribute| self.current(attribute))
    }

    /// The value of an attribute.
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<Value> {
        self.stored(name.as_ref()).map(|attribute| self.current(attribute).value())
    }

    /// Sets an attribute. One that exists keeps its place. Doubles are narrowed where the standard has floats.
    ///
    /// # Errors
    /// If it describes how the pixels are stored, which has setters of its own; if the standard
    /// gives it another type; or if the name or the value could not be written.
    pub fn set(&mut self, name: impl Into<Text>, value: impl Into<Value>) -> Result<()> {
        let attribute = Self::settable(name.into(), value.into())?;
        if attribute.name == "displayWindow" {
            return self.set_display_window(attribute.value().to_rect().unwrap_or_default());
        }
        self.overrule(|name| *name == attribute.name);
        self.store(attribute);
        Ok(())
    }

    /// The attribute that [`set`](Self::set) would store.
    fn settable(name: Text, value: Value) -> Result<Attribute> {
        Self::check_editable(&name)?;
        let standard = attribute::standard_type(name.as_bytes());
        let value = value.narrowed_to(standard.unwrap_or_default());
        let attribute = Attribute::new(&name, &value);
        rules::check_attribute(&attribute).map_err(Error::into_argument_error)?;
        let found = &attribute.type_name;
        if let Some(standard) = standard {
            ensure!(*found == standard, Argument, "{name} has the type {standard}, not {found}");
        }
        if name == meaning::ROLES {
            meaning::check_declarations(&value)?;
        }
        Ok(attribute)
    }

    /// Removes an attribute and returns its value, if it was there.
    ///
    /// # Errors
    /// If every part needs it, or it describes how the pixels are stored.
    pub fn remove(&mut self, name: impl AsRef<[u8]>) -> Result<Option<Value>> {
        let name = Text::from(name.as_ref());
        Self::check_editable(&name)?;
        let required = REQUIRED.iter().any(|(required, _)| name == *required);
        ensure!(!required, Argument, "{name} cannot be removed: every part needs it");
        let value = self.get(&name);
        self.overrule(|edited| *edited == name);
        self.forget(name);
        Ok(value)
    }

    /// The codec, if it is only that of the file that the header was read from.
    pub(crate) fn inherited_codec(&self) -> Option<Compression> {
        self.inherits_codec.then_some(self.compression)
    }

    /// About what its attributes take in a file.
    pub(crate) fn attribute_bytes(&self) -> u64 {
        self.attributes.iter().map(|attribute| attribute.size_in_file() as u64).sum()
    }

    fn check_editable(name: &Text) -> Result<()> {
        let layout = LAYOUT.iter().any(|layout| name == layout);
        ensure!(
            !layout,
            Argument,
            "{name} describes the layout of the pixels and cannot be edited"
        );
        Ok(())
    }

    fn checked(self) -> Result<Self> {
        rules::check_layout(&self).map_err(Error::into_argument_error).map(|()| self)
    }

    pub(crate) fn is_dwa(&self) -> bool {
        matches!(self.compression, Compression::Dwaa | Compression::Dwab)
    }

    fn stored(&self, name: &[u8]) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.as_bytes() == name)
    }

    fn attributes_mut(&mut self) -> &mut Vec<Attribute> {
        self.meanings = Arc::default();
        Arc::make_mut(&mut self.attributes)
    }

    fn store(&mut self, attribute: Attribute) {
        store(self.attributes_mut(), attribute);
    }

    fn forget(&mut self, name: impl AsRef<[u8]>) {
        if self.stored(name.as_ref()).is_some() {
            self.attributes_mut().retain(|old| old.name.as_bytes() != name.as_ref());
        }
    }

    /// A stored attribute, brought up to date if a field stands for it.
    fn current(&self, stored: &Attribute) -> Attribute {
        let value = match (stored.name.as_bytes(), self.tiles) {
            (b"channels", _) => Value::Channels(self.channels.to_vec()),
            (b"compression", _) => Value::Compression(self.compression),
            (b"dataWindow", _) => self.data_window.into(),
            (b"displayWindow", _) => self.display_window.into(),
            (b"lineOrder", _) => Value::LineOrder(self.line_order),
            (b"tiles", Some(tiles)) => Value::Tiles(tiles),
            (b"type", tiles) => {
                STORAGE[usize::from(self.deep)][usize::from(tiles.is_some())].into()
            }
            (b"chunkCount", _) => Value::Int(self.chunk_count() as i32),
            _ => return stored.clone(),
        };
        Attribute::new(&stored.name, &value)
    }
}

fn store(attributes: &mut Vec<Attribute>, attribute: Attribute) {
    match attributes.iter_mut().find(|old| old.name == attribute.name) {
        Some(old) => *old = attribute,
        None => attributes.push(attribute),
    }
}

/// Compares what a file records, so not the level of a codec other than DWA.
impl PartialEq for Header {
    fn eq(&self, other: &Self) -> bool {
        (self.deep, self.tiles) == (other.deep, other.tiles)
            && self.attributes().eq(other.attributes())
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.attributes()).finish()
    }
}
