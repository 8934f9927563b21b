//! From clip space to the picture, and the planes that a vertex may lie outside of.

use super::Area;
use crate::execute::abi::draw::SUBPIXELS;
use crate::execute::pipeline::Pipeline;
use crate::limits;

/// Triangles are cut only where they reach this far outside the largest picture. Edge functions then fit their integers.
const MARGIN: f64 = 4096.0;
const GUARDED: [f64; 2] = [-MARGIN, limits::IMAGE_SIDE as f64 + MARGIN];
/// Its inverse is still a float.
const LEAST_W: f64 = 1e-30;

/// Sets of planes, with a bit for each.
pub(super) mod planes {
    use crate::limits::DISTANCES;

    /// Those of [`super::View::distances`].
    pub const FIXED: usize = 11;
    /// The four sides of the viewport, which come first.
    pub const SIDES: u32 = 0xF;
    pub const FIRST_CLIP: usize = FIXED;
    pub const FIRST_CULL: usize = FIRST_CLIP + DISTANCES;
    /// All that cut, and don't only cull.
    pub const CUTTING: u32 = (1 << FIRST_CULL) - 1;
    /// No plane, but a position that is not finite or a distance that is a NaN.
    pub const INVALID: u32 = 1 << 31;
}

pub(super) struct View {
    scale: [f64; 3],
    offset: [f64; 3],
    clips_depth: bool,
}

/// A vertex in the picture.
#[derive(Clone, Copy, Default)]
pub(super) struct Projected {
    /// In subpixels.
    pub place: [i32; 2],
    pub depth: f32,
    pub inverse_w: f32,
}

impl View {
    pub fn new(pipeline: &Pipeline, [width, height]: [u32; 2]) -> Self {
        let [x, y, width, height] = pipeline.viewport.unwrap_or([0.0, 0.0, width as f32, height as f32]).map(f64::from);
        let [near, far] = pipeline.depth_range.map(f64::from);
        Self {
            scale: [width / 2.0, if pipeline.flip_y { -height } else { height } / 2.0, far - near],
            offset: [x + width / 2.0, y + height / 2.0, near],
            clips_depth: !pipeline.depth_clamp,
        }
    }

    /// The pixels whose centres are in the viewport.
    pub fn area(&self) -> Area {
        let side = |axis: usize, sign: f64| (self.offset[axis] + sign * self.scale[axis].abs() - 0.5).ceil() as i32;
        Area { first: [0, 1].map(|axis| side(axis, -1.0)), end: [0, 1].map(|axis| side(axis, 1.0)) }
    }

    /// A vertex is outside each plane from which its distance is negative.
    #[inline]
    pub fn distances(&self, [x, y, z, w]: [f64; 4]) -> [f64; planes::FIXED] {
        let (across, down) = (self.scale[0] * x + self.offset[0] * w, self.scale[1] * y + self.offset[1] * w);
        let (least, most) = (GUARDED[0] * w, GUARDED[1] * w);
        let (near, far) = if self.clips_depth { (z, w - z) } else { (0.0, 0.0) };
        [w + x, w - x, w + y, w - y, w - LEAST_W, near, far, across - least, most - across, down - least, most - down]
    }

    /// Any position gives a place within the guarded range.
    #[inline]
    pub fn project(&self, position: [f64; 4]) -> Projected {
        let inverse_w = 1.0 / position[3];
        let along = |axis: usize| position[axis] * inverse_w * self.scale[axis] + self.offset[axis];
        let snapped = |axis: usize| {
            // From the margin on it is positive, so that truncating rounds it.
            let from_margin = (along(axis).clamp(GUARDED[0], GUARDED[1]) + MARGIN) * f64::from(SUBPIXELS);
            (from_margin + 0.5) as i32 - MARGIN as i32 * SUBPIXELS
        };
        Projected { place: [snapped(0), snapped(1)], depth: along(2) as f32, inverse_w: inverse_w as f32 }
    }
}
