//! What becomes of a part's smaller levels in a plan, and that a warning tells of any surprise.

use exrkit::*;

use crate::common::*;

/// The number of levels that are written, and the warnings about them.
fn written(name: &str, steps: impl FnOnce(&mut Rewrite) -> Result<()>) -> (usize, String) {
    let reader = Reader::open(fixture(name)).unwrap();
    let mut plan = Rewrite::new(&reader);
    steps(&mut plan).unwrap();
    let mut file = Vec::new();
    let warnings = plan.write_with(&mut file, &WriteOptions::new().strict(true)).unwrap();
    assert!(warnings.iter().all(|warning| warning.kind() == WarningKind::Levels));
    let levels = Reader::open(file).unwrap().headers()[0].levels().len();
    (levels, warnings.iter().map(Warning::to_string).collect())
}

fn mipmap(header: &mut Header) -> Result<()> {
    header.set_tiles(Some(Tiles::new(16, 16).with_levels(LevelMode::Mip, Rounding::Down)))
}

fn corner(plan: &mut Rewrite) -> Result<()> {
    plan.crop(Rect::from_size(4, 4))
}

fn stored_levels() -> usize {
    layer("mip-down").header().levels().len()
}

#[test]
fn stored_levels_that_are_made_anew_get_a_warning() {
    let (levels, warning) = written("mip-down", |plan| plan.flip_vertically());
    assert_eq!(levels, stored_levels());
    assert!(warning.contains("were made with a box filter"), "{warning}");
}

#[test]
fn levels_that_are_dropped_get_a_warning_whether_they_were_stored_or_asked_for() {
    let flat = Rewrite::from(layer("mip-down").level(Level::FULL).unwrap());
    let dropped = [
        written("mip-down", corner),
        written("scene-zip", |plan| plan.edit_headers(mipmap).and_then(|()| corner(plan))),
        written("mip-down", |plan| {
            let mut merged = flat;
            merged.append(plan.clone());
            merged.merge_parts().map(|()| *plan = merged)
        }),
    ];
    for (levels, warning) in dropped {
        assert_eq!(levels, 1);
        assert!(warning.contains("the smaller levels are dropped"), "{warning}");
    }
}

#[test]
fn levels_that_are_kept_asked_for_or_removed_on_purpose_get_none() {
    let scan_lines = |plan: &mut Rewrite| plan.edit_headers(|header| header.set_tiles(None));
    assert_eq!(written("mip-down", scan_lines), (1, String::new()));
    assert_eq!(written("mip-down", |plan| corner(plan).and(scan_lines(plan))), (1, String::new()));
    assert_eq!(written("scene-zip", |plan| plan.edit_headers(mipmap)), (7, String::new()));
    assert_eq!(written("mip-down", |plan| plan.expose(1.0)), (stored_levels(), String::new()));
    #[cfg(feature = "processing")]
    assert_eq!(written("mip-down", |plan| plan.texture(&Texture::new())).1, "");
}

#[test]
fn a_crop_that_cuts_nothing_keeps_the_stored_levels() {
    let reader = Reader::open(fixture("mip-down")).unwrap();
    let mut plan = Rewrite::new(&reader);
    plan.crop(reader.headers()[0].data_window()).unwrap();
    plan.auto_crop_with(&[], &CropOptions::new().margin(100)).unwrap();
    assert!(image_bytes(&plan.read_image().unwrap()) == expected::<u8>("mip-down"));
}
