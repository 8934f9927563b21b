//! The files that `run` writes.

use std::path::{Path, PathBuf};

use spv2rp::script::Outcome;
use spv2rp::{Error, ErrorKind, Listing, Output};

use crate::extension;
use crate::options::Running;
use crate::overwrite::Destination;
use crate::values::named_path;

#[derive(clap::Args)]
pub struct Files {
    /// Writes the lowest output location as .png (8 bits), .exr, .ktx2 or .npy
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Writes an output, image or buffer, by name, location:N or SET:BINDING, as .png, .exr, .ktx2, .npy or raw bytes
    #[arg(long, value_name = "NAME=FILE", value_parser = named_path)]
    save: Vec<(String, PathBuf)>,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.output.is_none() && self.save.is_empty()
    }

    /// Whether an output is written, and not only buffers and images.
    pub fn wants_picture(&self, listing: Option<&Listing>) -> bool {
        let is_resource = |name: &str| listing.is_some_and(|it| it.is_same_resource(name, name));
        self.output.is_some() || self.save.iter().any(|(name, _)| !is_resource(name))
    }

    /// The file, if 8-bit pixels are all that is wanted.
    pub fn only_picture(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| self.save.is_empty() && extension::gets_png(path))
    }

    pub fn warn_of_names(&self) {
        if let Some(path) = &self.output {
            extension::warn_unless_picture(path);
        }
    }

    pub fn destinations<'a>(&'a self, running: &'a Running, listings: &[&Listing]) -> Vec<Destination<'a>> {
        let mut destinations: Vec<_> = self.output.iter().map(|path| Destination::of("-o", path)).collect();
        for (name, path) in &self.save {
            let buffers = running.data.buffer.iter().map(|(key, _)| key.as_str());
            let updates =
                buffers.filter(|key| key == name || listings.iter().any(|it| it.is_same_resource(key, name))).collect();
            destinations.push(Destination { path, option: format!("--save {name}={}", path.display()), updates });
        }
        destinations
    }

    pub fn write(&self, output: &Output) -> spv2rp::Result<()> {
        // A wrong name or format is found before any file is written.
        for (name, path) in self.save.iter().filter(|(name, path)| !is_misnamed_buffer(output, name, path)) {
            output.check_save(name, path)?;
        }
        if let Some(path) = &self.output {
            save_lowest(output, path)?;
        }
        self.save.iter().try_for_each(|(name, path)| save(output, name, path))
    }

    /// `-o` is the last framebuffer, and `--save` any of the script's buffers.
    pub fn write_script(&self, outcome: &Outcome) -> spv2rp::Result<()> {
        self.save.iter().try_for_each(|(name, path)| outcome.check_save(name, path))?;
        if let Some(path) = &self.output {
            let no_draw = || {
                Error::new(ErrorKind::Invalid, "the script draws nothing, so `-o` has no picture to write")
                    .with_help("`--save NAME=FILE` writes a buffer or an image")
            };
            let name = outcome.framebuffer().ok_or_else(no_draw)?;
            extension::warn_unless_picture(path);
            if extension::gets_png(path) { outcome.picture(name)?.save(path) } else { outcome.save(name, path) }?;
        }
        for (name, path) in &self.save {
            if !extension::is_converted(path) {
                extension::warn_unless_raw(path);
            }
            outcome.save(name, path)?;
        }
        Ok(())
    }
}

/// What `-o` writes.
pub fn save_lowest(output: &Output, path: &Path) -> spv2rp::Result<()> {
    if extension::gets_png(path) { output.picture()?.save(path) } else { output.save(output.lowest_location()?, path) }
}

/// A buffer may hold a picture's file that the shader made, so it gets its raw bytes and a warning.
fn is_misnamed_buffer(output: &Output, name: &str, path: &Path) -> bool {
    extension::is_picture(path) && output.bytes(name).is_ok() && !output.is_image(name)
}

fn save(output: &Output, name: &str, path: &Path) -> spv2rp::Result<()> {
    if is_misnamed_buffer(output, name, path) {
        extension::warn_unless_raw(path);
        return spv2rp::save(path, output.bytes(name)?);
    }
    if !extension::is_converted(path) {
        extension::warn_unless_raw(path);
    }
    output.save(name, path)
}
