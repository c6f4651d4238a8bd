//! Element-wise operations, for reading and for accumulating.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use exrkit::{ErrorKind, Plane, PlaneMut};

use crate::common::*;

const SIZE: (usize, usize) = (400, 350);

fn shapes() -> [(usize, usize); 4] {
    [(1, 1), (SIZE.0, 1), (1, SIZE.1), SIZE]
}

fn at(plane: Plane<u64>, x: usize, y: usize) -> u64 {
    plane[(x.min(plane.width() - 1), y.min(plane.height() - 1))]
}

fn positions() -> impl Iterator<Item = (usize, usize)> {
    (0..SIZE.1).flat_map(|y| (0..SIZE.0).map(move |x| (x, y)))
}

#[test]
fn broadcasting_reads_a_value_a_row_a_column_or_a_plane() {
    let values: Vec<u64> = (0..(SIZE.0 + 3) * SIZE.1).map(|at| at as u64).collect();
    let planes = shapes()
        .map(|(width, height)| Plane::with_stride(&values, width, height, width + 3).unwrap());
    for (a, b) in planes.into_iter().flat_map(|a| planes.map(|b| (a, b))) {
        let expected: Vec<u64> = positions().map(|(x, y)| 3 * at(a, x, y) + at(b, x, y)).collect();
        let (mut serial, mut parallel, total) =
            (vec![0; expected.len()], vec![0; expected.len()], AtomicU64::new(0));
        PlaneMut::new(&mut serial, SIZE.0, SIZE.1)
            .unwrap()
            .zip_both(a, b, |to, a, b| *to = 3 * a + b)
            .unwrap();
        PlaneMut::new(&mut parallel, SIZE.0, SIZE.1)
            .unwrap()
            .par_zip_both(a, b, |to, a, b| *to = 3 * a + b)
            .unwrap();
        assert!(serial == expected && parallel == expected);
        a.par_zip_both(b, planes[3], |a, b, _| _ = total.fetch_add(3 * a + b, Relaxed)).unwrap();
        assert_eq!(total.into_inner(), expected.iter().sum());
    }
}

#[test]
fn broadcasting_accumulates_into_a_value_a_row_or_a_column() {
    let values: Vec<u64> = (0..SIZE.0 * SIZE.1).map(|at| at as u64).collect();
    let image = Plane::new(&values, SIZE.0, SIZE.1).unwrap();
    for (width, height) in shapes() {
        let (mut sums, mut expected) = (vec![0; width * height], vec![0; width * height]);
        positions()
            .for_each(|(x, y)| expected[y % height * width + x % width] += 2 * image[(x, y)]);
        let mut target = PlaneMut::new(&mut sums, width, height).unwrap();
        let mut cells = target.as_cells();
        cells += image;
        cells *= Plane::from_value(&6);
        cells /= Plane::from_value(&2);
        cells -= image;
        assert_eq!(sums, expected);
    }
}

#[test]
fn broadcasting_refuses_other_shapes_and_gives_both() {
    let (mut values, row) = ([0; 6], Plane::from_row(&[1, 2]));
    assert_fails(
        PlaneMut::new(&mut values, 3, 2).unwrap().zip(row, |_, _| ()),
        ErrorKind::Argument,
        &["2 x 1", "3 x 2"],
    );
    assert_fails(
        PlaneMut::new(&mut values, 1, 1).unwrap().zip(row, |_, _| ()),
        ErrorKind::Argument,
        &["2 x 1", "1 x 1"],
    );
    assert_fails(
        Plane::new(&values, 3, 2).unwrap().zip(row, |_, _| ()),
        ErrorKind::Argument,
        &["2 x 1", "3 x 2"],
    );
    assert_fails(PlaneMut::with_stride(&mut values, 3, 2, 0), ErrorKind::Argument, &["overlap"]);
}
