//! The contact sheet: a grid of pictures, each under its label.

use exrkit::{Picture, Thumbnail};
use font8x8::legacy::BASIC_LEGACY;

use crate::error::Result;

const GAP: usize = 8;
const LABEL: usize = 16;

pub fn sheet(pictures: &[Picture], size: usize, exposure: f32) -> Result<Thumbnail> {
    let several_parts = pictures.iter().any(|picture| picture.part() > 0);
    let render = |picture: &Picture| picture.preview(size, exposure);
    // Parts share one display window, so the first picture gives the size of all.
    let first = render(&pictures[0])?;
    let (cell_width, cell_height) = (first.width().max(160), first.height() + LABEL);
    let columns = (pictures.len() - 1).isqrt() + 1;
    let (width, height) = (
        GAP + columns * (cell_width + GAP),
        GAP + pictures.len().div_ceil(columns) * (cell_height + GAP),
    );
    if width.saturating_mul(height) > 1 << 28 {
        return Err(format!(
            "a sheet of {} pictures would be {width} x {height}; lower --size",
            pictures.len()
        )
        .into());
    }
    let mut pixels = vec![[48, 48, 48, 255]; width * height];
    for (nth, picture) in pictures.iter().enumerate() {
        let corner = (GAP + nth / columns * (cell_height + GAP)) * width
            + GAP
            + nth % columns * (cell_width + GAP);
        let thumbnail = if nth == 0 { first.clone() } else { render(picture)? };
        let rows = thumbnail.pixels().chunks(thumbnail.width()).take(cell_height - LABEL);
        for (to, row) in pixels[corner + LABEL * width..].chunks_mut(width).zip(rows) {
            to.iter_mut().zip(row).take(cell_width).for_each(|(to, pixel)| *to = *pixel);
        }
        // The end of a long name says the most.
        let text: Vec<char> = label(picture, several_parts).chars().collect();
        for (column, &letter) in
            text[text.len().saturating_sub(cell_width / 8)..].iter().enumerate()
        {
            let glyph =
                BASIC_LEGACY.get(letter as usize).unwrap_or(&BASIC_LEGACY[usize::from(b'?')]);
            for (y, x) in
                (0..64).map(|at| (at / 8, at % 8)).filter(|&(y, x)| glyph[y] >> x & 1 == 1)
            {
                pixels[corner + (y + 4) * width + 8 * column + x] = [235, 235, 235, 255];
            }
        }
    }
    Ok(Thumbnail::new(width, height, pixels)?)
}

fn label(picture: &Picture, several_parts: bool) -> String {
    let name = picture.name().to_string();
    let part =
        picture.header().name().map_or(format!("part {}", picture.part()), |part| part.to_string());
    match name.as_str() {
        "" if several_parts => part,
        "" => {
            let mut names: Vec<_> =
                picture.channels()[..3].iter().flatten().map(ToString::to_string).collect();
            names.dedup();
            names.join(" ")
        }
        _ if several_parts && name != part => format!("{part}: {name}"),
        _ => name,
    }
}
