//! Reads JPEG files.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Format, Image, ImageLayout, ImageReader, Shape, png_file};
use crate::error::{Error, Result};

pub(super) fn decode(file: &mut ImageReader) -> Result<Image> {
    file.source.rewind()?;
    let options = DecoderOptions::default()
        // Each CPU would get SIMD code of its own, and the texels must be the same on all.
        .set_use_unsafe(false)
        // Otherwise the rest of a damaged picture is grey.
        .set_strict_mode(true)
        // `ImageLayout` has the limits.
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(&mut *file.source, options);
    decoder.decode_headers().map_err(refusal)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let layout = ImageLayout::new(Format::Rgba8Unorm, Shape::D2([width as u32, height as u32]), 1, 1)?;

    let mut words = vec![0u32; width * height];
    let bytes = bytemuck::cast_slice_mut(&mut words);
    decoder.decode_into(&mut bytes[..3 * width * height]).map_err(refusal)?;
    png_file::to_rgba::<1>(bytes, 3);
    Ok(Image::from_words(layout, words))
}

fn refusal(cause: DecodeErrors) -> Error {
    match cause {
        DecodeErrors::Unsupported(scheme) => Error::unsupported(format!("the JPEG file is unsupported: {scheme:?}")),
        DecodeErrors::IoErrors(_) | DecodeErrors::ExhaustedData => Error::invalid("the JPEG file is cut off"),
        _ => Error::invalid(format!("the JPEG file is damaged or unsupported: {}", cause.to_string().trim())),
    }
}
