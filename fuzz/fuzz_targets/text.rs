//! Whatever people type: the library's notations and patterns, and the command's values, frames and paths.

#![no_main]
#![allow(dead_code, unused_imports, reason = "the command's modules come whole")]

#[path = "../../cli/src/console.rs"]
mod console;
#[path = "../../cli/src/error.rs"]
mod error;
#[path = "../../cli/src/sequence"]
mod sequence {
    pub mod frames;
    pub mod pattern;
}
#[path = "../../cli/src/values/mod.rs"]
mod values;

use std::hint::black_box;
use std::path::Path;
use std::sync::LazyLock;

use exrkit::{Reader, Rewrite, Shuffle};
use exrkit_fuzz::{fixture, seed};
use sequence::frames::Frames;
use sequence::pattern::{Pattern, is_padded_sequence};

const SEEDS: &str = "framesPerSecond=23.976 chromaticities=acescg a:m33f=1,0,0,0,1,0,0,0,1 b:box2i=0,0,9,9 c:keycode=1,2,3,4,5,6,64 \
    timeCode=01:00:00;02 1001=01:00:00:00 d:stringvector=a,b e:rational=1/3 20x20+10+10 1,2,3,4 64x64 50% 90 memory=1.5G \
    @colour=dwaa:45,zip R,G=f16 1-99x2,7,-3:5 shot.####.exr a.%04d.exr b.$F4.exr c.@@@@.exr ViewLayer.*=* R=G,A=1 \
    ViewLayer.Combind lin_ap1_scene latlong periodic,clamp Z=depth";

static PASSES: LazyLock<Reader> = LazyLock::new(|| Reader::open(fixture("passes.exr")).unwrap());

fn try_values(text: &str) {
    macro_rules! try_each {
        ($($parser:ident)+) => { $(black_box(values::$parser(text).ok());)+ };
    }
    try_each!(role compression stops percentage encoding envmap wrap renumbering);
    try_each!(offset rect scale size tiles turn limit);
    black_box(values::by_pattern(values::compression)(text).ok());
    if let Ok((name, value)) = values::attribute(text) {
        black_box((value.to_string(), PASSES.headers()[0].clone().set(name, value).ok()));
    }
    if let Ok(start) = values::time_code_start(text) {
        for rate in [(24, 1), (30_000, 1001), (60, 1), (i32::MAX, 1), (1, u32::MAX), (0, 0)] {
            black_box(start.value.after(start.frame.unwrap_or(1).into(), rate).ok());
        }
    }
}

fn try_sequences(text: &str) {
    if let Ok(frames) = text.parse::<Frames>() {
        black_box((frames.len(), frames.iter().next(), frames.to_string()));
    }
    let path = Path::new(text);
    if let Some(pattern) = Pattern::of(path, true) {
        black_box((pattern.path(-7), pattern.as_typed(), pattern.stem(), is_padded_sequence(path)));
    }
}

fn try_names(text: &str) {
    let mut plan = Rewrite::new(&PASSES);
    black_box((PASSES.pass(text).is_ok(), PASSES.headers()[0].attribute(text).is_ok()));
    match (text.parse::<Shuffle>(), values::renaming(text)) {
        (Ok(shuffle), _) if plan.shuffle(&shuffle).is_ok() => {}
        (_, Ok(pair)) => drop(plan.rename([pair])),
        _ => drop(plan.select([text])),
    }
}

libfuzzer_sys::fuzz_target!(init: seed(|| SEEDS.split(' ').map(Vec::from).collect()), |bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    try_values(text);
    try_sequences(text);
    // Planning an edit takes far longer than all else.
    if text.len() % 4 == 0 {
        try_names(text);
    }
});
