//! A denoiser's front end: it hands passes to a filter as planes of `f32`, and puts the result back.
//! The passes may be parts, or groups in one part.

use exrkit::{Image, Layer, Layout};

/// Stands for the network. It averages each sample with the one before, if their normals agree.
fn denoise(colour: &mut [f32], normal: &[f32]) {
    let area = normal.len() / 3;
    let facing = |at: usize| normal.chunks(area).map(|axis| axis[at] * axis[at - 1]).sum::<f32>();
    for at in (1..area).rev().filter(|&at| facing(at) > 0.9) {
        colour.chunks_mut(area).for_each(|plane| plane[at] = (plane[at] + plane[at - 1]) / 2.0);
    }
}

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/passes.exr".into());
    let mut image = Image::read(path)?;

    let noisy = image.rgb()?;
    let rect = noisy.rect();
    let mut colour = vec![0.0f32; rect.area() * 3];
    let mut normal = vec![0.0f32; rect.area() * 3];
    noisy.read_into(&mut colour, Layout::Planar)?;
    image.pass("ViewLayer.Normal")?.read_into(&mut normal, Layout::Planar)?;

    denoise(&mut colour, &normal);

    let clean = Layer::from_pixels(rect, ["R", "G", "B"], &colour, Layout::Planar)?;
    image.rgb_mut()?.copy_from(&clean.view())?;
    image.write(std::env::temp_dir().join("denoised.exr"))
}
