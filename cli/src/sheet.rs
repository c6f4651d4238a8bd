//! The contact sheet: a grid of pictures, each under its label.

use exrkit::{Preview, Thumbnail};
use font8x8::legacy::BASIC_LEGACY;

use crate::error::Result;

/// Pixels between cells, and around the sheet.
const GAP: usize = 8;

/// The font's letters are squares of this many pixels.
const GLYPH_SIZE: usize = 8;

/// Pixels above and below a label's letters.
const LABEL_MARGIN: usize = 4;
const LABEL_HEIGHT: usize = GLYPH_SIZE + 2 * LABEL_MARGIN;

/// Room for 20 letters, however narrow the pictures are.
const MIN_CELL_WIDTH: usize = 20 * GLYPH_SIZE;

/// A gibibyte, at four bytes a pixel.
const MAX_PIXELS: u64 = 1 << 28;

/// Dark grey, against which the edges of a black picture show.
const BACKGROUND: [u8; 4] = [48, 48, 48, 255];
const LABEL_COLOUR: [u8; 4] = [235, 235, 235, 255];

/// Lays out at least one picture in a grid that is about square.
pub fn contact_sheet(pictures: &[Preview], memory_limit: u64) -> Result<Thumbnail> {
    // Parts share one display window, so the first picture gives the size of all.
    let (picture_width, picture_height) = (pictures[0].width(), pictures[0].height());
    let cell_width = picture_width.max(MIN_CELL_WIDTH);
    let cell_height = LABEL_HEIGHT + picture_height;
    // The square root, rounded up.
    let columns = (pictures.len() - 1).isqrt() + 1;
    let rows = pictures.len().div_ceil(columns);
    let width = GAP + columns * (cell_width + GAP);
    let height = GAP + rows * (cell_height + GAP);
    let most_pixels = MAX_PIXELS.min(memory_limit / size_of_val(&BACKGROUND) as u64);
    if (width as u64).saturating_mul(height as u64) > most_pixels {
        let count = pictures.len();
        return Err(format!(
            "a sheet of {count} pictures would be {width} x {height}, but may have {most_pixels} pixels; lower --size"
        )
        .into());
    }

    let mut canvas = Canvas { pixels: Vec::new(), width };
    canvas.pixels.try_reserve_exact(width * height)?;
    canvas.pixels.resize(width * height, BACKGROUND);
    for (index, picture) in pictures.iter().enumerate() {
        let left = GAP + index % columns * (cell_width + GAP);
        let top = GAP + index / columns * (cell_height + GAP);
        canvas.draw_picture(picture, (left, top + LABEL_HEIGHT), (cell_width, picture_height));
        canvas.draw_text(picture.label(), (left, top + LABEL_MARGIN), cell_width);
    }
    Ok(Thumbnail::new(width, height, canvas.pixels)?)
}

/// The sheet while it is drawn.
struct Canvas {
    pixels: Vec<[u8; 4]>,
    width: usize,
}

impl Canvas {
    /// Draws as much of a picture as fits.
    fn draw_picture(
        &mut self,
        picture: &Preview,
        (left, top): (usize, usize),
        (max_width, max_height): (usize, usize),
    ) {
        let width = picture.width().min(max_width);
        for (y, row) in picture.pixels().chunks(picture.width()).take(max_height).enumerate() {
            let start = (top + y) * self.width + left;
            self.pixels[start..start + width].copy_from_slice(&row[..width]);
        }
    }

    /// Draws as much of the end of a text as fits, since the end of a long name says the most.
    fn draw_text(&mut self, text: &str, (left, top): (usize, usize), max_width: usize) {
        let excess = text.chars().count().saturating_sub(max_width / GLYPH_SIZE);
        for (index, letter) in text.chars().skip(excess).enumerate() {
            self.draw_letter(letter, (left + index * GLYPH_SIZE, top));
        }
    }

    fn draw_letter(&mut self, letter: char, (left, top): (usize, usize)) {
        // The font has only ASCII. A glyph is a byte per row, whose lowest bit is the leftmost pixel.
        let glyph = BASIC_LEGACY.get(letter as usize).unwrap_or(&BASIC_LEGACY[usize::from(b'?')]);
        for (y, bits) in glyph.iter().enumerate() {
            for x in 0..GLYPH_SIZE {
                if (bits >> x) & 1 == 1 {
                    self.pixels[(top + y) * self.width + left + x] = LABEL_COLOUR;
                }
            }
        }
    }
}
