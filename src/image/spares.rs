//! Planes that one band hands on to the next. An allocator would return them to the system in between,
//! and each band would pay for its page faults.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Channel, Part};
use crate::base::error::Result;
use crate::base::parallel::lock;
use crate::format::header::ChannelInfo;
use crate::pixels::buffer::Buffer;
use crate::pixels::sample::SampleType;

/// Rounding a larger plane up to a power of two could ask for far more memory than a file justifies.
const LARGEST_SHELVED: usize = 64 << 20;

/// Where new planes come from.
#[derive(Default)]
pub(crate) struct Spares {
    /// By the size of a sample and the bytes of room, which are a power of two. Without shelves, planes are
    /// allocated at their exact size and never taken back.
    shelves: Option<Mutex<BTreeMap<(usize, usize), Shelf>>>,
}

#[derive(Default)]
struct Shelf {
    planes: Vec<Buffer>,
    /// How many are out. No more are taken back, so planes that were made elsewhere cannot pile up.
    lent: usize,
}

impl Spares {
    pub fn recycling() -> Self {
        Self { shelves: Some(Mutex::default()) }
    }

    /// An unshared buffer with this many samples of any value.
    pub fn buffer(&self, sample_type: SampleType, samples: usize) -> Result<Buffer> {
        let is_shelved = samples <= LARGEST_SHELVED / sample_type.size();
        let Some(shelves) = self.shelves.as_ref().filter(|_| is_shelved) else {
            return Buffer::zeroed(0, sample_type, samples);
        };
        let room = samples.next_power_of_two();
        let spare = {
            let mut shelves = lock(shelves);
            let key = (sample_type.size(), room * sample_type.size());
            let shelf = shelves.entry(key).or_default();
            shelf.lent += 1;
            shelf.planes.pop()
        };
        let mut buffer = spare.map_or_else(|| Buffer::zeroed(0, sample_type, room), Ok)?;
        assert!(buffer.resize_in_place(sample_type, samples), "it has the room");
        Ok(buffer)
    }

    /// A writable channel with samples of any value.
    pub fn channel(&self, info: ChannelInfo, width: usize, height: usize) -> Result<Channel> {
        let buffer = self.buffer(info.sample_type, width.saturating_mul(height))?;
        Ok(Channel::dense(info, buffer, width, height))
    }

    /// Keeps those planes of a band that nothing else shares.
    pub fn take_back(&self, mut band: Part) {
        let Some(shelves) = &self.shelves else { return };
        let channels = band.data_mut().channels.drain(..);
        for plane in channels.filter_map(|channel| channel.into_buffer().into_last_share()) {
            let mut shelves = lock(shelves);
            let shelf = shelves.get_mut(&(plane.word_size(), plane.capacity()));
            if let Some(shelf) = shelf.filter(|shelf| shelf.lent > 0) {
                shelf.lent -= 1;
                shelf.planes.push(plane);
            }
        }
    }
}
