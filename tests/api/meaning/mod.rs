//! What channels mean, and that edits keep it so.

mod attributes;
mod chains;
mod colour;
mod halves;
mod ids;
mod patterns;
mod previews;
mod roles;
mod views;

use exrkit::*;

use crate::common::*;

const AP1: Chromaticities =
    Chromaticities::new([0.713, 0.293], [0.165, 0.83], [0.128, 0.044], [0.32168, 0.33767]);

/// A small layer of floats with these names, which commas separate, and these attributes.
fn floats(names: &str, attributes: &[(&str, Value)]) -> Layer {
    let channels = names.split(',').map(|name| ChannelInfo::new(name, SampleType::F32));
    labelled(numbered(Rect::from_size(16, 8), &channels.collect::<Vec<_>>()), attributes)
}

fn labelled(mut layer: Layer, attributes: &[(&str, Value)]) -> Layer {
    for (name, value) in attributes {
        layer.header_mut().set(*name, value.clone()).unwrap();
    }
    layer
}

fn multi_view(views: &[&str]) -> (&'static str, Value) {
    ("multiView", Value::Texts(views.iter().map(|&view| view.into()).collect()))
}

/// A file as a renderer writes it: later parts without a label have that of the first.
fn authored<const N: usize>(layers: [Layer; N]) -> Image {
    let mut file = Vec::new();
    let headers = layers.iter().map(|layer| layer.header().clone());
    let mut writer = Writer::create(&mut file, headers).unwrap();
    for (index, layer) in layers.iter().enumerate() {
        writer.switch_to(index, Level::FULL).and_then(|()| writer.write_layer(layer)).unwrap();
    }
    writer.finish().unwrap();
    Image::read(file).unwrap()
}

/// Fourteen parts as Blender lays them out; see `test-images/make.py`.
fn render() -> Image {
    Image::read(fixture("stereo-parts")).unwrap()
}

/// What a reader finds once it has been written.
fn reread(image: impl Into<Image>) -> Image {
    Image::read(encode(image)).unwrap()
}

fn rewritten(image: impl Into<Image>, plan: impl FnOnce(&mut Rewrite) -> Result<()>) -> Image {
    let (reader, mut file) = (Reader::open(encode(image)).unwrap(), Vec::new());
    let mut rewrite = Rewrite::new(&reader);
    plan(&mut rewrite).unwrap();
    rewrite.write(&mut file).unwrap();
    Image::read(file).unwrap()
}

fn headers(image: &Image) -> impl Iterator<Item = &Header> {
    image.parts().iter().map(Part::header)
}

fn first(image: &Image) -> &Header {
    image.parts()[0].header()
}

/// What `describe` says of each channel, with spaces between.
fn each(header: &Header, describe: impl Fn(&ChannelInfo, &Meaning) -> String) -> String {
    let pairs = header.channels().iter().zip(header.meanings());
    pairs.map(|(channel, meaning)| describe(channel, meaning)).collect::<Vec<_>>().join(" ")
}

fn roles(header: &Header) -> String {
    each(header, |_, meaning| meaning.role().to_string())
}

fn channel_names(header: &Header) -> String {
    each(header, |channel, _| channel.name().to_string())
}

fn retype(sample_type: SampleType) -> impl FnMut(&mut Header) -> Result<()> {
    move |header| {
        *header = header.with_sample_type(sample_type);
        Ok(())
    }
}
