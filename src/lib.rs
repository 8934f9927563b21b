//! Translates SPIR-V shaders to Skia Raster Pipeline listings and runs them on the CPU.

mod error;
mod kernel;
mod limits;
mod resource;
mod source;
mod spirv;
mod listing;

pub use error::{Error, ErrorKind, Result};
pub use resource::{AddressMode, Border, Compare, Filter, Format, Image, Picture, Sampler, Shape};
pub use listing::Listing;
