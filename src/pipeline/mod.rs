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
//! | [`jobs`] | the order in which those bands are made |
//! | [`pass`], [`run`] | running them, on threads and within the limits |
//! | [`readers`] | the options of the files that are read, their progress, and letting streams forget |
//! | [`save`], [`load`] | passes that end in files, or in memory |
//! | [`whole`] | an operation on layers in memory, as one band |
//! | [`halve`] | the operation that makes the levels which a header declares |

mod band;
pub(crate) mod halve;
mod heights;
mod jobs;
pub(crate) mod load;
mod operation;
pub(crate) mod pass;
mod planned_part;
mod readers;
pub(crate) mod recipe;
mod rewrite;
mod run;
mod save;
mod stages;
pub(crate) mod whole;

pub(crate) use band::check_window_is_kept;
pub use band::{Inputs, Output};
pub use operation::Operation;
pub(crate) use planned_part::PlannedPart;
pub use rewrite::Rewrite;
