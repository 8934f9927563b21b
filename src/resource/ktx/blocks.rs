//! Decodes BC1 to BC7, whose blocks hold 4x4 texels, to uncompressed formats.

use ktx2::Format as Vulkan;

use crate::resource::Format;

const SIDE: usize = 4;
const TEXELS: usize = SIDE * SIDE;

#[derive(Clone, Copy)]
enum Codec {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6h { is_signed: bool },
    Bc7,
}

#[derive(Clone, Copy)]
pub(super) struct BlockFormat {
    codec: Codec,
    pub decoded: Format,
}

impl BlockFormat {
    pub fn from_vulkan(vulkan: Vulkan) -> Option<Self> {
        // BC4 and BC5 interpolate between 8-bit ends with more than 8 bits.
        let (codec, decoded) = match vulkan {
            Vulkan::BC1_RGB_UNORM_BLOCK => (Codec::Bc1, Format::Rgb8Unorm),
            Vulkan::BC1_RGB_SRGB_BLOCK => (Codec::Bc1, Format::Rgb8Srgb),
            Vulkan::BC1_RGBA_UNORM_BLOCK => (Codec::Bc1, Format::Rgba8Unorm),
            Vulkan::BC1_RGBA_SRGB_BLOCK => (Codec::Bc1, Format::Rgba8Srgb),
            Vulkan::BC2_UNORM_BLOCK => (Codec::Bc2, Format::Rgba8Unorm),
            Vulkan::BC2_SRGB_BLOCK => (Codec::Bc2, Format::Rgba8Srgb),
            Vulkan::BC3_UNORM_BLOCK => (Codec::Bc3, Format::Rgba8Unorm),
            Vulkan::BC3_SRGB_BLOCK => (Codec::Bc3, Format::Rgba8Srgb),
            Vulkan::BC4_UNORM_BLOCK => (Codec::Bc4, Format::R16Unorm),
            Vulkan::BC4_SNORM_BLOCK => (Codec::Bc4, Format::R16Snorm),
            Vulkan::BC5_UNORM_BLOCK => (Codec::Bc5, Format::Rg16Unorm),
            Vulkan::BC5_SNORM_BLOCK => (Codec::Bc5, Format::Rg16Snorm),
            Vulkan::BC6H_UFLOAT_BLOCK => (Codec::Bc6h { is_signed: false }, Format::Rgb16Float),
            Vulkan::BC6H_SFLOAT_BLOCK => (Codec::Bc6h { is_signed: true }, Format::Rgb16Float),
            Vulkan::BC7_UNORM_BLOCK => (Codec::Bc7, Format::Rgba8Unorm),
            Vulkan::BC7_SRGB_BLOCK => (Codec::Bc7, Format::Rgba8Srgb),
            _ => return None,
        };
        Some(Self { codec, decoded })
    }

    fn block_bytes(self) -> usize {
        match self.codec {
            Codec::Bc1 | Codec::Bc4 => 8,
            Codec::Bc2 | Codec::Bc3 | Codec::Bc5 | Codec::Bc6h { .. } | Codec::Bc7 => 16,
        }
    }

    /// The bytes of one slice, face or layer.
    pub fn slice_bytes(self, [width, height]: [usize; 2]) -> usize {
        width.div_ceil(SIDE) * height.div_ceil(SIDE) * self.block_bytes()
    }

    /// Appends the texels of one slice, without those of its blocks that are past its edges.
    pub fn decode_slice(self, blocks: &[u8], [width, height]: [usize; 2], words: &mut Vec<u32>) {
        let texel_words = self.decoded.texel_words();
        let rows = blocks.chunks(width.div_ceil(SIDE) * self.block_bytes());
        for (top, row) in (0..height).step_by(SIDE).zip(rows) {
            let decoded: Vec<_> = row.chunks(self.block_bytes()).map(|block| self.decode_block(block)).collect();
            for y in 0..SIDE.min(height - top) {
                for x in 0..width {
                    words.extend_from_slice(&decoded[x / SIDE][y * SIDE + x % SIDE][..texel_words]);
                }
            }
        }
    }

    /// The words of each texel, row by row.
    fn decode_block(self, block: &[u8]) -> [[u32; 2]; TEXELS] {
        match self.codec {
            Codec::Bc1 => self.colours(block, bcdec_rs::bc1),
            Codec::Bc2 => self.colours(block, bcdec_rs::bc2),
            Codec::Bc3 => self.colours(block, bcdec_rs::bc3),
            Codec::Bc7 => self.colours(block, bcdec_rs::bc7),
            Codec::Bc4 => self.channel(block).map(|red| [red, 0]),
            Codec::Bc5 => {
                let (red, green) = (self.channel(&block[..8]), self.channel(&block[8..]));
                std::array::from_fn(|at| [red[at] | green[at] << 16, 0])
            }
            Codec::Bc6h { is_signed } => {
                let mut halves = [[0; 3]; TEXELS];
                bcdec_rs::bc6h_half(block, halves.as_flattened_mut(), 3 * SIDE, is_signed);
                halves.map(|texel| texel.map(u32::from)).map(|[red, green, blue]| [red | green << 16, blue])
            }
        }
    }

    fn colours(self, block: &[u8], decode: fn(&[u8], &mut [u8], usize)) -> [[u32; 2]; TEXELS] {
        let mut rgba = [[0; 4]; TEXELS];
        decode(block, rgba.as_flattened_mut(), 4 * SIDE);
        let without_padding = u32::MAX >> (32 - 8 * self.decoded.texel_bytes());
        rgba.map(|texel| [u32::from_le_bytes(texel) & without_padding, 0])
    }

    /// One normalized channel of 16 bits.
    fn channel(self, block: &[u8]) -> [u32; TEXELS] {
        let is_signed = matches!(self.decoded, Format::R16Snorm | Format::Rg16Snorm);
        let mut values = [0.0; TEXELS];
        bcdec_rs::bc4_float(block, &mut values, SIDE, is_signed);
        let one = if is_signed { f32::from(i16::MAX) } else { f32::from(u16::MAX) };
        values.map(|value| (value * one).round() as i32 as u32 & 0xFFFF)
    }
}
