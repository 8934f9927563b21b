//! Everything about an image but its texels: format, sizes, and where each level lies.

use std::fmt;
use std::ops::Range;

use super::{Format, Numeric, Swizzle, srgb};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{IMAGE_LAYERS, IMAGE_SIDE, RESOURCE_BYTES};

/// The dimensions of an image, with the size in texels of one layer of its first level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// A row of this width. It also serves as a texel buffer.
    D1(u32),
    /// Width and height.
    D2([u32; 2]),
    /// Width, height and depth.
    D3([u32; 3]),
    /// Six square faces of this side, in the order +X, -X, +Y, -Y, +Z, -Z.
    Cube(u32),
}

impl Shape {
    /// From a width, a width and height, or those and a depth.
    ///
    /// # Errors
    ///
    /// If there are more or fewer sides, or a cube map doesn't have two equal ones.
    pub fn from_sides(sides: &[u32], is_cube: bool) -> Result<Self> {
        Ok(match (sides, is_cube) {
            (&[width], false) => Shape::D1(width),
            (&[width, height], false) => Shape::D2([width, height]),
            (&[width, height, depth], false) => Shape::D3([width, height, depth]),
            (_, false) => bail!("an image's size has 1 to 3 numbers, not {}", sides.len()),
            (&[width, height], true) if width == height => Shape::Cube(width),
            (_, true) => bail!("a cube map's size is two equal numbers, not {sides:?}"),
        })
    }

    pub(crate) fn size(self) -> [u32; 3] {
        match self {
            Shape::D1(width) => [width, 1, 1],
            Shape::D2([width, height]) => [width, height, 1],
            Shape::D3(size) => size,
            Shape::Cube(side) => [side, side, 1],
        }
    }

    pub(crate) fn full_levels(self) -> u32 {
        u32::BITS - self.size().into_iter().fold(0, u32::max).leading_zeros()
    }
}

/// Reads like "a 2D image of 4x4 texels".
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shape::D1(width) => write!(f, "a 1D image of {width} texels"),
            Shape::D2([width, height]) => write!(f, "a 2D image of {width}x{height} texels"),
            Shape::D3([width, height, depth]) => write!(f, "a 3D image of {width}x{height}x{depth} texels"),
            Shape::Cube(side) => write!(f, "a cube map of {side}x{side} texels"),
        }
    }
}

/// The words of an image are its levels, largest first. A level is its planes, and a plane its slices, rows and texels.
///
/// An sRGB image has the linear value of each of the 256 codes in front, as floats, for kernels to look up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageLayout {
    pub(super) format: Format,
    pub(super) shape: Shape,
    pub(super) planes: u32,
    pub(super) levels: u32,
    /// `None` unless the image is multisampled.
    pub(super) samples: Option<u32>,
    pub(super) swizzle: Swizzle,
    /// The words of the levels before its first, if it is a view of a larger image.
    pub(super) skipped_words: usize,
}

impl ImageLayout {
    /// Checks the limits, after which every count of texels and words fits an `i32`.
    pub(super) fn new(format: Format, shape: Shape, layers: u32, levels: u32) -> Result<Self> {
        let size = shape.size();
        ensure!(!size.contains(&0) && layers > 0, "{shape} with {layers} layers is empty");
        let is_row = matches!(shape, Shape::D1(_) | Shape::D2([_, 1]));
        if !is_row && size.iter().any(|&side| side > IMAGE_SIDE) {
            return Err(Error::limit(format!("{shape} is past the limit of {IMAGE_SIDE} texels a side")));
        }
        if layers > IMAGE_LAYERS {
            return Err(Error::limit(format!("an image of {layers} layers is past the limit of {IMAGE_LAYERS}")));
        }
        ensure!(layers == 1 || !matches!(shape, Shape::D3(_)), "a 3D image cannot have {layers} layers");
        let most = shape.full_levels();
        ensure!((1..=most).contains(&levels), "{shape} has from 1 to {most} mip levels, not {levels}");

        let planes = if matches!(shape, Shape::Cube(_)) { 6 * layers } else { layers };
        let layout =
            Self { format, shape, planes, levels, samples: None, swizzle: Swizzle::IDENTITY, skipped_words: 0 };
        let texels = |level| layout.size(level).map(u128::from).iter().product::<u128>() * u128::from(planes);
        let bytes = (0..levels).map(texels).sum::<u128>() * 4 * format.texel_words() as u128;
        if bytes > RESOURCE_BYTES.into() {
            let message = format!("{layout} takes {bytes} bytes of memory, past the limit of {RESOURCE_BYTES}");
            return Err(Error::limit(message));
        }
        Ok(layout)
    }

    /// Of the one row that so many bytes of a buffer hold.
    pub fn of_buffer(format: Format, bytes: usize) -> Result<Self> {
        ensure!(format.lies_as_in_buffers(), "texels of {} cannot share a buffer's memory", format.name());
        Self::new(format, Shape::D1((bytes / format.texel_bytes()) as u32), 1, 1)
    }

    /// Of a single texel.
    pub fn of_texel(format: Format) -> Self {
        Self {
            format,
            shape: Shape::D1(1),
            planes: 1,
            levels: 1,
            samples: None,
            swizzle: Swizzle::IDENTITY,
            skipped_words: 0,
        }
    }

    /// The same words, seen from that level on.
    pub fn starting_at(&self, level: u32) -> Result<Self> {
        ensure!(level < self.levels, "there is no level {level} in {self}, which has {}", self.levels);
        let [width, height, depth] = self.size(level);
        let shape = match self.shape {
            Shape::D1(_) => Shape::D1(width),
            Shape::D2(_) => Shape::D2([width, height]),
            Shape::D3(_) => Shape::D3([width, height, depth]),
            Shape::Cube(_) => Shape::Cube(width),
        };
        let skipped_words = self.level_start(level) - self.preamble().len();
        Ok(Self { shape, levels: self.levels - level, skipped_words, ..self.clone() })
    }

    /// A copy of one level of its `words`, as an image by itself.
    pub fn level_alone(&self, level: u32, words: &[u32]) -> Result<(Self, Vec<u32>)> {
        let own = &words[self.level_start(level)..self.level_start(level + 1)];
        Ok((Self { levels: 1, skipped_words: 0, ..self.starting_at(level)? }, [self.preamble(), own].concat()))
    }

    /// The words of one layer, face or slice of the first level, with all its samples.
    pub fn words_of_layer(&self, layer: u32) -> Result<Range<usize>> {
        let [width, height, depth] = self.size(0);
        ensure!(layer < depth * self.planes / self.samples(), "there is no layer {layer} in {self}");
        let words = (width * height * self.samples()) as usize * self.format.texel_words();
        let start = self.level_start(0) + layer as usize * words;
        Ok(start..start + words)
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn swizzle(&self) -> Swizzle {
        self.swizzle
    }

    /// Width, height and depth.
    pub fn size(&self, level: u32) -> [u32; 3] {
        self.shape.size().map(|side| side.unbounded_shr(level).max(1))
    }

    /// Layers times faces times samples.
    pub fn planes(&self) -> u32 {
        self.planes
    }

    pub fn levels(&self) -> u32 {
        self.levels
    }

    pub fn samples(&self) -> u32 {
        self.samples.unwrap_or(1)
    }

    pub(super) fn layers(&self) -> u32 {
        self.planes / if matches!(self.shape, Shape::Cube(_)) { 6 } else { self.samples() }
    }

    pub(super) fn texels(&self, level: u32) -> usize {
        (self.size(level).iter().product::<u32>() * self.planes) as usize
    }

    /// The index of the level's first word. The level after the last starts at the end.
    pub fn level_start(&self, level: u32) -> usize {
        let texels: usize = (0..level).map(|level| self.texels(level)).sum();
        self.preamble().len() + self.skipped_words + texels * self.format.texel_words()
    }

    pub(super) fn preamble(&self) -> &'static [u32] {
        if self.format.numeric() == Numeric::Srgb { &srgb::LINEAR } else { &[] }
    }

    /// The preamble, with room for every level after it.
    pub(super) fn empty_words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(self.level_start(self.levels));
        words.extend_from_slice(self.preamble());
        words
    }

    /// The words of an image that has this texel everywhere.
    pub(super) fn filled_words(&self, texel: [u32; 4]) -> Vec<u32> {
        let (preamble, texel_words) = (self.preamble(), self.format.texel_words());
        // Zeros take no memory until they are written.
        let mut words = vec![0; self.level_start(self.levels)];
        words[..preamble.len()].copy_from_slice(preamble);
        if texel != [0; 4] {
            for out in words[preamble.len()..].chunks_exact_mut(texel_words) {
                out.copy_from_slice(&texel[..texel_words]);
            }
        }
        words
    }

    /// Drops the padding of level 0 in place, and says which bytes of `words` then hold it as a file would.
    pub fn pack_first_level(&self, words: &mut [u32]) -> Range<usize> {
        let (start, texels) = (4 * self.level_start(0), self.texels(0));
        let (size, stride) = (self.format.texel_bytes(), 4 * self.format.texel_words());
        if size < stride {
            let level = &mut bytemuck::cast_slice_mut::<u32, u8>(words)[start..];
            for texel in 1..texels {
                level.copy_within(texel * stride..texel * stride + size, texel * size);
            }
        }
        start..start + texels * size
    }

    /// Undoes [`Self::pack_first_level`].
    pub fn unpack_first_level(&self, words: &mut [u32]) {
        let (size, stride) = (self.format.texel_bytes(), 4 * self.format.texel_words());
        let level = bytemuck::cast_slice_mut::<u32, u8>(&mut words[self.level_start(0)..]);
        for texel in (0..self.texels(0)).rev().filter(|_| size < stride) {
            level.copy_within(texel * size..(texel + 1) * size, texel * stride);
            level[texel * stride + size..(texel + 1) * stride].fill(0);
        }
    }
}

impl fmt::Display for ImageLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.shape, self.format.name())?;
        match (self.layers(), self.samples) {
            (1, None) => Ok(()),
            (1, Some(samples)) => write!(f, " with {samples} samples"),
            (layers, None) => write!(f, " with {layers} layers"),
            (layers, Some(samples)) => write!(f, " with {layers} layers of {samples} samples"),
        }
    }
}
