//! Turning, moving and cutting.

use super::*;

fn turned(layer: &Layer, turn: Turn) -> Layer {
    every_way(
        layer,
        |plan| plan.turn(turn),
        |layer| layer.turn(turn),
        |layer, output| layer.turn_into(turn, output),
    )
}

proptest! {
    #![proptest_config(seeded(16))]
    #[test]
    fn a_turn_moves_every_sample_in_the_frame_and_changes_none(window in windows(), frame in windows()) {
        let old = framed(numbered(window, &mixed(4)), frame);
        let (left, top) = (frame.x(), frame.y());
        let (right, bottom) = (left + frame.width() as i32 - 1, top + frame.height() as i32 - 1);
        for turn in [Turn::Clockwise, Turn::Half, Turn::Anticlockwise] {
            let new = turned(&old, turn);
            prop_assert_eq!(new.rect().area(), window.area());
            for name in names(old.channels()) {
                let before = sampler(&old, &name);
                assert_close(&new, &name, 0.0, |x, y| match turn {
                    Turn::Clockwise => before(left + (y - top), bottom - (x - left)),
                    Turn::Half => before(right - (x - left), bottom - (y - top)),
                    Turn::Anticlockwise => before(right - (y - top), top + (x - left)),
                });
                prop_assert!(values(&new, &name).iter().all(|&value| value > 0.0));
            }
        }
    }

    #[test]
    fn a_move_and_a_cut_keep_each_pixel_in_its_place(window in windows(), rect in windows(), by in (-30..30i32, -30..30i32)) {
        let old = numbered(window, &mixed(2));
        let moved = streamed([old.clone().into()], |plan, _| plan.translate(by.0, by.1));
        let moved = moved.layer(0)?;
        prop_assert_eq!((moved.rect(), moved.header().display_window()), (window.translated(by.0, by.1), window));
        prop_assert_eq!(moved.channels(), old.channels());

        let cut = every_way(&old, |plan| plan.cut(rect), |layer| layer.cut(rect), |layer, output| layer.cut_into(rect, output));
        prop_assert_eq!((cut.rect(), cut.header().display_window()), (rect, rect));
        assert_close(&cut, "c01", 0.0, sampler(&old, "c01"));
    }
}

#[test]
fn a_quarter_turn_swaps_the_frame_the_sampling_and_the_shape_of_the_pixels() {
    let channels =
        [ChannelInfo::new("N.X", SampleType::F32), mixed(1)[0].clone().with_sampling(2, 3)];
    let old = labelled(numbered(Rect::from_size(8, 3), &channels), "pixelAspectRatio", 2.0);
    let old = labelled(old, "screenWindowCenter", [0.25, 0.5]);
    let new = turned(&labelled(old.clone(), "worldToNDC", [[1.0; 4]; 4]), Turn::Clockwise);
    let header = new.header();
    assert_eq!(
        (header.display_window(), header.channels()[1].sampling()),
        (Rect::from_size(3, 8), (3, 2))
    );
    assert_eq!(header.get("pixelAspectRatio"), Some(0.5f32.into()));
    assert_eq!(header.get("screenWindowWidth"), Some(0.1875f32.into()));
    assert_eq!(header.get("screenWindowCenter"), Some([0.5f32, -0.25].into()));
    assert_eq!(turned(&new, Turn::Anticlockwise), old);
}

#[test]
fn a_plan_moves_deep_pixels_and_refuses_a_vast_cut() {
    let mut deep = Image::read(fixture("deep-zips")).unwrap();
    let moved = streamed([deep.clone()], |plan, _| plan.translate(-3, 5));
    deep.deep_layer_mut(0).unwrap().translate(-3, 5).unwrap();
    assert_eq!(moved.deep_layer(0).unwrap().rect(), deep.deep_layer(0).unwrap().rect());
    assert!(image_bytes(&moved) == image_bytes(&deep));

    let vast = Rect::from_size(1 << 20, 1 << 20);
    assert_fails(layer("scene-zip").cut(vast), ErrorKind::Limit, &["bytes"]);
    assert_fails(Rewrite::from(deep).cut(vast), ErrorKind::Limit, &["bytes"]);
}
