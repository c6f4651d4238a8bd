//! Sizes, rectangles and movements.

use clap::ValueEnum;
use exrkit::{Rect, Tiles, Turn};

use crate::error::Result;

const TIMES: [char; 3] = ['x', 'X', '×'];

/// A width and a height. One number stands for a square.
pub fn size(text: &str) -> Result<(usize, usize)> {
    let (width, height) = text.split_once(TIMES).unwrap_or((text, text));
    match (width.trim().parse(), height.trim().parse()) {
        (Ok(width @ 1..), Ok(height @ 1..)) => Ok((width, height)),
        _ => Err("expected a width and a height above 0, such as 64x64".into()),
    }
}

pub fn tiles(text: &str) -> Result<Tiles> {
    size(text).map(|(width, height)| Tiles::new(width, height))
}

/// `X,Y,W,H`, or `WxH+X+Y` as other tools have it.
pub fn rect(text: &str) -> Result<Rect> {
    let numbers = match text.split_once(TIMES) {
        Some((width, rest)) => {
            let (height, corner) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
            let corner = if corner.is_empty() { Some((0, 0)) } else { signed_pair(corner) };
            let size = whole(width).zip(whole(height));
            corner.zip(size).map(|((x, y), (width, height))| vec![x, y, width, height])
        }
        None => text.split(',').map(whole).collect(),
    };
    match numbers.as_deref() {
        Some(&[x, y, width, height]) if width > 0 && height > 0 => {
            Ok(Rect::new(x, y, width as usize, height as usize))
        }
        _ => Err(
            "expected four whole numbers, with a width and a height above 0: X,Y,W,H or WxH+X+Y"
                .into(),
        ),
    }
}

/// `X,Y` or `+X+Y`.
pub fn offset(text: &str) -> Result<(i32, i32)> {
    let pair = match text.split_once(',') {
        Some((x, y)) => whole(x).zip(whole(y)),
        None => signed_pair(text),
    };
    pair.ok_or("expected two whole numbers, such as 100,-50".into())
}

fn whole(text: &str) -> Option<i32> {
    text.trim().parse().ok()
}

/// Such as `+10-5`. A script that puts numbers after plus signs makes that `+10+-5`.
fn signed_pair(text: &str) -> Option<(i32, i32)> {
    let text = text.replace(' ', "").replace("+-", "-");
    let (x, y) = text.split_at(text.rfind(['+', '-'])?);
    whole(x).zip(whole(y))
}

/// `0.5`, `50%` or `1/2`.
pub fn scale(text: &str) -> Result<f64> {
    let text = text.trim();
    let percent = text.strip_suffix('%').map(|number| (number, "100"));
    let (above, below) = percent.or(text.split_once('/')).unwrap_or((text, "1"));
    match (above.trim().parse::<f64>(), below.trim().parse::<f64>()) {
        (Ok(above), Ok(below)) if (above / below).is_normal() && above / below > 0.0 => {
            Ok(above / below)
        }
        _ => Err("expected a factor above 0, such as 0.5, 50% or 1/2".into()),
    }
}

pub fn turn(text: &str) -> Result<Turn> {
    match text.trim().trim_end_matches('°').to_ascii_lowercase().as_str() {
        "90" | "-270" | "cw" | "clockwise" | "right" => Ok(Turn::Clockwise),
        "180" | "-180" | "half" => Ok(Turn::Half),
        "270" | "-90" | "ccw" | "anticlockwise" | "counterclockwise" | "left" => {
            Ok(Turn::Anticlockwise)
        }
        _ => Err("expected 90, 180 or 270 degrees, clockwise".into()),
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Flip {
    /// Swaps left and right
    #[value(aliases = ["h", "x", "horizontally"])]
    Horizontal,
    /// Swaps top and bottom
    #[value(aliases = ["v", "y", "vertically"])]
    Vertical,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rectangle_has_two_spellings() {
        for text in ["10,-5,20,30", "20x30+10-5", "20X30+10+-5", " 20 × 30 + 10 - 5"] {
            assert_eq!(rect(text).unwrap(), Rect::new(10, -5, 20, 30), "{text}");
        }
        assert_eq!(rect("20x30").unwrap(), Rect::new(0, 0, 20, 30));
        assert_eq!(rect("2x3-4-5").unwrap(), Rect::new(-4, -5, 2, 3));
        for text in ["20x30+10", "0x30+1+1", "20x+1+1", "20x30+1+2+3", "1,2,3", "-2x3+1+1"] {
            assert!(rect(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_scale_has_three() {
        assert_eq!(["0.25", "25 %", "1/4"].map(|text| scale(text).unwrap()), [0.25; 3]);
        assert!(["0", "-1", "1/0", "nan", "0,5", "%"].iter().all(|text| scale(text).is_err()));
    }
}
