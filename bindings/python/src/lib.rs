//! `exrkit._native`: the calls into the library that the Python package is made of.
//!
//! The package checks and normalises what its user passes, so the types here are plain: tuples for rectangles,
//! dictionaries for structs and names for enums. `_native.pyi` declares them.

#![forbid(unsafe_code)]

mod arrays;
mod attributes;
mod call;
mod error;
mod file_object;
mod matte;
mod parts;
mod plan;
mod query;
mod reader;
mod shutdown;
mod steps;
mod storage;
mod values;
mod write;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::plan::write_plan;
    #[pymodule_export]
    use crate::reader::Reader;
    #[pymodule_export]
    use crate::shutdown::stop_other_threads;
    #[pymodule_export]
    use crate::steps::Step;
    #[pymodule_export]
    use crate::values::limits;
    #[pymodule_export]
    use crate::write::write;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
