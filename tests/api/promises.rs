//! What programs may rely on without naming it: threads, unwinding, and the traits of errors.

use std::io;
use std::panic::RefUnwindSafe;

use exrkit::*;

use crate::common::*;

// A private field could take any of these away without a word from the compiler.
const _: () = {
    const fn sent<T: Send>() {}
    const fn shared<T: Send + Sync>() {}
    const fn owned<T: Send + Sync + 'static>() {}
    const fn plain<T: Send + Sync + Clone + Unpin + RefUnwindSafe + 'static>() {}
    sent::<(Writer, Sink, Source)>();
    shared::<(Error, Reader, Selection, Picture, Bands, Rewrite, ReadOptions, WriteOptions)>();
    shared::<(Scratch, View, ViewMut, Plane<f32>, PlaneMut<f32>, DeepBuilder, HeaderMut)>();
    plain::<(Image, Layer, DeepLayer, Channel, Buffer, Header, Attribute, Value, Text, Chunk)>();
    plain::<(Warning, Comparison, Statistics, Shuffle, IdManifest, Cryptomatte, Rgba<f32>)>();
    shared::<(Pixels<f32, 3>, EnumeratePixels<f32, 3>, CropOptions)>();
    plain::<View<'static>>();
    shared::<(SharedWriter, Destination, ChannelData)>();
    owned::<(Reader<'static>, OwnedSelection, Opening, SharedWriter<'static>, Threads)>();
    plain::<(Meaning, Role, ColourSpace, ConvertOptions, Fetched)>();
};

// A lock around a private field would take away that a long borrow passes for a short one.
const _: for<'short> fn(
    Writer<'static>,
    Reader<'static>,
    &'short (),
) -> (Writer<'short>, Reader<'short>) = |writer, reader, _| (writer, reader);

#[test]
fn an_error_becomes_an_io_error_with_its_message_and_a_fitting_kind() {
    let image = Image::read(fixture("scene-zip")).unwrap();
    for (error, kind) in [
        (Image::read(fixture("absent")).unwrap_err(), io::ErrorKind::NotFound),
        (Image::read(&b"no image"[..]).unwrap_err(), io::ErrorKind::InvalidData),
        (image.layer(1).unwrap_err(), io::ErrorKind::InvalidInput),
    ] {
        let (message, converted) = (error.to_string(), io::Error::from(error));
        assert_eq!((converted.kind(), converted.to_string()), (kind, message));
    }
}

#[test]
fn debug_output_holds_no_samples() {
    for name in ["passes", "mip-down", "deep-zips"] {
        let reader = Reader::open(fixture(name)).unwrap();
        let (image, rgba) = (reader.read_image().unwrap(), reader.picture().read::<f32>().unwrap());
        let shown =
            format!("{:?}", (image, rgba, reader.read_chunk(0, 0), reader.part(0), &reader));
        assert!(shown.len() < 6000, "{shown}");
    }
}
