//! What an operation says about itself.

use super::{Inputs, Output};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::Header;

/// A way to make one part from one or more others, a band of rows at a time.
///
/// It says what its result looks like, what it needs for a band, and how to fill that band.
/// [`Rewrite::apply`](crate::Rewrite::apply) and [`combine`](crate::Rewrite::combine) do the rest: decoding,
/// threads, limits, progress, encoding, and dropping the attributes that new pixels make untrue.
///
/// ```
/// use exrkit::{Header, Inputs, Operation, Output, Reader, Rect, Result, Rewrite};
///
/// /// How much each sample differs from the one above it.
/// #[derive(Clone)]
/// struct Slope;
///
/// impl Operation for Slope {
///     fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
///         Ok(inputs[0].clone())
///     }
///
///     fn needed_rect(&self, _input: usize, band: Rect) -> Rect {
///         band.padded(0, 1)
///     }
///
///     fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
///         let band = output.rect();
///         let (mut above, mut row) = (vec![0.0f32; band.width()], vec![0.0f32; band.width()]);
///         for name in output.channel_names() {
///             let source = inputs.view(0)?.with_channels([&name])?;
///             for y in 0..band.height() {
///                 source.write_row_into(y, &mut above);
///                 source.write_row_into(y + 1, &mut row);
///                 row.iter_mut().zip(&above).for_each(|(value, above)| *value -= above);
///                 output.set_row(&name, y, &row)?;
///             }
///         }
///         Ok(())
///     }
/// }
///
/// let reader = Reader::open("test-images/scene-zip.exr")?;
/// let mut rewrite = Rewrite::new(&reader);
/// rewrite.apply(Slope)?;
/// let slopes = rewrite.read_image()?;
/// # Ok::<(), exrkit::Error>(())
/// ```
pub trait Operation: Send + Sync {
    /// The header of the result, given those of the inputs. It is called once, before anything else, and is
    /// the place to keep what the other methods need: sizes, tables, and what the channels
    /// [mean](Header::meanings).
    ///
    /// # Errors
    /// If the inputs do not suit the operation.
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header>;

    /// The pixels of an input that it takes to fill a band of the result. By default they are the band's own.
    ///
    /// They may leave the input's data window, where they are zero or have no samples. For an empty
    /// rectangle the input is not read.
    fn needed_rect(&self, input: usize, band: Rect) -> Rect {
        let _ = input;
        band
    }

    /// The channels of an input that it takes to make these of the result, which are sorted.
    /// Others are then not made, and
    /// perhaps not decoded. For an empty list the input is not read.
    ///
    /// The default, `None`, stands for all. If it is given for any input, every band has all channels of the
    /// result; otherwise only those that are wanted.
    fn needed_channels(&self, input: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        let _ = (input, wanted);
        None
    }

    /// Whether each pixel depends only on the same pixel of the inputs, wherever that is. The smaller levels of
    /// a mip or rip map then go through the operation too. By default they are made anew from the result.
    fn is_per_pixel(&self) -> bool {
        false
    }

    /// Fills one band. It is called on any thread, for bands of any height and in any order, so the result
    /// must depend on nothing but the inputs and the band's place. Flat samples that it does not set are zero;
    /// a deep band must be [set whole](Output::set_part).
    ///
    /// # Errors
    /// Any error ends the job, and no file is replaced.
    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()>;
}

/// The channels that a band has if these are wanted, and those that it takes from each input.
pub(super) fn needed_channels(
    operation: &dyn Operation,
    result: &Header,
    inputs: &[&Header],
    wanted: Vec<Text>,
) -> Result<(Header, Vec<Option<Header>>)> {
    let ask = |wanted: &[Text]| -> Vec<_> {
        (0..inputs.len()).map(|input| operation.needed_channels(input, wanted)).collect()
    };
    let mut made = result.with_only(&wanted)?;
    let mut needed = ask(&wanted);
    if needed.contains(&None) && made.channels().len() < result.channels().len() {
        made = result.clone();
        needed = ask(&result.channel_names());
    }
    let narrowed = inputs.iter().zip(needed).map(|(&input, names)| match names {
        None => Ok(Some(input.clone())),
        Some(names) if names.is_empty() => Ok(None),
        Some(names) => input.with_only(&names).map(Some),
    });
    Ok((made, narrowed.collect::<Result<_>>()?))
}
