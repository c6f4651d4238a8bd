//! Errors, which the command only ever prints, so that any type will do.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
