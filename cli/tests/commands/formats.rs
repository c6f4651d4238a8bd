//! PNG, JPEG, TIFF and Radiance HDR, in and out.

use std::fs::{self, File};

use exrkit::{Rect, Role, SampleType};
use image::{ColorType, ImageBuffer, Rgb, Rgba};
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::shell::{Shell, assert_close, layer_of, values};

/// The formula of the sRGB standard.
fn light(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn first_pixel(shell: &Shell, letters: &str) -> Vec<f32> {
    let layer = shell.layer("out.exr");
    letters.chars().map(|letter| values(&layer, &letter.to_string())[0]).collect()
}

#[test]
fn integers_are_srgb_with_straight_alpha_unless_from_says_otherwise() {
    let shell = Shell::new();
    let (stored, alpha) = ([200.0 / 255.0, 100.0 / 255.0, 5.0 / 255.0], 51.0 / 255.0);
    let expected = |decode: fn(f32) -> f32| {
        [&stored.map(|value| decode(value) * alpha)[..], &[alpha]].concat()
    };
    let bytes = ImageBuffer::from_pixel(3, 2, Rgba([200u8, 100, 5, 51]));
    let words = ImageBuffer::from_pixel(3, 2, Rgba([200u16, 100, 5, 51].map(|byte| byte * 257)));
    bytes
        .save(shell.path("8.png"))
        .and(words.save(shell.path("16.png")))
        .and(words.save(shell.path("16.tif")))
        .unwrap();
    for (name, sample_type, tolerance) in [
        ("8.png", SampleType::F16, 1e-4),
        ("16.png", SampleType::F32, 1e-6),
        ("16.tif", SampleType::F32, 1e-6),
    ] {
        shell.succeed(&format!("convert {name} out.exr"));
        assert_close(&first_pixel(&shell, "RGBA"), &expected(light), tolerance);
        assert_eq!(shell.layer("out.exr").channels()[0].sample_type(), sample_type);
    }

    shell.succeed("convert 16.png out.exr --from g22_ap1");
    assert_close(&first_pixel(&shell, "RGBA"), &expected(|value| value.powf(2.2)), 1e-6);
    assert_eq!(shell.layer("out.exr").header().colour_space().to_string(), "lin_ap1_scene");
    // The curve is undone once, although both the input and the step know of it.
    shell.succeed("colour 16.png out.exr --from srgb --to rec709");
    assert_close(&first_pixel(&shell, "RGBA"), &expected(light), 1e-6);
    shell.succeed("texture 16.png out.exr --from data");
    assert_close(&first_pixel(&shell, "RGB"), &stored, 1e-6);
    assert_ne!(shell.layer("out.exr").header().meaning("R").unwrap().role(), Role::Colour);
}

#[test]
fn a_tiff_may_be_premultiplied_and_radiance_is_linear() {
    let shell = Shell::new();
    let mut encoder = TiffEncoder::new(File::create(shell.path("in.tif")).unwrap()).unwrap();
    let mut picture = encoder.new_image::<colortype::RGBA8>(1, 1).unwrap();
    picture.encoder().write_tag(Tag::ExtraSamples, 1u16).unwrap();
    picture.write_data(&[51, 102, 0, 102]).unwrap();
    shell.succeed("convert in.tif out.exr");
    assert_close(&first_pixel(&shell, "RGBA"), &[light(0.5) * 0.4, 0.4, 0.0, 0.4], 2e-4);

    ImageBuffer::from_pixel(2, 1, Rgb([131_072f32, 65536.0, 0.0]))
        .save(shell.path("in.hdr"))
        .unwrap();
    // The content counts, and not the name.
    let rest = fs::read(shell.path("in.hdr")).unwrap().split_off("#?RADIANCE".len());
    fs::write(shell.path("in.exr"), [&b"#?RGBE"[..], &rest].concat()).unwrap();
    shell.succeed("convert in.exr out.exr");
    assert_eq!(first_pixel(&shell, "RGB"), [131_072.0, 65536.0, 0.0]);

    ImageBuffer::from_pixel(8, 8, image::Luma([128u8])).save(shell.path("in.jpg")).unwrap();
    shell.succeed("convert in.jpg out.exr");
    assert_close(&first_pixel(&shell, "Y"), &[light(128.0 / 255.0)], 1e-3);
}

#[test]
fn a_broken_or_huge_picture_is_an_error_that_names_it() {
    let shell = Shell::new();
    for name in ["a.png", "a.jpg", "a.tif"] {
        shell.run(&format!("preview scene-zip.exr {name}"), 0, &[]);
        shell.run(&format!("convert {name} out.exr --limit dimension=64"), 1, &[name, "96", "64"]);
        fs::write(shell.path(name), &fs::read(shell.path(name)).unwrap()[..60]).unwrap();
        shell.run(&format!("convert {name} out.exr"), 1, &[name, "not an OpenEXR file, and as"]);
    }
    fs::write(
        shell.path("huge.hdr"),
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 100000 +X 100000\n",
    )
    .unwrap();
    shell.run("convert huge.hdr out.exr", 1, &["huge.hdr", "too large"]);
    assert!(!shell.path("out.exr").exists());
}

#[test]
fn a_preview_has_the_format_of_its_name_with_alpha_or_sixteen_bits() {
    let shell = Shell::new();
    let mut layer = layer_of(Rect::from_size(8, 8), "RGBA", |at, _, _| {
        [light(0.6), light(0.2), 0.0, 1.0][at] * 0.5
    });
    layer.header_mut().set_display_window(Rect::from_size(16, 8)).unwrap();
    shell.save("in.exr", layer);
    let open = |line: &str, name: &str| {
        shell.run(&format!("preview in.exr {name} {line}"), 0, &[]);
        image::open(shell.path(name)).unwrap()
    };
    for name in ["out.png", "out.TIFF"] {
        let picture = open("--alpha --bits 16", name);
        let pixels = picture.as_rgba16().unwrap();
        assert_eq!(
            (pixels[(0, 0)].0, pixels[(8, 0)].0),
            ([39321, 13107, 0, 32768], [0; 4]),
            "{name}"
        );
        assert_eq!(open("--alpha", name).as_rgba8().unwrap()[(7, 7)].0, [153, 51, 0, 128]);
        assert_eq!(open("--bits 16", name).color(), ColorType::Rgb16);
        // What was divided by alpha is multiplied again on the way back.
        open("--alpha --bits 16", name);
        shell.run(&format!("diff in.exr {name} --pixels-only --tolerance 0.0001"), 0, &[]);
    }
    let (exact, lossy) =
        (open("", "out.png").into_rgb8(), open("--quality 99", "out.jpg").into_rgb8());
    assert!(exact.iter().zip(&*lossy).all(|(a, b)| a.abs_diff(*b) <= 2));
    shell.run("preview in.exr small/ --format jpeg --create-dirs", 0, &[]);
    assert_eq!(shell.list("small"), "in.jpg");

    shell.run("preview in.exr out.jpg --alpha", 2, &["neither alpha"]);
    shell.run("preview in.exr out.png --quality 9", 2, &["only a JPEG"]);
    shell.run("preview in.exr out.png --format tiff", 2, &["writes .tif"]);
    shell.run("preview in.exr out.webp", 2, &[".png or .jpg or .tif"]);
}

#[test]
fn a_tiff_may_be_of_grey_floats_and_what_is_left_out_is_said() {
    let shell = Shell::new();
    let mut encoder = TiffEncoder::new(File::create(shell.path("in.tif")).unwrap()).unwrap();
    encoder.write_image::<colortype::Gray32Float>(2, 1, &[-3.5, 1e6]).unwrap();
    encoder.write_image::<colortype::Gray8>(1, 1, &[0]).unwrap();
    shell.run("convert in.tif out.exr", 0, &["more pages"]);
    let layer = shell.layer("out.exr");
    assert_eq!((layer.channels().len(), values(&layer, "Y")), (1, vec![-3.5, 1e6]));
    shell.run("convert in.tif out.exr --strict", 1, &["more pages"]);

    let mut encoder = png::Encoder::new(File::create(shell.path("linear.png")).unwrap(), 1, 1);
    encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    encoder.write_header().unwrap().write_image_data(&[51]).unwrap();
    shell.run("convert linear.png out.exr", 0, &["gamma", "--from"]);
}

#[test]
fn an_input_in_another_format_is_never_replaced() {
    let shell = Shell::new();
    shell.succeed("preview scene-zip.exr textures/a.png --create-dirs");
    let before = fs::read(shell.path("textures/a.png")).unwrap();
    for line in ["attr --in-place textures --set a=b", "attr --in-place textures/a.png --set a=b"] {
        shell.run(line, 1, &["a.png", "in place"]);
    }
    shell.run("preview textures textures --size 9", 2, &["a.png", "would replace"]);
    assert_eq!(fs::read(shell.path("textures/a.png")).unwrap(), before);
}

#[test]
fn in_a_chain_from_belongs_to_its_step() {
    let shell = Shell::new();
    shell.succeed("preview scene-zip.exr back.png");
    shell.succeed("colour scene-zip.exr a.exr --from acescg --to p3d65");
    shell.succeed("colour a.exr a.exr --from rec2020 --to rec709");
    shell.succeed("over a.exr back.png --from g22_rec709 --out a.exr");
    let steps = "colour --from acescg --to p3d65 + colour --from rec2020 --to rec709 + over back.png --from g22_rec709";
    shell.succeed(&format!("chain scene-zip.exr b.exr {steps}"));
    shell.run("diff a.exr b.exr", 0, &[]);
    shell.run(
        "chain back.png b.exr resize --scale 2 + texture --from data",
        1,
        &["step 2 (texture): --from does nothing"],
    );
}

#[test]
fn a_colour_profile_gets_a_note_in_a_tiff_of_floats_too() {
    let shell = Shell::new();
    let mut encoder = TiffEncoder::new(File::create(shell.path("in.tif")).unwrap()).unwrap();
    let mut picture = encoder.new_image::<colortype::RGB32Float>(1, 1).unwrap();
    picture.encoder().write_tag(Tag::IccProfile, &b"ProPhoto RGB"[..]).unwrap();
    picture.write_data(&[0.5; 3]).unwrap();
    shell.run("convert in.tif out.exr", 0, &["has a colour profile", "--from"]);
}

#[test]
fn a_jpeg_that_is_cut_short_needs_recover() {
    let shell = Shell::new();
    shell.succeed("preview passes.exr whole.jpg");
    let whole = fs::read(shell.path("whole.jpg")).unwrap();
    fs::write(shell.path("cut.jpg"), &whole[..whole.len() / 2]).unwrap();
    shell.run("convert cut.jpg out.exr", 1, &["cut.jpg", "--recover"]);
    assert!(!shell.path("out.exr").exists());
    shell.run("convert cut.jpg out.exr --recover", 0, &["cut.jpg is damaged"]);
    // Some programs pad a header, and phones put more data behind the picture.
    let (header, rest) = whole.split_at(4 + usize::from(u16::from_be_bytes([whole[4], whole[5]])));
    let long = [header, &[0; 4], rest, b"\xFF\xDA and a film"].concat();
    fs::write(shell.path("long.jpg"), long).unwrap();
    shell.succeed("convert long.jpg out.exr --strict");
}

#[test]
fn only_an_extra_sample_of_a_tiff_that_may_be_alpha_is_taken_for_it() {
    let shell = Shell::new();
    let save = |photometric: u16, predictor: u16, extras: &[u16], samples: &[f32]| {
        let mut encoder = TiffEncoder::new(File::create(shell.path("in.tif")).unwrap()).unwrap();
        let mut tags = encoder.image_directory().unwrap();
        let offset = tags.write_data(samples).unwrap() as u32;
        let count = samples.len();
        for (tag, values) in [
            (Tag::ImageWidth, vec![1]),
            (Tag::ImageLength, vec![1]),
            (Tag::BitsPerSample, vec![32; count]),
            (Tag::SampleFormat, vec![3; count]),
            (Tag::SamplesPerPixel, vec![count as u16]),
            (Tag::PhotometricInterpretation, vec![photometric]),
            (Tag::Predictor, vec![predictor]),
            (Tag::StripOffsets, vec![offset as u16]),
            (Tag::StripByteCounts, vec![4 * count as u16]),
            (Tag::ExtraSamples, extras.to_vec()),
        ] {
            if !values.is_empty() {
                tags.write_tag(tag, &values[..]).unwrap();
            }
        }
        tags.finish().unwrap();
    };
    let (grey, rgb, cmyk) = (1, 2, 5);
    let (plain, predicted) = (1, 3);
    let (unspecified, straight_alpha) = (0, 2);
    save(grey, plain, &[unspecified], &[0.5, 0.0]);
    shell.run("convert in.tif out.exr", 0, &["left out"]);
    assert_eq!((first_pixel(&shell, "Y"), shell.layer("out.exr").channels().len()), (vec![0.5], 1));
    save(grey, plain, &[straight_alpha, unspecified], &[0.5, 0.25, 9.0]);
    shell.run("convert in.tif out.exr", 0, &["left out"]);
    assert_eq!(first_pixel(&shell, "YA"), [0.125, 0.25]);
    save(cmyk, plain, &[], &[0.1, 0.2, 0.3, 0.0]);
    shell.run("convert in.tif out.exr", 1, &["may be grey or RGB"]);
    save(rgb, predicted, &[unspecified], &[0.1, 0.2, 0.3, 0.0]);
    shell.run("convert in.tif out.exr", 1, &["a predictor"]);
}

#[test]
fn a_note_tells_of_a_colour_space_and_a_warning_of_frames_that_are_not_read() {
    let shell = Shell::new();
    let save_png = |frames: u32, codes: [u8; 4]| {
        let mut encoder = png::Encoder::new(File::create(shell.path("in.png")).unwrap(), 1, 1);
        if frames > 1 {
            encoder.set_animated(frames, 0).unwrap();
        }
        let mut writer = encoder.write_header().unwrap();
        writer.write_chunk(png::chunk::cICP, &codes).unwrap();
        (0..frames).for_each(|_| writer.write_image_data(&[128]).unwrap());
    };
    let (srgb, hdr10) = ([1, 13, 0, 1], [9, 16, 0, 1]);
    save_png(1, srgb);
    assert_eq!(shell.command("convert in.png out.exr").output().unwrap().stderr, b"");
    save_png(1, hdr10);
    shell.run("convert in.png out.exr", 0, &["another colour space", "--from"]);
    save_png(2, srgb);
    shell.run("convert in.png out.exr --strict", 1, &["more frames than the first"]);

    let header = "#?RADIANCE\nPRIMARIES=0.7 0.3 0.2 0.7 0.1 0.05 0.3 0.3\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n";
    fs::write(shell.path("in.hdr"), [header.as_bytes(), &[128; 4]].concat()).unwrap();
    shell.run("convert in.hdr out.exr", 0, &["primaries", "--from"]);
}
