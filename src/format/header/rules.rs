//! What every header must satisfy, whether it comes from a file or from a caller.

use super::{Attribute, Compression, Header};
use crate::base::error::{Result, ensure, listing};
use crate::base::geometry::Rect;
use crate::base::text::Text;

/// The reference library refuses a file that exceeds these.
const MAX_COORDINATE: i64 = (1 << 30) - 2;
const MAX_TILE_SIDE: usize = (1 << 29) - 1;
pub(super) const MAX_NAME: usize = 255;

fn check_window(window: Rect, which: &str) -> Result<()> {
    ensure!(!window.is_empty(), Invalid, "the {which} window {window} is empty");
    let fits = |range: std::ops::Range<i64>| {
        range.start >= -MAX_COORDINATE && range.end - 1 <= MAX_COORDINATE
    };
    ensure!(
        fits(window.xs()) && fits(window.ys()),
        Invalid,
        "the {which} window {window} reaches beyond the limit of ±{MAX_COORDINATE}"
    );
    Ok(())
}

fn check_name(name: &Text, of: &str) -> Result<()> {
    ensure!(
        (1..=MAX_NAME).contains(&name.as_bytes().len()) && !name.as_bytes().contains(&0),
        Invalid,
        "the {of} name {name:?} must have 1 to {MAX_NAME} bytes, none of them zero"
    );
    Ok(())
}

pub(super) fn check_layout(header: &Header) -> Result<()> {
    let Header { channels, data_window: window, compression, .. } = header;
    check_window(*window, "data")?;
    check_window(header.display_window, "display")?;
    ensure!(!channels.is_empty(), Invalid, "there is no channel, but a part needs one");
    for pair in channels.windows(2) {
        ensure!(pair[0].name != pair[1].name, Invalid, "two channels are named {:?}", pair[0].name);
    }
    for channel in channels.iter() {
        let name = &channel.name;
        let (x, y) = channel.sampling;
        check_name(name, "channel")?;
        ensure!(
            (1..=window.width()).contains(&x)
                && (1..=window.height()).contains(&y)
                && window.grown_to((x, y)) == *window,
            Invalid,
            "channel {name:?} has sampling {x} x {y}, which does not divide the position and size \
             of the data window {window}"
        );
        ensure!(
            (x, y) == (1, 1) || (header.tiles.is_none() && !header.deep),
            Invalid,
            "channel {name:?} has sampling {x} x {y}, but only flat scan lines can be subsampled"
        );
    }
    if let Some(tiles) = header.tiles {
        ensure!(
            [tiles.width(), tiles.height()].iter().all(|side| (1..=MAX_TILE_SIDE).contains(side)),
            Invalid,
            "the tiles are {tiles}, but a side must be from 1 to {MAX_TILE_SIDE}"
        );
    }
    ensure!(
        !header.deep || compression.supports_deep(),
        Invalid,
        "deep data cannot use {compression}, only {}",
        listing(Compression::ALL.iter().filter(|codec| codec.supports_deep()))
    );
    Ok(())
}

/// Whether the reference library would take the attribute.
pub(super) fn check_attribute(attribute: &Attribute) -> Result<()> {
    let Attribute { name, type_name, bytes } = attribute;
    check_name(name, "attribute")?;
    check_name(type_name, "type")?;
    let size = bytes.len();
    ensure!(i32::try_from(size).is_ok(), Invalid, "{name} has {size} bytes; 2 GiB is the limit");
    attribute
        .check()
        .map_err(|error| error.at(format_args!("attribute {name:?} ({type_name})")))?;
    let number = || attribute.value().to_f64().unwrap_or(f64::NAN) as f32;
    if *name == "pixelAspectRatio" {
        let ratio = number();
        ensure!((1e-6..=1e6).contains(&ratio), Invalid, "{name} is {ratio}, not from 1e-6 to 1e6");
    } else if *name == "screenWindowWidth" {
        let width = number();
        ensure!(
            width >= 0.0 || width.is_nan(),
            Invalid,
            "{name} is {width}, but cannot be negative"
        );
    }
    Ok(())
}
