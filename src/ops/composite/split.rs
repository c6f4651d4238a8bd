//! From the groups of one part to parts of their own.

use crate::base::error::Result;
use crate::format::header::Header;
use crate::format::header::encode::check_copied_bytes;
use crate::pipeline::Rewrite;

impl Rewrite<'_> {
    /// Makes a part of each group of a flat part, as [`Layer::split_groups`](crate::Layer::split_groups) does. Deep parts stay
    /// whole, since their groups share one depth.
    ///
    /// # Errors
    /// If a group's name cannot be that of a part, or the copies of the attributes are above the limits.
    pub fn split_groups(&mut self) -> Result<()> {
        let flat = self.planned().filter(|header| !header.is_deep());
        check_copied_bytes(flat.map(Header::bytes_copied_by_split).sum(), &self.limits())?;
        let mut parts = Vec::new();
        for part in &self.parts {
            if part.recipe.header.is_deep() {
                parts.push(part.clone());
                continue;
            }
            for group in part.recipe.header.split_groups(self.parts.len() > 1)? {
                let mut one = part.clone();
                one.regroup(group)?;
                parts.push(one);
            }
        }
        self.replace(parts);
        Ok(())
    }
}
