//! Running an operation on parts in memory, with each level as one band. Whatever the operation shares with
//! its inputs stays shared, and its kernels use the threads themselves.

use super::operation::needed_channels;
use super::{Inputs, Operation, Output};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::format::header::Header;
use crate::image::assemble::assemble;
use crate::image::{Channel, DeepLayer, Layer, Part, Spares};
use crate::pixels::sample::overflow::Overflows;

/// The result has just the header that the operation gives, so that must keep the attributes true itself. It has
/// the smaller levels only if the operation is per pixel and all inputs hold them. [`Layer::apply`] sees to both,
/// but shares no memory.
pub(crate) fn apply<T: FromPart>(mut operation: impl Operation, inputs: &[&Part]) -> Result<T> {
    let headers: Vec<_> = inputs.iter().map(|input| input.header()).collect();
    let header = operation.prepare(&headers)?;
    apply_prepared(&operation, header, inputs, Vec::new()).map(T::from_part)
}

/// The same for all steps of a recipe that starts from layers in memory. A flat result ends up in `memory`, which
/// has channels for some of its levels, as far as that fits.
#[cfg(feature = "processing")]
pub(crate) fn make(recipe: &super::recipe::Recipe, memory: Vec<Vec<Channel>>) -> Result<Part> {
    use super::recipe::{NodeSource, Recipe};

    let mut recipe = recipe.converted()?;
    let is_last_step = |recipe: &Recipe| {
        recipe.kept.is_none() && recipe.header.channels() == recipe.node.header.channels()
    };
    if !memory.is_empty() && (recipe.node.inputs().is_empty() || !is_last_step(&recipe)) {
        recipe = recipe.copied()?;
    }
    let (node, header) = (&recipe.node, &recipe.header);
    let mut part = match &node.source {
        NodeSource::Memory(part) => part.clone(),
        NodeSource::Operation(operation, inputs) => {
            let inputs = inputs.iter().map(|input| make(input, Vec::new()));
            let inputs = inputs.collect::<Result<Vec<_>>>()?;
            let inputs: Vec<_> = inputs.iter().collect();
            apply_prepared(&**operation, node.header.clone(), &inputs, memory)?
        }
        NodeSource::File(_) => unreachable!("the recipe starts from memory"),
    };
    if !is_last_step(&recipe) {
        let held = node.header.data_window();
        let cut = header.for_cut(header.data_window())?;
        part = assemble(cut, recipe.kept.unwrap_or(held), &[(&part, 0, held)], &Spares::default())?;
    }
    if header.levels().ne(part.header().levels()) {
        part.data_mut().smaller.clear();
    }
    part.data_mut().header = header.clone();
    Ok(part)
}

/// [`apply`] for an operation that has given its header.
pub(crate) fn apply_prepared(
    operation: &dyn Operation,
    header: Header,
    inputs: &[&Part],
    memory: Vec<Vec<Channel>>,
) -> Result<Part> {
    let headers: Vec<_> = inputs.iter().map(|input| input.header()).collect();
    let mut memory = memory.into_iter();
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
        let mut output =
            Output::new(header.for_cut(window)?, spares, overflows, Limits::default().memory);
        memory.next().map_or(Ok(()), |channels| output.reuse(channels))?;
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
