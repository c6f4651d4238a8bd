//! Channels from any parts of a file, read as one array.

use super::Picture;
use super::stack_choice::{self, PartChannels};
use crate::base::error::{Result, ensure, listing};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::progress::PlaceInJob;
use crate::base::text::Text;
use crate::ops::geometry::crop::common_window;
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, SampleType, Scalar, untyped_mut};
use crate::read::{Reader, Selection};
use crate::transfer::target::CallerBuffer;

/// Channels that were asked for by name, pattern or role, in whichever parts they are, to be read into one buffer.
///
/// Deep parts are flattened, and pixels outside a part's data window are zero.
///
/// ```
/// use exrkit::{Layout, Reader, SampleType};
///
/// let reader = Reader::open("test-images/stereo-parts.exr")?;
/// let stack = reader.stack(["RGB", "ViewLayer.Normal", "ViewLayer.Depth"])?;
/// assert_eq!(stack.channel_names().len(), 7);
///
/// let mut features = vec![0.0f32; stack.buffer_length(SampleType::F32)?];
/// stack.read_into(&mut features, Layout::Planar)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a stack reads nothing until it is asked to"]
pub struct ChannelStack<'r> {
    reader: &'r Reader<'r>,
    /// In the order of the buffer. There is at least one.
    runs: Vec<PartChannels<'r>>,
    level: Level,
    region: Option<Rect>,
}

impl Reader<'_> {
    /// The channels that some names stand for, one name after the other. Each is tried as
    ///
    /// 1. the name of a channel that only one part has;
    /// 2. a [pass](Self::pass);
    /// 3. `RGB` or `RGBA`: the [main picture](Self::picture) in just so many channels, whatever it calls them;
    /// 4. a pattern of [`Layer::select`](crate::Layer::select), such as `*.Z` or `@depth`.
    ///
    /// The channels of a pass or a pattern come part by part, and in their natural order.
    ///
    /// Without a name, it is the main picture in as many channels as that has: three for colour or one for grey,
    /// and then any alpha. Of a picture of data, it is all channels of the group that have its role.
    ///
    /// # Errors
    /// If a name stands for nothing, or for several passes equally well. The message lists the names.
    pub fn stack(
        &self,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<ChannelStack<'_>> {
        let runs = stack_choice::choose(self.headers(), &texts(names));
        Ok(ChannelStack::new(self, runs.map_err(|error| error.in_file(&self.path))?))
    }

    /// The same as [`stack`](Self::stack), as if the file had no other part than this.
    ///
    /// # Errors
    /// As for that, and if there is no such part.
    pub fn stack_in_part(
        &self,
        index: usize,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<ChannelStack<'_>> {
        let part = self.stored_part(index)?;
        let runs = stack_choice::choose(std::slice::from_ref(part.header), &texts(names));
        let mut runs = runs.map_err(|error| part.error_here(error))?;
        runs.iter_mut().for_each(|run| run.part = index);
        Ok(ChannelStack::new(self, runs))
    }
}

/// The picture's red, green, blue and alpha, at its level and in its region. They are read from the file, even if it was
/// given [fetched bytes](Picture::with_fetched).
impl<'r> From<Picture<'r>> for ChannelStack<'r> {
    fn from(Picture { selection, subject }: Picture<'r>) -> Self {
        Self {
            reader: selection.part.reader,
            runs: vec![PartChannels::of_rgba(subject, 4)],
            level: selection.choices.level,
            region: selection.choices.region,
        }
    }
}

fn texts(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<Text> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}

impl<'r> ChannelStack<'r> {
    fn new(reader: &'r Reader<'r>, runs: Vec<PartChannels<'r>>) -> Self {
        Self { reader, runs, level: Level::FULL, region: None }
    }

    /// Another level of a mip or rip map.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// A rectangle instead of the data windows, such as the display window.
    pub fn region(self, region: Rect) -> Self {
        Self { region: Some(region), ..self }
    }

    /// The names of the channels, in the order in which they are read. A colour or an alpha that the file does not
    /// store as such is `R`, `G`, `B` or `A`.
    pub fn channel_names(&self) -> Vec<Text> {
        self.runs.iter().flat_map(PartChannels::names).collect()
    }

    /// The index of the part that each of the channels comes from.
    pub fn channel_parts(&self) -> Vec<usize> {
        self.runs.iter().flat_map(|run| vec![run.part; run.channels.len()]).collect()
    }

    /// The pixels that are read: the region, or else the smallest rectangle around the level of each part.
    ///
    /// # Errors
    /// If a part lacks the level, or the parts lie so far apart that the rectangle would be nearly empty.
    pub fn rect(&self) -> Result<Rect> {
        if self.region.is_none() && self.runs.len() > 1 {
            let headers = self.runs.iter().map(|run| run.header);
            common_window(headers).map_err(|error| error.in_file(&self.reader.path))?;
        }
        self.runs.iter().try_fold(Rect::default(), |around, run| {
            let (_, rect) = self.selection(run, self.region)?.resolve()?;
            Ok(self.region.unwrap_or(around.union(rect)))
        })
    }

    /// The smallest type that holds every sample as it is stored.
    ///
    /// # Errors
    /// If some are integers and others floats.
    pub fn sample_type(&self) -> Result<SampleType> {
        let stored = || self.runs.iter().flat_map(PartChannels::stored);
        let of_type = |wanted| stored().filter(move |channel| channel.sample_type == wanted);
        let integers = of_type(SampleType::U32).count();
        ensure!(
            integers == 0 || integers == stored().count(),
            Argument,
            "no type holds both floats and the integers of {}; read them apart, or choose a type",
            listing(of_type(SampleType::U32).map(|channel| &channel.name))
        );
        let mut widest_first = [SampleType::U32, SampleType::F32].into_iter();
        Ok(widest_first.find(|&wide| of_type(wide).next().is_some()).unwrap_or(SampleType::F16))
    }

    /// The number of samples in a buffer for it. Ask before you allocate one, since a file can claim any size.
    ///
    /// # Errors
    /// As for [`rect`](Self::rect), and if samples of this type would be above the limits, or the file is too short
    /// to hold the pixels.
    pub fn buffer_length(&self, sample_type: SampleType) -> Result<usize> {
        let rect = self.rect()?;
        let length = rect.area().saturating_mul(self.channel_count());
        let pixel_size = (self.channel_count() * sample_type.size()) as u64;
        let bytes = rect.wide_area().saturating_mul(pixel_size);
        for run in &self.runs {
            self.selection(run, Some(rect))?.check_allocation(bytes)?;
        }
        Ok(length)
    }

    /// Decodes the channels into the caller's memory, converting their type. A part is decoded once for each run of
    /// names that stay in it, so name the channels of a part together.
    ///
    /// # Errors
    /// As for [`rect`](Self::rect) and [`Selection::read_into`].
    pub fn read_into<T: SampleOrPixel<Sample: Scalar>>(
        &self,
        buffer: &mut [T],
        layout: Layout,
    ) -> Result<()> {
        let (sample_type, bytes) = untyped_mut(buffer);
        self.read_bytes(bytes, sample_type, layout)
    }

    fn read_bytes(&self, bytes: &mut [u8], sample_type: SampleType, layout: Layout) -> Result<()> {
        let rect = self.rect()?;
        let all = self.runs.iter().flat_map(PartChannels::target_channels).collect();
        let mut whole = CallerBuffer::new(bytes, sample_type, layout, all, rect)?;
        let selections = self.runs.iter().map(|run| self.selection(run, Some(rect)));
        let selections = selections.collect::<Result<Vec<_>>>()?;
        let pixels = selections.iter().map(Selection::stored_pixels);
        let mut place = PlaceInJob::alone(pixels.fold(0, usize::saturating_add));
        let mut first_channel = 0;
        for (run, mut selection) in self.runs.iter().zip(selections) {
            let channels = first_channel..first_channel + run.channels.len();
            first_channel = channels.end;
            selection.place_in_job = Some(place);
            selection.fill_buffers(&mut [whole.channels(channels)], |band, targets| {
                run.fill(band, targets)
            })?;
            place.advance(selection.stored_pixels());
        }
        Ok(())
    }

    fn channel_count(&self) -> usize {
        self.runs.iter().map(|run| run.channels.len()).sum()
    }

    fn selection(&self, run: &PartChannels, region: Option<Rect>) -> Result<Selection<'r>> {
        let mut selection = self.reader.part(run.part)?.level(self.level);
        selection.choices.region = region;
        Ok(selection)
    }
}
