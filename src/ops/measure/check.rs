//! Decoding a file only to see that it can be.

use crate::base::error::Result;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::read::Reader;

impl Reader<'_> {
    /// Decodes every part, level and channel, band by band, and keeps none of it.
    ///
    /// # Errors
    /// If a chunk cannot be read.
    pub fn check(&self) -> Result<()> {
        let mut demands = Vec::new();
        for (index, header) in self.headers().iter().enumerate() {
            let recipe = Recipe::of_part(self.stored_part(index)?);
            for (level, window) in header.levels() {
                demands.push(Demand::new(&[&recipe], level, window)?.in_line_order());
            }
        }
        Pass::new(&demands)?.releasing_streams(true).run(|_| Ok(()), |_, ()| Ok(()))
    }
}
