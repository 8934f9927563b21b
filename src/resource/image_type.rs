//! What a shader declares of an image, and which images fit the declaration.

use super::{Format, ImageLayout, Shape};
use crate::error::{Error, Result};
use crate::limits::IMAGE_SIDE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
    Subpass,
}

/// The kind of number that the shader reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Texel {
    Float,
    Int,
    Uint,
}

impl Texel {
    pub(crate) fn widest_format(self) -> Format {
        match self {
            Texel::Float => Format::Rgba32Float,
            Texel::Int => Format::Rgba32Sint,
            Texel::Uint => Format::Rgba32Uint,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub texel: Texel,
    pub format: Option<Format>,
}

impl ImageType {
    /// For an image that no shader declares.
    pub(crate) const PLAIN: Self =
        Self { dim: Dim::D2, arrayed: false, multisampled: false, storage: false, texel: Texel::Float, format: None };

    /// Compilers of HLSL guess a format for sampled images, and Vulkan ignores it.
    pub(super) fn required_format(&self) -> Option<Format> {
        self.format.filter(|format| self.storage || format.is_64_bit())
    }

    /// The format of an image that is given with none.
    pub(crate) fn default_format(&self) -> Format {
        self.required_format().unwrap_or(self.texel.widest_format())
    }

    pub(crate) fn check(&self, layout: &ImageLayout) -> Result<()> {
        let mismatch = |expected: &str| Error::invalid(format!("the shader expects {expected}, but this is {layout}"));
        if self.multisampled && layout.samples.is_none() {
            let help = "give a 2D array with a layer for each sample, and the number of `samples`";
            return Err(mismatch("a multisampled image").with_help(help));
        }
        if !self.multisampled && layout.samples() > 1 {
            return Err(mismatch("an image that isn't multisampled"));
        }
        let (fits, expected) = self.fits_shape(layout);
        if !fits {
            return Err(mismatch(expected));
        }
        let planes_in_layer = if self.dim == Dim::Cube { 6 } else { layout.samples() };
        if !self.arrayed && layout.planes != planes_in_layer {
            return Err(mismatch(&format!("{expected} that isn't an array")));
        }
        if layout.format.is_integer() == (self.texel == Texel::Float) {
            let expected = if self.texel == Texel::Float { "float or normalized texels" } else { "integer texels" };
            return Err(mismatch(expected));
        }
        if self.storage && layout.format.has_stencil() {
            return Err(mismatch("a storage image, which cannot have a stencil"));
        }
        if self.storage && layout.swizzle.changes(layout.format) {
            let message = format!("a storage image cannot have a swizzle, but its KTXswizzle is `{}`", layout.swizzle);
            return Err(Error::invalid(message).with_help("write the file without that key"));
        }
        match self.required_format() {
            Some(format) if format == layout.format => Ok(()),
            Some(format) => Err(mismatch(&format!("the format {}", format.name()))),
            None if layout.format.is_64_bit() => Err(mismatch("channels of at most 32 bits")),
            None => Ok(()),
        }
    }

    /// As with Vulkan's views, a cube is also an array of its faces, and the other way round.
    fn fits_shape(&self, layout: &ImageLayout) -> (bool, &'static str) {
        let is_row = matches!(layout.shape, Shape::D1(_) | Shape::D2([_, 1]));
        let is_flat = matches!(layout.shape, Shape::D2([..=IMAGE_SIDE, _]));
        let is_cube = matches!(layout.shape, Shape::Cube(_));
        let [width, height, _] = layout.size(0);
        match self.dim {
            Dim::D1 => (is_row, "a 1D image"),
            Dim::Buffer => (is_row, "a texel buffer (a 1D image)"),
            Dim::D2 | Dim::Subpass => (is_flat || is_cube && self.arrayed, "a 2D image"),
            Dim::D3 => (matches!(layout.shape, Shape::D3(_)), "a 3D image"),
            Dim::Cube => (is_cube || is_flat && width == height && layout.planes.is_multiple_of(6), "a cube map"),
        }
    }
}
