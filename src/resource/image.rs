//! Images: texels in memory, shared between clones.

use std::fmt;
use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use super::texel::{Codec, MISSING};
use super::{Dim, Format, ImageLayout, ImageReader, ImageType, Shape, Swizzle, ktx, mipmap, npy, png_file};
use crate::error::{Error, Result, bail, ensure};
use crate::float_mode;

const JPEG_MAGIC: &[u8] = &[0xFF, 0xD8, 0xFF];
const EXR_MAGIC: &[u8] = &[0x76, 0x2F, 0x31, 0x01];

/// A texture, storage image or texel buffer to bind to a shader. Clones share their texels.
///
/// ```
/// use spv2rp::{Format, Image};
///
/// let checkers = Image::new(Format::R8Unorm, [2, 2], &[0, 255, 255, 0])?.with_mipmaps()?;
/// assert_eq!(checkers.size(), [2, 2, 1]);
/// assert_eq!(checkers.levels(), 2);
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    layout: ImageLayout,
    words: Arc<Vec<u32>>,
    /// Its file names no Vulkan format, so a shader's declaration may decide: see [`Image::adapted_to`].
    is_adaptable: bool,
}

impl Image {
    /// Makes a 2D image from its rows, the top one first, with no padding.
    ///
    /// # Errors
    ///
    /// If the size is zero or past the limits, or `bytes` has another length than size and format call for.
    pub fn new(format: Format, size: [u32; 2], bytes: &[u8]) -> Result<Self> {
        Self::from_levels(format, Shape::D2(size), 1, &[bytes])
    }

    /// Makes an image of any shape from its mip levels, the largest first.
    ///
    /// As in KTX2, a level holds its layers in order, and a layer its faces or slices. `layers` is 1 unless the image
    /// is an array.
    ///
    /// ```
    /// use spv2rp::{Format, Image, Shape};
    ///
    /// let sky = Image::from_levels(Format::R8Unorm, Shape::Cube(2), 1, &[&[0; 6 * 4], &[0; 6]])?;
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Image::new`], and if there are no levels or more than the shape has room for.
    pub fn from_levels(format: Format, shape: Shape, layers: u32, levels: &[&[u8]]) -> Result<Self> {
        let layout = ImageLayout::new(format, shape, layers, levels.len().try_into().unwrap_or(u32::MAX))?;
        let mut words = start_words(&layout, levels.iter().map(|bytes| bytes.len() as u64))?;
        for bytes in levels {
            append_texels(&mut words, bytes, format.texel_bytes());
        }
        Ok(Self::from_words(layout, words))
    }

    /// Makes an image of one colour, given as the numbers that a shader reads: linear for sRGB, and 1 for a full byte.
    ///
    /// One number is for every channel. Of two or three, blue is 0 and alpha 1 where missing. With none, all are 0.
    ///
    /// ```
    /// use spv2rp::{Format, Image, Shape};
    ///
    /// let sky = Image::filled(Format::Rgba16Float, Shape::Cube(64), 1, &[0.2, 0.4, 1.0])?;
    /// assert_eq!(sky.size(), [64, 64, 1]);
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the size is zero or past the limits, or a number is out of its channel's range.
    pub fn filled(format: Format, shape: Shape, layers: u32, colour: &[f64]) -> Result<Self> {
        let layout = ImageLayout::new(format, shape, layers, 1)?;
        ensure!(colour.len() <= 4, "a colour has at most 4 numbers, not {}", colour.len());
        let colour = match *colour {
            [] => [0.0; 4],
            [all] => [all; 4],
            _ => std::array::from_fn(|at| colour.get(at).copied().unwrap_or(MISSING[at])),
        };
        let words = layout.filled_words(float_mode::standard(|| Codec::new(format).write(colour))?);
        Ok(Self::from_words(layout, words))
    }

    pub(crate) fn from_words(layout: ImageLayout, words: Vec<u32>) -> Self {
        debug_assert_eq!(words.len(), layout.level_start(layout.levels));
        Self { layout, words: Arc::new(words), is_adaptable: false }
    }

    /// As [`Image::from_levels`], with each level at a range of a file.
    pub(super) fn read_levels(layout: ImageLayout, file: &mut ImageReader, levels: &[Range<u64>]) -> Result<Self> {
        const PIECE_TEXELS: usize = 16 << 10;
        let mut words = start_words(&layout, levels.iter().map(|level| level.end - level.start))?;
        let texel_bytes = layout.format.texel_bytes();
        let piece = PIECE_TEXELS * texel_bytes;
        for level in levels {
            for start in level.clone().step_by(piece) {
                append_texels(&mut words, &file.read(start..level.end.min(start + piece as u64))?, texel_bytes);
            }
        }
        Ok(Self::from_words(layout, words))
    }

    /// Reads the contents of a KTX2, PNG, JPEG, OpenEXR or `.npy` file. `docs/data-files.md` says what each becomes.
    ///
    /// A PNG or JPEG is [`Format::Rgba8Unorm`], or [`Format::Rgba16Unorm`] if it has 16 bits a channel. Its gamma and
    /// colour profile are ignored. A KTX2 file keeps its `KTXswizzle`, and gets mip levels if it asks for them.
    ///
    /// # Errors
    ///
    /// If the file is of another kind, damaged or past the limits, or needs a feature that is off.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Self::read(&mut ImageReader { source: &mut Cursor::new(bytes), len: bytes.len() as u64 })
    }

    pub(crate) fn read(file: &mut ImageReader) -> Result<Self> {
        let start = file.read(0..file.len.min(ktx2::MAGIC.len() as u64))?;
        float_mode::standard(|| match &start[..] {
            start if start == ktx2::MAGIC => ktx::decode(file),
            start if start.starts_with(png_file::MAGIC) => {
                let png_file::Pixels { format, size, words } = png_file::read(file)?;
                Ok(Self::from_words(ImageLayout::new(format, Shape::D2(size), 1, 1)?, words))
            }
            #[cfg(feature = "compressed")]
            start if start.starts_with(JPEG_MAGIC) => super::jpeg_file::decode(file),
            #[cfg(not(feature = "compressed"))]
            start if start.starts_with(JPEG_MAGIC) => Err(super::needs_feature("a JPEG file", "compressed")),
            #[cfg(feature = "exr")]
            start if start.starts_with(EXR_MAGIC) => super::exr_reader::decode(file),
            #[cfg(not(feature = "exr"))]
            start if start.starts_with(EXR_MAGIC) => Err(super::needs_feature("reading an EXR file", "exr")),
            start if start.starts_with(npy::MAGIC) => npy::image::decode(file.read(0..file.len)?),
            _ => bail!("the image is not a KTX2, PNG, JPEG, EXR or .npy file"),
        })
    }

    /// Adds the mip levels that the image lacks, down to one texel, with a box filter. sRGB is averaged as light.
    ///
    /// # Errors
    ///
    /// If the image is multisampled or has 64-bit texels, or the levels take it past the limits.
    pub fn with_mipmaps(self) -> Result<Self> {
        let old = &self.layout;
        if old.levels == old.shape.full_levels() {
            return Ok(self);
        }
        ensure!(old.samples.is_none(), "a multisampled image cannot have mip levels");
        if old.format.is_64_bit() {
            return Err(Error::unsupported(format!("cannot make mip levels in {}", old.format.name())));
        }
        let layout = ImageLayout::new(old.format, old.shape, old.layers(), old.shape.full_levels())?;
        let layout = ImageLayout { swizzle: old.swizzle, ..layout };
        let mut words = Arc::unwrap_or_clone(self.words);
        words.reserve_exact(layout.level_start(layout.levels) - words.len());
        words.resize(layout.level_start(layout.levels), 0);
        for level in old.levels..layout.levels {
            float_mode::standard(|| mipmap::fill_level(&layout, level, &mut words));
        }
        Ok(Self { layout, words: Arc::new(words), is_adaptable: self.is_adaptable })
    }

    /// Makes a 2D array a multisampled image: sample `s` of layer `l` is the array's layer `l * samples + s`.
    ///
    /// # Errors
    ///
    /// If the image isn't 2D, or its layers aren't a multiple of `samples`.
    pub fn with_samples(mut self, samples: u32) -> Result<Self> {
        let layout = &self.layout;
        ensure!(matches!(layout.shape, Shape::D2(_)), "only a 2D image can be multisampled, not {layout}");
        ensure!(samples > 0, "an image cannot have 0 samples");
        ensure!(layout.planes.is_multiple_of(samples), "{samples} samples need a layer each, but this is {layout}");
        self.layout.samples = Some(samples);
        Ok(self)
    }

    pub(super) fn with_swizzle(mut self, swizzle: Swizzle) -> Self {
        self.layout.swizzle = swizzle;
        self
    }

    pub(super) fn adaptable(self) -> Self {
        Self { is_adaptable: true, ..self }
    }

    pub(super) fn is_adaptable(&self) -> bool {
        self.is_adaptable
    }

    /// The format of the texels.
    pub fn format(&self) -> Format {
        self.layout.format
    }

    /// Whether the image is 1D, 2D, 3D or a cube map.
    pub fn shape(&self) -> Shape {
        self.layout.shape
    }

    /// Width, height and depth of the first level; 1 along the axes that the image lacks.
    pub fn size(&self) -> [u32; 3] {
        self.layout.size(0)
    }

    /// The number of array layers. The faces of a cube and the samples of a texel are within one layer.
    pub fn layers(&self) -> u32 {
        self.layout.layers()
    }

    /// The number of mip levels.
    pub fn levels(&self) -> u32 {
        self.layout.levels
    }

    /// The memory that kernels read, as [`ImageLayout`] describes it. It is never empty.
    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    /// Copies them only if a clone shares them.
    pub(crate) fn into_words(self) -> Vec<u32> {
        Arc::unwrap_or_clone(self.words)
    }

    pub(crate) fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// One texel of zeros, which stands in for a binding that was left out.
    pub(crate) fn blank(ty: &ImageType) -> Self {
        let format = ty.format.unwrap_or(ty.texel.widest_format());
        let (shape, planes) = match ty.dim {
            Dim::D1 | Dim::Buffer => (Shape::D1(1), 1),
            Dim::D2 | Dim::Subpass => (Shape::D2([1; 2]), 1),
            Dim::D3 => (Shape::D3([1; 3]), 1),
            Dim::Cube => (Shape::Cube(1), 6),
        };
        let samples = ty.multisampled.then_some(1);
        let layout =
            ImageLayout { format, shape, planes, levels: 1, samples, swizzle: Swizzle::IDENTITY, skipped_words: 0 };
        let words = layout.filled_words([0; 4]);
        Self::from_words(layout, words)
    }

    /// Whether a variable of this type can be bound to the image.
    pub(crate) fn check(&self, ty: &ImageType) -> Result<()> {
        ty.check(&self.layout)
    }
}

/// Leaves the texels out.
impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// Checks the length in bytes of each level, and makes room for them all after the preamble.
fn start_words(layout: &ImageLayout, lengths: impl Iterator<Item = u64>) -> Result<Vec<u32>> {
    for (level, found) in (0..).zip(lengths) {
        let needed = (layout.texels(level) * layout.format.texel_bytes()) as u64;
        ensure!(found == needed, "level {level} of {layout} takes {needed} bytes, not {found}");
    }
    Ok(layout.empty_words())
}

pub(super) fn append_texels(words: &mut Vec<u32>, bytes: &[u8], texel_bytes: usize) {
    fn padded<const BYTES: usize>(bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.as_chunks::<BYTES>().0.iter().map(|texel| {
            let mut padded = [0; 8];
            padded[..BYTES].copy_from_slice(texel);
            u64::from_le_bytes(padded)
        })
    }
    match texel_bytes {
        1 => words.extend(padded::<1>(bytes).map(|texel| texel as u32)),
        2 => words.extend(padded::<2>(bytes).map(|texel| texel as u32)),
        3 => words.extend(padded::<3>(bytes).map(|texel| texel as u32)),
        6 => words.extend(padded::<6>(bytes).flat_map(|texel| [texel as u32, (texel >> 32) as u32])),
        _ => match bytemuck::try_cast_slice(bytes) {
            Ok(aligned) if cfg!(target_endian = "little") => words.extend_from_slice(aligned),
            _ => words.extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))),
        },
    }
}
