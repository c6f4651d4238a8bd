//! The operation trait, and the one driver that runs every operation.
//!
//! An image is a [recipe](recipe::Recipe): a file, a layer in memory, or an [`Operation`] on other recipes. No
//! pixel is made until a [pass](pass::Pass) demands some. It then works out which bands of which recipes that
//! takes, makes each of them once, and hands pieces of the result to an encoder or a measurement.
//!
//! | Module | Job |
//! |---|---|
//! | [`operation`], [`band`] | the trait, and what an operation is handed |
//! | [`recipe`] | the graph |
//! | [`rewrite`], [`planned_part`] | its public face: a recipe for each part of a file |
//! | [`stages`], [`heights`] | for one pass, which rectangle and channels of each node are needed, in which bands |
//! | [`cost`] | holding all that a pass decodes and adds to the limits, before it starts |
//! | [`jobs`] | the order in which those bands are made |
//! | [`pass`], [`run`] | running them, on threads and within the limits |
//! | [`readers`] | the options of the files that are read, their progress, and letting streams forget |
//! | [`save`], [`load`] | passes that end in files, or in memory |
//! | `sizes` | holding the sizes that a caller asks for to the limits |
//! | [`whole`] | an operation on layers in memory, as one band |
//! | [`resample`], [`levels`] | the operation that changes a size, and making the levels that a header declares |

mod band;
mod budget;
mod cost;
mod heights;
mod jobs;
pub(crate) mod levels;
pub(crate) mod load;
mod operation;
pub(crate) mod pass;
mod planned_part;
mod readers;
pub(crate) mod recipe;
pub(crate) mod resample;
mod rewrite;
mod run;
mod save;
#[cfg(feature = "processing")]
pub(crate) mod sizes;
mod stages;
pub(crate) mod whole;

pub(crate) use band::check_window_is_kept;
pub use band::{Inputs, Output};
pub use operation::Operation;
#[cfg(feature = "processing")]
pub(crate) use planned_part::ExpectedLevels;
pub(crate) use planned_part::PlannedPart;
#[cfg(feature = "processing")]
pub(crate) use planned_part::input_of;
pub use rewrite::Rewrite;
