//! The headers of a file that is being written, which may change until it is finished.
//!
//! Chunks follow the headers, so headers that change their length displace them. Where the attribute
//! `exrkitPadding` can make up the difference, it does. Otherwise the chunks are moved, if the sink
//! allows that. A gap before the chunks would be simpler, but would defeat readers that go through the
//! chunks without the offset table.

use super::Writer;
use crate::base::error::{Error, Result, ensure, error};
use crate::base::warning::{WarningKind, Warnings};
use crate::format::header::encode::{PADDING_OVERHEAD, preamble, prepare};
use crate::format::header::{Compression, Header, meaning, part_at};
use crate::transfer::options::WriteOptions;

/// The space that the headers were given when the file was started.
#[derive(Clone, Copy)]
pub(super) struct HeaderSpace {
    pub length: usize,
    /// Whether uncompressed pixels are to lie at an aligned position.
    aligns: bool,
    may_pad: bool,
    can_move_chunks: bool,
}

impl HeaderSpace {
    /// The space, and the bytes that fill it at first.
    pub fn new(
        headers: &[Header],
        options: &WriteOptions,
        can_move_chunks: bool,
    ) -> Result<(Self, Vec<u8>)> {
        let is_mappable =
            matches!(headers, [only] if !only.is_deep() && only.compression() == Compression::None);
        let aligns = options.padding && is_mappable;
        let bytes = encode_with_room(headers, options.header_room, aligns)?;
        let may_pad = options.padding || options.header_room > 0;
        Ok((Self { length: bytes.len(), aligns, may_pad, can_move_chunks }, bytes))
    }

    /// The bytes of the final headers.
    pub fn encode(self, headers: &[Header]) -> Result<Vec<u8>> {
        let bare = preamble(headers, None)?;
        let most_with_padding = self.length.saturating_sub(PADDING_OVERHEAD + 1);
        if bare.len() == self.length {
            Ok(bare)
        } else if self.may_pad && bare.len() <= most_with_padding {
            preamble(headers, Some(self.length - bare.len() - PADDING_OVERHEAD))
        } else if self.can_move_chunks {
            encode_with_room(headers, 0, self.aligns)
        } else {
            Err(error!(
                Argument,
                "the headers would take {} bytes, but must fill the {} before the chunks, which a seekable sink cannot move; set `WriteOptions::header_room` to allow for the change",
                bare.len(),
                self.length
            ))
        }
    }
}

/// Headers that could grow by `room` bytes. Aligned ones are a multiple of four bytes long. Offset tables
/// and chunk leaders are too, so the pixels can then be viewed where they lie.
fn encode_with_room(headers: &[Header], room: usize, aligns: bool) -> Result<Vec<u8>> {
    let bare = preamble(headers, None)?;
    let multiple = if aligns { 4 } else { 1 };
    if room == 0 && bare.len().is_multiple_of(multiple) {
        return Ok(bare);
    }
    let unpadded = bare.len() + PADDING_OVERHEAD;
    // One space always stays, so that no reader meets an empty attribute.
    preamble(headers, Some((unpadded + room + 1).next_multiple_of(multiple) - unpadded))
}

impl Writer<'_> {
    /// Changes a part's attributes at any time before [`finish`](Self::finish), for those that are known
    /// only at the end: a render time, a sample count, a manifest.
    ///
    /// ```
    /// # use exrkit::*;
    /// # let mut file = Vec::new();
    /// # let header = Header::new(Rect::from_size(1, 1), [ChannelInfo::new("Y", SampleType::F16)])?;
    /// # let mut writer = Writer::create(&mut file, [header])?;
    /// # writer.write_pixels(Rect::from_size(1, 1), ["Y"], &[0.5f32], Layout::Planar)?;
    /// writer.edit_header(0, |header| header.set("renderTime", "00:41.07"))?;
    /// writer.finish()?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// Headers that outgrow their space make `finish` move the chunks, which is one more copy of the file.
    /// [`WriteOptions::header_room`] avoids that, and a [seekable](crate::Sink::seekable) sink needs it,
    /// since it cannot be read back. A file that is never finished has the headers that it began with.
    ///
    /// # Errors
    /// If there is no such part; if `edit` fails, changes how the pixels are stored, or makes headers that
    /// [`create_with`](Self::create_with) would refuse; or if a seekable sink lacks the room. The headers
    /// then stay as they were, and the file can still be finished.
    pub fn edit_header(
        &mut self,
        part: usize,
        edit: impl FnOnce(&mut Header) -> Result<()>,
    ) -> Result<()> {
        let mut headers = self.headers.clone();
        let edited = part_at(headers.iter_mut(), part)?;
        let before = &self.headers[part];
        let label = edited.label(part);
        edit(edited)?;
        check_same_storage(before, edited).map_err(|error| error.at(&label))?;
        edited.follow_edit(before);

        let mut warnings =
            Warnings { list: Vec::new(), place: self.warnings.place.clone(), ..self.warnings };
        meaning::adopt_unlabelled(&mut headers);
        prepare(&mut headers, &|_| false, &mut warnings)?;
        for (index, (format, header)) in self.encoder.formats.iter().zip(&headers).enumerate() {
            if let Some(name) = format.not_spared_as_needed_by(header) {
                let message =
                    format_args!("{name:?} is no colour now, but is compressed as colour");
                let added = warnings.add_at(header.label(index), WarningKind::Lossy, message);
                added.map_err(Error::into_argument_error)?;
            }
        }
        self.header_space.encode(&headers)?;

        // Preparing the headers again repeats what it found the first time.
        warnings.list.retain(|warning| !self.warnings.list.contains(warning));
        self.warnings.list.extend(warnings.list);
        self.headers = headers;
        Ok(())
    }
}

fn check_same_storage(before: &Header, after: &Header) -> Result<()> {
    if let Some(what) = before.chunks_differ(after) {
        return Err(error!(Argument, "{what} cannot change once the file is started"));
    }
    ensure!(
        (before.line_order(), before.compression_level())
            == (after.line_order(), after.compression_level()),
        Argument,
        "the line order and the codec's level cannot change once the file is started"
    );
    Ok(())
}
