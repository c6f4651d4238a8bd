//! Reaching pixels on layers and views.

use exrkit::*;

use crate::common::*;

fn subsampled() -> Layer {
    let mut channels = mixed(7);
    channels[2] = channels[2].clone().with_sampling(2, 3);
    numbered(Rect::new(-4, 6, 300, 6), &channels)
}

#[test]
fn every_accessor_gives_the_sample_that_covers_the_pixel() {
    let layer = subsampled();
    let (mut row, mut typed, mut one) =
        (vec![f16::ZERO; 300 * 7], vec![Sample::default(); 300 * 7], [0u32; 7]);
    for line in layer.rows() {
        layer.write_row_into(line.y(), &mut row);
        line.write_into(&mut typed);
        for x in 0..300 {
            let (at_x, at_y, y) = (x as i32 - 4, line.y() as i32 + 6, line.y());
            let expected = [0, 1, 2, 3, 4, 5, 6].map(|c| {
                if c == 2 { number(c, at_x & !1, at_y / 3 * 3) } else { number(c, at_x, at_y) }
            });
            layer.write_samples_into(x, y, &mut one);
            assert_eq!(pixel(&layer, x, y), expected);
            assert_eq!(one, expected.map(|value| value as u32));
            assert_eq!(row[7 * x..][..7], expected.map(f16::from_f32));
            assert_eq!(typed[7 * x..][..7], layer.sample_vec_at(x, y)[..]);
            assert_eq!(line.as_slice::<f32>("c01").unwrap()[x], expected[1]);
        }
    }
    assert!(
        layer.get(299, 5).is_some() && layer.get(300, 0).is_none() && layer.get(0, 6).is_none()
    );
}

#[test]
fn a_view_has_its_own_corner_and_order_of_channels() {
    let layer = subsampled();
    let view = layer
        .view()
        .region(Rect::new(-1, 8, 3, 2))
        .unwrap()
        .with_channels(["c03", "c02", "c03"])
        .unwrap();
    let mut row = [0f32; 9];
    view.write_row_into(1, &mut row);
    assert_eq!(
        row[..6],
        [
            number(3, -1, 9),
            number(2, -2, 9),
            number(3, -1, 9),
            number(3, 0, 9),
            number(2, 0, 9),
            number(3, 0, 9)
        ]
    );
    assert_eq!(
        view.plane::<u32>("c03").unwrap().row(0),
        [-1, 0, 1].map(|x| number(3, x, 8) as u32)
    );
    assert_fails(view.plane::<f32>("c03"), ErrorKind::Argument, &["u32", "f32"]);
    assert_fails(view.with_channels(["c00"]), ErrorKind::Argument, &["c00", "c03, c02"]);
}

#[test]
fn a_mutable_view_writes_only_its_rectangle_and_channels() {
    let (before, rect) = (subsampled(), Rect::new(-1, 8, 4, 2));
    let ways: [fn(&mut ViewMut); 4] = [
        |view| view.fill(5.0),
        |view| (0..2).for_each(|y| view.set_row(y, &[5u32; 8])),
        |view| (0..2).for_each(|y| view.set_row(y, &[Sample::F32(5.0); 8])),
        |view| (0..8).for_each(|at| view.set_samples_at(at % 4, at / 4, &[5f32; 2])),
    ];
    for set in ways {
        let mut layer = before.clone();
        set(&mut layer.view_channels_mut(["c02", "c01"]).unwrap().region(rect).unwrap());
        for (x, y) in (0..6).flat_map(|y| (0..12).map(move |x| (x, y))) {
            let mut expected = pixel(&before, x, y);
            expected[1] =
                if (3..7).contains(&x) && (2..4).contains(&y) { 5.0 } else { expected[1] };
            expected[2] = if (4..8).contains(&x) && y >= 3 { 5.0 } else { expected[2] };
            assert_eq!(pixel(&layer, x, y), expected, "{x}, {y}");
        }
    }
    let mut layer = before.clone();
    let mut view = layer.view_channels_mut(["c05", "c01"]).unwrap().region(rect).unwrap();
    let [mut to, from] = view.planes_mut::<f32, 2>().unwrap();
    to[(1, 1)] = from[(0, 0)];
    assert_eq!(pixel(&layer, 4, 3)[5], number(1, -1, 8));
}

#[test]
#[should_panic = "x is 300, but must be below 300"]
fn an_offset_out_of_range_panics_with_both_numbers() {
    subsampled().samples_at(300, 0).for_each(drop);
}

#[test]
#[should_panic = "the buffer has 3 samples, but must have 7"]
fn a_buffer_of_the_wrong_length_panics_with_both_numbers() {
    subsampled().write_samples_into(0, 0, &mut [0f32; 3]);
}
