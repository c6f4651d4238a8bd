use super::Codec;
use crate::error::{Result, error};
use crate::simd::Cpu;

pub(super) fn new(_: Cpu) -> Result<Box<dyn Codec>> {
    Err(error!(Unsupported, "zstd is unsupported"))
}
