//! Reads KTX2 files.
//!
//! Only the header and the level index matter, since the Vulkan format says all that the data format descriptor
//! would. So `ktx2::Reader`, which parses descriptors too, is not used.

use ktx2::{Header, LevelIndex};

use super::{Format, Image, ImageLayout, Shape};
use crate::error::{Error, Result, bail};

pub(super) fn decode(file: &[u8]) -> Result<Image> {
    let cut_off = |part: &str| Error::invalid(format!("the KTX2 file is cut off in {part}"));
    let (header, rest) = file.split_first_chunk().ok_or_else(|| cut_off("its header"))?;
    let header =
        Header::from_bytes(header).map_err(|cause| Error::invalid(format!("the KTX2 header is damaged: {cause}")))?;
    let (format, shape, layers) = (format_of(&header)?, shape_of(&header)?, header.layer_count.max(1));
    let layout = ImageLayout::new(format, shape, layers, header.level_count.max(1))?;

    let index = rest.as_chunks().0.get(..layout.levels as usize).ok_or_else(|| cut_off("its index of levels"))?;
    let bytes_of = |entry: LevelIndex| {
        file.get(usize::try_from(entry.byte_offset).ok()?..)?.get(..usize::try_from(entry.byte_length).ok()?)
    };
    let levels = index
        .iter()
        .enumerate()
        .map(|(level, entry)| bytes_of(LevelIndex::from_bytes(entry)).ok_or_else(|| cut_off(&format!("level {level}"))))
        .collect::<Result<Vec<_>>>()?;
    Image::from_levels(format, shape, layers, &levels)
}

fn format_of(header: &Header) -> Result<Format> {
    let refuse = |what: String| {
        Error::unsupported(format!("the KTX2 file {what}"))
            .with_help("write it in an uncompressed format, such as R8G8B8A8_UNORM, without supercompression")
    };
    if let Some(scheme) = header.supercompression_scheme {
        return Err(refuse(format!("is supercompressed ({scheme:?})")));
    }
    let vulkan = header.format.ok_or_else(|| refuse("is compressed with Basis, or has no Vulkan format".into()))?;
    Format::from_vulkan(vulkan).ok_or_else(|| match format!("{vulkan:?}") {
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
