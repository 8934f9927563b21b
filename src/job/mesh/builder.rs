//! Joins the parts of a mesh, within the limits.

use super::Data;
use super::attribute::Attribute;
use crate::error::{Error, Result, ensure};
use crate::limits;

#[derive(Default)]
pub(super) struct Builder {
    /// A column may stop short of the last vertex, until it is padded.
    data: Data,
    /// The first vertex of the latest part.
    part_start: u32,
}

impl Builder {
    /// Starts a part with this many vertices of its own.
    pub(super) fn start_part(&mut self, vertices: usize) -> Result<()> {
        self.part_start = self.data.vertices;
        self.data.vertices = within_limit(self.part_start as usize + vertices, "vertices")?;
        self.check_bytes(None)
    }

    /// The corners count from the start of the part, and must lie in it.
    pub(super) fn add_triangles(&mut self, mut corners: Vec<u32>) -> Result<()> {
        within_limit((self.data.indices.len() + corners.len()) / 3, "triangles")?;
        for corner in &mut corners {
            *corner += self.part_start;
        }
        if self.data.indices.is_empty() {
            self.data.indices = corners;
        } else {
            self.data.indices.append(&mut corners);
        }
        Ok(())
    }

    /// Gives the part's words of an attribute, to be written over. They start as its neutral value.
    pub(super) fn column(&mut self, attribute: Attribute) -> Result<&mut [u32]> {
        self.check_bytes(Some(attribute))?;
        let column = &mut self.data.columns[attribute as usize];
        pad(column, attribute, self.data.vertices);
        Ok(&mut column[self.part_start as usize * attribute.components()..])
    }

    pub(super) fn finish(mut self) -> Result<Data> {
        ensure!(!self.data.indices.is_empty(), "the mesh has no triangles");
        for (attribute, column) in Attribute::ALL.into_iter().zip(&mut self.data.columns) {
            if !column.is_empty() {
                pad(column, attribute, self.data.vertices);
                column.shrink_to_fit();
            }
        }
        self.data.indices.shrink_to_fit();
        Ok(self.data)
    }

    fn check_bytes(&self, added: Option<Attribute>) -> Result<()> {
        let is_used = |&it: &Attribute| added == Some(it) || !self.data.columns[it as usize].is_empty();
        let words: usize = Attribute::ALL.into_iter().filter(is_used).map(Attribute::components).sum();
        if 4 * words as u64 * u64::from(self.data.vertices) > limits::RESOURCE_BYTES {
            return Err(too_large("the mesh's vertices"));
        }
        Ok(())
    }
}

fn pad(column: &mut Vec<u32>, attribute: Attribute, vertices: u32) {
    let missing = vertices as usize - column.len() / attribute.components();
    column.reserve(missing * attribute.components());
    for _ in 0..missing {
        column.extend_from_slice(attribute.neutral());
    }
}

/// Checks a number of vertices, triangles or the like.
pub(super) fn within_limit(count: impl TryInto<u32>, what: &str) -> Result<u32> {
    let count = count.try_into().ok().filter(|&count| count <= limits::MESH_ELEMENTS);
    count.ok_or_else(|| Error::limit(format!("the mesh has more than the limit of {} {what}", limits::MESH_ELEMENTS)))
}

pub(super) fn too_large(what: &str) -> Error {
    Error::limit(format!("{what} are larger than the limit of {} MiB", limits::RESOURCE_BYTES >> 20))
}
