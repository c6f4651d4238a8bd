//! Chunks in memory for the codecs' tests.

use half::f16;

use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape, Spacing};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::Cpu;
use crate::format::header::{ChannelInfo, Compression};
use crate::pixels::sample::SampleType;

/// Both directions of a codec.
pub(crate) struct Codec {
    pub decoder: Box<dyn Decode>,
    pub encoder: Box<dyn Encode>,
}

impl Codec {
    pub fn new(compression: Compression, cpu: Cpu) -> Self {
        let decoder = super::decoder(compression, cpu).unwrap();
        Self { decoder, encoder: super::encoder(compression, cpu).unwrap() }
    }
}

/// A flat chunk with its samples.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TestChunk {
    pub channels: Vec<ChannelInfo>,
    pub rect: Rect,
    /// Each channel's samples, row after row, packed into words for alignment.
    pub planes: Vec<Vec<u32>>,
}

impl TestChunk {
    /// `bits(channel, column, row)` gives each sample's bit pattern. Channels must be sorted.
    pub fn new(
        channels: Vec<ChannelInfo>,
        rect: Rect,
        mut bits: impl FnMut(usize, usize, usize) -> u32,
    ) -> Self {
        let shape = Shape::flat(&channels, rect);
        let planes = (0..channels.len()).map(|channel| {
            let (width, height) = shape.grid(channel);
            let size = channels[channel].sample_type.size();
            let mut words = vec![0u32; (width * height * size).div_ceil(4)];
            let samples = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_exact_mut(size);
            for (at, sample) in samples.take(width * height).enumerate() {
                sample
                    .copy_from_slice(&bits(channel, at % width, at / width).to_le_bytes()[..size]);
            }
            words
        });
        Self { planes: planes.collect(), channels, rect }
    }

    /// A chunk of any size, origin, types and sampling, with flat, smooth, grainy or random planes.
    pub fn random(seed: u64) -> Self {
        let random = &mut Random(seed);
        let step = random.pick(&[1, 1, 1, 2, 3]);
        let mut channels = Vec::new();
        let everywhere = random.pick(&[SampleType::F16, SampleType::F32]);
        let mixed = random.below(2) == 0;
        for name in ["A", "B", "G", "R", "Y", "Z", "id"] {
            if random.below(4) > 0 || (name == "id" && channels.is_empty()) {
                let any = random.pick(&[SampleType::F16, SampleType::F32, SampleType::U32]);
                let channel = ChannelInfo::new(name, if mixed { any } else { everywhere });
                channels
                    .push(channel.with_sampling(random.pick(&[1, step]), random.pick(&[1, step])));
            }
        }
        let (x, y) = ((random.below(9) as i32 - 4) * step as i32, random.below(41) as i32 - 20);
        let (widest, tallest) = (random.pick(&[4, 40, 150]), random.pick(&[3, 18, 40]));
        let rect = Rect::new(x, y, (1 + random.below(widest)) * step, 1 + random.below(tallest));
        let looks: Vec<_> = channels.iter().map(|c| (c.sample_type, random.below(6))).collect();
        Self::new(channels, rect, |channel, x, y| {
            let smooth = 1.0 + (x as f32 / 23.0 + channel as f32).sin() * (y as f32 / 17.0).cos();
            let value = match looks[channel].1 {
                0 => return random.next() as u32,
                1 => 0.5,
                2 => ((x / 19 + y / 7) % 3) as f32,
                3 => smooth + random.below(100) as f32 / 2000.0,
                _ => smooth,
            };
            match looks[channel].0 {
                SampleType::F16 => f16::from_f32(value).to_bits().into(),
                SampleType::F32 => value.to_bits(),
                SampleType::U32 => (value * 100.0) as u32,
            }
        })
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape::flat(&self.channels, self.rect)
    }

    fn spacing(&self, channel: usize) -> Spacing<'static> {
        let length = self.shape().grid(channel).0 * self.channels[channel].sample_type.size();
        Spacing::Even { length, stride: length }
    }

    pub fn rows(&self) -> Vec<Rows<'_>> {
        let planes = self.planes.iter().enumerate();
        planes
            .map(|(at, words)| Rows {
                bytes: bytemuck::cast_slice(words),
                spacing: self.spacing(at),
            })
            .collect()
    }

    /// The payload, if the chunk has samples and the codec gives one.
    pub fn encode(&self, codec: &mut Codec, settings: &Settings) -> Option<Vec<u8>> {
        if self.shape().raw_size() == 0 {
            return None;
        }
        let mut out = vec![0xEE; 3];
        let coded = codec.encoder.encode(&self.shape(), &self.rows(), settings, &mut out).unwrap();
        assert_eq!(out.drain(..3).as_slice(), [0xEE; 3]);
        coded.then_some(out)
    }

    /// Decodes a payload of this chunk's shape, as a batch of one.
    pub fn decode(&self, codec: &mut Codec, payload: &[u8]) -> Result<Self> {
        codec.decoder.prepare(&[Packed { shape: self.shape(), payload }], &|_| true);
        self.decode_slot(codec, 0, payload, |_| true)
    }

    /// Decodes the wanted channels of a prepared chunk. All bytes of the others are 0xA5.
    pub fn decode_slot(
        &self,
        codec: &mut Codec,
        slot: usize,
        payload: &[u8],
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut decoded = Self::new(self.channels.clone(), self.rect, |_, _, _| 0xA5A5_A5A5);
        let mut rows: Vec<_> = (decoded.planes.iter_mut().enumerate())
            .map(|(at, words)| {
                let bytes = bytemuck::cast_slice_mut(words);
                wanted(at).then_some(RowsMut { bytes, spacing: self.spacing(at) })
            })
            .collect();
        codec.decoder.decode(slot, &Packed { shape: self.shape(), payload }, &mut rows)?;
        Ok(decoded)
    }
}
