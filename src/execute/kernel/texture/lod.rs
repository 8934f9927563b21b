//! The level of detail: from derivatives, biases and limits to a place in the chain of mip levels.

use super::cube::Projection;
use super::{Lod, Lookup, Texture};
use crate::execute::kernel::Float;
use crate::resource::{Dim, Filter, Sampler};

/// The value, from the lane of each quad that `to` names, less that from its first lane.
fn difference(value: Float<'_>, to: [u8; 4]) -> Float<'_> {
    value.bits().quad(to).float() - value.bits().quad([0; 4]).float()
}

/// Exact at powers of two, and within 0.001 elsewhere; Vulkan asks for 4 bits. Zero gives -127 and infinity 128.
fn rough_log2(positive: Float<'_>) -> Float<'_> {
    let chord = positive.bits().int_to_float().mul_sub(1.0 / (1 << 23) as f32, 127.0);
    let mantissa = chord - chord.floor();
    mantissa.neg_mul_add(mantissa, mantissa).mul_add(mantissa.mul_add(-0.15639, 0.42286), chord)
}

/// Three components, of which those that are missing are zero.
pub(super) fn padded<'b>(vector: &[Float<'b>]) -> [Float<'b>; 3] {
    std::array::from_fn(|axis| vector.get(axis).copied().unwrap_or(vector[0].builder().float(0.0)))
}

/// A half rounds down.
pub(super) fn nearest_level(level: Float<'_>) -> Float<'_> {
    (level - 0.5).ceil().max(0.0)
}

impl Texture<'_> {
    /// The level that a sample would read, and the level of detail before it is clamped.
    pub fn query_lod<'b>(&self, sampler: &Sampler, coords: &[Float<'b>]) -> [Float<'b>; 2] {
        let lod = self.implicit_lod(coords) + sampler.lod_bias;
        let level = self.clamp_to_levels(sampler, lod);
        [if self.effective(sampler.mipmap) == Filter::Nearest { nearest_level(level) } else { level }, lod]
    }

    /// The level of detail within the limits of the lookup and the sampler, and between zero and `highest`.
    pub(super) fn clamped_lod<'b>(&self, sampler: &Sampler, lookup: &Lookup<'b>, highest: f32) -> Float<'b> {
        let highest = if sampler.unnormalized { 0.0 } else { positive_or_zero(sampler.max_lod.min(highest)) };
        if positive_or_zero(sampler.min_lod) >= highest {
            return lookup.coords[0].builder().float(highest);
        }
        let lod = match &lookup.lod {
            Lod::Implicit { bias: None } => self.implicit_lod(&lookup.coords),
            Lod::Implicit { bias: Some(bias) } => self.implicit_lod(&lookup.coords) + *bias,
            Lod::Explicit(lod) => *lod,
            Lod::Gradients(along_x, along_y) => {
                self.gradient_lod(&lookup.coords, [along_x, along_y].map(|v| padded(v)))
            }
        };
        let lod = if sampler.lod_bias == 0.0 { lod } else { lod + sampler.lod_bias };
        let lod = lod.max(positive_or_zero(sampler.min_lod));
        lookup.min_lod.map_or(lod, |least| least.max(lod)).min(highest)
    }

    fn clamp_to_levels<'b>(&self, sampler: &Sampler, lod: Float<'b>) -> Float<'b> {
        lod.clamp(positive_or_zero(sampler.min_lod), positive_or_zero(sampler.max_lod.min(self.last_level())))
    }

    pub(super) fn last_level(&self) -> f32 {
        (self.levels() - 1) as f32
    }

    /// From coarse derivatives: those at the first lane of the quad.
    fn implicit_lod<'b>(&self, coords: &[Float<'b>]) -> Float<'b> {
        if self.ty.dim == Dim::Cube {
            let gradients = [1, 2].map(|lane| padded(coords).map(|coord| difference(coord, [lane; 4])));
            return self.gradient_lod(coords, gradients);
        }
        // Even lanes work on the derivative along x, and odd lanes on that along y.
        let gradient: Vec<Float> = coords.iter().take(self.axes()).map(|&at| difference(at, [1, 2, 1, 2])).collect();
        let square = self.squared_texels(&gradient);
        rough_log2(square.max(square.bits().quad([1, 0, 3, 2]).float())) * 0.5
    }

    fn gradient_lod<'b>(&self, coords: &[Float<'b>], gradients: [[Float<'b>; 3]; 2]) -> Float<'b> {
        let [along_x, along_y] = gradients.map(|gradient| match self.ty.dim {
            Dim::Cube => self.squared_texels(&Projection::new(padded(coords)).gradient(gradient)),
            Dim::D1 | Dim::D2 | Dim::D3 | Dim::Buffer | Dim::Subpass => self.squared_texels(&gradient[..self.axes()]),
        });
        rough_log2(along_x.max(along_y)) * 0.5
    }

    /// The squared length of a gradient in texels of level 0, or zero in place of a NaN.
    fn squared_texels<'b>(&self, gradient: &[Float<'b>]) -> Float<'b> {
        let steps: Vec<Float> = gradient.iter().zip(self.layout.size(0)).map(|(&at, side)| at * side as f32).collect();
        steps[1..].iter().fold(steps[0] * steps[0], |sum, &step| step.mul_add(step, sum)).max(0.0)
    }
}

/// Unlike `f32::max`, this gives the same sign of zero on every machine.
fn positive_or_zero(number: f32) -> f32 {
    if number > 0.0 { number } else { 0.0 }
}
