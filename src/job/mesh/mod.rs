//! Triangle meshes from OBJ and glTF files.
//!
//! `file` tells the format. `obj` and `gltf` each fill a `builder`, which holds the limits and keeps the attributes in
//! step. `names` says which attribute a shader's input means.

mod attribute;
#[cfg(feature = "mesh")]
mod builder;
#[cfg(feature = "mesh")]
mod file;
#[cfg(feature = "mesh")]
mod gltf;
mod names;
#[cfg(feature = "mesh")]
mod obj;
#[cfg(all(test, feature = "mesh"))]
mod tests;
#[cfg(feature = "mesh")]
mod vector;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use attribute::Attribute;

#[cfg(not(feature = "mesh"))]
mod file {
    pub(super) fn read(_: &std::path::Path) -> crate::error::Result<super::Data> {
        Err(crate::resource::needs_feature("reading a mesh", "mesh"))
    }
}

/// Triangles, and the attributes of their vertices. Clones share their data.
///
/// ```no_run
/// let mesh = spv2rp::Mesh::load("teapot.obj")?;
/// println!("{} triangles", mesh.triangles());
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone)]
pub struct Mesh(Arc<Data>);

#[derive(Default)]
struct Data {
    vertices: u32,
    /// Three for each triangle, all less than `vertices`.
    indices: Vec<u32>,
    /// By [`Attribute`]. Each is empty, or has the components of every vertex.
    columns: [Vec<u32>; Attribute::ALL.len()],
    files: Vec<PathBuf>,
}

/// One attribute of all the vertices.
pub(crate) struct MeshAttribute<'m> {
    pub components: u32,
    pub is_integer: bool,
    /// Integers or the bits of floats, with no padding.
    pub words: &'m [u32],
}

impl Mesh {
    /// Reads an OBJ, glTF or GLB file, which is known by its content, and joins all its triangles.
    ///
    /// The transforms of a glTF scene are applied, and missing normals are made. This needs the feature `mesh`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let data = crate::float_mode::standard(|| file::read(path)).map_err(|error| error.in_file(path))?;
        Ok(Self(Arc::new(data)))
    }

    /// The number of vertices.
    pub fn vertices(&self) -> u32 {
        self.0.vertices
    }

    /// The number of triangles, which is at least 1.
    pub fn triangles(&self) -> u32 {
        (self.0.indices.len() / 3) as u32
    }

    /// The file itself, and then each buffer file that was read.
    pub fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// A triangle list, all in range.
    pub(crate) fn indices(&self) -> &[u32] {
        &self.0.indices
    }

    /// Every mesh has `position` and `normal`.
    pub(crate) fn attribute(&self, name: &str) -> Option<MeshAttribute<'_>> {
        let attribute = self.attributes().find(|attribute| attribute.name() == name)?;
        Some(MeshAttribute {
            components: attribute.components() as u32,
            is_integer: attribute == Attribute::Joints,
            words: &self.0.columns[attribute as usize],
        })
    }

    pub(crate) fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes().map(|attribute| attribute.name())
    }

    fn attributes(&self) -> impl Iterator<Item = Attribute> {
        Attribute::ALL.into_iter().filter(|&attribute| !self.0.columns[attribute as usize].is_empty())
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh")
            .field("vertices", &self.vertices())
            .field("triangles", &self.triangles())
            .field("attributes", &self.attribute_names().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

/// The attribute that a shader's input of this name means, such as "normal" for `aNormal`; None if it is no usual name.
pub(crate) fn attribute_for(input_name: &str) -> Option<&'static str> {
    names::meaning(input_name).map(Attribute::name)
}
