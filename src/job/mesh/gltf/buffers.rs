//! Loads a glTF file's buffers: from its binary chunk, from data URIs, and from files near it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json::Buffer;
use indexmap::IndexSet;
use percent_encoding::percent_decode_str;

use super::document::Document;
use crate::error::{Error, Result, bail, ensure};
use crate::job::mesh::builder::too_large;
use crate::limits;
use crate::source::folder_of;
use crate::source::input::InputKind;

#[derive(Default)]
pub(super) struct Buffers<'g> {
    /// One for each of the document's buffers, and at least as long as it says.
    pub bytes: Vec<Cow<'g, [u8]>>,
    pub files: IndexSet<PathBuf>,
}

impl<'g> Buffers<'g> {
    pub(super) fn load(document: &Document, mut binary_chunk: Option<&'g [u8]>, path: &Path) -> Result<Self> {
        for (index, image) in document.images.iter().enumerate() {
            refuse_remote(image.uri.as_deref().unwrap_or(""))
                .map_err(|error| error.within(format!("images[{index}]")))?;
        }
        let mut buffers = Self::default();
        let mut total = 0;
        for (index, buffer) in document.buffers.iter().enumerate() {
            // Only the first buffer may be the chunk.
            let bytes = buffers.read(buffer, binary_chunk.take(), folder_of(path));
            let bytes = bytes.map_err(|error| error.within(format!("buffers[{index}]")))?;
            total += bytes.len() as u64;
            if total > limits::RESOURCE_BYTES {
                return Err(too_large("the mesh's buffers"));
            }
            buffers.bytes.push(bytes);
        }
        Ok(buffers)
    }

    fn read(&mut self, buffer: &Buffer, binary_chunk: Option<&'g [u8]>, folder: &Path) -> Result<Cow<'g, [u8]>> {
        let bytes: Cow<[u8]> = match (buffer.uri.as_deref(), binary_chunk) {
            (Some(uri), _) if has_scheme(uri, "data") => decode_data(uri)?.into(),
            (Some(uri), _) => self.read_file(folder.join(relative_path(uri)?))?.into(),
            (None, Some(chunk)) => chunk.into(),
            (None, None) => bail!("the buffer has no `uri`, and no binary chunk is its own"),
        };
        let (length, stated) = (bytes.len() as u64, buffer.byte_length.0);
        ensure!(length >= stated, "the buffer has {length} bytes, but its `byteLength` is {stated}");
        Ok(bytes)
    }

    fn read_file(&mut self, path: PathBuf) -> Result<Vec<u8>> {
        let metadata = path.metadata().map_err(|cause| Error::io("read", &path, cause))?;
        // A pipe or a terminal would keep us waiting.
        ensure!(metadata.is_file(), "{} is not a regular file", path.display());
        let bytes = InputKind::Resource.read_file(&path)?;
        self.files.insert(path);
        Ok(bytes)
    }
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let Some((head, data)) = uri.split_once(',') else { bail!("the data URI has no comma") };
    let data: Cow<[u8]> = percent_decode_str(data).into();
    if !head.ends_with(";base64") {
        return Ok(data.into_owned());
    }
    let unpadded = data.strip_suffix(b"==").or(data.strip_suffix(b"=")).unwrap_or(&data);
    STANDARD_NO_PAD.decode(unpadded).map_err(|cause| Error::invalid(format!("the data URI is not base64: {cause}")))
}

fn relative_path(uri: &str) -> Result<PathBuf> {
    refuse_remote(uri)?;
    let Ok(path) = percent_decode_str(uri).decode_utf8() else { bail!("the URI `{uri:.200}` is not UTF-8") };
    // On Windows, an absolute path may name another machine.
    if scheme(&path).is_some() || path.starts_with(['/', '\\']) {
        return Err(Error::unsupported(format!("the URI `{uri:.200}` is not a relative path")));
    }
    Ok(PathBuf::from(&*path))
}

fn refuse_remote(uri: &str) -> Result<()> {
    // A scheme of one letter is a drive.
    let has_other_scheme = scheme(uri).is_some_and(|scheme| scheme.len() > 1);
    if uri.starts_with("//") || has_other_scheme && !has_scheme(uri, "data") && !has_scheme(uri, "file") {
        return Err(Error::unsupported(format!("the URI `{uri:.200}` is not local, and spv2rp fetches nothing"))
            .with_help("put the file beside the mesh, and name it by a relative path"));
    }
    Ok(())
}

fn has_scheme(uri: &str, name: &str) -> bool {
    scheme(uri).is_some_and(|scheme| scheme.eq_ignore_ascii_case(name))
}

fn scheme(uri: &str) -> Option<&str> {
    let (scheme, _) = uri.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    is_scheme.then_some(scheme)
}
