//! What shaders read and what runs give back: images, samplers and pictures, and the files that hold them.
//!
//! An [`Image`] is its texels and an [`ImageLayout`]. Kernels are built for the layout alone, so one kernel serves
//! every image of the same format and size.

mod adapt;
mod code;
mod export;
mod exr_file;
#[cfg(feature = "exr")]
mod exr_reader;
mod file;
mod format;
mod image;
mod image_type;
#[cfg(feature = "compressed")]
mod jpeg_file;
pub(crate) mod ktx;
mod layout;
mod mipmap;
pub(crate) mod npy;
mod picture;
pub(crate) mod png_file;
mod reader;
mod resolve;
mod sampler;
mod srgb;
mod swizzle;
#[cfg(test)]
mod tests;
pub(crate) mod texel;

pub(crate) use export::Level;
pub(crate) use exr_file::write_exr;
pub use file::save;
pub(crate) use file::{clear_leftovers, clear_leftovers_beside, replaceable, write_atomically};
pub use format::Format;
pub(crate) use format::{Channel, Numeric};
pub use image::Image;
pub(crate) use image_type::{Dim, ImageType, Texel};
pub(crate) use layout::ImageLayout;
pub use layout::Shape;
pub use picture::Picture;
pub(crate) use reader::ImageReader;
pub(crate) use resolve::resolve;
pub use sampler::{AddressMode, Border, Compare, Filter, Sampler};
pub(crate) use srgb::LINEAR as SRGB_TO_LINEAR;
pub(crate) use swizzle::{Pick, Swizzle};

#[cfg(not(all(feature = "compressed", feature = "exr", feature = "mesh", feature = "npy")))]
pub(crate) fn needs_feature(what: &str, feature: &str) -> crate::error::Error {
    crate::error::Error::unsupported(format!("{what} needs the feature `{feature}`, which this build of spv2rp lacks"))
}
