//! Translates SPIR-V shaders to Skia Raster Pipeline listings and runs them on the CPU.

mod error;
mod exec;
mod ir;
mod kernel;
mod limits;
mod listing;
mod lower;
mod module;
mod opt;
mod stack;
mod resource;
mod source;
mod spirv;

pub use error::{Error, ErrorKind, Result};
pub use listing::{Listing, Number};
pub use module::{Language, Module, Settings};
pub use resource::{AddressMode, Border, Compare, Filter, Format, Image, Picture, Sampler, Shape};
