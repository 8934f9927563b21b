//! The files that `run` writes.

use std::path::{Path, PathBuf};

use spv2rp::{Listing, Output};

use crate::extension;
use crate::options::Running;
use crate::overwrite::Destination;
use crate::values::named_path;

#[derive(clap::Args)]
pub struct Files {
    /// Draws the lowest output location: 8-bit PNG, or floats if the name ends in .exr
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Writes the final bytes of a buffer or image, by name or SET:BINDING; an image also as .png or .exr
    #[arg(long, value_name = "NAME=FILE", value_parser = named_path)]
    save: Vec<(String, PathBuf)>,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.output.is_none() && self.save.is_empty()
    }

    pub fn wants_picture(&self) -> bool {
        self.output.is_some()
    }

    /// The file, if 8-bit pixels are all that is wanted.
    pub fn only_picture(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| self.save.is_empty() && !extension::is_exr(path))
    }

    pub fn warn_of_names(&self) {
        if let Some(path) = &self.output {
            extension::warn_unless_picture(path);
        }
    }

    pub fn destinations<'a>(&'a self, running: &'a Running, listing: &Listing) -> Vec<Destination<'a>> {
        let mut destinations: Vec<_> = self.output.iter().map(|path| Destination::of_o(path)).collect();
        for (name, path) in &self.save {
            let buffers = running.buffer.iter().map(|(key, _)| key.as_str());
            let updates = buffers.filter(|key| listing.is_same_resource(key, name)).collect();
            destinations.push(Destination { path, option: format!("--save {name}={}", path.display()), updates });
        }
        destinations
    }

    pub fn write(&self, output: &Output) -> spv2rp::Result<()> {
        // A wrong name is found before any file is written.
        for (name, _) in &self.save {
            output.bytes(name)?;
        }
        match &self.output {
            Some(path) if extension::is_exr(path) => output.save_exr(path)?,
            Some(path) => output.picture()?.save(path)?,
            None => {}
        }
        self.save.iter().try_for_each(|(name, path)| save(output, name, path))
    }
}

fn save(output: &Output, name: &str, path: &Path) -> spv2rp::Result<()> {
    if output.is_image(name) && extension::is_picture(path) {
        return if extension::is_exr(path) {
            output.save_image_exr(name, path)
        } else {
            output.save_image_png(name, path)
        };
    }
    extension::warn_unless_raw(path);
    spv2rp::save(path, output.bytes(name)?)
}
