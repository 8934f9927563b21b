//! Image instructions as kernel code, after the image chapter of the Vulkan specification.
//!
//! The code is built for one layout and one sampler. A sample goes through [`cube`] to find a face, [`lod`] to pick
//! levels, [`address`] to find texels along each axis, [`level`] to find their words, [`decode`] to read those, and
//! [`filter`] to blend them. [`access`] reads and writes single texels, the latter through [`encode`].
//!
//! Every coordinate reads inside the image, and only a texel that isn't finite can make a result a NaN.

mod access;
mod address;
mod cube;
mod decode;
mod encode;
mod filter;
mod level;
mod lod;
#[cfg(test)]
mod tests;

use super::{Float, MemoryId, Word};
use crate::resource::{Dim, Format, ImageLayout, ImageType};
pub(crate) use encode::encode;

/// An image as a shader sees it. The layout has passed `Image::check` for the type.
pub(crate) struct Texture<'a> {
    pub ty: ImageType,
    pub layout: &'a ImageLayout,
    pub memory: MemoryId,
}

pub(crate) enum Lod<'b> {
    Implicit {
        bias: Option<Float<'b>>,
    },
    Explicit(Float<'b>),
    /// The derivatives of the spatial coordinates along x, and along y.
    Gradients(Vec<Float<'b>>, Vec<Float<'b>>),
}

/// The operands of a sample or gather.
pub(crate) struct Lookup<'b> {
    /// One to three spatial ones, then the layer if arrayed. Projection is already divided out.
    pub coords: Vec<Float<'b>>,
    pub lod: Lod<'b>,
    pub min_lod: Option<Float<'b>>,
    /// In texels. Cubes ignore it.
    pub offset: Option<Vec<Word<'b>>>,
    /// Asks for a depth comparison, whose result is in component 0.
    pub reference: Option<Float<'b>>,
}

/// One texel, which may lie outside the image.
pub(crate) struct TexelAt<'b> {
    /// The spatial ones, then the layer if arrayed. For cubes they are `(x, y, face + 6 * layer)`.
    pub coords: Vec<Word<'b>>,
    pub level: Option<Word<'b>>,
    pub sample: Option<Word<'b>>,
}

/// What a write must do: store `bits` in word `index`, in the lanes of `inside`. No two texels share a word.
pub(crate) struct WordWrite<'b> {
    pub index: Word<'b>,
    pub bits: Word<'b>,
    pub inside: Word<'b>,
}

impl Texture<'_> {
    pub fn levels(&self) -> u32 {
        let has_levels = !self.ty.storage && !self.ty.multisampled && self.ty.dim != Dim::Buffer;
        if has_levels { self.layout.levels() } else { 1 }
    }

    pub fn samples(&self) -> u32 {
        self.layout.samples()
    }

    /// The sizes along the axes, then the layers if arrayed. All are zero for a level that doesn't exist.
    pub fn size<'b>(&self, level: Word<'b>) -> Vec<Word<'b>> {
        let (level, exists) = confine(level, level.builder.word(self.levels()));
        let layers = self.ty.arrayed.then(|| level.builder.word(self.layers()));
        self.level(level).sides.iter().map(|side| side.texels).chain(layers).map(|size| size & exists).collect()
    }

    /// The axes of one plane: two for a cube.
    fn axes(&self) -> usize {
        match self.ty.dim {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 | Dim::Cube | Dim::Subpass => 2,
            Dim::D3 => 3,
        }
    }

    fn planes_in_layer(&self) -> u32 {
        if self.ty.dim == Dim::Cube { 6 } else { self.samples() }
    }

    fn layers(&self) -> u32 {
        self.layout.planes() / self.planes_in_layer()
    }
}

/// What a shader reads of a texel that is in no image. Only sRGB looks at the memory, which starts with its table.
pub(crate) fn decode<'b>(format: Format, words: &[Word<'b>], srgb_table: MemoryId) -> [Word<'b>; 4] {
    let texture = Texture { ty: ImageType::PLAIN, layout: &ImageLayout::of_texel(format), memory: srgb_table };
    texture.normalize(texture.unpack(words))
}

/// The index brought below `count`, and the mask of the lanes where it was so already.
fn confine<'b>(index: Word<'b>, count: Word<'b>) -> (Word<'b>, Word<'b>) {
    let confined = index.umin(count - 1);
    (confined, confined.eq(index))
}
