//! Writing layers: the encode path, fed from their planes.

use super::part_data::missing_level;
use super::{Channel, DeepLayer, Layer, Part, Spares};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::parallel::Threads;
use crate::write::encode::PartFormat;
use crate::write::source::DeepSource;
use crate::write::{SharedWriter, Writer};

impl Writer<'_> {
    /// Writes a layer's full level as the rectangle that its data window names: a band, some tiles,
    /// or everything. Channels are matched by name, and converted if their type differs.
    ///
    /// # Errors
    /// As for [`write_pixels`](Self::write_pixels), and if a channel is subsampled differently.
    pub fn write_layer(&mut self, layer: &Layer) -> Result<()> {
        self.write_flat(layer, layer.channels(), layer.rect())
    }

    /// The same for a deep layer, which must be whole rows or whole tiles.
    ///
    /// # Errors
    /// As for [`write_layer`](Self::write_layer).
    pub fn write_deep_layer(&mut self, layer: &DeepLayer) -> Result<()> {
        let _threads = self.enter_threads();
        let channels = converted(layer, self.format())?;
        self.write_deep_source(&deep_source(layer, &channels))
    }

    /// Writes a layer of whichever kind the part is.
    ///
    /// # Errors
    /// As for [`write_layer`](Self::write_layer).
    pub fn write_part(&mut self, part: &Part) -> Result<()> {
        match part {
            Part::Flat(layer) => self.write_layer(layer),
            Part::Deep(layer) => self.write_deep_layer(layer),
        }
    }

    /// Writes every level of a part that has the header of part `index`.
    pub(crate) fn write_levels(&mut self, index: usize, part: &Part) -> Result<()> {
        let mut levels = part.data().levels();
        for (level, window) in part.header().levels() {
            self.switch_to(index, level)?;
            let channels =
                levels.next().ok_or_else(|| missing_level(level).at(part.header().label(index)))?;
            match part {
                Part::Flat(layer) => self.write_flat(layer, channels, window)?,
                Part::Deep(layer) => self.write_deep_layer(&layer.level(level)?)?,
            }
        }
        Ok(())
    }

    /// `channels` are those of one of the layer's levels.
    fn write_flat(&mut self, layer: &Layer, channels: &[Channel], rect: Rect) -> Result<()> {
        let sources = self.header().channels().iter().map(|info| {
            let channel = &channels[layer.header().channel_index(info.name.as_bytes())?];
            let name = &info.name;
            let found = channel.info.sampling;
            let wanted = info.sampling;
            ensure!(
                found == wanted || found == (1, 1),
                Argument,
                "channel {name:?} has sampling {found:?}, but the part's has {wanted:?}"
            );
            Ok(channel.as_source(rect))
        });
        self.write_planes(rect, &sources.collect::<Result<Vec<_>>>()?)
    }
}

impl SharedWriter<'_> {
    /// The same as [`write_tile`](Self::write_tile) for a deep layer, whose data window names the tiles.
    ///
    /// # Errors
    /// As for that.
    pub fn write_deep_tile(&self, part: usize, level: Level, layer: &DeepLayer) -> Result<()> {
        let channels = Threads::new(1).run(|| converted(layer, self.format(part)?))?;
        self.write_deep_source(part, level, &deep_source(layer, &channels))
    }
}

/// The layer's channels that a part has, in the part's order and types.
pub(crate) fn converted(layer: &DeepLayer, format: &PartFormat) -> Result<Vec<Channel>> {
    let channels = format.header.channels().iter().map(|info| {
        layer.channel(&info.name)?.convert_counting(
            info.sample_type,
            &format.overflows,
            &Spares::default(),
        )
    });
    channels.collect()
}

pub(crate) fn deep_source<'a>(layer: &'a DeepLayer, channels: &'a [Channel]) -> DeepSource<'a> {
    let planes = channels.iter().map(Channel::bytes).collect();
    DeepSource { rect: layer.rect(), offsets: layer.offsets(), planes }
}
