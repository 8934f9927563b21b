//! A result's outputs, images and buffers as pictures and files.

pub(super) mod save;

use std::path::Path;

use super::Output;
use super::table::Column;
use crate::error::{Error, Result, ensure};
use crate::float_mode;
use crate::job::extent::Extent;
use crate::resource::{Level, Picture};

impl Output {
    /// Whether the key names a storage image or texel buffer that the shader can write.
    pub fn is_image(&self, key: &str) -> bool {
        self.level(key).is_ok()
    }

    fn level(&self, key: &str) -> Result<Level<'_>> {
        let (_, contents) = self.resource(key)?;
        let layout =
            contents.layout.as_ref().ok_or_else(|| Error::invalid(format!("`{key}` is a buffer, not an image")))?;
        Ok(Level { layout, bytes: contents.bytes() })
    }

    /// Writes a storage image as an 8-bit RGBA PNG, with its slices, faces and layers one below another.
    ///
    /// Floats are clamped to [0, 1] and integers to [0, 255]. Channels that it lacks are 0, and opaque for alpha.
    pub fn save_image_png(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        float_mode::standard(|| self.level(key)?.save_png(path.as_ref()))
    }

    /// As [`Output::save_image_png`], but as an OpenEXR file of 32-bit floats that are not clamped.
    pub fn save_image_exr(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        float_mode::standard(|| self.level(key)?.save_exr(path.as_ref()))
    }

    /// The key of the output at the lowest location, which is the one that makes a fragment shader's picture.
    ///
    /// If that went to a target, it is the name of the image.
    ///
    /// # Errors
    ///
    /// If the shader has no output at a location.
    pub fn lowest_location(&self) -> Result<&str> {
        if let Some(target) = &self.target {
            return Ok(target);
        }
        ensure!(!matches!(self.extent, Extent::Workgroups { .. }), "a compute shader makes no picture");
        let located = self.keys().filter_map(|key| Some((key.strip_prefix("location:")?.parse::<u32>().ok()?, key)));
        let lowest = located.min().map(|(_, key)| key);
        lowest.ok_or_else(|| Error::invalid("the shader has no output at a location, so it makes no picture"))
    }

    fn drawn(&self) -> Result<&Column> {
        ensure!(matches!(self.extent, Extent::Pixels { .. }), "only a fragment shader makes a picture");
        self.table.column(self.lowest_location()?)
    }

    /// The picture that [`crate::Shader::draw`] or [`crate::Sequence::picture`] would give.
    pub fn picture(&self) -> Result<Picture> {
        match (&self.target, &self.pixels) {
            (Some(target), _) => float_mode::standard(|| Ok(self.level(target)?.picture())),
            (None, Some(pixels)) => Ok(pixels.clone()),
            (None, None) => Ok(self.picture_of(self.drawn()?)),
        }
    }

    /// Writes the lowest output location as an OpenEXR file of 32-bit floats.
    pub fn save_exr(&self, path: impl AsRef<Path>) -> Result<()> {
        match &self.target {
            Some(target) => self.save_image_exr(target, path),
            None => self.save_exr_of(self.drawn()?, path.as_ref()),
        }
    }

    fn picture_of(&self, column: &Column) -> Picture {
        let [width, height] = self.extent.picture_size();
        // In doubles the product is exact, so this is the kernel's fused one without a call of `fmaf`.
        let byte = |channel: f32| (f64::from(channel.clamp(0.0, 1.0)) * 255.0 + 0.5) as f32 as u8;
        float_mode::standard(|| Picture::new(width, height, self.table.colours(column).map(byte).collect()))
    }

    fn save_exr_of(&self, column: &Column, path: &Path) -> Result<()> {
        let [width, height] = self.extent.picture_size();
        let colours: Vec<f32> = float_mode::standard(|| self.table.colours(column).collect());
        crate::resource::write_exr(path, width, height, &colours)
    }
}
