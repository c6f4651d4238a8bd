//! The features `image` and `ndarray`.

#[cfg(feature = "image")]
#[test]
fn the_image_crate_opens_and_writes_through_us() {
    use crate::common::*;
    assert!(exrkit::register_with_image());
    for name in fixtures() {
        let (reader, bytes) =
            (exrkit::Reader::open(fixture(&name)).unwrap(), std::fs::read(fixture(&name)).unwrap());
        let expected = reader
            .picture()
            .region(reader.headers()[0].display_window())
            .read::<f32>()
            .unwrap()
            .samples;
        assert!(
            image::open(fixture(&name)).unwrap().into_rgba32f().into_raw() == expected,
            "{name}"
        );
        let guessed =
            image::ImageReader::new(std::io::Cursor::new(bytes)).with_guessed_format().unwrap();
        assert!(guessed.decode().unwrap().into_rgba32f().into_raw() == expected, "{name}");
    }
    let (picture, mut file) =
        (image::Rgb32FImage::from_raw(1, 1, vec![1.0, 2.0, 3.0]).unwrap(), Vec::new());
    picture.write_with_encoder(exrkit::ExrEncoder::new(&mut file)).unwrap();
    assert_eq!(exrkit::read_rgba::<f32>(&file).unwrap().samples, [1.0, 2.0, 3.0, 1.0]);
    assert!(
        image::RgbImage::new(1, 1).write_with_encoder(exrkit::ExrEncoder::new(&mut file)).is_err()
    );
}

#[cfg(feature = "image")]
#[test]
fn a_vast_display_window_is_refused_before_the_image_crate_allocates_it() {
    use crate::common::*;
    let mut layer = numbered(exrkit::Rect::from_size(1, 1), &halves(&["Y"]));
    layer.header_mut().set_display_window(exrkit::Rect::from_size(1_000_000, 1_000_000)).unwrap();
    let decoder = exrkit::ExrDecoder::new(encode(layer));
    assert_fails(decoder, exrkit::ErrorKind::Limit, &["display window"]);
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_and_planes_share_their_memory() {
    use exrkit::Channel;
    use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
    let whole = Array2::from_shape_fn((4, 5), |(y, x)| (10 * y + x) as f32);
    let cut = whole.clone().slice_move(s![1.., 1..4]);
    let (start, expected) = (cut.as_ptr(), cut.clone());
    let mut channel = Channel::from_array("Z", cut).unwrap();
    let view = ArrayView2::from(channel.plane::<f32>().unwrap());
    assert_eq!((view.as_ptr(), view), (start, expected.view()));
    ArrayViewMut2::from(channel.plane_mut::<f32>().unwrap())[[2, 1]] = -1.0;
    assert_eq!(channel.plane::<f32>().unwrap().row(2), [31.0, -1.0, 33.0]);
    assert_eq!(
        Channel::from_array("Z", whole.reversed_axes()).unwrap().plane::<f32>().unwrap().row(1),
        [1.0, 11.0, 21.0, 31.0]
    );
    assert_eq!(
        ArrayView2::from(Channel::constant("A", 2, 3, 1.0).unwrap().plane::<f32>().unwrap()).sum(),
        6.0
    );
}
