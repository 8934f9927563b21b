//! The affine transforms of glTF nodes.

use gltf::json::Node;

use crate::error::{Result, ensure};
use crate::job::mesh::vector::{Vector, add, cross, dot, scale, unit};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transform {
    /// Where x, y and z go: the columns of the matrix.
    axes: [Vector; 3],
    origin: Vector,
}

impl Transform {
    pub(super) const IDENTITY: Self =
        Self { axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], origin: [0.0; 3] };

    pub(super) fn of_node(node: &Node) -> Result<Self> {
        if let Some(matrix) = node.matrix {
            let last_row = [matrix[3], matrix[7], matrix[11], matrix[15] - 1.0];
            ensure!(last_row.iter().all(|error| error.abs() < 1e-4), "the last row of the `matrix` is not 0, 0, 0, 1");
            let [x, y, z, origin] = [0, 4, 8, 12].map(|at| [matrix[at], matrix[at + 1], matrix[at + 2]].map(f64::from));
            return Ok(Self { axes: [x, y, z], origin });
        }
        let [x, y, z, w] = node.rotation.unwrap_or_default().0.map(f64::from);
        // Files round their quaternions, which must not scale the mesh.
        let length_squared = x * x + y * y + z * z + w * w;
        ensure!(length_squared.is_normal(), "the `rotation` is not a unit quaternion");
        let rotate = |axis: Vector| {
            let across = scale(cross([x, y, z], axis), 2.0 / length_squared);
            add(axis, add(scale(across, w), cross([x, y, z], across)))
        };
        let sizes = node.scale.unwrap_or([1.0; 3]);
        Ok(Self {
            axes: [0, 1, 2].map(|axis| scale(rotate(Self::IDENTITY.axes[axis]), sizes[axis].into())),
            origin: node.translation.unwrap_or_default().map(f64::from),
        })
    }

    /// Applies `inner` first.
    pub(super) fn around(&self, inner: &Self) -> Self {
        Self { axes: inner.axes.map(|axis| combine(self.axes, axis)), origin: self.point(inner.origin) }
    }

    pub(super) fn mirrors(&self) -> bool {
        let [x, y, z] = self.axes;
        dot(cross(x, y), z) < 0.0
    }

    pub(super) fn point(&self, point: Vector) -> Vector {
        add(combine(self.axes, point), self.origin)
    }

    pub(super) fn tangent(&self, tangent: Vector) -> Vector {
        unit(combine(self.axes, tangent))
    }

    /// The cofactors are the inverse transpose times the determinant, and exist even where a scale is 0.
    pub(super) fn normal(&self, normal: Vector) -> Vector {
        let [x, y, z] = self.axes;
        let normal = combine([cross(y, z), cross(z, x), cross(x, y)], normal);
        unit(if self.mirrors() { scale(normal, -1.0) } else { normal })
    }
}

fn combine([x, y, z]: [Vector; 3], by: Vector) -> Vector {
    add(add(scale(x, by[0]), scale(y, by[1])), scale(z, by[2]))
}
