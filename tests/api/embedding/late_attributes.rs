//! Attributes that are set after the pixels, and the padding that makes room for them.

use super::*;

fn has_padding(file: &[u8]) -> bool {
    file.windows(13).any(|window| window == b"exrkitPadding")
}

/// Starts a file like `image`, which has no levels, and writes its pixels.
fn written<'a>(image: &Image, sink: Sink<'a>, options: &WriteOptions) -> Writer<'a> {
    let headers = image.parts().iter().map(|part| part.header().clone());
    let mut writer = Writer::create_with(sink, headers, options).unwrap();
    for (index, part) in image.parts().iter().enumerate() {
        writer.switch_to(index, Level::FULL).and_then(|()| writer.write_part(part)).unwrap();
    }
    writer
}

fn with_comment(image: &Image, length: usize) -> Image {
    let mut image = image.clone();
    image.parts_mut().last_mut().unwrap().header_mut().set("comments", "c".repeat(length)).unwrap();
    image
}

#[test]
fn a_late_attribute_of_any_length_gives_the_same_image_as_an_early_one_in_every_sink() {
    for name in ["scene-none", "stereo-parts", "deep-zips"] {
        let early = with_comment(&Image::read(fixture(name)).unwrap(), 40);
        for length in [0, 13, 39, 40, 41, 42, 43, 140] {
            let late = with_comment(&early, length);
            let files = through_every_sink(|sink| {
                let mut writer = written(&early, sink, &WriteOptions::new().header_room(100));
                let edit = |header: &mut Header| header.set("comments", "c".repeat(length));
                writer.edit_header(early.parts().len() - 1, edit).unwrap();
                assert_eq!(writer.finish().unwrap(), []);
            });
            assert!(files.iter().all(|file| *file == files[0]));
            let [file, ..] = files;
            let (found, _) = Image::read_with(file, &ReadOptions::new().strict(true)).unwrap();
            assert!(found == late, "{name} {length}");
            assert!(name != "scene-none" || found.layer(0).unwrap().is_zero_copy());
        }
    }
}

#[test]
fn without_room_the_chunks_are_moved_or_a_seekable_sink_refuses_and_can_still_finish() {
    for (name, padding) in [("scene-none", true), ("scene-none", false), ("stereo-parts", true)] {
        let early = with_comment(&Image::read(fixture(name)).unwrap(), 40);
        let options = WriteOptions::new().padding(padding);
        let file_of = |image: &Image| {
            let mut file = Vec::new();
            image.write_with(&mut file, &options).map(|_| file).unwrap()
        };
        for length in [30, 100_001] {
            let [moved @ .., seekable] = through_every_sink(|sink| {
                let mut writer = written(&early, sink, &options);
                let edit = |header: &mut Header| header.set("comments", "c".repeat(length));
                if let Err(error) = writer.edit_header(early.parts().len() - 1, edit) {
                    assert_fails(Err::<(), _>(error), ErrorKind::Argument, &["header_room"]);
                }
                writer.finish().unwrap();
            });
            let late = with_comment(&early, length);
            assert!(
                moved
                    .iter()
                    .all(|file| Image::read(file).unwrap() == late
                        && (padding || !has_padding(file)))
            );
            if length > 40 {
                assert!(
                    moved.iter().all(|file| *file == file_of(&late)) && seekable == file_of(&early)
                );
            }
        }
    }
}

#[test]
fn a_stream_that_outgrew_memory_takes_a_late_attribute() {
    let mut layer =
        Layer::new(Rect::from_size(2600, 2600), [Channel::constant("Z", 2600, 2600, 2.0).unwrap()])
            .unwrap();
    layer.header_mut().set_compression(Compression::None).unwrap();
    let (image, mut file) = (Image::from(layer), Vec::new());
    let mut writer = written(&image, Sink::stream(&mut file), &WriteOptions::new());
    writer.edit_header(0, |header| header.set("comments", "c".repeat(77))).unwrap();
    writer.finish().unwrap();
    assert!(file == encode(with_comment(&image, 77)));
}

#[test]
fn an_edit_that_changes_nothing_changes_no_byte_and_repeats_no_warning() {
    for name in ["passes", "stereo-parts", "deep-zips", "luminance-chroma"] {
        let mut image = Image::read(fixture(name)).unwrap();
        image.set_compression(Compression::Pxr24);
        let [plain, edited] = [0, 2].map(|edits| {
            let mut file = Vec::new();
            let mut writer = written(&image, (&mut file).into(), &WriteOptions::new());
            (0..edits).for_each(|_| writer.edit_header(0, |_| Ok(())).unwrap());
            (writer.finish().unwrap(), file)
        });
        assert!(plain == edited && (name != "passes" || !plain.0.is_empty()), "{name}");
    }
}

#[test]
fn a_late_edit_cannot_change_how_pixels_are_stored_or_part_the_parts() {
    let image = Image::from_iter(vec![picture(8, 8, Compression::Dwaa, None); 2]);
    let mut file = Vec::new();
    let mut writer = written(&image, (&mut file).into(), &WriteOptions::new());
    type Edit = fn(&mut Header) -> Result<()>;
    let edits: [(Edit, &str); 4] = [
        (|header| header.set_compression(Compression::Zip), "compression cannot change"),
        (|header| header.set_tiles(Some(Tiles::new(4, 4))), "tiles cannot change"),
        (|header| header.set_compression_level(90.0), "level cannot change"),
        (|header| header.set_display_window(Rect::from_size(9, 9)), "as in the first part"),
    ];
    for (edit, words) in edits {
        assert_fails(writer.edit_header(1, edit), ErrorKind::Argument, &["part1", words]);
    }
    assert_fails(writer.edit_header(2, |_| Ok(())), ErrorKind::Argument, &["no part 2"]);
    writer.finish().unwrap();
    assert!(file == encode(image));
}

#[test]
fn a_late_role_for_channels_that_have_lost_their_bits_gets_a_warning() {
    let mut image = Image::from(numbered(Rect::from_size(8, 8), &halves(&["R", "G", "B"])));
    image.set_compression(Compression::Dwaa);
    let mut writer = written(&image, Sink::stream(std::io::sink()), &WriteOptions::new());
    writer.edit_header(0, |header| header.set("colorInteropID", "data")).unwrap();
    let warnings = writer.finish().unwrap();
    assert!(matches!(&warnings[..], [lossy] if lossy.kind() == WarningKind::Lossy), "{warnings:?}");
}

#[test]
fn a_late_colour_space_of_the_first_part_holds_for_the_new_parts_after_it() {
    let image =
        Image::from_iter(vec![numbered(Rect::from_size(8, 8), &halves(&["R", "G", "B"])); 2]);
    let mut file = Vec::new();
    let mut writer = written(&image, (&mut file).into(), &WriteOptions::new());
    writer.edit_header(0, |header| header.set("colorInteropID", "lin_ap1_scene")).unwrap();
    assert_eq!(writer.finish().unwrap(), []);
    let reader = Reader::open(file).unwrap();
    assert_eq!(reader.headers()[1].colour_space(), reader.headers()[0].colour_space());
}

#[test]
fn padding_can_be_turned_off() {
    let image = Image::read(fixture("scene-none")).unwrap();
    let padded = [true, false].map(|padding| {
        let files = (0..4).map(|length| {
            let mut file = Vec::new();
            with_comment(&image, length)
                .write_with(&mut file, &WriteOptions::new().padding(padding))
                .unwrap();
            assert!(Image::read(&file).unwrap() == with_comment(&image, length));
            file
        });
        files.filter(|file| has_padding(file)).count()
    });
    assert_eq!(padded, [3, 0]);
}
