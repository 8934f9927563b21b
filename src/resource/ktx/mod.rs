//! Reads KTX2 files. `docs/data-files.md` says what becomes of each field and key.
//!
//! `ktx2::Reader` is not used: it refuses files that lack a data format descriptor, and panics on some damaged ones.

#[cfg(feature = "compressed")]
mod blocks;
#[cfg(feature = "compressed")]
mod compressed;
mod writer;

use ktx2::{ColorModel, Header, KeyValueDataIterator, LevelIndex, SupercompressionScheme};

use super::{Format, Image, ImageLayout, ImageReader, Shape, Swizzle};
use crate::error::{Error, Result, bail, ensure};
pub(crate) use writer::Writer;

#[cfg(not(feature = "compressed"))]
mod compressed {
    use std::ops::Range;

    use super::{Format, Header, Image, ImageLayout, ImageReader, Result};
    use crate::resource::needs_feature;

    pub fn decoded_format(vulkan: ktx2::Format) -> Result<Option<Format>> {
        match format!("{vulkan:?}") {
            name if name.starts_with("BC") => Err(needs_feature(&format!("a KTX2 file in {name}"), "compressed")),
            _ => Ok(None),
        }
    }

    pub fn read_levels(_: &Header, _: ImageLayout, _: &mut ImageReader, _: &[Range<u64>]) -> Result<Image> {
        Err(needs_feature("a KTX2 file with Zstandard supercompression", "compressed"))
    }
}

/// The value of `KTXcubemapIncomplete` that lacks no face.
const ALL_FACES: u8 = 0b11_1111;

pub(super) fn decode(file: &mut ImageReader) -> Result<Image> {
    let header = section(file, 0, Header::LENGTH as u32, "its header")?;
    let header = header.first_chunk().ok_or_else(|| cut_off("its header"))?;
    let header =
        Header::from_bytes(header).map_err(|cause| Error::invalid(format!("the KTX2 header is damaged: {cause}")))?;
    let (format, shape, layers) = (format_of(&header)?, shape_of(&header)?, header.layer_count.max(1));
    let layout = ImageLayout::new(format, shape, layers, header.level_count.max(1))?;

    let entries =
        section(file, Header::LENGTH as u32, layout.levels * LevelIndex::LENGTH as u32, "its index of levels")?;
    let mut levels = Vec::new();
    for (level, entry) in entries.as_chunks().0.iter().map(LevelIndex::from_bytes).enumerate() {
        let range = file.range(entry.byte_offset, entry.byte_length);
        levels.push(range.ok_or_else(|| cut_off(&format!("level {level}")))?);
    }

    let index = header.index;
    let descriptor = section(file, index.dfd_byte_offset, index.dfd_byte_length, "its data format descriptor")?;
    let has_blocks = header.format.and_then(Format::from_vulkan).is_none();
    if !has_blocks {
        check_colour_model(&descriptor)?;
    }
    let metadata = section(file, index.kvd_byte_offset, index.kvd_byte_length, "its metadata")?;
    let metadata = Metadata::parse(&metadata)?;
    metadata.check_faces()?;

    let image = if has_blocks || header.supercompression_scheme.is_some() {
        compressed::read_levels(&header, layout, file, &levels)?
    } else {
        Image::read_levels(layout, file, &levels)?
    };
    let image = image.with_swizzle(metadata.swizzle(format)?);
    // A count of 0 asks for the levels "if needed". 64-bit texels are for atomics, which see only the first.
    if header.level_count == 0 && !format.is_64_bit() { image.with_mipmaps() } else { Ok(image) }
}

fn cut_off(part: &str) -> Error {
    Error::invalid(format!("the KTX2 file is cut off in {part}"))
}

fn section(file: &mut ImageReader, offset: u32, length: u32, name: &str) -> Result<Vec<u8>> {
    file.read(file.range(offset.into(), length.into()).ok_or_else(|| cut_off(name))?)
}

/// The format of the texels, once any blocks are decoded.
fn format_of(header: &Header) -> Result<Format> {
    let refuse = |what: String| {
        Error::unsupported(format!("the KTX2 file {what}"))
            .with_help("write it uncompressed or in BC1 to BC7, and with Zstandard or no supercompression")
    };
    if let Some(scheme) = header.supercompression_scheme.filter(|&it| it != SupercompressionScheme::Zstandard) {
        return Err(refuse(format!("is supercompressed ({scheme:?})")));
    }
    let vulkan = header.format.ok_or_else(|| refuse("is compressed with Basis, or has no Vulkan format".into()))?;
    Format::from_vulkan(vulkan).or(compressed::decoded_format(vulkan)?).ok_or_else(|| match format!("{vulkan:?}") {
        name if name.contains("BLOCK") => refuse(format!("has the compressed format {name}")),
        name => refuse(format!("has the unsupported format {name}")),
    })
}

fn shape_of(header: &Header) -> Result<Shape> {
    Ok(match (header.pixel_width, header.pixel_height, header.pixel_depth, header.face_count) {
        (width, 0, 0, 1) => Shape::D1(width),
        (width, height, 0, 1) => Shape::D2([width, height]),
        (width, height, depth, 1) => Shape::D3([width, height, depth]),
        (width, height, 0, 6) if width == height => Shape::Cube(width),
        (width, height, depth, faces) => {
            bail!("the KTX2 header is damaged: no image has {faces} faces of {width}x{height}x{depth} texels")
        }
    })
}

/// The rest of the descriptor repeats the format, or says what the colours mean. A GPU ignores that too.
fn check_colour_model(descriptor: &[u8]) -> Result<()> {
    // After the total size comes the basic block, whose vendor and type are zero, and then its version and size.
    let [_, _, _, _, 0, 0, 0, 0, _, _, _, _, model, ..] = *descriptor else { return Ok(()) };
    match ColorModel::new(model) {
        None | Some(ColorModel::RGBSDA) => Ok(()),
        Some(model) => Err(Error::unsupported(format!("the KTX2 file has the unsupported colour model {model:?}"))
            .with_help("convert it to RGB")),
    }
}

/// The keys and values.
struct Metadata<'f>(&'f [u8]);

impl<'f> Metadata<'f> {
    fn parse(bytes: &'f [u8]) -> Result<Self> {
        // The iterator passes over a damaged pair, which may be the swizzle. A pair is a length, a key, 0 and a value.
        let pair_bytes = |(key, value): (&str, &[u8])| (4 + key.len() + 1 + value.len()).next_multiple_of(4);
        let read: usize = KeyValueDataIterator::new(bytes).map(pair_bytes).sum();
        let is_all_read = bytes.iter().skip(read).all(|&byte| byte == 0);
        ensure!(is_all_read, "the KTX2 file's metadata is damaged: it is not a list of keys and values");
        Ok(Self(bytes))
    }

    fn get(&self, wanted: &str) -> Result<Option<&'f [u8]>> {
        let mut values = KeyValueDataIterator::new(self.0).filter(|&(key, _)| key == wanted).map(|(_, value)| value);
        let first = values.next();
        ensure!(values.next().is_none(), "the KTX2 file's metadata is damaged: it has {wanted} twice");
        Ok(first)
    }

    /// The faces of an incomplete cube map are stored as layers, and six of those would pass for a whole one.
    fn check_faces(&self) -> Result<()> {
        match self.get("KTXcubemapIncomplete")? {
            None | Some([ALL_FACES]) => Ok(()),
            Some(_) => Err(Error::unsupported("the KTX2 file is a cube map that lacks faces (KTXcubemapIncomplete)")
                .with_help("write all six faces, or leave out that key to get a 2D array")),
        }
    }

    fn swizzle(&self, format: Format) -> Result<Swizzle> {
        // The specification gives the key no effect on depth formats.
        let Some(value) = self.get("KTXswizzle")?.filter(|_| !format.is_depth()) else { return Ok(Swizzle::IDENTITY) };
        let text = String::from_utf8_lossy(value);
        let text = text.trim_end_matches('\0');
        let Some(swizzle) = Swizzle::parse(text) else {
            bail!("the KTX2 file's KTXswizzle is `{text:.16}`, but must be four of r, g, b, a, 0 and 1")
        };
        if !swizzle.changes(format) {
            return Ok(Swizzle::IDENTITY);
        }
        if format.is_64_bit() {
            return Err(Error::unsupported(format!("the KTX2 file has a KTXswizzle on {}", format.name())));
        }
        Ok(swizzle)
    }
}
