//! Compositing the samples of each deep pixel from front to back.

use super::samples::{Points, SampleLayout, check_overflows};
use crate::base::error::{Result, ensure};
use crate::base::memory::reserve;
use crate::format::header::{DeepState, Header, Value};
use crate::image::{DeepLayer, ViewMut};
use crate::pipeline::whole::FromPart;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};

#[derive(Clone, Default)]
pub(crate) struct Flatten {
    /// Whether samples without depths are taken in their stored order, even if nothing says that it is right.
    trusts_stored_order: bool,
    layout: SampleLayout,
}

impl Flatten {
    /// For a picture, which must show something.
    pub fn trusting_stored_order() -> Self {
        Self { trusts_stored_order: true, ..Self::default() }
    }
}

impl Operation for Flatten {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let state = inputs[0].get("deepImageState");
        let is_sorted =
            matches!(state, Some(Value::DeepState(DeepState::Sorted | DeepState::Tidy)));
        ensure!(
            is_sorted || self.trusts_stored_order || inputs[0].find_channel(b"Z").is_some(),
            Argument,
            "flattening needs a channel \"Z\", or a deepImageState of sorted or tidy"
        );
        self.layout = SampleLayout::new(inputs[0], Points::InStoredOrder);
        inputs[0].with_deep(false)
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let deep = DeepLayer::from_part(inputs.part(0)?.clone());
        let memory_limit = output.memory_limit;
        let overflows = output.overflows();
        output.fill_all(|header, channels| {
            let mut view = ViewMut::new(header.data_window(), channels)?;
            let mut typed = Vec::new();
            deep.tidy_rows(
                &self.layout,
                memory_limit,
                |samples, row: &mut Vec<f32>| {
                    let start = row.len();
                    reserve(row, header.channels().len())?;
                    row.resize(start + header.channels().len(), 0.0);
                    self.layout.flatten(samples, &mut row[start..]);
                    check_overflows(header, &mut row[start..], overflows);
                    Ok(())
                },
                |y, row| {
                    if self.layout.has_integers() {
                        typed.clear();
                        reserve(&mut typed, row.len())?;
                        typed.extend(self.layout.typed(&row));
                        view.set_row(y, &typed);
                    } else {
                        view.set_row(y, &row);
                    }
                    Ok(())
                },
            )
        })
    }
}

impl Rewrite<'_> {
    /// Applies [`DeepLayer::flatten`] to every level of the deep parts.
    ///
    /// # Errors
    /// If one has no depths.
    pub fn flatten(&mut self) -> Result<()> {
        self.apply_where(Header::is_deep, Flatten::default())
    }
}
