//! Sequences: from paths as they were typed to the files of each frame.
//!
//! | Module | Job |
//! |---|---|
//! | [`frames`] | lists of frame numbers |
//! | [`pattern`] | paths with a place for the number |
//! | [`folder`] | telling the sequences in a folder apart |
//! | [`place`] | what one typed path stands for |
//! | [`batch`], [`output`] | matching a command's inputs with each other, and with its output |
//! | [`clashes`] | outputs that would replace each other, or an input |
//! | [`layout`] | what all frames of a sequence should have in common |

pub mod batch;
mod clashes;
pub mod complete;
pub mod folder;
pub mod frames;
pub mod layout;
mod output;
mod pattern;
pub mod place;
