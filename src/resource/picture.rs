//! What a fragment shader drew, and its way into a PNG file.

use std::fmt;
use std::io::Write;
use std::path::Path;

use super::{Format, png_file, write_atomically};
use crate::error::{Error, ErrorKind, Result};

/// A rectangle of 8-bit RGBA pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: u32,
    height: u32,
    rgba: Vec<u8>,
}

impl Picture {
    pub(crate) fn new(width: u32, height: u32, rgba: Vec<u8>) -> Self {
        debug_assert_eq!(rgba.len(), 4 * width as usize * height as usize);
        Self { width, height, rgba }
    }

    /// Reads the contents of a PNG file of any colour type. Channels of 16 bits are rounded to 8.
    ///
    /// # Errors
    ///
    /// If the file is no PNG, damaged, or past the limits.
    pub fn decode_png(bytes: &[u8]) -> Result<Self> {
        let png_file::Pixels { format, size: [width, height], words } = png_file::decode(bytes)?;
        let samples: &[u8] = bytemuck::cast_slice(&words);
        let narrow = |&sample: &[u8; 2]| ((u32::from(u16::from_le_bytes(sample)) + 128) / 257) as u8;
        let bytes = match format {
            Format::Rgba16Unorm => samples.as_chunks().0.iter().map(narrow).collect(),
            _ => samples.to_vec(),
        };
        Ok(Self::new(width, height, bytes))
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Four bytes a pixel, row by row from the top left.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// The pixel in column `x` and row `y`, if the picture has one.
    pub fn pixel(&self, x: u32, y: u32) -> Option<[u8; 4]> {
        let inside = x < self.width && y < self.height;
        inside.then(|| self.rgba.as_chunks().0[y as usize * self.width as usize + x as usize])
    }

    /// Writes the picture as a PNG. The same picture always gives the same bytes.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_png(&self, mut out: impl Write) -> Result<()> {
        png_file::encode(&mut out, [self.width, self.height], &self.rgba, &[])
            .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write the PNG: {cause}")).caused_by(cause))
    }

    /// Saves the picture as a PNG file, which appears whole or not at all.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| png_file::encode(out, [self.width, self.height], &self.rgba, &[]))
    }

    /// Saves it with a text chunk.
    pub(crate) fn save_with_text(&self, path: &Path, keyword: &str, text: &str) -> Result<()> {
        write_atomically(path, |out| png_file::encode(out, [self.width, self.height], &self.rgba, &[(keyword, text)]))
    }
}

/// Leaves the pixels out.
impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picture").field("width", &self.width).field("height", &self.height).finish_non_exhaustive()
    }
}
