//! Gives each corner of an OBJ file its attributes.

use super::{ABSENT, Corner, Obj};
use crate::error::Result;
use crate::job::mesh::Data;
use crate::job::mesh::attribute::Attribute;
use crate::job::mesh::builder::Builder;
use crate::job::mesh::vector::{Vector, add, area_normal, unit};

pub(super) fn build(obj: Obj) -> Result<Data> {
    let sums = normal_sums(&obj);
    let Obj { positions, colors, uvs, normals, vertices, indices, .. } = obj;
    // This frees the hash table before the columns take their memory.
    let corners: Vec<Corner> = vertices.into_iter().collect();

    let mut builder = Builder::default();
    builder.start_part(corners.len())?;
    builder.add_triangles(indices)?;
    fill(&mut builder, Attribute::Position, &corners, |corner| Some(positions[corner.position as usize]))?;
    fill(&mut builder, Attribute::Normal, &corners, |corner| match corner.normal {
        ABSENT => Some(unit(sums[corner.position as usize]).map(|number| number as f32)),
        normal => Some(normals[normal as usize]),
    })?;
    fill(&mut builder, Attribute::Uv, &corners, |corner| uvs.get(corner.uv as usize).copied())?;
    fill(&mut builder, Attribute::Color, &corners, |corner| colors.get(corner.position as usize).copied())?;
    builder.finish()
}

/// Leaves the attribute out if no corner has a value.
fn fill<const N: usize>(
    builder: &mut Builder,
    attribute: Attribute,
    corners: &[Corner],
    value_of: impl Fn(&Corner) -> Option<[f32; N]>,
) -> Result<()> {
    if corners.iter().any(|corner| value_of(corner).is_some()) {
        for (words, corner) in builder.column(attribute)?.as_chunks_mut().0.iter_mut().zip(corners) {
            if let Some(value) = value_of(corner) {
                *words = value.map(f32::to_bits);
            }
        }
    }
    Ok(())
}

/// The normals of the triangles around each `v`, weighted by area. By vertex, a texture's seams would show as edges.
fn normal_sums(obj: &Obj) -> Vec<Vector> {
    if obj.vertices.iter().all(|corner| corner.normal != ABSENT) {
        return Vec::new();
    }
    let mut sums = vec![[0.0; 3]; obj.positions.len()];
    for triangle in obj.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|vertex| obj.vertices[vertex as usize]);
        let [a, b, c] = corners.map(|corner| obj.point(corner));
        let normal = area_normal(a, b, c);
        for corner in corners {
            let sum = &mut sums[corner.position as usize];
            *sum = add(*sum, normal);
        }
    }
    sums
}
