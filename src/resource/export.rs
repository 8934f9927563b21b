//! Saves level 0 of a storage image as a PNG or EXR file, with its slices, faces and layers one below another.

use std::path::Path;

use super::exr_file::write_exr_with;
use super::{Channel, Format, ImageLayout, Numeric, Picture, mipmap, png_file, texel, write_atomically};
use crate::error::Result;

/// Level 0 of an image, with no padding.
pub(crate) struct Level<'a> {
    pub layout: &'a ImageLayout,
    pub bytes: &'a [u8],
}

impl Level<'_> {
    fn size(&self) -> [u32; 2] {
        let [width, height, depth] = self.layout.size(0);
        [width, height * depth * self.layout.planes()]
    }

    /// Floats are clamped to [0, 1] and integers to [0, 255]. sRGB keeps its codes.
    pub fn save_png(&self, path: &Path) -> Result<()> {
        write_atomically(path, |out| png_file::encode_pieces(out, self.size(), self.rgba_pieces(), &[]))
    }

    /// What [`Self::save_png`] writes.
    pub fn picture(&self) -> Picture {
        let [width, height] = self.size();
        Picture::new(width, height, self.rgba_pieces().flatten().collect())
    }

    fn rgba_pieces(&self) -> impl Iterator<Item = Vec<u8>> {
        const PIECE_TEXELS: usize = 4096;
        let format = self.layout.format();
        let channels = format.channels();
        let piece = move |texels: &[u8]| -> Vec<u8> {
            if matches!(format, Format::Rgba8Unorm | Format::Rgba8Srgb | Format::Rgba8Uint) {
                return texels.to_vec();
            }
            texels.chunks(format.texel_bytes()).flat_map(|texel| rgba(&channels, texel, [0, 0, 0, 255], byte)).collect()
        };
        self.bytes.chunks(PIECE_TEXELS * format.texel_bytes()).map(piece)
    }

    /// The numbers that a shader would read, as 32-bit floats.
    pub fn save_exr(&self, path: &Path) -> Result<()> {
        let format = self.layout.format();
        let (channels, size) = (format.channels(), format.texel_bytes());
        let pixel = |at: usize| rgba(&channels, &self.bytes[at * size..][..size], [0.0, 0.0, 0.0, 1.0], float);
        write_exr_with(path, self.size(), &pixel)
    }
}

fn rgba<T>(channels: &[Option<Channel>; 4], texel: &[u8], missing: [T; 4], read: fn(Channel, &[u32]) -> T) -> [T; 4] {
    let words = texel::words_of(texel);
    let mut pixel = missing;
    for (value, channel) in pixel.iter_mut().zip(channels) {
        if let Some(channel) = channel {
            *value = read(*channel, &words);
        }
    }
    pixel
}

fn float(channel: Channel, words: &[u32]) -> f32 {
    texel::read(channel, words) as f32
}

fn byte(channel: Channel, words: &[u32]) -> u8 {
    match channel.numeric {
        Numeric::Srgb => (words[channel.word] >> channel.shift) as u8,
        Numeric::Uint | Numeric::Sint => mipmap::read(channel, words).clamp(0.0, 255.0) as u8,
        Numeric::Unorm | Numeric::Snorm | Numeric::Float | Numeric::SharedExponent => {
            float(channel, words).clamp(0.0, 1.0).mul_add(255.0, 0.5) as u8
        }
    }
}
