//! Files that the reference library wrote, and what it decodes from them.

use exrkit::{Channel, Compression, ErrorKind, Image, Layer, Level, Reader, Rect, Rewrite, f16};

use crate::common::*;
use crate::raw::{RawFile, channel_list, ints};

#[test]
fn every_fixture_decodes_bit_for_bit_as_the_reference_does() {
    for name in fixtures() {
        assert!(
            image_bytes(&Image::read(fixture(&name)).unwrap()) == expected::<u8>(&name),
            "{name}"
        );
    }
}

#[test]
fn every_shape_survives_every_codec_where_it_is_lossless() {
    for name in
        ["mixed-none", "decreasing", "multi-part", "mip-up", "luminance-chroma", "deep-tiles"]
    {
        let original = Image::read(fixture(name)).unwrap();
        for codec in codecs() {
            let mut image = original.clone();
            image.set_compression(codec);
            let found = original.compare(&Image::read(encode(image)).unwrap(), 0.0).unwrap();
            assert!(
                found.mismatches.is_empty() && found.attributes.is_empty(),
                "{name} {codec}: {found:?}"
            );
            for error in found.channels {
                let header = original.parts()[error.part].header();
                let info =
                    header.channels().iter().find(|info| *info.name() == error.name).unwrap();
                // B44 holds a linear channel, such as chroma, coarsely.
                let allowed = if !codec.is_lossy_for(info) {
                    0.0
                } else if info.is_linear() {
                    0.2
                } else {
                    0.05
                };
                assert!(error.rms <= allowed, "{name} {codec}: {error:?}");
            }
        }
    }
}

#[test]
fn the_exr_crate_reads_what_we_write() {
    use exr::prelude::{ReadChannels, ReadLayers};
    let original = layer("mixed-none");
    for codec in
        [Compression::None, Compression::Rle, Compression::Zips, Compression::Zip, Compression::Piz]
    {
        let mut ours = original.clone();
        ours.header_mut().set_compression(codec).unwrap();
        let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
        let theirs = reader
            .first_valid_layer()
            .all_attributes()
            .from_buffered(std::io::Cursor::new(encode(ours)))
            .unwrap();
        for channel in &theirs.layer_data.channel_data.list {
            let found: Vec<f32> = channel.sample_data.values_as_f32().collect();
            assert_eq!(found, values(&original, &channel.name.to_string()), "{codec}");
        }
    }
}

#[test]
fn rip_levels_lie_in_the_order_of_the_format() {
    let sizes = [(0, 0, 3, 2), (1, 0, 1, 2), (0, 1, 3, 1), (1, 1, 1, 1)];
    let chunk = |(x, y, width, height): (i32, i32, i32, i32)| {
        ints(
            &[&[0, 0, x, y, 4 * width * height], &vec![10 * x + y; (width * height) as usize][..]]
                .concat(),
        )
    };
    let file = RawFile { flags: 0x200, chunks: sizes.map(chunk).into(), ..RawFile::new() }
        .set("channels", "chlist", channel_list(&["A"]))
        .set("dataWindow", "box2i", ints(&[0, 0, 2, 1]))
        .add("tiles", "tiledesc", [ints(&[4, 4]), vec![2]].concat())
        .build();
    let image = Image::read(&file).unwrap();
    for (x, y, width, height) in sizes {
        let level = image.layer(0).unwrap().level(Level::rip(x as usize, y as usize)).unwrap();
        assert_eq!(level.rect(), Rect::from_size(width as usize, height as usize));
        assert_eq!(level.plane::<u32>("A").unwrap()[(0, 0)], (10 * x + y) as u32);
    }
    assert!(encode(image).ends_with(&sizes.map(chunk).concat()));
}

#[test]
fn a_codec_that_is_not_built_is_named_and_its_headers_still_open() {
    for &codec in Compression::ALL {
        let reader = Reader::open(fixture(&format!("scene-{codec}"))).unwrap();
        assert_eq!(reader.headers()[0].compression(), codec);
        if !codecs().contains(&codec) {
            let feature = if codec == Compression::Zstd { "`zstd`" } else { "`htj2k`" };
            assert_fails(reader.read_image(), ErrorKind::Unsupported, &["unsupported", feature]);
        }
    }
}

#[test]
fn levels_change_the_size_and_those_out_of_range_give_the_range() {
    let size = |codec, level| {
        let mut scene = layer("scene-none");
        scene.header_mut().set_compression(codec).unwrap();
        scene.header_mut().set_compression_level(level)?;
        Ok(encode(scene).len())
    };
    use Compression::*;
    for (codec, larger, smaller) in [
        (Zip, 0.0, 9.0),
        (Pxr24, 0.0, 9.0),
        (Dwaa, 1.0, 500.0),
        (Zstd, 1.0, 19.0),
        (Lj2k, 140.0, 40.0),
    ] {
        assert!(
            !codecs().contains(&codec)
                || size(codec, larger).unwrap() > size(codec, smaller).unwrap(),
            "{codec}"
        );
    }
    assert_fails(size(Zip, 10.0), ErrorKind::Argument, &["10", "0 to 9"]);
    assert_fails(size(Piz, 1.0), ErrorKind::Argument, &["piz has no levels"]);
}

#[test]
fn a_recorded_dwa_level_is_honoured_when_the_file_is_rewritten() {
    let sizes = [None, Some(900.0f32)].map(|level| {
        let mut scene = layer("scene-none");
        level
            .into_iter()
            .for_each(|level| scene.header_mut().set("dwaCompressionLevel", level).unwrap());
        let (reader, mut file) = (Reader::open(encode(scene)).unwrap(), Vec::new());
        let mut rewrite = Rewrite::new(&reader);
        rewrite.set_compression(Compression::Dwab, None).unwrap();
        rewrite.write(&mut file).map(|()| file.len()).unwrap()
    });
    assert!(sizes[1] < sizes[0] * 3 / 4, "{sizes:?}");
}

#[test]
fn a_sun_at_the_top_of_the_range_stays_finite_under_every_codec() {
    let sun = (0..64 * 64).map(|at| {
        if (at % 64 - 30i32).pow(2) + (at / 64 - 30).pow(2) < 50 { f16::MAX } else { f16::ONE }
    });
    let channels =
        ["R", "G", "B", "Y"].map(|name| Channel::new(name, 64, 64, sun.clone().collect()).unwrap());
    let mut image = Image::from(Layer::new(Rect::from_size(64, 64), channels).unwrap());
    for codec in codecs() {
        image.set_compression(codec);
        for channel in Image::read(encode(image.clone())).unwrap().layer(0).unwrap().channels() {
            let found = channel.statistics();
            assert!(
                found.nan_count() + found.infinity_count() == 0 && found.max() > Some(3e4),
                "{codec}: {found:?}"
            );
        }
    }
}

#[test]
fn cryptomatte_ids_stay_exact_or_there_is_a_warning() {
    let original = layer("passes").convert(exrkit::SampleType::F32).unwrap();
    for codec in codecs()
        .into_iter()
        .filter(|codec| ["pxr24", "dwaa", "lj2k"].contains(&&*codec.to_string()))
    {
        let (mut image, mut file) = (Image::from(original.clone()), Vec::new());
        image.set_compression(codec);
        let warnings = image.write_with(&mut file, &Default::default()).unwrap();
        let back = Image::read(file).unwrap();
        let exact = back.layer(0).unwrap().channels()[..4] == original.channels()[..4];
        let warned = warnings.iter().any(|warning| warning.kind() == exrkit::WarningKind::Lossy);
        assert_eq!(
            (exact, warned),
            (codec != Compression::Pxr24, codec == Compression::Pxr24),
            "{codec}"
        );
    }
}
