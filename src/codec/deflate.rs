//! A shared stage.
