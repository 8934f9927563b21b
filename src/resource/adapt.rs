//! Fits an image from a `.npy` or EXR file, which names no Vulkan format, to what a shader declares.

use super::texel::{Codec, MISSING};
use super::{Dim, Format, Image, ImageLayout, ImageType, Numeric, Shape, Texel};
use crate::error::{Result, ensure};

impl Image {
    /// Any other image stays as it is, and so does one that cannot fit: [`Image::check`] then says why.
    pub(crate) fn adapted_to(self, ty: &ImageType) -> Result<Self> {
        if !self.is_adaptable() || self.check(ty).is_ok() {
            return Ok(self);
        }
        let old = self.layout().clone();
        let (shape, layers) = match (ty.dim, old.shape) {
            (Dim::D3, Shape::D2([width, height])) => (Shape::D3([width, height, old.planes]), 1),
            _ => (old.shape, old.planes),
        };
        let read_as = if ty.texel == Texel::Float { old.format } else { as_integers(old.format) };
        let converts = |declared: &Format| declared.is_integer() == read_as.is_integer() && !read_as.is_64_bit();
        let format = ty.required_format().filter(converts).unwrap_or(read_as);
        let layout = ImageLayout { samples: old.samples, ..ImageLayout::new(format, shape, layers, 1)? };

        let mut words = self.into_words();
        words.truncate(old.level_start(1));
        if format != read_as {
            words = converted(&words, read_as, &layout)?;
        }
        let image = Self::from_words(layout, words);
        if old.levels > 1 { image.with_mipmaps() } else { Ok(image) }
    }
}

/// The same bits, not normalized.
fn as_integers(format: Format) -> Format {
    let numeric = match format.numeric() {
        Numeric::Unorm => Numeric::Uint,
        Numeric::Snorm => Numeric::Sint,
        _ => return format,
    };
    let channels = format.channel_count();
    Format::plain(numeric, (8 * format.texel_bytes() / channels) as u32, channels).unwrap_or(format)
}

fn converted(texels: &[u32], from: Format, layout: &ImageLayout) -> Result<Vec<u32>> {
    let to = layout.format;
    let (reader, writer, kept) = (Codec::new(from), Codec::new(to), to.channel_count());
    let mut words = layout.empty_words();
    for texel in texels.chunks(from.texel_words()) {
        let colour = reader.read(texel);
        ensure!(
            colour[kept..] == MISSING[kept..],
            "the shader expects the format {}, which lacks channels that this {} image uses",
            to.name(),
            from.name()
        );
        words.extend_from_slice(&writer.write(colour)?[..to.texel_words()]);
    }
    Ok(words)
}
