use super::*;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::htj2k::layout::{CodingStyle, Depth, Transfer};

/// One level of a run, in place and still interleaved.
fn naive_run(run: &mut [f64], lossy: bool) {
    let last = run.len() - 1;
    if last == 0 {
        return;
    }
    let weights = [-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971];
    for (step, weight) in weights.iter().enumerate().take(if lossy { 4 } else { 2 }) {
        for at in (1 - step % 2..=last).step_by(2) {
            let sum = run[at.abs_diff(1)] + run[last - last.abs_diff(at + 1)];
            run[at] += match step {
                _ if lossy => weight * sum,
                0 => -(sum / 2.0).floor(),
                _ => ((sum + 2.0) / 4.0).floor(),
            };
        }
    }
    for (at, value) in run.iter_mut().enumerate().filter(|_| lossy) {
        *value *= 1.230174104914001f64.powi(if at % 2 == 0 { -1 } else { 1 });
    }
}

/// All levels of a plane, in place.
fn naive_plane(plane: &mut [f64], component: &Component) {
    let (width, height) = component.size;
    for gap in (0..component.style.levels).map(|level| 1 << level) {
        let columns = (0..width).step_by(gap).map(|x| (x..width * height).step_by(gap * width));
        let rows = (0..height).step_by(gap).map(|y| (y * width..(y + 1) * width).step_by(gap));
        for places in columns.chain(rows) {
            let mut run: Vec<_> = places.clone().map(|at| plane[at]).collect();
            naive_run(&mut run, component.style.lossy);
            places.zip(run).for_each(|(at, value)| plane[at] = value);
        }
    }
}

/// For each cell of a block: its index in the block and in a plane that was transformed in place,
/// and the size of its subband's step.
fn places<T>(layout: &CodestreamLayout, block: &Block<T>) -> Vec<(usize, usize, f64)> {
    let Component { size, style, .. } = layout.components[0];
    let index = layout.bands.iter().rposition(|band| band.first_block <= block.number).unwrap();
    let band = layout.bands[index];
    let (resolution, kind) = place_of_band(index);
    let gap = 1 << (style.levels + usize::from(resolution > 0) - resolution);
    let number = block.number - band.first_block;
    let corner = (number % band.grid.0 * style.block.0, number / band.grid.0 * style.block.1);
    let step = if style.lossy { f64::from(1 << kind.count_ones()) } else { 1.0 };
    let BlockExtent { width, height, stride } = block.extent;
    let cells = (0..width * height).map(|at| (at % width, at / width)).map(|(x, y)| {
        let column = (corner.0 + x) * gap + kind % 2 * gap / 2;
        let row = (corner.1 + y) * gap + kind / 2 * gap / 2;
        (y * stride + x, row * size.0 + column, step)
    });
    cells.collect()
}

fn check<T: Lifting>(from: fn(f64) -> T, to: fn(T) -> f64, bits: u32) {
    let lossy = T::STEPS == 4;
    let scratch = &mut Vec::new();
    let close = |a: f64, b: f64| (a - b).abs() <= if lossy { 0.01 } else { 0.0 };
    for seed in 0..120 {
        let random = &mut Random(seed);
        let cpu = every_cpu()[seed as usize % 2];
        let (width, height) = random.pick(&[(3, 3), (70, 3), (3, 70), (70, 40)]);
        let size = (1 + random.below(width), 1 + random.below(height));
        let component = Component {
            channel: 0,
            depth: Depth { bits: 16, signed: true },
            sampling: (1, 1),
            size,
            style: CodingStyle { levels: random.below(7), block: (16, 4), lossy },
            transfer: Transfer::Identity,
            guard_bits: 1,
            bands: 0..0,
        };
        let mut layout = CodestreamLayout::default();
        layout.push(component, |_| QuantiserStep { exponent: 0, mantissa: 0 }).unwrap();
        let component = &layout.components[0];
        let samples: Vec<_> =
            (0..size.0 * size.1).map(|_| (random.next() as i64 >> (64 - bits)) as f64).collect();
        let mut expected = samples.clone();
        naive_plane(&mut expected, component);

        let mut met = 0;
        let mut compare = |block: Block<T>| {
            for (cell, at, step) in places(&layout, &block) {
                let found = to(block.cells[cell]) * f64::from(block.quantiser.scale) * step;
                assert!(close(found, expected[at]), "seed {seed}");
                met += 1;
            }
            Ok(())
        };
        let mut wavelet =
            Wavelet::new(cpu, &layout, component, Direction::Forward, scratch).unwrap();
        for (y, row) in samples.chunks(size.0).enumerate() {
            wavelet.slot(y).iter_mut().zip(row).for_each(|(cell, &sample)| *cell = from(sample));
            wavelet.push(y, &mut compare).unwrap();
        }
        drop(wavelet);
        assert_eq!(met, samples.len());

        let mut supply = |block: Block<T>| {
            for (cell, at, step) in places(&layout, &block) {
                block.cells[cell] = from(expected[at] / step * f64::from(block.quantiser.scale));
            }
            Ok(())
        };
        let mut wavelet =
            Wavelet::new(cpu, &layout, component, Direction::Inverse, scratch).unwrap();
        for (y, row) in samples.chunks(size.0).enumerate() {
            let line = wavelet.pull(y, &mut supply).unwrap();
            assert!(row.iter().zip(line).all(|(&a, &b)| close(a, to(b))), "seed {seed}");
        }
    }
}

#[test]
fn streaming_agrees_with_transforming_a_whole_plane() {
    check::<i32>(|value| value as i32, f64::from, 17);
    check::<i64>(|value| value as i64, |value| value as f64, 33);
    check::<f32>(|value| value as f32, f64::from, 10);
}
