//! Counts a picture's pixels by their luminance in stops, on all threads, and finds the brightest.

const DARKEST: i32 = -12;
const BINS: usize = 20;

fn luminance([r, g, b]: [f32; 3]) -> f32 {
    0.2126 * r + 0.7152 * g + 0.0722 * b
}

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/passes.exr".into());
    let image = exrkit::Image::read(path)?;
    let rgb = image.rgb()?;

    let bin = |pixel| ((luminance(pixel).log2() - DARKEST as f32) as usize).min(BINS - 1);
    let counts = rgb.fold_pixels(
        || [0usize; BINS],
        |counts, pixel| counts[bin(pixel)] += 1,
        |counts, band| counts.iter_mut().zip(band).for_each(|(count, more)| *count += more),
    )?;
    for (stop, count) in (DARKEST..).zip(counts) {
        println!("{stop:+3} {count:8} {}", "#".repeat(60 * count / rgb.rect().area()));
    }

    let lights = rgb.enumerate_pixels()?.map(|(x, y, pixel)| (luminance(pixel), x, y));
    let (light, x, y) = lights.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a pixel");
    println!("the brightest pixel has {light}, {x} across and {y} down");
    Ok(())
}
