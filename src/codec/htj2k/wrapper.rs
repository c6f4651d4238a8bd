//! The bytes before the codestream, which tell the channel of each component.
//!
//! | Bytes | Content, big-endian |
//! |---|---|
//! | 2 | `HT`, or `HL` in LJ2K |
//! | 4 | the length of the rest, which may end in spare bytes |
//! | 2 | the number of channels |
//! | 2 each | for each component, the index of its channel |

use super::codestream::BigEndianFields;
use super::layout::CodestreamLayout;
use crate::base::error::{Result, ensure};
use crate::base::memory;

pub(super) struct Wrapper<'a> {
    /// LJ2K as OpenEXR 3.5.0 and 3.5.1 wrote it, with `HT` and a fixed transfer function.
    pub early_lj2k: bool,
    /// A permutation of the channels.
    map: &'a [[u8; 2]],
}

impl<'a> Wrapper<'a> {
    /// `seen` is scratch.
    pub fn read(
        payload: &mut BigEndianFields<'a>,
        lj2k: bool,
        channels: usize,
        seen: &mut Vec<bool>,
    ) -> Result<Self> {
        let magic = payload.take(2)?;
        ensure!(
            magic == b"HT" || (lj2k && magic == b"HL"),
            Invalid,
            "the data starts with \"{}\", not with \"{}\"",
            magic.escape_ascii(),
            if lj2k { "HL" } else { "HT" }
        );
        let length = payload.u32()?;
        let mut fields = payload.part(length, "the channel map")?;
        let count = fields.u16()?;
        ensure!(
            count == channels,
            Invalid,
            "the channel map lists {count} channels, but the part has {channels}"
        );
        let wrapper =
            Self { early_lj2k: lj2k && magic == b"HT", map: fields.take(2 * count)?.as_chunks().0 };
        let seen = memory::scratch(seen, count)?;
        seen.fill(false);
        for channel in (0..count).map(|component| wrapper.channel(component)) {
            ensure!(
                seen.get(channel) == Some(&false),
                Invalid,
                "the channel map lists {channel}, but must list each number below {count} once"
            );
            seen[channel] = true;
        }
        Ok(wrapper)
    }

    pub fn channel(&self, component: usize) -> usize {
        u16::from_be_bytes(self.map[component]).into()
    }
}

pub(super) fn write(layout: &CodestreamLayout, lj2k: bool, out: &mut Vec<u8>) {
    let count = layout.components.len();
    out.extend(if lj2k { b"HL" } else { b"HT" });
    out.extend((2 + 2 * count as u32).to_be_bytes());
    out.extend((count as u16).to_be_bytes());
    for component in &layout.components {
        out.extend((component.channel as u16).to_be_bytes());
    }
}
