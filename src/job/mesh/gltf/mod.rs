//! Reads glTF 2.0 and GLB.
//!
//! The `gltf` crate parses the container and the JSON. Its validation and its readers panic on bad indices and
//! lengths, so we use neither, and check each number where we follow it.

mod accessor;
mod buffers;
mod document;
mod primitive;
mod scene;
mod transform;

use std::path::Path;

use super::Data;
use super::builder::Builder;
use crate::error::{Error, Result, bail, ensure};
use accessor::Accessors;
use buffers::Buffers;
use document::Document;

pub(super) const GLB_MAGIC: &[u8] = b"glTF";
const GLB_HEADER_BYTES: usize = 12;

pub(super) fn read_binary(bytes: &[u8], path: &Path) -> Result<Data> {
    let ([_magic, version, length, ..], _) = bytes.as_chunks() else { bail!("the GLB file ends in its header") };
    let (version, length) = (u32::from_le_bytes(*version), u32::from_le_bytes(*length) as usize);
    if version != 2 {
        return Err(Error::unsupported(format!("GLB version {version} is not supported, only 2")));
    }
    // The crate takes the header from the length without a check.
    ensure!(
        (GLB_HEADER_BYTES..=bytes.len()).contains(&length),
        "the GLB file has {} bytes, but its header says {length}",
        bytes.len()
    );
    let glb = gltf::Glb::from_slice(&bytes[..length])
        .map_err(|cause| Error::invalid(format!("the GLB file is damaged: {cause}")))?;
    read(&glb.json, glb.bin.as_deref(), path)
}

pub(super) fn read(json: &[u8], binary_chunk: Option<&[u8]>, path: &Path) -> Result<Data> {
    let document = Document::parse(json)?;
    let buffers = Buffers::load(&document, binary_chunk, path)?;
    let mut accessors = Accessors::new(&document, &buffers);
    let mut builder = Builder::default();
    scene::for_each_instance(&document, |instance| {
        for (index, primitive) in instance.mesh.primitives.iter().enumerate() {
            primitive::add(primitive, instance, &mut accessors, &mut builder)
                .map_err(|error| error.within(format!("meshes[{}].primitives[{index}]", instance.mesh_index)))?;
        }
        Ok(())
    })?;
    Ok(Data { files: buffers.files.into_iter().collect(), ..builder.finish()? })
}
