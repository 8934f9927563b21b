//! Adds one glTF primitive to a mesh.

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::{Invalid, Valid};

use super::accessor::{Accessors, Elements, Wanted};
use super::scene::Instance;
use super::transform::Transform;
use crate::error::{Error, Result, bail, ensure};
use crate::job::mesh::attribute::Attribute;
use crate::job::mesh::builder::{Builder, within_limit};
use crate::job::mesh::vector::{Vector, area_normal, from_words, to_words, unit};

/// What a primitive or a morph target counts against the limit, even if nothing of it is read.
const OVERHEAD_NUMBERS: u64 = 16;

pub(super) fn add(
    primitive: &Primitive,
    instance: &Instance,
    accessors: &mut Accessors,
    builder: &mut Builder,
) -> Result<()> {
    accessors.spend(OVERHEAD_NUMBERS * (1 + primitive.targets.as_ref().map_or(0, Vec::len) as u64))?;
    // The specification says to skip a primitive with no positions.
    let Some(positions) = read(Attribute::Position, primitive, instance, accessors)? else { return Ok(()) };
    let count = positions.len();
    let mut corners = triangle_list(primitive, count, accessors)?;
    if instance.transform.mirrors() {
        for [_, b, c] in corners.as_chunks_mut().0 {
            std::mem::swap(b, c);
        }
    }

    // For flat normals, each corner becomes a vertex of its own.
    let is_flat = !primitive.attributes.contains_key(&Valid(Semantic::Normals));
    let vertices = if is_flat { corners.len() } else { count };
    let source_of = |vertex: usize| if is_flat { corners[vertex] as usize } else { vertex };
    builder.start_part(vertices)?;

    copy(&positions, source_of, Attribute::Position, builder)?;
    if is_flat {
        let normals = builder.column(Attribute::Normal)?.as_chunks_mut::<3>().0;
        for (normals, triangle) in normals.chunks_mut(3).zip(corners.as_chunks::<3>().0) {
            let [a, b, c] = triangle.map(|corner| from_words(positions.get(corner as usize)));
            normals.fill(to_words(unit(area_normal(a, b, c))));
        }
    }
    drop(positions);

    for attribute in Attribute::ALL {
        // Tangents belong to the file's normals, so the specification says to ignore them where it has none.
        if attribute == Attribute::Position || is_flat && attribute == Attribute::Tangent {
            continue;
        }
        if let Some(elements) = read(attribute, primitive, instance, accessors)? {
            let length = elements.len();
            ensure!(length == count, "{} has {length} elements, but POSITION has {count}", semantic(attribute).1);
            copy(&elements, source_of, attribute, builder)?;
        }
    }
    if is_flat {
        corners.clear();
        corners.extend(0..vertices as u32);
    }
    builder.add_triangles(corners)
}

fn copy(from: &Elements, source_of: impl Fn(usize) -> usize, attribute: Attribute, to: &mut Builder) -> Result<()> {
    for (vertex, words) in to.column(attribute)?.chunks_mut(attribute.components()).enumerate() {
        // A colour of three components keeps the neutral alpha.
        words[..from.components].copy_from_slice(from.get(source_of(vertex)));
    }
    Ok(())
}

fn triangle_list(primitive: &Primitive, vertices: usize, accessors: &mut Accessors) -> Result<Vec<u32>> {
    let indices = match primitive.indices {
        Some(index) => accessors.read(index, "indices", 1..=1, Wanted::Integers)?.words,
        None => (0..vertices as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
        bail!("the index {index} is past the {vertices} vertices");
    }
    let refused = |mode| Error::unsupported(format!("the mode {mode} is not supported, only triangles"));
    let corners_of: fn(usize) -> [usize; 3] = match primitive.mode {
        Valid(Mode::Triangles) => {
            ensure!(indices.len().is_multiple_of(3), "{} corners do not make whole triangles", indices.len());
            return Ok(indices);
        }
        Valid(Mode::TriangleStrip) => |at| [at, at + 1 + at % 2, at + 2 - at % 2],
        Valid(Mode::TriangleFan) => |at| [at + 1, at + 2, 0],
        Valid(Mode::Points) => return Err(refused("POINTS")),
        Valid(Mode::Lines) => return Err(refused("LINES")),
        Valid(Mode::LineLoop) => return Err(refused("LINE_LOOP")),
        Valid(Mode::LineStrip) => return Err(refused("LINE_STRIP")),
        Invalid => bail!("unknown `mode`"),
    };
    ensure!(indices.len() >= 3, "{} corners do not make a triangle", indices.len());
    let triangles = within_limit(indices.len() - 2, "triangles")? as usize;
    Ok((0..triangles).flat_map(corners_of).map(|at| indices[at]).collect())
}

fn semantic(attribute: Attribute) -> (Semantic, &'static str) {
    match attribute {
        Attribute::Position => (Semantic::Positions, "POSITION"),
        Attribute::Normal => (Semantic::Normals, "NORMAL"),
        Attribute::Uv => (Semantic::TexCoords(0), "TEXCOORD_0"),
        Attribute::Uv1 => (Semantic::TexCoords(1), "TEXCOORD_1"),
        Attribute::Color => (Semantic::Colors(0), "COLOR_0"),
        Attribute::Tangent => (Semantic::Tangents, "TANGENT"),
        Attribute::Joints => (Semantic::Joints(0), "JOINTS_0"),
        Attribute::Weights => (Semantic::Weights(0), "WEIGHTS_0"),
    }
}

/// Gives an attribute as the scene shows it: morphed, and then transformed.
fn read(
    attribute: Attribute,
    primitive: &Primitive,
    instance: &Instance,
    accessors: &mut Accessors,
) -> Result<Option<Elements>> {
    let (semantic, role) = semantic(attribute);
    let Some(&index) = primitive.attributes.get(&Valid(semantic)) else { return Ok(None) };
    let fewest = if attribute == Attribute::Color { 3 } else { attribute.components() };
    let wanted = if attribute == Attribute::Joints { Wanted::Integers } else { Wanted::Floats };
    let mut elements = accessors.read(index, role, fewest..=attribute.components(), wanted)?;

    morph(&mut elements, attribute, primitive, instance.weights, accessors)?;
    // With no transform, the file's bits stay as they are.
    if instance.transform != Transform::IDENTITY {
        place(&mut elements, attribute, &instance.transform);
    }
    if attribute != Attribute::Joints
        && let Some(at) = elements.words.iter().position(|&word| !f32::from_bits(word).is_finite())
    {
        bail!("{role} is not finite at vertex {}", at / elements.components);
    }
    Ok(Some(elements))
}

fn morph(
    elements: &mut Elements,
    attribute: Attribute,
    primitive: &Primitive,
    weights: &[f32],
    accessors: &mut Accessors,
) -> Result<()> {
    for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
        let index = match attribute {
            Attribute::Position => target.positions,
            Attribute::Normal => target.normals,
            Attribute::Tangent => target.tangents,
            Attribute::Uv | Attribute::Uv1 | Attribute::Color | Attribute::Joints | Attribute::Weights => None,
        };
        let Some(index) = index.filter(|_| weight != 0.0) else { continue };
        let moves = accessors.read(index, "a morph target", 3..=3, Wanted::Floats)?;
        ensure!(moves.len() == elements.len(), "a morph target has {} elements, not {}", moves.len(), elements.len());
        for (words, moves) in elements.words.chunks_mut(elements.components).zip(moves.words.chunks(3)) {
            for (word, &by) in words.iter_mut().zip(moves) {
                *word = (f32::from_bits(*word) + weight * f32::from_bits(by)).to_bits();
            }
        }
    }
    Ok(())
}

fn place(elements: &mut Elements, attribute: Attribute, transform: &Transform) {
    let apply: fn(&Transform, Vector) -> Vector = match attribute {
        Attribute::Position => Transform::point,
        Attribute::Normal => Transform::normal,
        Attribute::Tangent => Transform::tangent,
        Attribute::Uv | Attribute::Uv1 | Attribute::Color | Attribute::Joints | Attribute::Weights => return,
    };
    let flips_handedness = attribute == Attribute::Tangent && transform.mirrors();
    for words in elements.words.chunks_mut(elements.components) {
        let placed = to_words(apply(transform, from_words(words)));
        words[..3].copy_from_slice(&placed);
        if flips_handedness {
            words[3] = (-f32::from_bits(words[3])).to_bits();
        }
    }
}
