//! Decoding a file only to see that it can be.

use crate::base::error::Result;
use crate::base::level::Level;
use crate::image::Part;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::read::Reader;

impl Reader<'_> {
    /// Decodes every part, level and channel, band by band, and keeps none of it.
    ///
    /// # Errors
    /// If a chunk cannot be read.
    pub fn check(&self) -> Result<()> {
        self.check_and_measure(|_| (), |_, ()| ())
    }

    /// The same, which also measures each band of the full levels. `add` gets the results in order, each with the
    /// index of its part.
    pub(crate) fn check_and_measure<T: Send>(
        &self,
        measure: impl Fn(&Part) -> T + Sync,
        mut add: impl FnMut(usize, T) + Send,
    ) -> Result<()> {
        let mut demands = Vec::new();
        let mut parts = Vec::new();
        for (index, header) in self.headers().iter().enumerate() {
            let recipe = Recipe::of_part(self.stored_part(index)?);
            for (level, window) in header.levels() {
                demands.push(Demand::new(&[&recipe], level, window)?.in_line_order());
                parts.push(index);
            }
        }
        let is_full = |demand: usize| demands[demand].level == Level::FULL;
        Pass::new(&demands)?.releasing_streams(true).run(
            |piece| Ok(is_full(piece.demand).then(|| measure(&piece.parts[0]))),
            |demand, found| {
                found.into_iter().for_each(|found| add(parts[demand], found));
                Ok(())
            },
        )
    }
}
