//! What the tests share.

use std::fmt::Debug;

use exrkit::{
    Channel, ChannelInfo, Compression, Error, ErrorKind, Image, Layer, Part, Rect, Sample,
    SampleType, f16,
};
use proptest::test_runner::{Config, RngSeed};

pub fn fixture(name: &str) -> String {
    format!("{}/test-images/{name}.exr", env!("CARGO_MANIFEST_DIR"))
}

pub fn layer(name: &str) -> Layer {
    Image::read(fixture(name)).unwrap().layer(0).unwrap().clone()
}

/// What the reference library, numpy or OpenImageIO made; see `test-images/make.py`.
pub fn expected<T: bytemuck::Pod>(name: &str) -> Vec<T> {
    let path = format!("{}/test-images/expected/{name}.bin", env!("CARGO_MANIFEST_DIR"));
    bytemuck::allocation::pod_collect_to_vec(&std::fs::read(path).unwrap())
}

/// The codecs in this build.
pub fn codecs() -> Vec<Compression> {
    use Compression::{Htj2k32, Htj2k256, Lj2k, Zstd};
    let features = [
        (&[Zstd][..], cfg!(feature = "zstd")),
        (&[Htj2k256, Htj2k32, Lj2k], cfg!(feature = "htj2k")),
    ];
    let built =
        |codec: &Compression| features.iter().all(|(codecs, on)| *on || !codecs.contains(codec));
    Compression::ALL.iter().copied().filter(built).collect()
}

/// The names of the files that have expected values and can be read by this build.
pub fn fixtures() -> Vec<String> {
    let others =
        ["decreasing", "multi-part", "mip-down", "mip-up", "luminance-chroma", "deep-tiles"];
    let of_codec = |codec: Compression| {
        let kinds =
            ["scene", "mixed", "deep"].into_iter().take(2 + usize::from(codec.supports_deep()));
        kinds.map(move |kind| format!("{kind}-{codec}"))
    };
    codecs().into_iter().flat_map(of_codec).chain(others.map(String::from)).collect()
}

pub fn channel_bytes(channel: &Channel) -> Vec<u8> {
    let channel = channel.clone();
    match channel.sample_type() {
        SampleType::F16 => bytemuck::cast_slice(&channel.into_vec::<f16>().unwrap()).to_vec(),
        _ => bytemuck::cast_slice(
            &channel.reinterpret(SampleType::U32).unwrap().into_vec::<u32>().unwrap(),
        )
        .to_vec(),
    }
}

/// All samples, in the order of the files in `test-images/expected`.
pub fn image_bytes(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    for part in image.parts() {
        for (level, _) in part.header().levels() {
            match part {
                Part::Flat(layer) => bytes
                    .extend(layer.level(level).unwrap().channels().iter().flat_map(channel_bytes)),
                Part::Deep(layer) => {
                    let layer = layer.level(level).unwrap();
                    bytes.extend(
                        layer
                            .offsets()
                            .windows(2)
                            .flat_map(|pair| ((pair[1] - pair[0]) as u32).to_le_bytes()),
                    );
                    bytes.extend(layer.channels().iter().flat_map(channel_bytes));
                }
                _ => unreachable!(),
            }
        }
    }
    bytes
}

pub fn encode(image: impl Into<Image>) -> Vec<u8> {
    let mut file = Vec::new();
    image.into().write(&mut file).unwrap();
    file
}

pub fn names(channels: &[Channel]) -> Vec<String> {
    channels.iter().map(|channel| channel.name().to_string()).collect()
}

pub fn values(layer: &Layer, name: &str) -> Vec<f32> {
    layer.channel(name).unwrap().convert(SampleType::F32).unwrap().into_vec().unwrap()
}

/// The value that [`numbered`] has at a pixel. It is exact in every type.
pub fn number(channel: usize, x: i32, y: i32) -> f32 {
    (1 + (channel as i32 * 331 + x * 7 + y * 101).rem_euclid(2000)) as f32
}

/// A layer whose samples tell their channel and position. Channels count in the order given.
pub fn numbered(window: Rect, channels: &[ChannelInfo]) -> Layer {
    let channels = channels.iter().enumerate().map(|(nth, info)| {
        let (across, down) = info.sampling();
        let (xs, ys) = (
            (window.x()..).take(window.width()).step_by(across),
            (window.y()..).take(window.height()).step_by(down),
        );
        let samples = ys.flat_map(|y| xs.clone().map(move |x| number(nth, x, y))).collect();
        let channel =
            Channel::new(info.name(), window.width() / across, window.height() / down, samples)
                .unwrap();
        channel.convert(info.sample_type()).unwrap().with_sampling(across, down)
    });
    Layer::new(window, channels).unwrap()
}

pub fn halves(names: &[&str]) -> Vec<ChannelInfo> {
    names.iter().map(|&name| ChannelInfo::new(name, SampleType::F16)).collect()
}

/// Channels `c00`, `c01` and so on, of all three types.
pub fn mixed(count: usize) -> Vec<ChannelInfo> {
    let types = [SampleType::F16, SampleType::F32, SampleType::F16, SampleType::U32];
    (0..count).map(|at| ChannelInfo::new(format!("c{at:02}"), types[at % 4])).collect()
}

pub fn pixel(layer: &Layer, x: usize, y: usize) -> Vec<f32> {
    layer.samples_at(x, y).map(Sample::to_f32).collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(
        words.iter().all(|word| error.to_string().contains(word)),
        "{error:?} lacks one of {words:?}"
    );
}

pub fn with_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
