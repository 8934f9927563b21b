//! Cuts faces into triangles that keep their winding.

use earcut::Earcut;

use crate::error::{Error, Result};
use crate::job::mesh::vector::{Vector, add, area_normal, dot};
use crate::limits;

#[derive(Default)]
pub(super) struct Cutter {
    triangles: Vec<usize>,
    /// The squares of the corners of each concave face so far, which is about what it takes to cut them.
    work: u64,
}

impl Cutter {
    /// Takes at least three points, and gives three indices of them for each triangle.
    pub(super) fn cut(&mut self, points: &[Vector]) -> Result<&[usize]> {
        let fan = || (2..points.len()).map(|last| [0, last - 1, last]);
        let normal_of = |[a, b, c]: [usize; 3]| area_normal(points[a], points[b], points[c]);
        let normal = fan().map(normal_of).fold([0.0; 3], add);
        let faces_back = |triangle| dot(normal_of(triangle), normal) < 0.0;

        self.triangles.clear();
        if !fan().any(faces_back) {
            self.triangles.extend(fan().flatten());
            return Ok(&self.triangles);
        }

        self.work += (points.len() as u64).pow(2);
        if self.work > limits::CONCAVE_WORK {
            return Err(Error::limit("the mesh has too many large concave faces").with_help("export triangles"));
        }
        let [x, y] = plane_across(normal);
        Earcut::new().earcut(points.iter().map(|point| [point[x], point[y]]), &[], &mut self.triangles);
        // The crate has one winding, whichever it is given.
        for triangle in self.triangles.as_chunks_mut().0 {
            if faces_back(*triangle) {
                triangle.swap(1, 2);
            }
        }
        Ok(&self.triangles)
    }
}

/// The two axes in whose plane a face with this normal looks largest.
fn plane_across(normal: Vector) -> [usize; 2] {
    match normal.map(f64::abs) {
        [x, y, z] if x >= y && x >= z => [1, 2],
        [_, y, z] if y >= z => [2, 0],
        _ => [0, 1],
    }
}
