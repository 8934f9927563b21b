//! Reads the levels of a KTX2 file that has blocks, Zstandard supercompression or both.

use std::io::Read;
use std::ops::Range;

use ktx2::Header;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{DEFAULT_MAX_WINDOW_SIZE, StreamingDecoder};

use super::blocks::BlockFormat;
use crate::error::{Error, Result, ensure};
use crate::resource::image::append_texels;
use crate::resource::{Format, Image, ImageLayout, ImageReader};

pub(super) fn decoded_format(vulkan: ktx2::Format) -> Result<Option<Format>> {
    Ok(BlockFormat::from_vulkan(vulkan).map(|blocks| blocks.decoded))
}

/// `layout` is that of the decoded image, and so bounds what a level may inflate to.
pub(super) fn read_levels(
    header: &Header,
    layout: ImageLayout,
    file: &mut ImageReader,
    levels: &[Range<u64>],
) -> Result<Image> {
    let blocks = header.format.and_then(BlockFormat::from_vulkan);
    let mut words = layout.empty_words();
    for (level, range) in (0..).zip(levels) {
        let [width, height, depth] = layout.size(level).map(|side| side as usize);
        let slice_bytes = match blocks {
            Some(blocks) => blocks.slice_bytes([width, height]),
            None => width * height * layout.format.texel_bytes(),
        };
        let needed = slice_bytes * depth * layout.planes as usize;
        let mut bytes = file.read(range.clone())?;
        if header.supercompression_scheme.is_some() {
            bytes = inflate(&bytes, needed, level)?;
        }
        let found = bytes.len();
        ensure!(found == needed, "the KTX2 file is damaged: level {level} takes {needed} bytes, not {found}");
        for slice in bytes.chunks(slice_bytes) {
            match blocks {
                Some(blocks) => blocks.decode_slice(slice, [width, height], &mut words),
                None => append_texels(&mut words, slice, layout.format.texel_bytes()),
            }
        }
    }
    Ok(Image::from_words(layout, words))
}

fn inflate(mut frames: &[u8], most: usize, level: u32) -> Result<Vec<u8>> {
    let damaged = |cause: String| Error::invalid(format!("the Zstandard data of level {level} is damaged: {cause}"));
    let mut bytes = Vec::new();
    while !frames.is_empty() {
        // A frame's window may be all of its contents.
        let window = DEFAULT_MAX_WINDOW_SIZE.max(most as u64);
        let mut frame = match StreamingDecoder::new_with_max_window_size(&mut frames, window) {
            Ok(frame) => frame,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                frames = frames.get(length as usize..).ok_or_else(|| damaged("a frame is cut off".into()))?;
                continue;
            }
            Err(cause) => return Err(damaged(cause.to_string())),
        };
        let room = (most - bytes.len()) as u64;
        frame.by_ref().take(room + 1).read_to_end(&mut bytes).map_err(|cause| damaged(cause.to_string()))?;
        if bytes.len() > most {
            return Err(Error::limit(format!("level {level} inflates past the {most} bytes that its size allows")));
        }
        let stated = frame.decoder.get_checksum_from_data();
        if stated.is_some() && stated != frame.decoder.get_calculated_checksum() {
            return Err(damaged("its checksum is wrong".into()));
        }
    }
    Ok(bytes)
}
