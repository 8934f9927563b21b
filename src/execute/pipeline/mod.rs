//! What a draw does around its two shaders. The fields are the keys of a job file's `pipeline`.

mod blend;
mod stencil;

use serde::Deserialize;

use crate::error::{Result, ensure};
use crate::limits;
use crate::resource::Compare;
pub use blend::{Blend, BlendFactor, BlendOp, Channels, Equation};
pub use stencil::{Stencil, StencilOp};

/// How vertices become fragments, and fragments texels. By default it fills triangles, and tests and blends nothing.
///
/// ```
/// use spv2rp::Compare;
/// use spv2rp::pipeline::{Blend, Cull, Pipeline};
///
/// let mut pipeline = Pipeline::default();
/// pipeline.clear = Some([0.0, 0.0, 0.0, 1.0]);
/// pipeline.depth = Some(Compare::Less);
/// pipeline.cull = Cull::Back;
/// pipeline.blend = Blend::ALPHA;
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a pipeline object")]
#[non_exhaustive]
pub struct Pipeline {
    /// Which vertices make a primitive.
    pub topology: Topology,
    /// Whether an index of all ones starts a new strip, fan or list.
    pub primitive_restart: bool,
    /// What is drawn of a triangle.
    pub polygon_mode: PolygonMode,
    /// The triangles that are dropped.
    pub cull: Cull,
    /// The winding of a triangle's front, in the picture.
    pub front_face: Winding,
    /// In pixels. The default is 1.
    pub line_width: f32,
    /// X, y, width and height in pixels; a negative height flips the picture. The default is all of it.
    pub viewport: Option<[f32; 4]>,
    /// Whether y points up in clip space, as in WebGPU, OpenGL and Direct3D. It negates the viewport's height.
    pub flip_y: bool,
    /// The depths of the near and the far plane. The default is 0 and 1.
    pub depth_range: [f32; 2],
    /// X, y, width and height of the pixels that may change.
    pub scissor: Option<[u32; 4]>,

    /// How a fragment's depth must compare with the target's. Without this none is tested or written, but for a mesh.
    pub depth: Option<Compare>,
    /// Whether a fragment that passes leaves its depth, which is the default.
    pub depth_write: bool,
    /// Whether depths are clamped to `depth_range`, in place of clipping at the near and the far plane.
    pub depth_clamp: bool,
    /// What is added to a triangle's depths.
    pub depth_bias: DepthBias,
    /// A fragment is dropped where the target's depth is outside these.
    pub depth_bounds: Option<[f32; 2]>,
    /// The stencil test.
    pub stencil: Option<Stencil>,
    /// That for back faces, if it isn't `stencil`.
    pub stencil_back: Option<Stencil>,

    /// Of a pixel: 1, 2, 4 or 8. By default as many as the targets have, or 1.
    pub samples: Option<u32>,
    /// Whether the fragment shader runs for each sample, even if it doesn't ask which.
    pub sample_shading: bool,
    /// Whether the alpha at location 0 says what share of its samples a fragment keeps.
    pub alpha_to_coverage: bool,

    /// The colour that the targets get before anything is drawn.
    pub clear: Option<[f64; 4]>,
    /// Likewise. A depth buffer that the job doesn't name always starts anew, by default at 1.
    pub clear_depth: Option<f32>,
    /// Likewise, by default at 0.
    pub clear_stencil: Option<u8>,
    /// For each target that has none of its own.
    pub blend: Blend,
    /// What the constant factors stand for.
    pub blend_constant: [f32; 4],
    /// The channels that may change, likewise.
    pub write_mask: Channels,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            topology: Topology::default(),
            primitive_restart: false,
            polygon_mode: PolygonMode::default(),
            cull: Cull::default(),
            front_face: Winding::default(),
            line_width: 1.0,
            viewport: None,
            flip_y: false,
            depth_range: [0.0, 1.0],
            scissor: None,
            depth: None,
            depth_write: true,
            depth_clamp: false,
            depth_bias: DepthBias::default(),
            depth_bounds: None,
            stencil: None,
            stencil_back: None,
            samples: None,
            sample_shading: false,
            alpha_to_coverage: false,
            clear: None,
            clear_depth: None,
            clear_stencil: None,
            blend: Blend::NONE,
            blend_constant: [0.0; 4],
            write_mask: Channels::ALL,
        }
    }
}

impl Pipeline {
    pub(crate) fn check(&self) -> Result<()> {
        let (widest, farthest) = (limits::POINT_SIZE, limits::VIEWPORT);
        ensure!(self.line_width > 0.0 && self.line_width <= widest, "`line_width` is above 0 and at most {widest}");
        if let Some(viewport @ [_, _, width, height]) = self.viewport {
            ensure!(
                viewport.iter().all(|it| it.abs() <= farthest),
                "the numbers of a `viewport` are within ±{farthest}"
            );
            ensure!(width > 0.0 && height != 0.0, "a `viewport` is x, y, a width above 0, and a height that is not 0");
        }
        let depths = [
            ("depth_range", &self.depth_range[..]),
            ("depth_bounds", self.depth_bounds.as_slice().as_flattened()),
            ("clear_depth", self.clear_depth.as_slice()),
        ];
        for (key, depths) in depths {
            ensure!(depths.iter().all(|depth| (0.0..=1.0).contains(depth)), "`{key}` takes depths from 0 to 1");
        }
        let DepthBias { constant, slope, clamp } = self.depth_bias;
        ensure!([constant, slope, clamp].iter().all(|it| it.is_finite()), "`depth_bias` takes finite numbers");
        ensure!(self.blend_constant.iter().all(|it| !it.is_nan()), "`blend_constant` cannot have a NaN");
        Ok(())
    }

    pub(crate) fn has_triangles(&self) -> bool {
        matches!(self.topology, Topology::TriangleList | Topology::TriangleStrip | Topology::TriangleFan)
    }

    pub(crate) fn fills_triangles(&self) -> bool {
        self.has_triangles() && self.polygon_mode == PolygonMode::Fill
    }

    pub(crate) fn tests_depth(&self) -> bool {
        self.depth.is_some() || self.depth_bounds.is_some()
    }

    pub(crate) fn tests_stencil(&self) -> bool {
        self.stencil.is_some() || self.stencil_back.is_some()
    }
}

/// Which vertices make a primitive. The first of each gives its flat inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Topology {
    /// Each is a square of `PointSize`.
    PointList,
    /// Each two.
    LineList,
    /// Each with the next.
    LineStrip,
    /// Each three.
    #[default]
    TriangleList,
    /// Each with the next two.
    TriangleStrip,
    /// Each from the second on, with the next and the very first.
    TriangleFan,
}

/// What is drawn of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PolygonMode {
    /// Its inside.
    #[default]
    Fill,
    /// Its edges.
    Line,
    /// Its corners.
    Point,
}

/// The triangles that are dropped, by the face that they show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cull {
    /// All are drawn.
    #[default]
    None,
    /// Those that show their back.
    Back,
    /// Those that show their front.
    Front,
    /// All of them.
    FrontAndBack,
}

impl Cull {
    #[inline]
    pub(crate) fn drops(self, is_front: bool) -> bool {
        match self {
            Cull::None => false,
            Cull::Back => !is_front,
            Cull::Front => is_front,
            Cull::FrontAndBack => true,
        }
    }
}

/// The way that a triangle's corners go round in the picture, whose first row is at the top.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Winding {
    /// Against the clock.
    #[default]
    CounterClockwise,
    /// With it.
    Clockwise,
}

/// What is added to the depths of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with `constant`, `slope` or `clamp`")]
#[non_exhaustive]
pub struct DepthBias {
    /// Times the least difference that the depth target can hold.
    pub constant: f32,
    /// Times the triangle's greatest change of depth from one pixel to the next.
    pub slope: f32,
    /// A bound on the sum, unless it is zero.
    pub clamp: f32,
}
