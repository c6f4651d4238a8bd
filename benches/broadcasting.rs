//! Broadcast reads and accumulations beside the loops that one would write by hand.

use std::hint::black_box;

use criterion::Criterion;
use exrkit::{Plane, PlaneMut};

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;

/// Given the image and the small operand.
type Loop = fn(&mut [f32], &mut [f32]);

const BY_HAND: [(&str, usize, usize, Loop, Loop); 3] = [
    (
        "value",
        1,
        1,
        |image, gain| {
            let gain = gain[0];
            image.iter_mut().for_each(|value| *value *= gain);
        },
        |image, sum| sum[0] = image.iter().fold(sum[0], |sum, value| sum + value),
    ),
    (
        "row",
        WIDTH,
        1,
        |image, gains| {
            image.chunks_mut(WIDTH).for_each(|row| {
                row.iter_mut().zip(&*gains).for_each(|(value, gain)| *value *= gain)
            })
        },
        |image, sums| {
            image
                .chunks(WIDTH)
                .for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value))
        },
    ),
    (
        "column",
        1,
        HEIGHT,
        |image, gains| {
            image
                .chunks_mut(WIDTH)
                .zip(gains)
                .for_each(|(row, &mut gain)| row.iter_mut().for_each(|value| *value *= gain))
        },
        |image, sums| {
            image
                .chunks(WIDTH)
                .zip(sums)
                .for_each(|(row, sum)| *sum = row.iter().fold(*sum, |sum, value| sum + value))
        },
    ),
];

pub fn bench(criterion: &mut Criterion) {
    for (name, width, height, read, accumulate) in BY_HAND {
        let mut group = criterion.benchmark_group(format!("broadcast/{name}"));
        let (mut image, mut small) = (vec![0.5f32; WIDTH * HEIGHT], vec![1f32; width * height]);
        group.bench_function("read/by hand", |bencher| {
            bencher.iter(|| read(black_box(&mut image), black_box(&mut small)))
        });
        group.bench_function("read/exrkit", |bencher| {
            bencher.iter(|| {
                let gains = Plane::new(black_box(&small), width, height).unwrap();
                PlaneMut::new(black_box(&mut image), WIDTH, HEIGHT)
                    .unwrap()
                    .zip(gains, |value, gain| *value *= gain)
                    .unwrap();
            });
        });
        group.bench_function("accumulate/by hand", |bencher| {
            bencher.iter(|| accumulate(black_box(&mut image), black_box(&mut small)))
        });
        group.bench_function("accumulate/exrkit", |bencher| {
            bencher.iter(|| {
                let mut sums = PlaneMut::new(black_box(&mut small), width, height).unwrap();
                let mut cells = sums.as_cells();
                cells += Plane::new(black_box(&image), WIDTH, HEIGHT).unwrap();
            });
        });
    }
}
