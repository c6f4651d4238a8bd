//! Writing any pixels with any codec, and reading them back.

#![no_main]

use exrkit::{Channel, ChannelInfo, Compression, Image, Layer, LineOrder, Rect, SampleType, Tiles};
use exrkit_fuzz::{fixture, seed};

fn seeds() -> Vec<Vec<u8>> {
    let pixels = std::fs::read(fixture("expected/scene-zip.bin")).unwrap();
    (0..56)
        .map(|nth| {
            [&[nth, 20 + nth, 9, nth * 4, nth / 14 * 85, nth], &pixels[17_000..18_000]].concat()
        })
        .collect()
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |input: &[u8]| {
    let &[codec, width, height, shape, types, level, ref bytes @ ..] = input else { return };
    let compression = Compression::ALL[usize::from(codec) % Compression::ALL.len()];
    let step = if shape & 3 == 3 { 2 } else { 1 };
    let (width, height) = (usize::from(width % 70 + 1) * step, usize::from(height % 40 + 1) * step);
    let mut bytes = bytes.iter().copied().chain([0x3C]).cycle();
    let channels = ["A", "B", "G", "R"].into_iter().zip([0, 2, 4, 6]).map(|(name, shift)| {
        let sample_type = [SampleType::F16, SampleType::F32, SampleType::U32, SampleType::F16][usize::from(types >> shift & 3)];
        let step = if name == "A" || shape & 4 != 0 { step } else { 1 };
        let info = ChannelInfo::new(name, sample_type).with_sampling(step, step).with_linear(shape & 8 != 0);
        let words: Vec<u32> = (0..width * height).map(|_| u32::from_le_bytes([0; 4].map(|_| bytes.next().unwrap()))).collect();
        Channel::from_buffer(info, width / step, height / step, words.into(), 0, width / step * sample_type.size()).unwrap()
    });
    let mut layer = Layer::new(Rect::new(-4, -6, width, height), channels).unwrap();
    let mut header = layer.header_mut();
    header.set_compression(compression).unwrap();
    header.set_compression_level(level.into()).ok();
    header.set_tiles((shape & 3 == 1).then(|| Tiles::new(usize::from(shape >> 3) + 4, 16))).unwrap();
    header.set_line_order(if shape & 16 != 0 { LineOrder::Decreasing } else { LineOrder::Increasing });
    drop(header);

    let mut file = Vec::new();
    Image::from(layer.clone()).write(&mut file).unwrap();
    let back = Image::read(file).unwrap();
    for (before, after) in layer.channels().iter().zip(back.layer(0).unwrap().channels()) {
        let finite = |channel: &Channel| channel.statistics().nan_count() + channel.statistics().infinity_count() == 0;
        assert!(before == after || compression.is_lossy_for(before.info()), "{compression} changed {before:?}");
        assert!(!finite(before) || finite(after), "{compression} made {before:?} infinite");
    }
});
