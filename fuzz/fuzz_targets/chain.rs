//! Any chain of operations on any file, under the limits for untrusted ones. The last bytes choose the steps, and
//! are trailing bytes to the file. What is written must open again.

#![no_main]

use exrkit::*;
use exrkit_fuzz::{seed, small_files};

/// Each step has a byte that chooses it, and one for its argument.
const STEPS: usize = 4;

fn seeds() -> Vec<Vec<u8>> {
    let files = small_files(|_| true);
    let with_steps = |(nth, file): (usize, &Vec<u8>)| {
        let steps = (0..2 * STEPS + 1).map(|at| (nth * (2 * at + 7) + at * nth / 31) as u8);
        file.iter().copied().chain(steps).collect()
    };
    files.iter().cycle().take(4 * files.len()).enumerate().map(with_steps).collect()
}

fn step<'r>(plan: &mut Rewrite<'r>, input: &Rewrite<'r>, kind: u8, number: u8) -> Result<()> {
    fn pick<T: Copy>(number: u8, choices: &[T]) -> T {
        choices[usize::from(number) % choices.len()]
    }
    let size = usize::from(number) + 1;
    let shift = i32::from(number.cast_signed());
    let rect = Rect::new(shift / 4, 20, size, size % 23 + 1);
    let filter = pick(number, &[Filter::Box, Filter::Triangle, Filter::Mitchell, Filter::Lanczos3]);
    let map = pick(number, &[EnvironmentMap::LatitudeLongitude, EnvironmentMap::Cube]);
    let pattern = pick(number, &["*", "@colour", "@ids", "@data", "@alpha", "?"]);
    match kind % 32 {
        0 => plan.crop(rect),
        1 => plan.reframe(rect),
        2 => plan.cut(rect),
        3 => plan.auto_crop(&[pattern], CropWindow::Shared).map(drop),
        4 => plan.translate(shift << (number % 24), shift),
        5 => plan.turn(pick(number, &[Turn::Clockwise, Turn::Half, Turn::Anticlockwise])),
        6 => plan.flip_horizontally().and_then(|()| plan.flip_vertically()),
        7 => plan.resize(&Resize::scale(size as f64 / 64.0).filter(filter)),
        8 => plan.resize(&Resize::fit(size, size).filter(filter)),
        9 => plan.select([pattern]),
        10 => plan.without([pattern]),
        11 => plan.rename([("*", pick(number, &["a.*", "*.R", "*left"]))]),
        12 => {
            plan.convert_channels([pattern], pick(number / 8, &[SampleType::F16, SampleType::F32]))
        }
        13 => plan.set_compression(pick(number, Compression::ALL), None).map(drop),
        14 => plan.split_groups(),
        15 => plan.merge_parts(),
        16 => plan.flatten(),
        17 => plan.tidy(),
        18 => plan.merge_samples(input),
        19 => plan.over(input, &[]),
        20 => plan.add(input, &[]),
        21 => plan.difference(input),
        22 => plan.unpremultiply().and_then(|()| plan.premultiply()),
        23 => {
            plan.convert_colour(&ColourConversion::to(pick(number, &["acescg", "srgb"]).parse()?))
        }
        24 => plan.repair(&Repair::from_neighbours()).map(drop),
        25 => plan.subsample_chroma(),
        26 => plan.expand_chroma(),
        27 => plan.texture(&Texture::new().filter(filter).tiles(Tiles::new(size, 16))),
        28 => plan.texture(&Texture::new().envmap(map)),
        29 => plan.remap_envmap(map, size, &[]),
        30 => plan.matte(&Matte::find(&plan.cryptomattes(), ["*"])?),
        _ => {
            plan.append(input.clone());
            Ok(())
        }
    }
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |file: &[u8]| {
    let Some(&[ref steps @ .., end]) = file.last_chunk::<{ 2 * STEPS + 1 }>() else { return };
    // Instrumented code is ten times slower and more, so the work is cut down to match.
    let mut limits = Limits::untrusted();
    limits.pixels /= 64;
    let options = ReadOptions::new().limits(limits).recover(end & 4 != 0);
    let Ok(reader) = Reader::open_with(file, &options) else { return };
    let input = Rewrite::new(&reader);
    let mut plan = input.clone();
    for &[kind, number] in steps.as_chunks().0 {
        step(&mut plan, &input, kind, number).ok();
    }
    match end % 4 {
        0 => drop(plan.preview_all::<u8>(&PreviewOptions::new(40))),
        1 => drop(plan.compare_with(&input, &CompareOptions::new().matching(Matching::Channels))),
        _ => {
            let mut written = Vec::new();
            if plan.write(&mut written).is_ok() {
                let reader = Reader::open(written).unwrap();
                assert_eq!(reader.headers().len(), plan.headers().len());
            }
        }
    }
});
