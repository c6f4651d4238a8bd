//! Reading frame after frame into the same memory.

use allocation_counter::measure;

use super::*;

fn read_into(file: &[u8], options: &ReadOptions, image: &mut Image) -> Result<()> {
    Reader::open_with(file, options)?.read_image_into(image)
}

fn addresses(layer: &Layer) -> Vec<*const u8> {
    layer.channels().iter().map(|channel| channel.buffer().as_bytes().as_ptr()).collect()
}

/// A frame with mip levels in one part, scan lines in another and deep data in a third. `shift` changes
/// every sample of the flat ones.
fn frame(codec: Compression, shift: i32) -> Vec<u8> {
    let window = Rect::new(shift, 0, 256, 128);
    let mut lines = numbered(window, &mixed(4));
    lines.header_mut().set_compression(codec).unwrap();
    let mut levels = lines.clone();
    levels.generate_levels(Tiles::new(64, 64).with_levels(LevelMode::Mip, Rounding::Down)).unwrap();
    let depths = Channel::new("Z", window.area(), 1, vec![1f32; window.area()]).unwrap();
    let deep = DeepLayer::new(window, &vec![1; window.area()], [depths]).unwrap();
    encode(Image::from_iter([Part::from(levels), lines.into(), deep.into()]))
}

#[test]
fn after_the_first_frame_no_memory_is_allocated_for_pixels() {
    /// The smallest plane of a full level. The headers and the tables together take less.
    const PLANE: u64 = 256 * 128 * 2;
    for codec in [Compression::None, Compression::Zip, Compression::Piz, Compression::Dwaa] {
        let (first, second) = (frame(codec, 0), frame(codec, 5));
        let options = ReadOptions::new().scratch(Scratch::new()).threads(1);
        let mut image = Image::default();
        let cold = measure(|| read_into(&first, &options, &mut image).unwrap());
        let warm = measure(|| read_into(&second, &options, &mut image).unwrap());
        assert!(
            cold.bytes_total > 12 * PLANE && warm.bytes_total < PLANE,
            "{codec}: {cold:?} {warm:?}"
        );
        assert!(image == Image::read(&second).unwrap());
    }
}

#[test]
fn on_several_threads_too_the_pixels_stay_where_they_are() {
    let files =
        [Compression::Zip, Compression::None].map(|codec| encode(picture(600, 400, codec, None)));
    let options = ReadOptions::new().threads(3);
    let mut layer = Reader::open(&files[0]).unwrap().part(0).unwrap().read_layer().unwrap();
    let before = addresses(&layer);
    // The second could be viewed in place, but the caller has handed in memory.
    for (file, region) in
        files.into_iter().zip([Rect::new(-9, 5, 500, 400), Rect::from_size(600, 400)])
    {
        let reader = Reader::open_with(file, &options).unwrap();
        let selection = reader.part(0).unwrap().region(region);
        selection.read_layer_into(&mut layer).unwrap();
        assert!(layer == selection.read_layer().unwrap() && addresses(&layer) == before);
    }
}

#[test]
fn nothing_of_the_earlier_file_is_left_whatever_it_was() {
    let (mut image, options) = (Image::default(), ReadOptions::new().recover(true));
    let names = fixtures();
    for name in names.iter().chain(names.iter().rev()) {
        let whole = bytes_of(name);
        for file in [&whole[..], &whole[..whole.len() * 2 / 3]] {
            read_into(file, &options, &mut image).unwrap();
            assert!(image == Image::read_with(file, &options).unwrap().0, "{name}");
        }
    }
}

#[test]
fn a_clone_keeps_its_pixels_when_the_next_frame_is_read() {
    let mut image = Image::read(frame(Compression::Zip, 0)).unwrap();
    let shown = image.clone();
    read_into(&frame(Compression::Zip, 5), &ReadOptions::new(), &mut image).unwrap();
    assert!(shown == Image::read(frame(Compression::Zip, 0)).unwrap());
    assert_eq!(pixel(image.layer(1).unwrap(), 0, 0)[0], number(0, 5, 0));
}

#[test]
fn a_failure_leaves_no_mixture_of_two_frames() {
    let file = frame(Compression::Zip, 0);
    let (mut image, cut) = (Image::read(&file).unwrap(), &file[..file.len() / 2]);
    let mut layer = image.layer(1).unwrap().clone();
    assert_fails(read_into(cut, &ReadOptions::new(), &mut image), ErrorKind::Invalid, &["chunk"]);
    assert!(image.parts().is_empty());

    let reader = Reader::open(cut).unwrap();
    let selection = reader.part(1).unwrap();
    assert_fails(
        selection.clone().channels(["Q"]).read_layer_into(&mut layer),
        ErrorKind::Argument,
        &["Q"],
    );
    assert_eq!(pixel(&layer, 255, 127)[3], number(3, 255, 127));
    assert_fails(selection.read_layer_into(&mut layer), ErrorKind::Invalid, &["chunk"]);
    assert_eq!((layer.rect().area(), pixel(&layer, 0, 0)), (1, vec![0.0]));
}

#[test]
fn halves_that_follow_floats_can_still_be_given_away_without_a_copy() {
    let mut layer = layer("scene-zip").convert(SampleType::F32).unwrap();
    Reader::open(fixture("scene-zip"))
        .unwrap()
        .part(0)
        .unwrap()
        .read_layer_into(&mut layer)
        .unwrap();
    assert_eq!(layer.into_channels().remove(0).try_into_vec::<f16>().unwrap().len(), 96 * 64);
}
