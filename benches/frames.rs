//! Synthetic frames, and the `exr` crate's way to read and write.

use std::io::Cursor;

use exr::prelude::{FlatImage, ReadChannels, ReadLayers, WritableImage};
use exrkit::{Channel, Compression, Image, Layer, Rect, f16};

/// Smooth waves with `grain` of noise. With `element`, all but a disc in the middle is zero.
pub fn frame((width, height): (usize, usize), channels: usize, grain: f32, element: bool) -> Layer {
    let mut state = 1u32;
    let channels = (0..channels).map(|nth| {
        let name = ["A", "B", "G", "R"][nth % 4];
        let name = if nth < 4 { name.into() } else { format!("pass{}.{name}", nth / 4) };
        let across: Vec<f32> = (0..width).map(|x| (x as f32 / 97.0 + nth as f32).sin()).collect();
        let mut samples = Vec::with_capacity(width * height);
        for y in 0..height {
            let down = (y as f32 / 61.0).cos();
            samples.extend(across.iter().enumerate().map(|(x, across)| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let value = (1.1 + across * down) * (1.0 + grain * (state >> 16) as f32 / 65536.0);
                let outside = element
                    && x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 2).pow(2)
                        > height * height / 6;
                f16::from_f32(if outside {
                    0.0
                } else if nth == 0 {
                    1.0
                } else {
                    value
                })
            }));
        }
        Channel::new(name, width, height, samples).unwrap()
    });
    Layer::new(Rect::from_size(width, height), channels).unwrap()
}

pub fn encode(layer: &Layer, compression: Compression) -> Vec<u8> {
    let (mut image, mut file) = (Image::from(layer.clone()), Vec::new());
    image.set_compression(compression);
    image.write(&mut file).unwrap();
    file
}

pub fn parallel() -> bool {
    rayon::current_num_threads() > 1
}

pub fn peer_read(file: &[u8]) -> exr::error::Result<FlatImage> {
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .all_layers()
        .all_attributes();
    if parallel() { reader } else { reader.non_parallel() }.from_buffered(Cursor::new(file))
}

pub fn peer_write(image: &FlatImage, file: &mut Vec<u8>) -> exr::error::UnitResult {
    if parallel() { image.write() } else { image.write().non_parallel() }
        .to_buffered(Cursor::new(file))
}
