//! The texel formats, and the one table that describes them.

use std::str::FromStr;

use crate::error::{Error, Result};

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numeric {
    Unorm,
    Snorm,
    Uint,
    Sint,
    /// 32 or 16 bits; 11 and 10 are a half without its sign and lowest bits.
    Float,
    Srgb,
    /// A mantissa, to be scaled by `2^(e - 24)` for the `e` in the top five bits of the word.
    SharedExponent,
}

/// Where a channel lies in a texel. None straddles two words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Channel {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub numeric: Numeric,
}

impl Channel {
    /// All ones in the low `bits`.
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

struct Row {
    name: &'static str,
    vulkan: ktx2::Format,
    vulkan_name: &'static str,
    numeric: Numeric,
    /// A letter for each field from the lowest bit up. Depth is `r`, and `-` is no channel.
    fields: &'static str,
    bits: &'static [u32],
}

macro_rules! formats {
    ($($variant:ident $name:literal $vulkan:ident $numeric:ident $fields:literal $bits:expr;)*) => {
        /// How a texel is stored: one of Vulkan's uncompressed formats, in little-endian bytes.
        ///
        /// Vulkan's `A8B8G8R8` formats have the bytes of the `Rgba8` ones, and are read as those. Depth and stencil
        /// are interleaved as in KTX2, and shaders see the depth.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("`VK_FORMAT_", stringify!($vulkan), "`")] $variant,)*
        }

        impl Format {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            vulkan: ktx2::Format::$vulkan,
            vulkan_name: stringify!($vulkan),
            numeric: Numeric::$numeric,
            fields: $fields,
            bits: &$bits,
        }),*];
    };
}

formats! {
    R8Unorm "r8_unorm" R8_UNORM Unorm "r" [8];
    R8Snorm "r8_snorm" R8_SNORM Snorm "r" [8];
    R8Uint "r8_uint" R8_UINT Uint "r" [8];
    R8Sint "r8_sint" R8_SINT Sint "r" [8];
    R8Srgb "r8_srgb" R8_SRGB Srgb "r" [8];
    Rg8Unorm "rg8_unorm" R8G8_UNORM Unorm "rg" [8, 8];
    Rg8Snorm "rg8_snorm" R8G8_SNORM Snorm "rg" [8, 8];
    Rg8Uint "rg8_uint" R8G8_UINT Uint "rg" [8, 8];
    Rg8Sint "rg8_sint" R8G8_SINT Sint "rg" [8, 8];
    Rg8Srgb "rg8_srgb" R8G8_SRGB Srgb "rg" [8, 8];
    Rgb8Unorm "rgb8_unorm" R8G8B8_UNORM Unorm "rgb" [8, 8, 8];
    Rgb8Snorm "rgb8_snorm" R8G8B8_SNORM Snorm "rgb" [8, 8, 8];
    Rgb8Uint "rgb8_uint" R8G8B8_UINT Uint "rgb" [8, 8, 8];
    Rgb8Sint "rgb8_sint" R8G8B8_SINT Sint "rgb" [8, 8, 8];
    Rgb8Srgb "rgb8_srgb" R8G8B8_SRGB Srgb "rgb" [8, 8, 8];
    Bgr8Unorm "bgr8_unorm" B8G8R8_UNORM Unorm "bgr" [8, 8, 8];
    Bgr8Snorm "bgr8_snorm" B8G8R8_SNORM Snorm "bgr" [8, 8, 8];
    Bgr8Uint "bgr8_uint" B8G8R8_UINT Uint "bgr" [8, 8, 8];
    Bgr8Sint "bgr8_sint" B8G8R8_SINT Sint "bgr" [8, 8, 8];
    Bgr8Srgb "bgr8_srgb" B8G8R8_SRGB Srgb "bgr" [8, 8, 8];
    Rgba8Unorm "rgba8_unorm" R8G8B8A8_UNORM Unorm "rgba" [8, 8, 8, 8];
    Rgba8Snorm "rgba8_snorm" R8G8B8A8_SNORM Snorm "rgba" [8, 8, 8, 8];
    Rgba8Uint "rgba8_uint" R8G8B8A8_UINT Uint "rgba" [8, 8, 8, 8];
    Rgba8Sint "rgba8_sint" R8G8B8A8_SINT Sint "rgba" [8, 8, 8, 8];
    Rgba8Srgb "rgba8_srgb" R8G8B8A8_SRGB Srgb "rgba" [8, 8, 8, 8];
    Bgra8Unorm "bgra8_unorm" B8G8R8A8_UNORM Unorm "bgra" [8, 8, 8, 8];
    Bgra8Snorm "bgra8_snorm" B8G8R8A8_SNORM Snorm "bgra" [8, 8, 8, 8];
    Bgra8Uint "bgra8_uint" B8G8R8A8_UINT Uint "bgra" [8, 8, 8, 8];
    Bgra8Sint "bgra8_sint" B8G8R8A8_SINT Sint "bgra" [8, 8, 8, 8];
    Bgra8Srgb "bgra8_srgb" B8G8R8A8_SRGB Srgb "bgra" [8, 8, 8, 8];
    R16Unorm "r16_unorm" R16_UNORM Unorm "r" [16];
    R16Snorm "r16_snorm" R16_SNORM Snorm "r" [16];
    R16Uint "r16_uint" R16_UINT Uint "r" [16];
    R16Sint "r16_sint" R16_SINT Sint "r" [16];
    R16Float "r16_float" R16_SFLOAT Float "r" [16];
    Rg16Unorm "rg16_unorm" R16G16_UNORM Unorm "rg" [16, 16];
    Rg16Snorm "rg16_snorm" R16G16_SNORM Snorm "rg" [16, 16];
    Rg16Uint "rg16_uint" R16G16_UINT Uint "rg" [16, 16];
    Rg16Sint "rg16_sint" R16G16_SINT Sint "rg" [16, 16];
    Rg16Float "rg16_float" R16G16_SFLOAT Float "rg" [16, 16];
    Rgb16Unorm "rgb16_unorm" R16G16B16_UNORM Unorm "rgb" [16, 16, 16];
    Rgb16Snorm "rgb16_snorm" R16G16B16_SNORM Snorm "rgb" [16, 16, 16];
    Rgb16Uint "rgb16_uint" R16G16B16_UINT Uint "rgb" [16, 16, 16];
    Rgb16Sint "rgb16_sint" R16G16B16_SINT Sint "rgb" [16, 16, 16];
    Rgb16Float "rgb16_float" R16G16B16_SFLOAT Float "rgb" [16, 16, 16];
    Rgba16Unorm "rgba16_unorm" R16G16B16A16_UNORM Unorm "rgba" [16, 16, 16, 16];
    Rgba16Snorm "rgba16_snorm" R16G16B16A16_SNORM Snorm "rgba" [16, 16, 16, 16];
    Rgba16Uint "rgba16_uint" R16G16B16A16_UINT Uint "rgba" [16, 16, 16, 16];
    Rgba16Sint "rgba16_sint" R16G16B16A16_SINT Sint "rgba" [16, 16, 16, 16];
    Rgba16Float "rgba16_float" R16G16B16A16_SFLOAT Float "rgba" [16, 16, 16, 16];
    R32Uint "r32_uint" R32_UINT Uint "r" [32];
    R32Sint "r32_sint" R32_SINT Sint "r" [32];
    R32Float "r32_float" R32_SFLOAT Float "r" [32];
    Rg32Uint "rg32_uint" R32G32_UINT Uint "rg" [32, 32];
    Rg32Sint "rg32_sint" R32G32_SINT Sint "rg" [32, 32];
    Rg32Float "rg32_float" R32G32_SFLOAT Float "rg" [32, 32];
    Rgb32Uint "rgb32_uint" R32G32B32_UINT Uint "rgb" [32, 32, 32];
    Rgb32Sint "rgb32_sint" R32G32B32_SINT Sint "rgb" [32, 32, 32];
    Rgb32Float "rgb32_float" R32G32B32_SFLOAT Float "rgb" [32, 32, 32];
    Rgba32Uint "rgba32_uint" R32G32B32A32_UINT Uint "rgba" [32, 32, 32, 32];
    Rgba32Sint "rgba32_sint" R32G32B32A32_SINT Sint "rgba" [32, 32, 32, 32];
    Rgba32Float "rgba32_float" R32G32B32A32_SFLOAT Float "rgba" [32, 32, 32, 32];
    R64Uint "r64_uint" R64_UINT Uint "rg" [32, 32];
    R64Sint "r64_sint" R64_SINT Sint "rg" [32, 32];
    A8Unorm "a8_unorm" A8_UNORM Unorm "a" [8];
    R4G4Unorm "r4g4_unorm" R4G4_UNORM_PACK8 Unorm "gr" [4, 4];
    R4G4B4A4Unorm "r4g4b4a4_unorm" R4G4B4A4_UNORM_PACK16 Unorm "abgr" [4, 4, 4, 4];
    B4G4R4A4Unorm "b4g4r4a4_unorm" B4G4R4A4_UNORM_PACK16 Unorm "argb" [4, 4, 4, 4];
    A4R4G4B4Unorm "a4r4g4b4_unorm" A4R4G4B4_UNORM_PACK16 Unorm "bgra" [4, 4, 4, 4];
    A4B4G4R4Unorm "a4b4g4r4_unorm" A4B4G4R4_UNORM_PACK16 Unorm "rgba" [4, 4, 4, 4];
    R5G6B5Unorm "r5g6b5_unorm" R5G6B5_UNORM_PACK16 Unorm "bgr" [5, 6, 5];
    B5G6R5Unorm "b5g6r5_unorm" B5G6R5_UNORM_PACK16 Unorm "rgb" [5, 6, 5];
    R5G5B5A1Unorm "r5g5b5a1_unorm" R5G5B5A1_UNORM_PACK16 Unorm "abgr" [1, 5, 5, 5];
    B5G5R5A1Unorm "b5g5r5a1_unorm" B5G5R5A1_UNORM_PACK16 Unorm "argb" [1, 5, 5, 5];
    A1R5G5B5Unorm "a1r5g5b5_unorm" A1R5G5B5_UNORM_PACK16 Unorm "bgra" [5, 5, 5, 1];
    A1B5G5R5Unorm "a1b5g5r5_unorm" A1B5G5R5_UNORM_PACK16 Unorm "rgba" [5, 5, 5, 1];
    A2B10G10R10Unorm "a2b10g10r10_unorm" A2B10G10R10_UNORM_PACK32 Unorm "rgba" [10, 10, 10, 2];
    A2B10G10R10Snorm "a2b10g10r10_snorm" A2B10G10R10_SNORM_PACK32 Snorm "rgba" [10, 10, 10, 2];
    A2B10G10R10Uint "a2b10g10r10_uint" A2B10G10R10_UINT_PACK32 Uint "rgba" [10, 10, 10, 2];
    A2B10G10R10Sint "a2b10g10r10_sint" A2B10G10R10_SINT_PACK32 Sint "rgba" [10, 10, 10, 2];
    A2R10G10B10Unorm "a2r10g10b10_unorm" A2R10G10B10_UNORM_PACK32 Unorm "bgra" [10, 10, 10, 2];
    A2R10G10B10Snorm "a2r10g10b10_snorm" A2R10G10B10_SNORM_PACK32 Snorm "bgra" [10, 10, 10, 2];
    A2R10G10B10Uint "a2r10g10b10_uint" A2R10G10B10_UINT_PACK32 Uint "bgra" [10, 10, 10, 2];
    A2R10G10B10Sint "a2r10g10b10_sint" A2R10G10B10_SINT_PACK32 Sint "bgra" [10, 10, 10, 2];
    B10G11R11Ufloat "b10g11r11_ufloat" B10G11R11_UFLOAT_PACK32 Float "rgb" [11, 11, 10];
    E5B9G9R9Ufloat "e5b9g9r9_ufloat" E5B9G9R9_UFLOAT_PACK32 SharedExponent "rgb-" [9, 9, 9, 5];
    D16Unorm "d16_unorm" D16_UNORM Unorm "r" [16];
    X8D24Unorm "x8d24_unorm" X8_D24_UNORM_PACK32 Unorm "r-" [24, 8];
    D32Float "d32_float" D32_SFLOAT Float "r" [32];
    D16UnormS8Uint "d16_unorm_s8_uint" D16_UNORM_S8_UINT Unorm "r-" [16, 16];
    D24UnormS8Uint "d24_unorm_s8_uint" D24_UNORM_S8_UINT Unorm "-r" [8, 24];
    D32FloatS8Uint "d32_float_s8_uint" D32_SFLOAT_S8_UINT Float "r-" [32, 32];
}

/// Reads the name that jobs and listings use, such as `rgba16_float`.
impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::from_name(name).ok_or_else(|| {
            Error::invalid(format!("unknown format `{name}`"))
                .with_help("formats have names such as `rgba8_unorm`, `rgba16_float` and `r32_uint`")
                .suggesting(name, Self::ALL.iter().map(|format| format.name()))
        })
    }
}

impl Format {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// How many bytes one texel takes in a file, or in a slice given to [`Image::new`](super::Image::new).
    pub fn texel_bytes(self) -> usize {
        self.row().bits.iter().sum::<u32>() as usize / 8
    }

    /// In memory a texel is padded to whole words: a load then needs no shift, and two stores never share a word.
    pub(crate) fn texel_words(self) -> usize {
        self.texel_bytes().div_ceil(4)
    }

    /// Whether an image's memory is just its texels, with neither padding nor the table of sRGB.
    pub(crate) fn lies_as_in_buffers(self) -> bool {
        self.texel_bytes().is_multiple_of(4) && self.numeric() != Numeric::Srgb
    }

    /// Red, green, blue and alpha. A 64-bit channel shows as two: its low word is red and its high word green.
    pub(crate) fn channels(self) -> [Option<Channel>; 4] {
        let row = self.row();
        ['r', 'g', 'b', 'a'].map(|letter| {
            let field = row.fields.find(letter)?;
            let offset: u32 = row.bits[..field].iter().sum();
            let numeric = if letter == 'a' && row.numeric == Numeric::Srgb { Numeric::Unorm } else { row.numeric };
            Some(Channel { word: offset as usize / 32, shift: offset % 32, bits: row.bits[field], numeric })
        })
    }

    /// Up to the last one that it has, in the order of RGBA.
    pub(super) fn channel_count(self) -> usize {
        if self.is_64_bit() { 1 } else { self.channels().iter().rposition(Option::is_some).map_or(0, |last| last + 1) }
    }

    /// The colour format with the first `channels` of RGBA, in that order and all of one width.
    pub(crate) fn plain(numeric: Numeric, bits: u32, channels: usize) -> Option<Self> {
        let fields = "rgba".get(..channels)?;
        let is_it = |row: &Row| row.numeric == numeric && row.fields == fields && row.bits.iter().all(|&it| it == bits);
        Self::ALL.iter().copied().find(|format| bits.is_multiple_of(8) && is_it(format.row()))
    }

    pub(crate) fn numeric(self) -> Numeric {
        self.row().numeric
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.numeric(), Numeric::Uint | Numeric::Sint)
    }

    pub(crate) fn is_64_bit(self) -> bool {
        matches!(self, Self::R64Uint | Self::R64Sint)
    }

    pub(crate) fn stencil(self) -> Option<Channel> {
        let (word, shift) = match self {
            Self::D16UnormS8Uint => (0, 16),
            Self::D24UnormS8Uint => (0, 0),
            Self::D32FloatS8Uint => (1, 0),
            _ => return None,
        };
        Some(Channel { word, shift, bits: 8, numeric: Numeric::Uint })
    }

    pub(super) fn has_stencil(self) -> bool {
        self.stencil().is_some()
    }

    pub(crate) fn is_depth(self) -> bool {
        self.has_stencil() || matches!(self, Self::D16Unorm | Self::X8D24Unorm | Self::D32Float)
    }

    pub(crate) fn name(self) -> &'static str {
        self.row().name
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// Without `VK_FORMAT_`.
    pub(crate) fn vulkan_name(self) -> &'static str {
        self.row().vulkan_name
    }

    pub(crate) fn from_vulkan_name(name: &str) -> Option<Self> {
        let packed_rgba8 = name.strip_prefix("A8B8G8R8_").and_then(|rest| rest.strip_suffix("_PACK32"));
        let name = packed_rgba8.map_or(name.to_owned(), |numeric| format!("R8G8B8A8_{numeric}"));
        Self::ALL.iter().copied().find(|format| format.vulkan_name() == name)
    }

    pub(super) fn vulkan(self) -> ktx2::Format {
        self.row().vulkan
    }

    pub(super) fn from_vulkan(vulkan: ktx2::Format) -> Option<Self> {
        match vulkan {
            ktx2::Format::A8B8G8R8_UNORM_PACK32 => Some(Self::Rgba8Unorm),
            ktx2::Format::A8B8G8R8_SNORM_PACK32 => Some(Self::Rgba8Snorm),
            ktx2::Format::A8B8G8R8_UINT_PACK32 => Some(Self::Rgba8Uint),
            ktx2::Format::A8B8G8R8_SINT_PACK32 => Some(Self::Rgba8Sint),
            ktx2::Format::A8B8G8R8_SRGB_PACK32 => Some(Self::Rgba8Srgb),
            _ => Self::ALL.iter().copied().find(|format| format.row().vulkan == vulkan),
        }
    }

    /// `None` for `Unknown`.
    pub(crate) fn from_spirv(format: spirv::ImageFormat) -> Option<Self> {
        use spirv::ImageFormat as Spirv;
        Some(match format {
            Spirv::Unknown => return None,
            Spirv::R8 => Self::R8Unorm,
            Spirv::R8Snorm => Self::R8Snorm,
            Spirv::R8ui => Self::R8Uint,
            Spirv::R8i => Self::R8Sint,
            Spirv::R16 => Self::R16Unorm,
            Spirv::R16Snorm => Self::R16Snorm,
            Spirv::R16ui => Self::R16Uint,
            Spirv::R16i => Self::R16Sint,
            Spirv::R16f => Self::R16Float,
            Spirv::R32ui => Self::R32Uint,
            Spirv::R32i => Self::R32Sint,
            Spirv::R32f => Self::R32Float,
            Spirv::Rg8 => Self::Rg8Unorm,
            Spirv::Rg8Snorm => Self::Rg8Snorm,
            Spirv::Rg8ui => Self::Rg8Uint,
            Spirv::Rg8i => Self::Rg8Sint,
            Spirv::Rg16 => Self::Rg16Unorm,
            Spirv::Rg16Snorm => Self::Rg16Snorm,
            Spirv::Rg16ui => Self::Rg16Uint,
            Spirv::Rg16i => Self::Rg16Sint,
            Spirv::Rg16f => Self::Rg16Float,
            Spirv::Rg32ui => Self::Rg32Uint,
            Spirv::Rg32i => Self::Rg32Sint,
            Spirv::Rg32f => Self::Rg32Float,
            Spirv::Rgba8 => Self::Rgba8Unorm,
            Spirv::Rgba8Snorm => Self::Rgba8Snorm,
            Spirv::Rgba8ui => Self::Rgba8Uint,
            Spirv::Rgba8i => Self::Rgba8Sint,
            Spirv::Rgba16 => Self::Rgba16Unorm,
            Spirv::Rgba16Snorm => Self::Rgba16Snorm,
            Spirv::Rgba16ui => Self::Rgba16Uint,
            Spirv::Rgba16i => Self::Rgba16Sint,
            Spirv::Rgba16f => Self::Rgba16Float,
            Spirv::Rgba32ui => Self::Rgba32Uint,
            Spirv::Rgba32i => Self::Rgba32Sint,
            Spirv::Rgba32f => Self::Rgba32Float,
            Spirv::R64ui => Self::R64Uint,
            Spirv::R64i => Self::R64Sint,
            Spirv::Rgb10A2 => Self::A2B10G10R10Unorm,
            Spirv::Rgb10a2ui => Self::A2B10G10R10Uint,
            Spirv::R11fG11fB10f => Self::B10G11R11Ufloat,
        })
    }
}
