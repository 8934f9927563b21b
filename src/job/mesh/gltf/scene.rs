//! Finds the meshes that a glTF scene shows, and where.

use gltf::json::{Index, Mesh, Node};

use super::document::{Document, item};
use super::transform::Transform;
use crate::error::{Error, Result};

/// One use of a mesh.
pub(super) struct Instance<'d> {
    pub mesh: &'d Mesh,
    pub mesh_index: usize,
    pub transform: Transform,
    /// Those of the morph targets.
    pub weights: &'d [f32],
}

/// Goes through the default scene or else the first, parents before children. With no scene, it takes each mesh once.
pub(super) fn for_each_instance(document: &Document, mut visit: impl FnMut(&Instance) -> Result<()>) -> Result<()> {
    if document.scene.is_none() && document.scenes.is_empty() {
        return document.meshes.iter().enumerate().try_for_each(|(mesh_index, mesh)| {
            let weights = mesh.weights.as_deref().unwrap_or_default();
            visit(&Instance { mesh, mesh_index, transform: Transform::IDENTITY, weights })
        });
    }
    let scene = item(&document.scenes, document.scene.unwrap_or(Index::new(0)), "scenes")?;
    let mut is_reached = vec![false; document.nodes.len()];
    // Nodes may nest more deeply than calls can.
    let mut pending = vec![(scene.nodes.iter(), Transform::IDENTITY)];
    while let Some((siblings, parent)) = pending.last_mut() {
        let Some(&index) = siblings.next() else {
            pending.pop();
            continue;
        };
        let node = item(&document.nodes, index, "nodes")?;
        let in_node = |error: Error| error.within(format!("nodes[{index}]"));
        if std::mem::replace(&mut is_reached[index.value()], true) {
            return Err(in_node(Error::invalid("the node is in a cycle, or has two parents")));
        }
        let transform = parent.around(&Transform::of_node(node).map_err(in_node)?);
        if let Some(instance) = instance_at(document, node, transform).map_err(in_node)? {
            visit(&instance)?;
        }
        pending.push((node.children.as_deref().unwrap_or_default().iter(), transform));
    }
    Ok(())
}

fn instance_at<'d>(document: &'d Document, node: &'d Node, transform: Transform) -> Result<Option<Instance<'d>>> {
    let Some(index) = node.mesh else { return Ok(None) };
    let mesh = item(&document.meshes, index, "meshes")?;
    Ok(Some(Instance {
        mesh,
        mesh_index: index.value(),
        // A skinned mesh is placed by its joints alone.
        transform: if node.skin.is_some() { Transform::IDENTITY } else { transform },
        weights: node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default(),
    }))
}
