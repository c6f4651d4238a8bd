//! One codec's decoder. An input is a codec, a list of channels, a width, a height and a payload.
//! `CODECS=dwaa,dwab` keeps a run to those codecs.

#![no_main]

use std::sync::LazyLock;

use exrkit::{ChannelInfo, Compression, Header, Image, Reader, Rect, SampleType, Tiles};
use exrkit_fuzz::{fixture, options, payload, seed, with_payload};

static CODECS: LazyLock<Vec<Compression>> = LazyLock::new(|| match std::env::var("CODECS") {
    Ok(names) => names.split(',').map(|name| name.parse().unwrap()).collect(),
    Err(_) => Compression::ALL.to_vec(),
});

const SCENES: [&str; 3] = ["scene", "mixed", "luminance"];

fn header(scene: u8, width: u8, height: u8, compression: Compression) -> Header {
    use SampleType::*;
    let (width, height) = (usize::from(width).max(1), usize::from(height).clamp(1, 64));
    let channels: &[_] = match scene % 3 {
        0 => &[("A", F16), ("B", F16), ("G", F16), ("R", F16)],
        1 => &[("A", F16), ("B", F32), ("G", F32), ("R", F32), ("Y", F16), ("Z", F32), ("id", U32)],
        _ => &[("BY", F16), ("RY", F16), ("Y", F16)],
    };
    // Subsampled parts cannot be tiled, so they must fit one chunk of scan lines.
    let subsample = scene % 3 == 2
        && width % 2 == 0
        && height % 2 == 0
        && height <= compression.lines_per_chunk();
    let channels =
        channels.iter().map(|&(name, sample_type)| match ChannelInfo::new(name, sample_type) {
            chroma if name.ends_with("Y") && name != "Y" && subsample => {
                chroma.with_sampling(2, 2).with_linear(true)
            }
            other => other,
        });
    Header::new(Rect::from_size(width, height), channels).unwrap()
}

/// The reference's first chunks, and ours for smaller cuts.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (codec, &compression) in (0..).zip(&*CODECS) {
        for (scene, name) in (0..).zip(SCENES) {
            let path = fixture(&if scene == 2 {
                "luminance-chroma.exr".into()
            } else {
                format!("{name}-{compression}.exr")
            });
            let reader = Reader::open(path).unwrap();
            let (width, height) = if scene == 1 {
                (32, 24)
            } else {
                (96, compression.lines_per_chunk().min(64) as u8)
            };
            seeds.push(
                [&[codec, scene, width, height], reader.read_chunk(0, 0).unwrap().as_bytes()]
                    .concat(),
            );
            for (width, height) in [(16, 8), (34, 16)] {
                let mut cut = reader
                    .part(0)
                    .unwrap()
                    .region(Rect::new(12, 20, width, height))
                    .read_layer()
                    .unwrap();
                cut.header_mut().set_compression(compression).unwrap();
                cut.header_mut().set_tiles(Some(Tiles::new(width, height))).ok();
                seeds.push(
                    [&[codec, scene, width as u8, height as u8], &payload(&Image::from(cut))[..]]
                        .concat(),
                );
            }
        }
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |input: &[u8]| {
    let &[codec, scene, width, height, ref payload @ ..] = input else { return };
    let compression = CODECS[usize::from(codec) % CODECS.len()];
    let file = with_payload(header(scene, width, height, compression), compression, payload);
    let part = Reader::open_with(file, &options()).unwrap();
    let part = part.part(0).unwrap();
    let Ok(layer) = part.read_layer() else { return };
    // A success that left samples unwritten would show the buffer's old contents here.
    let last = layer.channels().last().unwrap();
    let mut samples = vec![0xA5A5_A5A5u32; layer.width() * layer.height()];
    part.channels([last.name()]).read_into(&mut samples, exrkit::Layout::Planar).unwrap();
    assert_eq!(samples, last.convert(SampleType::U32).unwrap().into_vec::<u32>().unwrap());
});
