//! From headers to the start of a file that the reference library opens.

use std::collections::HashSet;

use super::fields::put;
use super::{Attribute, Header, LineOrder, MAGIC, PADDING, REQUIRED, Value, flag, meaning, rules};
use crate::base::error::{Error, Result, ensure, listing};
use crate::base::limits::{Limits, within};
use crate::base::memory::reserve;
use crate::base::text::Text;
use crate::base::warning::{WarningKind, Warnings};

/// The reference library reads no more than these.
const MAX_CHUNKS: u64 = 1 << 20;
const MAX_CHANNELS: u64 = 32_767;
/// A longer name needs a flag in the version word.
const MAX_SHORT_NAME: usize = 31;
/// The low byte of the version word.
const FILE_VERSION: u32 = 2;

pub(super) fn has_long_names(header: &Header) -> bool {
    let attributes = header.attributes.iter().flat_map(|found| [&found.name, &found.type_name]);
    let channels = header.channels.iter().map(|channel| &channel.name);
    attributes.chain(channels).any(|name| name.as_bytes().len() > MAX_SHORT_NAME)
}

/// Completes the headers of a file, drops the optional attributes that would get it refused, and
/// fails on any other violation. `is_copied` tells the parts that no codec will touch.
pub(crate) fn prepare(
    headers: &mut [Header],
    is_copied: &dyn Fn(usize) -> bool,
    warnings: &mut Warnings,
) -> Result<()> {
    ensure!(!headers.is_empty(), Argument, "there is no part, but a file needs one");
    let multi_part = headers.len() > 1;
    let any_deep = headers.iter().any(Header::is_deep);
    meaning::link(headers);
    if multi_part {
        name_parts(headers, warnings)?;
    }
    for (index, header) in headers.iter().enumerate().filter(|&(index, _)| !is_copied(index)) {
        warn_of_damaged_ids(header, index, warnings)?;
    }
    meaning::settle(headers, warnings)?;
    let mut first: Option<Header> = None;
    for (index, header) in headers.iter_mut().enumerate() {
        let label = header.label(index);
        let mut warn = |kind, message: String| warnings.add_at(&label, kind, message);
        prepare_part(header, &mut warn)
            .and_then(|()| agree_with_first(header, first.as_ref(), &mut warn))
            .map_err(|error| error.at(&label).into_argument_error())?;
        if multi_part || header.deep {
            // These only keep a place: `Header::current` supplies the values.
            header.store(Attribute::new("type", &"".into()));
            header.store(Attribute::new("chunkCount", &0.into()));
        }
        if header.deep || (any_deep && header.get("version").is_none()) {
            header.store(Attribute::new("version", &1.into()));
        }
        first.get_or_insert_with(|| header.clone());
    }
    Ok(())
}

/// Fails if the parts of some files have too many bytes in attributes that are copies of each other. In memory
/// they share those, but a file holds each.
pub(crate) fn check_copies<'h>(
    files: impl IntoIterator<Item = impl IntoIterator<Item = &'h Header>>,
    limits: &Limits,
) -> Result<()> {
    let mut seen = HashSet::new();
    let mut copied = 0u64;
    let attributes = files.into_iter().flat_map(|parts| parts.into_iter().enumerate()).flat_map(
        |(index, header)| {
            // A part 0 takes along what it has inherited.
            header.attributes.iter().chain(if index == 0 { header.all_inherited() } else { &[] })
        },
    );
    for attribute in attributes {
        if !seen.insert(attribute.bytes.as_ptr()) {
            copied += attribute.size_in_file() as u64;
            check_copied_bytes(copied, limits)?;
        }
    }
    Ok(())
}

pub(crate) fn check_copied_bytes(bytes: u64, limits: &Limits) -> Result<()> {
    within(bytes, limits.header_bytes.min(limits.memory), "bytes in copies of attributes")
}

type Warn<'a> = dyn FnMut(WarningKind, String) -> Result<()> + 'a;

fn prepare_part(header: &mut Header, warn: &mut Warn) -> Result<()> {
    within(header.chunk_count() as u64, MAX_CHUNKS, "chunks for the reference library")?;
    within(header.channels.len() as u64, MAX_CHANNELS, "channels")?;
    let (width, height) = header.chunk_size();
    let window = header.data_window;
    let pixels = width.min(window.width()) as u64 * height.min(window.height()) as u64;
    // Of a deep chunk only the table is known here, with a 4-byte count for each pixel.
    let size = if header.deep { 4 } else { header.pixel_size() as u64 };
    within(pixels.saturating_mul(size), i32::MAX as u64, "bytes in a chunk")?;
    if header.tiles.is_none() && header.line_order == LineOrder::Random {
        header.line_order = LineOrder::Increasing;
    }
    let mut kept = Vec::with_capacity(header.attributes.len());
    for attribute in header.attributes() {
        match rules::check_attribute(&attribute) {
            Ok(()) => kept.push(attribute),
            Err(error) if REQUIRED.iter().any(|(name, _)| attribute.name == *name) => {
                return Err(error);
            }
            Err(error) => warn(WarningKind::Dropped, format!("{error}; dropped"))?,
        }
    }
    *header.attributes_mut() = kept;
    Ok(())
}

fn warn_of_damaged_ids(header: &Header, index: usize, warnings: &mut Warnings) -> Result<()> {
    let is_id = |&at: &usize| header.meanings()[at].role().is_id();
    let damaged: Vec<usize> = header.lossy_channels().filter(is_id).collect();
    if damaged.is_empty() {
        return Ok(());
    }
    let label = header.label(index);
    let names = listing(damaged.iter().map(|&at| &header.channels[at].name));
    let message = format!("{} cannot spare ids, and may damage {names}", header.compression);
    // Strict mode has always refused this case. It may not start to refuse the others.
    if header.declares_own_rank(damaged) {
        let added = warnings.add_at(&label, WarningKind::Lossy, message);
        return added.map_err(|error| error.at(&label).into_argument_error());
    }
    warnings.advise(WarningKind::Lossy, format_args!("{label}: {message}"));
    Ok(())
}

/// Holds a later part to what it must have in common with the first.
fn agree_with_first(header: &mut Header, first: Option<&Header>, warn: &mut Warn) -> Result<()> {
    let Some(first) = first else { return Ok(()) };
    for name in ["displayWindow", "pixelAspectRatio"] {
        if let (Some(own), Some(shared)) = (header.get(name), first.get(name)) {
            ensure!(
                own == shared,
                Argument,
                "{name} is {own}, but must be {shared} as in the first part"
            );
        }
    }
    // The lower case is no typo. The standard attribute is `timeCode`, but OpenEXR looks it up by its
    // type's name, `timecode`, when it compares parts. So it opens a file whose parts differ in
    // `timeCode`, and refuses one whose parts differ in an attribute that is named `timecode`.
    for name in ["chromaticities", "timecode"] {
        let own = header.stored(name.as_bytes());
        if own.is_some() && own != first.stored(name.as_bytes()) {
            warn(
                WarningKind::Dropped,
                format!("{name} differs from that of the first part; dropped"),
            )?;
            header.forget(name);
        }
    }
    Ok(())
}

/// Gives a name to each part that has none, or that of an earlier part.
fn name_parts(headers: &mut [Header], warnings: &mut Warnings) -> Result<(), Error> {
    let mut taken: HashSet<Text> = headers.iter().filter_map(Header::name).collect();
    let mut seen = HashSet::new();
    for (index, header) in headers.iter_mut().enumerate() {
        let old = header.given_name();
        if old.as_ref().is_some_and(|name| seen.insert(name.clone())) {
            continue;
        }
        let mut name = old.as_ref().map_or(format!("part{index}"), |old| format!("{old}_{index}"));
        while !taken.insert(Text::from(&name)) {
            name.push('_');
        }
        if let Some(old) = old {
            let message =
                format_args!("two parts are named {old:?}; part {index} becomes {name:?}");
            warnings.add(WarningKind::Repaired, message)?;
        }
        let unnamed = header.clone();
        header.store(Attribute::new("name", &name.into()));
        header.follow_edit(&unnamed);
    }
    Ok(())
}

/// The bytes of the attribute `exrkitPadding` besides its spaces: its name, its type and its size.
pub(crate) const PADDING_OVERHEAD: usize = PADDING.len() + "\0string\0".len() + 4;

/// Everything before the offset tables, for prepared headers. With `padding`, the first ends in an attribute
/// of that many spaces.
pub(crate) fn preamble(headers: &[Header], mut padding: Option<usize>) -> Result<Vec<u8>> {
    let first = &headers[0];
    let multi_part = headers.len() > 1;
    let flags = [
        (flag::TILED, !multi_part && !first.deep && first.tiles.is_some()),
        (flag::LONG_NAMES, headers.iter().any(has_long_names)),
        (flag::DEEP, headers.iter().any(Header::is_deep)),
        (flag::MULTI_PART, multi_part),
    ];
    let mut out = MAGIC.to_vec();
    put(
        &mut out,
        flags.iter().fold(FILE_VERSION, |word, &(flag, set)| if set { word | flag } else { word }),
    );
    for header in headers {
        let padding =
            padding.take().map(|count| Attribute::new(PADDING, &Value::from(" ".repeat(count))));
        for attribute in header.attributes().chain(padding) {
            // With the zeros that may follow.
            reserve(&mut out, attribute.size_in_file() + 2)?;
            attribute.write(&mut out);
        }
        out.push(0);
    }
    // An empty name ends each header, and an empty header ends the list of several.
    out.extend(multi_part.then_some(0));
    Ok(out)
}
