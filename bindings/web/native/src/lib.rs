//! The WebAssembly half of the npm package. `src/native.ts` describes it from the other side, and has checked
//! all arguments.
//!
//! Nothing here outlives a call. The bytes of a file stay in JavaScript, and each call parses its headers anew. So a
//! program has nothing to close or free, and the module can be thrown away between any two calls.

mod call;
mod names;
mod source;
mod values;

#[cfg(feature = "read")]
mod describe;
#[cfg(feature = "read")]
mod read;

#[cfg(feature = "edit")]
mod matte;
#[cfg(feature = "edit")]
mod rewrite;
#[cfg(feature = "edit")]
mod write;
