//! What the kernels of a draw are specialised to, and the rows that the rasteriser shares with them.

use crate::execute::kernel::MemoryId;
use crate::execute::pipeline::Blend;
use crate::listing::{BuiltIn, Listing, MaskOp, Op};
use crate::resource::Format;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// [`super::row::X`] is the vertex's index and [`super::row::Y`] the instance's, with their bases.
    Vertices,
    Fragments(Box<Shading>),
}

/// Where a vertex shader's input lies in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fetch {
    pub memory: MemoryId,
    /// Of the first vertex's bytes.
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
    /// None if the words are the input's slots.
    pub format: Option<Format>,
    /// The one of the format's channels that the input starts with.
    pub first_component: u32,
    pub srgb_table: MemoryId,
}

/// The start and the end of a fragment kernel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shading {
    /// A record of words for each vertex. The driver replaces it.
    pub varyings: MemoryId,
    pub samples: u32,
    /// An invocation is for one sample, and not for a pixel.
    pub is_per_sample: bool,
    pub alpha_to_coverage: bool,
    pub attachments: Vec<Attachment>,
    pub blend_constant: [f32; 4],
    pub srgb_table: MemoryId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attachment {
    pub location: u32,
    pub format: Format,
    pub blend: Option<Blend>,
}

impl Shading {
    /// How many texels a lane has for the attachment: one for each sample if they may come out differently.
    pub fn texels_of(&self, attachment: &Attachment) -> u32 {
        if attachment.blend.is_some() && !self.is_per_sample { self.samples } else { 1 }
    }

    /// Each attachment with the first of its rows, which have the words of a texel after another.
    pub fn rows(&self) -> impl Iterator<Item = (&Attachment, u32)> {
        self.attachments.iter().scan(row::TEXELS, |next, attachment| {
            let rows = self.texels_of(attachment) * attachment.format.texel_words() as u32;
            Some((attachment, std::mem::replace(next, *next + rows)))
        })
    }

    /// Whether the kernel puts [`row::KEPT`].
    pub fn drops_samples(&self, listing: &Listing) -> bool {
        self.alpha_to_coverage
            || listing.has_output(BuiltIn::SampleMask)
            || listing.uses(|it| matches!(it.op(), Op::Mask(MaskOp::Discard | MaskOp::Demote)))
    }
}

/// A place in the picture is a whole number of these parts of a pixel.
pub(crate) const SUBPIXELS: i32 = 256;

/// Vulkan's standard places, in subpixels from the top left of the pixel. None for a count that has none here.
pub(crate) fn sample_positions(samples: u32) -> Option<&'static [[i32; 2]]> {
    Some(match samples {
        1 => &[[128, 128]],
        2 => &[[192, 192], [64, 64]],
        4 => &[[96, 32], [224, 96], [32, 160], [160, 224]],
        8 => &[[144, 80], [112, 176], [208, 144], [80, 48], [48, 208], [16, 112], [176, 240], [240, 16]],
        _ => return None,
    })
}

/// The rows of a fragment kernel in a draw. Each four lanes are a quad of one primitive.
///
/// What the rasteriser tells the kernel is the same for a whole quad, so such a row has four different words for each.
pub(crate) mod row {
    use crate::execute::abi::row::VALUES;

    /// Its top left pixel, with y in the upper half of the word; its coverage; and two words of no meaning.
    ///
    /// The coverage has four bits for each sample, which say the pixels. It is zero for a quad that is not in use.
    pub const QUAD: u32 = VALUES;
    /// Where the record of each of the primitive's vertices starts, and the pixel that planes are measured from.
    pub const CORNERS: u32 = VALUES + 1;
    /// The planes of 1 / w, and of the weights of the second and third vertex times that.
    ///
    /// A plane is a value at that pixel, and its change for each pixel across and down.
    pub const PERSPECTIVE: [u32; 3] = [VALUES + 2, VALUES + 3, VALUES + 4];
    /// The planes of their weights without perspective; for a point, of the place in it.
    pub const LINEAR: [u32; 2] = [VALUES + 5, VALUES + 6];
    /// A plane, and then a bias.
    pub const DEPTH: u32 = VALUES + 7;
    /// The primitive's number, and whether it shows its front.
    pub const PRIMITIVE: u32 = VALUES + 8;

    /// At the end, for each lane: a bit for each sample that it has not dropped.
    pub const KEPT: u32 = VALUES + 9;
    pub const NEW_DEPTH: u32 = VALUES + 10;
    pub const STENCIL_REFERENCE: u32 = VALUES + 11;
    /// From here on: at the start the texels that are blended with, and at the end the new ones.
    pub const TEXELS: u32 = VALUES + 12;
}
