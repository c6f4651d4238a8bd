//! The arguments of `read` that choose pixels.

use exrkit::{ChannelStack, Reader, Result};
use pyo3::prelude::*;

use crate::values::{Name, Region, level_of, rect_of};

#[derive(FromPyObject)]
pub struct Query {
    /// An empty list stands for the main picture.
    channels: Vec<Name>,
    part: Option<PartKey>,
    region: Option<Region>,
    pub level: (usize, usize),
}

#[derive(FromPyObject)]
pub enum PartKey {
    Index(usize),
    Name(Name),
}

impl Query {
    pub fn stack<'r>(&self, reader: &'r Reader) -> Result<ChannelStack<'r>> {
        let stack = match &self.part {
            None => reader.stack(&self.channels),
            Some(PartKey::Index(index)) => reader.stack_in_part(*index, &self.channels),
            Some(PartKey::Name(name)) => {
                reader.stack_in_part(reader.find_part(name)?, &self.channels)
            }
        };
        let stack = stack?.level(level_of(self.level));
        Ok(match self.region {
            Some(region) => stack.region(rect_of(region)),
            None => stack,
        })
    }
}
