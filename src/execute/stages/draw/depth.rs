//! The depth bounds, stencil and depth tests, after the fragment operations chapter of the Vulkan specification.

use wide::{f32x4, i32x4};

use super::raster::{Quad, thinned_out};
use super::shade::Origin;
use super::surface::{Fill, Surface};
use super::witness::Watched;
use crate::execute::abi::draw::{SUBPIXELS, sample_positions};
use crate::execute::pipeline::{Pipeline, Stencil, StencilOp};
use crate::resource::{Channel, Compare, Format, Numeric};

/// What the tests need to know of a quad.
#[derive(Clone, Copy)]
pub(super) struct Tested {
    /// At the centres of its pixels.
    pub depths: f32x4,
    pub per_pixel: [f32; 2],
    pub is_front: bool,
    /// If the shader wrote them.
    pub references: Option<i32x4>,
}

/// What the tests make of one sample.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub depth: f32,
    /// The target's.
    pub old_depth: f32,
    pub passes_depth: bool,
    /// None if there is no such test.
    pub passes_stencil: Option<bool>,
}

pub(super) struct Tests {
    channel: Channel,
    /// That of an unsigned normalized channel.
    largest_code: Option<f32>,
    range: [f32; 2],
    depth: Comparer,
    writes_depth: bool,
    bounds: Option<[i32x4; 2]>,
    /// For back faces, and for front faces.
    stencil: Option<(Channel, [Stencil; 2])>,
    /// Of each sample from the centre of its pixel.
    offsets: Vec<[f32; 2]>,
}

/// All ones for each outcome that passes.
#[derive(Clone, Copy)]
struct Comparer {
    less: i32x4,
    equal: i32x4,
    greater: i32x4,
}

impl Comparer {
    fn new(compare: Compare) -> Self {
        use Compare::*;
        let mask = |passing: [Compare; 4]| i32x4::splat(-i32::from(passing.contains(&compare)));
        Self {
            less: mask([Less, LessOrEqual, NotEqual, Always]),
            equal: mask([Equal, LessOrEqual, GreaterOrEqual, Always]),
            greater: mask([Greater, GreaterOrEqual, NotEqual, Always]),
        }
    }

    #[inline(always)]
    fn passes(self, new: i32x4, old: i32x4) -> i32x4 {
        new.simd_lt(old) & self.less | new.simd_eq(old) & self.equal | new.simd_gt(old) & self.greater
    }
}

fn depth_channel(format: Format) -> Channel {
    format.channels()[0].expect("a depth format has its depth for red")
}

fn largest_code(channel: Channel) -> Option<f32> {
    (channel.numeric == Numeric::Unorm).then(|| channel.mask() as f32)
}

/// What the target holds for these depths. Floats that are not negative compare as their bits do.
#[inline(always)]
fn codes(depths: f32x4, [least, most]: [f32; 2], largest_code: Option<f32>) -> i32x4 {
    let (least, most) = (f32x4::splat(least), f32x4::splat(most));
    let at_least = depths.simd_gt(least).select(depths, least);
    let clamped = at_least.simd_lt(most).select(at_least, most);
    largest_code.map_or(bytemuck::cast(clamped), |largest| (clamped * largest).fast_round_int())
}

/// What clears a depth target.
pub(crate) fn depth_fill(format: Format, depth: Option<f32>, stencil: Option<u8>) -> Fill {
    let channel = depth_channel(format);
    let code = |depth| codes(f32x4::splat(depth), [0.0, 1.0], largest_code(channel)).to_array()[0] as u32;
    let mut fill = Fill::default();
    for (channel, bits) in
        [Some(channel).zip(depth.map(code)), format.stencil().zip(stencil.map(u32::from))].into_iter().flatten()
    {
        fill.words[channel.word] |= bits << channel.shift;
        fill.changed[channel.word] |= channel.mask() << channel.shift;
    }
    fill
}

#[inline(always)]
fn read(surface: &Surface, quad: Quad, channel: Channel) -> i32x4 {
    surface.load(quad.place, channel.word) >> channel.shift & i32x4::splat(channel.mask() as i32)
}

#[inline(always)]
fn write(surface: &mut Surface, quad: Quad, channel: Channel, values: i32x4, changed: i32x4) {
    let changed = changed & i32x4::splat(channel.mask() as i32);
    surface.store(quad.place, channel.word, values << channel.shift, changed << channel.shift);
}

impl Tests {
    /// None if there is nothing to test.
    pub fn new(pipeline: &Pipeline, format: Format, samples: u32) -> Option<Self> {
        let (channel, [near, far]) = (depth_channel(format), pipeline.depth_range.map(f32::abs));
        let front = pipeline.stencil.unwrap_or_default();
        let code = |depth| codes(f32x4::splat(depth), [0.0, 1.0], largest_code(channel));
        let offset = |place: i32| place as f32 / SUBPIXELS as f32 - 0.5;
        (pipeline.tests_depth() || pipeline.tests_stencil()).then(|| Self {
            channel,
            largest_code: largest_code(channel),
            range: if pipeline.depth_clamp { [near.min(far), near.max(far)] } else { [0.0, 1.0] },
            depth: Comparer::new(pipeline.depth.unwrap_or(Compare::Always)),
            writes_depth: pipeline.depth.is_some() && pipeline.depth_write,
            bounds: pipeline.depth_bounds.map(|bounds| bounds.map(code)),
            stencil: format
                .stencil()
                .filter(|_| pipeline.tests_stencil())
                .map(|it| (it, [pipeline.stencil_back.unwrap_or(front), front])),
            offsets: sample_positions(samples).into_iter().flatten().map(|place| place.map(offset)).collect(),
        })
    }

    /// [`Self::run`] on quads of one triangle. It gives those of which something passes.
    #[inline(always)]
    pub fn thin_out<'q>(
        &self,
        surfaces: &mut [Surface],
        quads: &'q mut [Quad],
        origin: &Origin,
        writes: bool,
    ) -> &'q mut [Quad] {
        let is_usual = self.largest_code.is_none() && self.stencil.is_none() && self.bounds.is_none();
        if let ([only], true) = (&mut *surfaces, is_usual)
            && let Some(mut pairs) = only.pairs()
        {
            let (planes, range, comparer) = (origin.planes, self.range, self.depth);
            let written = i32x4::splat(-i32::from(writes && self.writes_depth));
            return thinned_out(quads, |quad| {
                let (new, mut passed) = (codes(planes.depths(quad), range, None), quad.mask(0));
                pairs.update(quad.place, |old| {
                    passed &= comparer.passes(new, old);
                    (passed & written).select(new, old)
                });
                passed.to_bitmask()
            });
        }
        thinned_out(quads, |quad| self.run(surfaces, quad, &origin.tested(quad), writes))
    }

    /// What [`Self::run`] would find. It changes nothing.
    pub fn verdict(&self, surfaces: &[Surface], watched: Watched, tested: &Tested) -> Verdict {
        let ((sample, lane), quad) = (watched.sample_and_lane(), watched.quad);
        let (surface, of_lane) = (&surfaces[sample], |lanes: i32x4| lanes.to_array()[lane]);
        let (new, old) =
            (codes(self.depths_of(sample, tested), self.range, self.largest_code), read(surface, quad, self.channel));
        let depth = |codes| {
            self.largest_code.map_or(f32::from_bits(of_lane(codes) as u32), |largest| of_lane(codes) as f32 / largest)
        };
        let passes_stencil = self.stencil.map(|(channel, faces)| {
            let stencil = &faces[usize::from(tested.is_front)];
            of_lane(stencil_passes(stencil, tested.references, read(surface, quad, channel))) != 0
        });
        let passes_depth = of_lane(self.in_bounds(old) & self.depth.passes(new, old)) != 0;
        Verdict { depth: depth(new), old_depth: depth(old), passes_depth, passes_stencil }
    }

    #[inline(always)]
    fn depths_of(&self, sample: usize, tested: &Tested) -> f32x4 {
        let [across, down] = self.offsets[sample];
        tested.depths + (across * tested.per_pixel[0] + down * tested.per_pixel[1])
    }

    #[inline(always)]
    fn in_bounds(&self, old: i32x4) -> i32x4 {
        self.bounds.map_or(i32x4::splat(-1), |[least, most]| !(old.simd_lt(least) | old.simd_gt(most)))
    }

    /// Gives the coverage that passes. Without `writes` it changes no depth, and there must be no stencil test.
    #[inline(always)]
    pub fn run(&self, surfaces: &mut [Surface], quad: Quad, tested: &Tested, writes: bool) -> u32 {
        if let [only] = surfaces {
            return self.of_sample(only, quad, quad.mask(0), tested.depths, tested, writes);
        }
        let mut passed = 0;
        for (sample, surface) in surfaces.iter_mut().enumerate() {
            let depths = self.depths_of(sample, tested);
            passed |= self.of_sample(surface, quad, quad.mask(sample), depths, tested, writes) << (4 * sample);
        }
        passed
    }

    #[inline(always)]
    fn of_sample(
        &self,
        surface: &mut Surface,
        quad: Quad,
        mut covered: i32x4,
        depths: f32x4,
        tested: &Tested,
        writes: bool,
    ) -> u32 {
        let (new, old) = (codes(depths, self.range, self.largest_code), read(surface, quad, self.channel));
        covered &= self.in_bounds(old);
        let mut passed = covered & self.depth.passes(new, old);
        if let Some((channel, faces)) = &self.stencil {
            passed = stencil_test(
                surface,
                quad,
                *channel,
                &faces[usize::from(tested.is_front)],
                tested.references,
                [covered, passed],
            );
        }
        if writes && self.writes_depth {
            write(surface, quad, self.channel, new, passed);
        }
        passed.to_bitmask()
    }
}

/// `written` are the references, if the shader gave them.
fn stencil_passes(stencil: &Stencil, written: Option<i32x4>, old: i32x4) -> i32x4 {
    let (reference, compared) =
        (written.unwrap_or(i32x4::splat(stencil.reference.into())), i32x4::splat(stencil.compare_mask.into()));
    Comparer::new(stencil.compare).passes(reference & compared, old & compared)
}

/// Takes the pixels that are covered and those that pass the depth test, and gives those that pass both tests.
#[inline(never)]
fn stencil_test(
    surface: &mut Surface,
    quad: Quad,
    channel: Channel,
    stencil: &Stencil,
    written: Option<i32x4>,
    [covered, deep_enough]: [i32x4; 2],
) -> i32x4 {
    let all = |byte: u8| i32x4::splat(byte.into());
    let (old, reference) = (read(surface, quad, channel), written.unwrap_or(all(stencil.reference)));
    let passes = stencil_passes(stencil, written, old);
    let after = |op| match op {
        StencilOp::Keep => old,
        StencilOp::Zero => all(0),
        StencilOp::Replace => reference,
        StencilOp::IncrementAndClamp => (old + all(1)).min(all(u8::MAX)),
        StencilOp::DecrementAndClamp => (old - all(1)).max(all(0)),
        StencilOp::Invert => !old,
        StencilOp::IncrementAndWrap => old + all(1),
        StencilOp::DecrementAndWrap => old - all(1),
    };
    let new = passes.select(deep_enough.select(after(stencil.pass), after(stencil.depth_fail)), after(stencil.fail));
    write(surface, quad, channel, new, covered & all(stencil.write_mask));
    deep_enough & passes
}
