//! Translates SPIR-V shaders to Skia Raster Pipeline listings and runs them on the CPU.

mod error;
mod kernel;
mod limits;
mod source;
mod spirv;

pub use error::{Error, ErrorKind, Result};
