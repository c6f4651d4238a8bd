//! The one resampler, behind resizing, the levels of a texture and previews.
//!
//! It is separable. An [`Axis`] says where each new column or row lies among the old ones, and gives its [`Taps`]:
//! the old ones that it takes, with their weights. The [`kernel`] applies those down and then across.

mod axis;
mod kernel;
mod mend;
mod sums;
mod taps;

pub(crate) use axis::{Axis, Edge, Frames};
pub(crate) use kernel::{Lines, filter_rows, pick_row};
pub(crate) use sums::BATCH;
pub(crate) use taps::Taps;
