//! What reading and writing share: options, each thread's working memory, and destinations of rows.

pub(crate) mod options;
pub(crate) mod target;
pub(crate) mod worker;
