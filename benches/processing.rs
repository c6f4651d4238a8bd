//! The operations of the feature `processing` on an HD frame in memory, into a kept output. Beside them are a plain
//! copy of one input, and resizing by the `image` crate.

use criterion::Criterion;
use exrkit::{
    ColourConversion, CryptomatteBuilder, EnvironmentMap, Filter, Image, Layer, Layout, Matte,
    Repair, Resize, Result, Texture, Turn, f16,
};
use image::imageops::{FilterType, resize};

use crate::frames::frame;

const SIZE: (usize, usize) = (1920, 1080);

/// Discs on a grid, whose rims share their pixels with the floor.
fn ranks(like: &Layer) -> Result<Layer> {
    let names: Vec<_> = (0..64).map(|nth| format!("disc{nth}")).collect();
    let mut builder = CryptomatteBuilder::new("CryptoObject", like.rect(), 6)?;
    for (x, y) in (0..SIZE.1).flat_map(|y| (0..SIZE.0).map(move |x| (x, y))) {
        let share =
            (50.0 - ((x % 128) as f32 - 64.0).hypot((y % 128) as f32 - 64.0)).clamp(0.0, 1.0);
        builder.push_pixel([
            (&names[(x / 128 + y / 128 * 15) % 64][..], share),
            ("floor", 1.0 - share),
        ])?;
    }
    builder.finish()
}

pub fn bench(criterion: &mut Criterion) {
    let mut layer = frame(SIZE, 4, 0.02, false);
    let mut back = layer.crop(layer.rect()).unwrap();
    back.flip_horizontally().unwrap();
    let mut group = criterion.benchmark_group("processing");

    let halves = vec![f16::ONE; layer.rect().area() * 4];
    let mut copy = halves.clone();
    group.bench_function("plain copy", |bencher| {
        bencher.iter(|| std::hint::black_box(&mut copy).copy_from_slice(&halves))
    });
    let mut floats = image::Rgba32FImage::new(SIZE.0 as u32, SIZE.1 as u32);
    layer.rgba().unwrap().read_into(&mut floats, Layout::Interleaved).unwrap();
    group.bench_function("image: lanczos3", |bencher| {
        bencher
            .iter(|| resize(&floats, floats.width() / 2, floats.height() / 2, FilterType::Lanczos3))
    });
    group.bench_function("build ranks", |bencher| bencher.iter(|| ranks(&layer).unwrap()));

    let mut time = |name: &str, job: &dyn Fn(&mut Layer) -> Result<()>| {
        let mut output = back.clone();
        group.bench_function(name, |bencher| bencher.iter(|| job(&mut output).unwrap()));
    };
    for filter in [Filter::Box, Filter::Triangle, Filter::Mitchell, Filter::Lanczos3] {
        time(&format!("resize: {filter}"), &|output| {
            layer.resize_into(&Resize::scale(0.5).filter(filter), output)
        });
    }
    for space in ["acescg", "srgb"] {
        let conversion = ColourConversion::to(space.parse().unwrap());
        time(&format!("colour: {space}"), &|output| layer.convert_colour_into(&conversion, output));
    }
    time("over", &|output| layer.over_into(&back, &[], output));
    time("add", &|output| layer.add_into(&back, &[], output));
    time("cut", &|output| layer.cut_into(layer.rect().translated(8, 8), output));
    time("turn", &|output| layer.turn_into(Turn::Clockwise, output));
    time("clamp", &|output| layer.clamp_into(0.0..=1.0, &[], output));
    time("texture", &|output| layer.texture_into(&Texture::new(), output));
    time("subsample chroma", &|output| layer.subsample_chroma_into(output));
    let chroma = layer.subsample_chroma().unwrap();
    time("expand chroma", &|output| chroma.expand_chroma_into(output));

    let set = ranks(&layer).unwrap();
    time("resize: ranks", &|output| set.resize_into(&Resize::scale(0.5), output));
    let set = Image::from(set);
    let discs = Matte::find(&set.cryptomattes(), ["disc*"]).unwrap();
    time("matte", &|output| set.matte_into(&discs, output));

    layer.header_mut().set("envmap", EnvironmentMap::LatitudeLongitude).unwrap();
    time("environment map", &|output| {
        layer.remap_envmap_into(EnvironmentMap::Cube, 256, &[], output)
    });
    let mut red = layer.plane_mut::<f16>("R").unwrap();
    red.rows_mut().step_by(10).for_each(|row| row[77] = f16::NAN);
    time("repair", &|output| layer.repair_into(&Repair::from_neighbours(), output).map(drop));
}
