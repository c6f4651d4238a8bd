//! The two kinds of manifest: Cryptomatte's JSON, and the content of `idManifest` before it is deflated.

#![no_main]

use std::io::{Read, Write};

use exrkit::{Cryptomatte, Header, IdGroup, IdManifest, Matte, Reader, Value};
use exrkit_fuzz::{fixture, seed};

fn header() -> Header {
    use exrkit::{ChannelInfo, Rect, SampleType};
    let channels =
        ["r", "g"].map(|name| ChannelInfo::new(format!("Crypto00.{name}"), SampleType::F32));
    Header::new(Rect::from_size(1, 1), channels).unwrap()
}

fn seeds() -> Vec<Vec<u8>> {
    let mut group = IdGroup::default();
    group.channels = vec!["id".into()];
    group.components = vec!["model".into()];
    group.entries = [(7, vec!["teapot".into()]), (900, vec!["tea".into()])].into();
    let mut manifest = IdManifest::default();
    manifest.groups.push(group);
    let mut header = header();
    header.set_id_manifest(&manifest).unwrap();
    let mut plain = Vec::new();
    let attribute = header.attribute("idManifest").unwrap();
    flate2::read::ZlibDecoder::new(&attribute.as_bytes()[8..]).read_to_end(&mut plain).unwrap();

    let sets = Reader::open(fixture("passes.exr")).unwrap().headers()[0].cryptomattes();
    let json = sets.iter().flat_map(Cryptomatte::manifest).map(|text| text.as_bytes().to_vec());
    json.chain([plain]).collect()
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |bytes: &[u8]| {
    let mut header = header();
    header.set("cryptomatte/0000000/name", "Crypto").unwrap();
    header.set("cryptomatte/0000000/manifest", exrkit::Text::from(bytes)).unwrap();
    let sets = header.cryptomattes();
    std::hint::black_box((sets[0].objects().ok(), Matte::find(&sets, ["a*", "Suzan"]).ok()));

    let size = (bytes.len() as u64).to_le_bytes().to_vec();
    let mut deflater = flate2::write::ZlibEncoder::new(size, flate2::Compression::none());
    deflater.write_all(bytes).unwrap();
    header.set("idManifest", Value::IdManifest(deflater.finish().unwrap().into())).unwrap();
    if let Ok(Some(manifest)) = header.id_manifest() {
        header.set_id_manifest(&manifest).unwrap();
        assert!(header.id_manifest().unwrap() == Some(manifest));
    }
});
