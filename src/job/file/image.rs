//! Reads the image files that jobs name.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use crate::error::{Error, Result};
use crate::limits;
use crate::resource::{Image, ImageReader};
use crate::source::input::InputKind;

impl Image {
    /// Reads a KTX2, PNG, JPEG, OpenEXR or `.npy` file, as [`Image::decode`] does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let image = match path.metadata() {
            Ok(metadata) if metadata.is_file() && metadata.len() <= limits::RESOURCE_BYTES => {
                let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
                Self::read(&mut ImageReader { source: &mut BufReader::new(file), len: metadata.len() })
            }
            // A pipe can only be read whole.
            _ => Self::decode(&InputKind::Resource.read_file(path)?),
        };
        image.map_err(|error| error.in_file(path))
    }
}
