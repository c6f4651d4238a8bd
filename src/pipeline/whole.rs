//! Running an operation on parts in memory, with each level as one band. Whatever the operation shares with
//! its inputs stays shared, and its kernels use the threads themselves.

use super::operation::needed_channels;
use super::{Inputs, Operation, Output};
use crate::base::error::Result;
use crate::format::header::Header;
use crate::image::assemble::assemble;
use crate::image::{DeepLayer, Layer, Part, Spares};
use crate::pixels::sample::overflow::Overflows;

/// The result has just the header that the operation gives, so that must keep the attributes true itself. It has
/// the smaller levels only if the operation is per pixel and all inputs hold them. [`Layer::apply`] sees to both,
/// but shares no memory.
pub(crate) fn apply<T: FromPart>(mut operation: impl Operation, inputs: &[&Part]) -> Result<T> {
    let headers: Vec<_> = inputs.iter().map(|input| input.header()).collect();
    let header = operation.prepare(&headers)?;
    apply_prepared(&operation, header, inputs).map(T::from_part)
}

fn apply_prepared(operation: &dyn Operation, header: Header, inputs: &[&Part]) -> Result<Part> {
    let headers: Vec<_> = inputs.iter().map(|input| input.header()).collect();
    let (_, taken) = needed_channels(operation, &header, &headers, header.channel_names())?;
    let holds_levels = |input: &&Part| {
        !input.data().smaller.is_empty() && input.header().levels().eq(header.levels())
    };
    let keeps_levels = operation.is_per_pixel() && inputs.iter().all(holds_levels);
    let spares = &Spares::default();
    let overflows = &Overflows::uncounted(header.implies_clamping());

    let mut levels = header.levels().enumerate().map(|(level, (_, window))| {
        let mut bands = Vec::with_capacity(inputs.len());
        for (index, (&input, taken)) in inputs.iter().zip(&taken).enumerate() {
            let asked = operation.needed_rect(index, window);
            let held = if level == 0 { input.header().data_window() } else { window };
            let band = taken.as_ref().filter(|_| !asked.is_empty()).map(|taken| {
                let header = taken.for_cut(asked.grown_to(taken.sampling_cell()))?;
                assemble(header, held, &[(input, level, held)], spares).map(|part| (part, asked))
            });
            bands.push(band.transpose()?);
        }
        let mut output = Output::new(header.for_cut(window)?, spares, overflows);
        operation.fill(&mut Inputs { bands }, &mut output)?;
        output.finish()
    });
    let mut result = levels.next().expect("there is a full level")?;
    if keeps_levels {
        levels.try_for_each(|level| level.map(|level| result.push_level(level)))?;
    }
    result.data_mut().header = header;
    Ok(result)
}

/// A kind of part that an operation was known to give.
pub(crate) trait FromPart {
    fn from_part(part: Part) -> Self;
}

impl FromPart for Part {
    fn from_part(part: Part) -> Self {
        part
    }
}

impl FromPart for Layer {
    fn from_part(part: Part) -> Self {
        let Part::Flat(layer) = part else { unreachable!("the operation gives a flat part") };
        layer
    }
}

impl FromPart for DeepLayer {
    fn from_part(part: Part) -> Self {
        let Part::Deep(layer) = part else { unreachable!("the operation gives a deep part") };
        layer
    }
}
