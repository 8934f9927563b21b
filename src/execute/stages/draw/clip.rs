//! Cuts lines and triangles at planes, in clip space.

use super::view::{View, planes};
use crate::limits::DISTANCES;

#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub position: [f64; 4],
    /// Of the primitive's own three vertices.
    pub weights: [f64; 3],
    pub clip_distances: [f64; DISTANCES],
}

impl ClipVertex {
    fn distance(&self, view: &View, plane: usize) -> f64 {
        match plane.checked_sub(planes::FIRST_CLIP) {
            Some(own) => self.clip_distances[own],
            None => view.distances(self.position)[plane],
        }
    }

    fn toward(&self, other: &Self, share: f64) -> Self {
        fn mix<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
            std::array::from_fn(|at| from[at] + share * (to[at] - from[at]))
        }
        Self {
            position: mix(self.position, other.position, share),
            weights: mix(self.weights, other.weights, share),
            clip_distances: mix(self.clip_distances, other.clip_distances, share),
        }
    }
}

/// Where an edge crosses the plane, if it does. Two triangles that share the edge get the very same point.
fn crossing(view: &View, plane: usize, ends: [&ClipVertex; 2]) -> Option<ClipVertex> {
    let [(inner, inside), (outer, outside)] = match ends.map(|end| (end, end.distance(view, plane))) {
        [first, second] if first.1 >= 0.0 && second.1 < 0.0 => [first, second],
        [first, second] if first.1 < 0.0 && second.1 >= 0.0 => [second, first],
        _ => return None,
    };
    // From the nearer end, since a far one may be so large that the other is lost in their difference.
    let is_inner_nearer = inside <= -outside;
    Some(if is_inner_nearer {
        inner.toward(outer, inside / (inside - outside))
    } else {
        outer.toward(inner, outside / (outside - inside))
    })
}

fn each_of(set: u32) -> impl Iterator<Item = usize> {
    (0..planes::FIRST_CULL).filter(move |plane| set >> plane & 1 == 1)
}

pub(super) fn polygon(view: &View, planes: u32, mut polygon: Vec<ClipVertex>) -> Vec<ClipVertex> {
    for plane in each_of(planes) {
        let mut rest = Vec::with_capacity(polygon.len() + 1);
        for (vertex, next) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            if vertex.distance(view, plane) >= 0.0 {
                rest.push(*vertex);
            }
            rest.extend(crossing(view, plane, [vertex, next]));
        }
        polygon = rest;
    }
    polygon
}

/// None if nothing is left.
pub(super) fn line(view: &View, planes: u32, mut ends: [ClipVertex; 2]) -> Option<[ClipVertex; 2]> {
    for plane in each_of(planes) {
        if let Some(outer) = ends.iter().position(|end| end.distance(view, plane) < 0.0) {
            ends[outer] = crossing(view, plane, ends.each_ref())?;
        }
    }
    Some(ends)
}
