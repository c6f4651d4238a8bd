//! The operation trait, and the one driver that runs every operation.
//!
//! An image is a [recipe](recipe::Recipe): a file, a layer in memory, or an [`Operation`] on other recipes. No
//! pixel is made until a [pass](pass::Pass) demands some. It then works out which bands of which recipes that
//! takes, makes each of them once, and hands pieces of the result to an encoder or a measurement.
//!
//! | Module | Job |
//! |---|---|
//! | [`operation`] | the trait, and what an operation is handed |
//! | [`recipe`] | the graph |
//! | [`rewrite`] | its public face: a recipe for each part of a file |
//! | [`stages`] | for one pass, which rectangle and channels of each recipe are needed, and in which bands |
//! | [`jobs`] | the order in which those bands are made |
//! | [`pass`] | running them, on threads and within the limits |
//! | [`readers`] | the options of the files that are read, their progress, and letting streams forget |
//! | [`save`], [`load`] | passes that end in files, or in memory |
//! | [`whole`] | an operation on layers in memory, as one band |
//! | [`halve`] | the operation that makes the levels which a header declares |

pub(crate) mod halve;
mod jobs;
pub(crate) mod load;
mod operation;
pub(crate) mod pass;
mod readers;
pub(crate) mod recipe;
mod rewrite;
mod save;
mod stages;
pub(crate) mod whole;

pub(crate) use operation::check_window_is_kept;
pub use operation::{Inputs, Operation, Output};
pub(crate) use rewrite::PlannedPart;
pub use rewrite::Rewrite;
