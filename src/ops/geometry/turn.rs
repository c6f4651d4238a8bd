//! Turning by right angles. The display window keeps its top left corner, and the data window turns in it.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::base::error::{Result, error};
use crate::base::geometry::Rect;
use crate::base::parallel;
use crate::base::text::Text;
use crate::format::header::meaning::Change;
use crate::format::header::{ChannelInfo, Header, Value};
use crate::image::Channel;
use crate::image::rows::{BandMut, fill_bands};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};

/// Samples are moved in squares with this side, so that each line of the cache is used up while it is there.
const SQUARE: usize = 32;

/// A turn of the picture, as it is seen; see [`Layer::turn`](crate::Layer::turn).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// By a quarter, so that the top comes to the right.
    Clockwise,
    /// By a half.
    Half,
    /// By a quarter, so that the top comes to the left.
    Anticlockwise,
}

impl Turn {
    fn undone(self) -> Self {
        match self {
            Self::Clockwise => Self::Anticlockwise,
            Self::Half => Self::Half,
            Self::Anticlockwise => Self::Clockwise,
        }
    }

    /// Where a rectangle goes when this frame is turned, if that has coordinates.
    fn of_rect(self, rect: Rect, frame: Rect) -> Option<Rect> {
        let left = rect.xs().start - frame.xs().start;
        let top = rect.ys().start - frame.ys().start;
        let right = frame.xs().end - rect.xs().end;
        let bottom = frame.ys().end - rect.ys().end;
        let (x, y, width, height) = match self {
            Self::Clockwise => (bottom, left, rect.height(), rect.width()),
            Self::Half => (right, bottom, rect.width(), rect.height()),
            Self::Anticlockwise => (top, right, rect.height(), rect.width()),
        };
        let (x, y) = (frame.xs().start + x, frame.ys().start + y);
        Some(Rect::new(x.try_into().ok()?, y.try_into().ok()?, width, height))
    }

    /// Fills some rows with the turned samples of `source`.
    fn move_samples<W: Pod>(self, source: &Channel, mut target: BandMut) {
        let samples: &[W] = cast_slice(source.bytes());
        let stride = (source.stride() / size_of::<W>()) as isize;
        let last_column = source.width() as isize - 1;
        let last_row = (source.height() as isize - 1) * stride;
        // Where the first sample comes from, and how far on its neighbours to the right and below do.
        let (first, across, down) = match self {
            Self::Clockwise => (last_row, -stride, 1),
            Self::Half => (last_row + last_column, -1, -stride),
            Self::Anticlockwise => (last_column, stride, -1),
        };
        let rows = target.rows.clone();
        let width = if self == Self::Half { source.width() } else { source.height() };
        let run = if self == Self::Half { width } else { SQUARE };
        for top in rows.clone().step_by(SQUARE) {
            for left in (0..width).step_by(run) {
                for y in top..rows.end.min(top + SQUARE) {
                    let row =
                        &mut cast_slice_mut::<_, W>(target.row(y))[left..width.min(left + run)];
                    let mut from = first + left as isize * across + y as isize * down;
                    for sample in row {
                        *sample = samples[from as usize];
                        from += across;
                    }
                }
            }
        }
    }
}

struct TurnPart {
    turn: Turn,
    /// The old data window, and the new display window.
    window: Rect,
    frame: Rect,
}

impl TurnPart {
    fn source_of(&self, band: Rect) -> Rect {
        self.turn.undone().of_rect(band, self.frame).expect("it lies in the old window")
    }
}

impl Operation for TurnPart {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let old = inputs[0];
        let frame = old.display_window();
        self.window = old.data_window();
        self.frame = self.turn.of_rect(frame, frame).expect("its corner stays");
        let window = self.turn.of_rect(self.window, frame).ok_or_else(|| {
            error!(Argument, "turned, the data window {} lies beyond any coordinate", self.window)
        })?;
        if self.turn == Turn::Half {
            let mut header = old.with_data_window(window)?;
            (0..2).for_each(|axis| header.outdate_mirrored(axis));
            return Ok(header);
        }
        // The window and the samplings must fit each other after each step.
        let swapped =
            |info: &ChannelInfo| info.clone().with_sampling(info.sampling.1, info.sampling.0);
        let whole = old.channels().iter().map(|info| info.clone().with_sampling(1, 1));
        let mut header = old.with_channels(whole)?.with_data_window(window)?;
        header = header.with_channels(old.channels().iter().map(swapped))?;
        header.set_display_window(self.frame)?;
        header.outdate(Change::Mirror);
        header.outdate(Change::Window);
        follow_quarter_turn(&mut header, self.turn)?;
        Ok(header)
    }

    /// A band of a quarter turn takes a piece of every row, so the input is best made once, as a whole.
    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        if self.turn == Turn::Half { self.source_of(band) } else { self.window }
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let rect = self.source_of(output.rect());
        let input = inputs.part(0)?.as_band();
        let sources =
            input.channels.iter().map(|channel| input.share(channel.name().as_bytes(), rect));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let rows =
            |channel: &Channel| parallel::band_height(channel.width()).next_multiple_of(SQUARE);
        output.fill_all(|_, channels| {
            fill_bands(channels, 1, rows, |at, band| {
                match sources[at].sample_type().size() {
                    2 => self.turn.move_samples::<u16>(&sources[at], band),
                    _ => self.turn.move_samples::<u32>(&sources[at], band),
                }
                Ok(())
            })
        })
    }
}

/// Turns the pixels' shape and the window of the projection, in a header that has its new display window.
fn follow_quarter_turn(header: &mut Header, turn: Turn) -> Result<()> {
    let aspect = header.get("pixelAspectRatio").and_then(|value| value.to_f64()).unwrap_or(1.0);
    let frame = header.display_window();
    header.scale_attribute("pixelAspectRatio", 1.0 / (aspect * aspect))?;
    header.scale_attribute("xDensity", aspect)?;
    header.scale_attribute(
        "screenWindowWidth",
        frame.width() as f64 / (frame.height() as f64 * aspect),
    )?;
    // On the screen, y points up.
    match header.get("screenWindowCenter") {
        Some(Value::V2f([x, y])) if [x, y] != [0.0; 2] => header
            .set("screenWindowCenter", if turn == Turn::Clockwise { [y, -x] } else { [-y, x] }),
        _ => Ok(()),
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::turn`](crate::Layer::turn) to every part. For a quarter turn, each is held in memory as a
    /// whole, within the limits.
    ///
    /// # Errors
    /// If a part is deep, or its new window does not fit the sampling.
    pub fn turn(&mut self, turn: Turn) -> Result<()> {
        self.refuse_deep("turned")?;
        let operation = || TurnPart { turn, window: Rect::default(), frame: Rect::default() };
        self.update(|part| part.push_rearranging(operation(), &[]))
    }
}
