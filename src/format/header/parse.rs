//! From the start of a file to its headers.
//!
//! This accepts what the reference library accepts and reports each repair, except where the
//! reference guesses at pixels: an unknown codec or a missing data window is an error here.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::sync::Arc;

use super::attribute::standard_type;
use super::rules::{self, MAX_NAME};
use super::{Attribute, Header, LineOrder, MAGIC, PADDING, REQUIRED, STORAGE, Value, flag};
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::limits::{Limits, within};
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::base::warning::{WarningKind, Warnings};
use crate::io::Cursor;
use crate::pixels::filter::Filter;

/// Lists of attributes start with room for this many, since growing them shows in the time of a small file.
const USUAL_ATTRIBUTES: usize = 14;

/// A part as the file declares it.
pub(crate) enum Declared {
    Known(Header),
    /// A kind of part that a later standard may define. Its offset table must be stepped over.
    Unknown {
        chunks: usize,
    },
}

pub(crate) struct Headers {
    pub parts: Vec<Declared>,
    pub multi_part: bool,
}

/// Reads up to the first offset table.
pub(crate) fn headers(
    cursor: &mut Cursor,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<Headers> {
    let flags = preamble(cursor)?;
    let multi_part = flags & flag::MULTI_PART != 0;
    let mut parts = Vec::new();
    loop {
        let index = parts.len();
        within(index as u64 + 1, limits.parts, "parts")?;
        let attributes = Vec::with_capacity(USUAL_ATTRIBUTES);
        let mut parser = Parser { flags, index, limits, warnings, attributes };
        let part = parser.read_attributes(cursor).and_then(|()| parser.interpret());
        parts.push(part.map_err(|error| error.at(format_args!("header of part {index}")))?);
        if !multi_part {
            break;
        }
        if cursor.peek(1)?.first() == Some(&0) {
            cursor.take(1)?;
            break;
        }
    }
    let any_known = parts.iter().any(|part| matches!(part, Declared::Known(_)));
    ensure!(any_known, Unsupported, "every part has an unsupported type");
    Ok(Headers { parts, multi_part })
}

fn preamble(cursor: &mut Cursor) -> Result<u32> {
    let start = cursor.peek(4)?;
    ensure!(!start.is_empty(), Invalid, "the file is empty");
    ensure!(
        MAGIC.starts_with(start),
        Invalid,
        "not an OpenEXR file: it starts with {start:02X?}, not {MAGIC:02X?}"
    );
    let [_, word]: [u32; 2] = bytemuck::pod_read_unaligned(cursor.take(8)?);
    let version = word & 0xFF;
    let flags = word & !0xFF;
    ensure!(version == 2, Unsupported, "file version {version} is unsupported; only 2 exists");
    let unknown = flags & !(flag::TILED | flag::LONG_NAMES | flag::DEEP | flag::MULTI_PART);
    ensure!(unknown == 0, Unsupported, "the version word has the unsupported flags {unknown:#X}");
    ensure!(
        flags & flag::TILED == 0 || flags & (flag::DEEP | flag::MULTI_PART) == 0,
        Invalid,
        "the version word {word:#X} marks one flat tiled part, but also deep data or several parts"
    );
    Ok(flags)
}

fn name(cursor: &mut Cursor) -> Result<Text> {
    let ahead = cursor.peek(MAX_NAME + 1)?;
    let length = ahead.iter().position(|&byte| byte == 0).unwrap_or(ahead.len());
    ensure!(length <= MAX_NAME, Invalid, "a name is longer than the limit of {MAX_NAME} bytes");
    Ok(cursor.take(length + 1)?[..length].into())
}

struct Parser<'a> {
    flags: u32,
    index: usize,
    limits: &'a Limits,
    warnings: &'a mut Warnings,
    attributes: Vec<Attribute>,
}

impl Parser<'_> {
    fn warn(&mut self, kind: WarningKind, message: impl Display) -> Result<()> {
        self.warnings.add_at(format_args!("part {}", self.index), kind, message)
    }

    fn repaired(&mut self, message: impl Display) -> Result<()> {
        self.warn(WarningKind::Repaired, message)
    }

    fn read_attributes(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut places = HashMap::with_capacity(USUAL_ATTRIBUTES);
        let mut more_channels = Vec::new();
        loop {
            let name = name(cursor)?;
            if name == "" {
                break;
            }
            let type_name = self::name(cursor)?;
            let size: i32 = bytemuck::pod_read_unaligned(cursor.take(4)?);
            let Ok(size) = usize::try_from(size) else {
                self.warn(WarningKind::Dropped, format_args!("{name:?} has size {size}; dropped"))?;
                continue;
            };
            let bytes = within(size as u64, self.limits.attribute_bytes, "bytes")
                .and(within(
                    cursor.position() + size as u64,
                    self.limits.header_bytes,
                    "header bytes",
                ))
                .and_then(|()| cursor.take_owned(size))
                .map_err(|error| error.at(format_args!("attribute {name:?}")))?;
            let attribute = Attribute { name: name.clone(), type_name, bytes };
            match places.entry(name) {
                Entry::Vacant(_) if attribute.name == PADDING => {}
                Entry::Vacant(place) => {
                    place.insert(self.attributes.len());
                    self.attributes.push(attribute);
                }
                Entry::Occupied(place) => {
                    self.repaired(format_args!("attribute {:?} is repeated", place.key()))?;
                    let first = &mut self.attributes[*place.get()];
                    if first.name == "channels" {
                        more_channels.push(attribute);
                    } else if first.type_name == attribute.type_name
                        && !(first.type_name == "string"
                            || first.name == "version"
                            || first.name == "chunkCount")
                    {
                        *first = attribute;
                    }
                }
            }
        }
        self.merge_channels(more_channels)
    }

    /// Repeated channel lists add up, each as far as its first name that is already there.
    fn merge_channels(&mut self, more: Vec<Attribute>) -> Result<()> {
        if more.is_empty() {
            return Ok(());
        }
        let Value::Channels(mut channels) = self.needed("channels")? else { return Ok(()) };
        let mut names: std::collections::HashSet<_> =
            channels.iter().map(|c| c.name.clone()).collect();
        for attribute in more {
            if let Value::Channels(list) = attribute.value() {
                channels.extend(list.into_iter().take_while(|c| names.insert(c.name.clone())));
            }
        }
        self.replace("channels", &Value::Channels(channels));
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    fn replace(&mut self, name: &str, value: &Value) {
        super::store(&mut self.attributes, Attribute::new(name, value));
    }

    /// A standard attribute with its standard type.
    fn needed(&self, name: &str) -> Result<Value> {
        let attribute =
            self.find(name).ok_or_else(|| error!(Invalid, "there is no attribute {name:?}"))?;
        let found = &attribute.type_name;
        let standard = standard_type(name.as_bytes()).unwrap_or_default();
        ensure!(
            *found == standard,
            Invalid,
            "attribute {name:?} has the type {found}, not {standard}"
        );
        attribute.decode().map_err(|error| error.at(format_args!("attribute {name:?}")))
    }

    /// The same, or else a default with a warning.
    fn or_default(&mut self, name: &str, default: Value) -> Result<Value> {
        self.needed(name).or_else(|error| {
            self.repaired(format_args!("{error}; taken to be {default}"))?;
            self.replace(name, &default);
            Ok(default)
        })
    }

    fn window(&self, name: &str, value: &Value) -> Result<Rect> {
        value.to_rect().ok_or_else(|| {
            error!(
                Invalid,
                "{name} is an empty window: its corners {value} are the wrong way round"
            )
        })
    }

    /// Whether the part is deep and whether it is tiled, unless its type is unknown.
    fn storage(&mut self) -> Result<Option<(bool, bool)>> {
        let declared = self.needed("type");
        let named = [(false, false), (false, true), (true, false), (true, true)].into_iter().find(
            |&(deep, tiled)| {
                let name = STORAGE[usize::from(deep)][usize::from(tiled)];
                declared.as_ref().is_ok_and(|value| *value == name.into())
            },
        );
        if self.flags & (flag::DEEP | flag::MULTI_PART) != 0 {
            return declared.map(|_| named);
        }
        let flagged = Some((false, self.flags & flag::TILED != 0));
        if self.find("type").is_some() && named != flagged {
            self.repaired("attribute \"type\" contradicts the version word, which is followed")?;
        }
        Ok(flagged)
    }

    fn interpret(&mut self) -> Result<Declared> {
        let Some((deep, tiled)) = self.storage()? else {
            let kind = self.needed("type")?;
            let chunks = self.needed("chunkCount")?;
            self.warn(
                WarningKind::Dropped,
                format_args!("its type \"{kind}\" is unsupported, so it is skipped: it is neither read nor written"),
            )?;
            return Ok(Declared::Unknown { chunks: chunks.to_f64().unwrap_or_default() as usize });
        };
        let corners = self.needed("dataWindow")?;
        let data_window = self.window("dataWindow", &corners)?;
        let corners = self.or_default("displayWindow", corners)?;
        let display_window = self.window("displayWindow", &corners)?;
        for (name, default) in REQUIRED {
            default.map(|default| self.or_default(name, default)).transpose()?;
        }
        // Files without the attribute are ZIP to the reference. Deflate's checksum exposes a bad guess.
        let compression = match self.find("compression") {
            Some(_) => self.needed("compression")?,
            None => self.or_default("compression", Value::Compression(Default::default()))?,
        };
        let order = self.or_default("lineOrder", Value::LineOrder(LineOrder::Increasing))?;
        let (
            Value::Channels(mut channels),
            Value::Compression(compression),
            Value::LineOrder(line_order),
        ) = (self.needed("channels")?, compression, order)
        else {
            unreachable!("the types were checked");
        };
        let tiles = match tiled.then(|| self.needed("tiles")).transpose()? {
            Some(Value::Tiles(tiles)) => Some(tiles),
            _ => None,
        };
        if !channels.is_sorted_by(|a, b| a.name <= b.name) {
            self.repaired(
                "the channel list is not sorted; the pixels are taken to be in sorted order",
            )?;
            sort_by(&mut channels, |a, b| a.name.cmp(&b.name));
        }
        if let (true, Ok(version)) = (deep, self.needed("version")) {
            ensure!(
                version == Value::Int(1),
                Unsupported,
                "deep version {version} is unsupported; only 1 exists"
            );
        }
        let declared_chunks = self.find("chunkCount").map(Attribute::value);
        let header = Header {
            attributes: Arc::new(std::mem::take(&mut self.attributes)),
            channels: channels.into(),
            data_window,
            display_window,
            compression,
            inherits_codec: true,
            level: None,
            line_order,
            tiles,
            level_filter: Filter::Box,
            deep,
            ties: Arc::default(),
            meanings: Arc::default(),
        };
        self.check(&header, declared_chunks)?;
        Ok(Declared::Known(header))
    }

    fn check(&mut self, header: &Header, declared_chunks: Option<Value>) -> Result<()> {
        rules::check_layout(header)?;
        within(header.channels.len() as u64, self.limits.channels, "channels")?;
        let side = header.data_window.width().max(header.data_window.height());
        within(side as u64, self.limits.dimension, "pixels on a side of the data window")?;
        let chunks = header.chunk_count();
        within(chunks as u64, i32::MAX as u64, "chunks")?;
        if let Some(declared) = declared_chunks.filter(|count| *count != Value::Int(chunks as i32))
        {
            self.repaired(format_args!("chunkCount is {declared}, but there are {chunks} chunks"))?;
        }
        if header.tiles.is_none() && header.line_order == LineOrder::Random {
            self.repaired("scan lines are declared to be in random order")?;
        }
        if self.flags & flag::LONG_NAMES == 0 && super::encode::has_long_names(header) {
            self.repaired("a name has over 31 bytes, but the version word does not say so")?;
        }
        for attribute in header.attributes.iter().filter(|attribute| attribute.name != "channels") {
            if let Err(error) = rules::check_attribute(attribute) {
                self.repaired(error)?;
            }
        }
        Ok(())
    }
}
