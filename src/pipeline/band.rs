//! What an operation is handed for one band: the pixels of its inputs, and the memory to fill.

use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::image::layer::reuse_channels;
use crate::image::rows::fill_rows;
use crate::image::{Channel, Layer, Part, PartData, Spares, View};
use crate::pixels::plane::PlaneMut;
use crate::pixels::sample::Scalar;
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::rows::gather;
use std::fmt;

/// The pixels that an [`Operation`](crate::Operation) has asked for, by the index of their input.
#[derive(Debug)]
pub struct Inputs {
    /// Each with the rectangle that was asked for. `None` if nothing was, or it has been taken.
    pub(super) bands: Vec<Option<(Part, Rect)>>,
}

impl Inputs {
    /// Whether there are pixels of an input: some were asked for, and they have not been taken.
    pub fn has(&self, input: usize) -> bool {
        self.band(input).is_ok()
    }

    /// A flat input's pixels in just the rectangle that was asked for.
    ///
    /// # Errors
    /// As for [`part`](Self::part), and if the input is deep.
    pub fn view(&self, input: usize) -> Result<View<'_>> {
        match self.band(input)? {
            (Part::Flat(layer), rect) => layer.view().region(*rect),
            _ => Err(error!(Argument, "input {input} is deep; flatten it first")),
        }
    }

    /// An input's pixels, flat or deep. Their data window is the rectangle that was asked for, grown to fit
    /// any subsampling.
    ///
    /// # Errors
    /// If there is no such input, nothing of it was asked for, or it has been taken.
    pub fn part(&self, input: usize) -> Result<&Part> {
        self.band(input).map(|(part, _)| part)
    }

    /// The same by value. Unless something else needs them, its pixels can be changed without a copy.
    ///
    /// # Errors
    /// As for [`part`](Self::part).
    pub fn take(&mut self, input: usize) -> Result<Part> {
        self.band(input)?;
        Ok(self.bands[input].take().expect("it was just found").0)
    }

    fn band(&self, input: usize) -> Result<&(Part, Rect)> {
        let count = self.bands.len();
        ensure!(input < count, Argument, "there is no input {input}: the operation has {count}");
        self.bands[input].as_ref().ok_or_else(|| {
            error!(Argument, "input {input} has been taken, or nothing of it was asked for")
        })
    }
}

/// The band that an [`Operation`](crate::Operation) fills. Rows and columns count from its top left corner.
pub struct Output<'a> {
    header: Header,
    /// One for each of the header's. It gets its memory when it is first written.
    channels: Vec<Option<Channel>>,
    /// Memory of the caller's for each of the header's, until it is used. Otherwise that comes from the spares.
    reserved: Vec<Option<Channel>>,
    /// For a deep band, the part whose sample counts it has. That holds no channel.
    deep_counts: Option<Part>,
    spares: &'a Spares,
    overflows: &'a Overflows,
    /// The most that an operation's scratch may take.
    pub(crate) memory_limit: u64,
}

impl<'a> Output<'a> {
    pub(super) fn new(
        header: Header,
        spares: &'a Spares,
        overflows: &'a Overflows,
        memory_limit: u64,
    ) -> Self {
        let channels = vec![None; header.channels().len()];
        Self {
            header,
            channels,
            reserved: Vec::new(),
            deep_counts: None,
            spares,
            overflows,
            memory_limit,
        }
    }

    /// Has a flat band end up in the memory of these channels, as far as that fits.
    pub(super) fn reuse(&mut self, mut channels: Vec<Channel>) -> Result<()> {
        reuse_channels(&mut channels, self.header.channels(), self.rect())?;
        self.reserved = channels.into_iter().map(Some).collect();
        Ok(())
    }

    /// The band's place in the result's data window. It may be narrower than that.
    pub fn rect(&self) -> Rect {
        self.header.data_window()
    }

    /// The names of the channels to fill, sorted.
    pub fn channel_names(&self) -> Vec<Text> {
        self.header.channel_names()
    }

    /// Sets one row of a channel from a value for each pixel, converting their type. Values that are too large
    /// for `f16` are counted for a warning, and [clamped](crate::WriteOptions::clamp) if that was chosen. A
    /// subsampled channel takes those of the pixels at which it has a sample.
    ///
    /// # Errors
    /// If the band is deep or lacks the channel or the row, or `values` is not as long as the band is wide.
    pub fn set_row<T: Scalar>(
        &mut self,
        name: impl AsRef<[u8]>,
        y: usize,
        values: &[T],
    ) -> Result<()> {
        let rect = self.rect();
        let count = values.len();
        ensure!(
            y < rect.height() && count == rect.width(),
            Argument,
            "{count} values cannot be row {y} of the band {rect}"
        );
        let overflows = self.overflows;
        let channel = self.writable(name.as_ref())?;
        let ChannelInfo { name, sample_type, sampling: (across, down), .. } = channel.info.clone();
        if y.is_multiple_of(down) {
            let start = y / down * channel.stride();
            let length = channel.row_bytes();
            let row = &mut channel.bytes_mut()?[start..][..length];
            let source = (T::TYPE, bytemuck::cast_slice(values), across);
            gather(Cpu::new(), source, sample_type, row);
            overflows.check_row(Cpu::new(), &name, source, (sample_type, row));
        }
        Ok(())
    }

    /// A channel's memory as a typed plane.
    ///
    /// # Errors
    /// If the band is deep or lacks the channel, or that has another type.
    pub fn plane_mut<T: Scalar>(&mut self, name: impl AsRef<[u8]>) -> Result<PlaneMut<'_, T>> {
        self.writable(name.as_ref())?.plane_mut()
    }

    /// Sets every channel that has a namesake in a flat input to that, so that only the others, and those that
    /// change, are left to fill. Their memory is shared if they have one type.
    ///
    /// # Errors
    /// If either is deep, a channel's sampling differs, or the input does not cover the band.
    pub fn copy_channels(&mut self, input: &Part) -> Result<()> {
        let rect = self.rect();
        let window = input.header().data_window();
        ensure!(
            !self.header.is_deep() && !input.header().is_deep(),
            Argument,
            "this step takes flat pixels only; flatten deep ones first"
        );
        ensure!(
            window.contains(rect),
            Argument,
            "the input {window} does not cover the band {rect}"
        );
        for at in 0..self.channels.len() {
            let name = self.header.channels()[at].name.as_bytes();
            if input.header().find_channel(name).is_some() {
                self.set_channel(at, &input.as_band().share(name, rect)?)?;
            }
        }
        Ok(())
    }

    /// Sets all channels to their namesakes in a part, such as an input that was changed in place. This is the
    /// way to fill a deep band.
    ///
    /// # Errors
    /// If the part has another data window than the band, is of the other kind, or lacks a channel.
    pub fn set_part(&mut self, part: Part) -> Result<()> {
        self.take_shape_of(&part)?;
        for at in 0..self.channels.len() {
            let channel = part.as_band().channel(self.header.channels()[at].name.as_bytes())?;
            self.set_channel(at, channel)?;
        }
        self.spares.take_back(part);
        Ok(())
    }

    /// The header of the band, with only the channels to fill.
    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn overflows(&self) -> &'a Overflows {
        self.overflows
    }

    pub(crate) fn spares(&self) -> &'a Spares {
        self.spares
    }

    /// Checks that a part's channels would fit the band. A deep band gets its sample counts.
    pub(crate) fn take_shape_of(&mut self, part: &Part) -> Result<()> {
        check_window_is_kept(self.rect(), part.header().data_window())?;
        let [found, planned] = [part.header(), &self.header]
            .map(|header| if header.is_deep() { "deep" } else { "flat" });
        ensure!(found == planned, Argument, "a step made a {found} band for a {planned} part");
        if self.header.is_deep() {
            self.deep_counts = Some(part.with_level(0, self.header.clone(), Vec::new()));
        }
        Ok(())
    }

    /// Sets the channel with this index to samples of the band's size, converting their type.
    pub(crate) fn set_channel(&mut self, at: usize, channel: &Channel) -> Result<()> {
        let info = &self.header.channels()[at];
        let name = &info.name;
        let found = channel.info.sampling;
        let planned = info.sampling;
        ensure!(
            found == planned,
            Argument,
            "channel {name:?} has sampling {found:?}, but the part's has {planned:?}"
        );
        let mut channel =
            channel.convert_counting(info.sample_type, self.overflows, self.spares)?;
        channel.info.clone_from(info);
        self.channels[at] = Some(channel);
        Ok(())
    }

    /// Has `fill` set every sample of all channels of a flat band. They start with any values.
    pub(crate) fn fill_all(
        &mut self,
        fill: impl FnOnce(&Header, &mut [Channel]) -> Result<()>,
    ) -> Result<()> {
        let header = self.header.clone();
        let all: Vec<usize> = (0..self.channels.len()).collect();
        self.fill_some(&all, |channels| fill(&header, channels))
    }

    /// The same for the channels with these indices. A deep band must have [its shape](Self::take_shape_of).
    pub(crate) fn fill_some(
        &mut self,
        indices: &[usize],
        fill: impl FnOnce(&mut [Channel]) -> Result<()>,
    ) -> Result<()> {
        let channels = indices.iter().map(|&at| match &self.deep_counts {
            Some(counts) => {
                let samples = counts.as_band().offsets.last().expect("there is a total");
                self.spares.channel(self.header.channels()[at].clone(), *samples, 1)
            }
            None => self.new_channel(at),
        });
        let mut channels = channels.collect::<Result<Vec<_>>>()?;
        fill(&mut channels)?;
        indices.iter().zip(channels).for_each(|(&at, channel)| self.channels[at] = Some(channel));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Part> {
        let deep_counts = self.deep_counts.take();
        let mut channels = Vec::with_capacity(self.channels.len());
        for at in 0..self.channels.len() {
            let channel = self.channels[at].take().map_or_else(|| self.zeroed_channel(at), Ok)?;
            channels.push(match self.reserved.get_mut(at).and_then(Option::take) {
                // The channel is shared with an input, or was made elsewhere.
                Some(mut own) => {
                    let copy = |_, y, row: &mut [u8]| row.copy_from_slice(channel.row(y));
                    fill_rows(std::slice::from_mut(&mut own), copy).map(|()| own)?
                }
                None => channel,
            });
        }
        Ok(match deep_counts {
            Some(counts) => counts.with_level(0, self.header, channels),
            None => Layer(PartData::new(self.header, channels)).into(),
        })
    }

    fn writable(&mut self, name: &[u8]) -> Result<&mut Channel> {
        let at = self.header.channel_index(name)?;
        let mut channel = match self.channels[at].take() {
            Some(channel) if !self.header.is_deep() => channel,
            _ => self.zeroed_channel(at)?,
        };
        channel.make_writable()?;
        Ok(self.channels[at].insert(channel))
    }

    fn zeroed_channel(&mut self, at: usize) -> Result<Channel> {
        let mut channel = self.new_channel(at)?;
        channel.bytes_mut()?.fill(0);
        Ok(channel)
    }

    fn new_channel(&mut self, at: usize) -> Result<Channel> {
        ensure!(!self.header.is_deep(), Argument, "a deep band must be filled with `set_part`");
        if let Some(channel) = self.reserved.get_mut(at).and_then(Option::take) {
            return Ok(channel);
        }
        let info = &self.header.channels()[at];
        let grid = self.rect().sampled(info.sampling);
        self.spares.channel(info.clone(), grid.width(), grid.height())
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Output")
            .field("rect", &self.rect())
            .field("channels", &self.header.channels())
            .finish_non_exhaustive()
    }
}

pub(crate) fn check_window_is_kept(before: Rect, after: Rect) -> Result<()> {
    ensure!(
        before == after,
        Argument,
        "a step turned the band {before} into {after}, but must keep its window"
    );
    Ok(())
}
