//! Tells the format of a mesh file from its content.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::{Data, gltf, obj};
use crate::error::{Error, Result};
use crate::limits;
use crate::source::input::InputKind;
use crate::source::lossy_text;

pub(super) fn read(path: &Path) -> Result<Data> {
    let mut data = match open_if_obj(path) {
        Some(lines) => obj::read(lines),
        None => decode(&InputKind::Resource.read_file(path)?, path),
    }?;
    data.files.insert(0, path.to_owned());
    Ok(data)
}

/// An OBJ file is several times as large as its mesh, so it is read by the line if it can be. A pipe or UTF-16 cannot.
fn open_if_obj(path: &Path) -> Option<impl BufRead> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= limits::RESOURCE_BYTES)?;
    let mut reader = BufReader::new(File::open(path).ok()?);
    let start = reader.fill_buf().ok()?;
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let is_obj = matches!(start.first(), Some(b'#' | b'a'..=b'z')) && !start.starts_with(gltf::GLB_MAGIC);
    is_obj.then_some(reader)
}

pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<Data> {
    if bytes.starts_with(gltf::GLB_MAGIC) {
        return gltf::read_binary(bytes, path);
    }
    // Old exporters write names and comments in any code page, and we read neither.
    let text = lossy_text(bytes);
    match text.trim_start().chars().next() {
        None => Err(Error::invalid("the file is empty")),
        Some('{') => gltf::read(text.as_bytes(), None, path),
        Some(_) => obj::read(text.as_bytes()),
    }
}
