//! Notes what becomes of each fragment of the pixel that is traced.

use super::Area;
use super::band::Painter;
use super::depth::Verdict;
use super::raster::{self, BLOCK_QUADS, Edge, Quad, in_all_samples, pixels_inside};
use super::shade::Origin;
use super::surface::Band;
use crate::execute::stages::queue::{Halt, Ticket};
use crate::execute::stages::threads::lock;
use crate::resource::Format;

/// One fragment, by the first sample that it covers.
pub(crate) struct Witnessed {
    pub primitive: u32,
    /// The index and the instance of each of its three vertices; none for a rectangle.
    pub vertices: Vec<[u32; 2]>,
    pub is_culled: bool,
    pub is_discarded: bool,
    pub depth: f32,
    /// None if nothing is tested.
    pub verdict: Option<Verdict>,
    pub texels: Vec<Texel>,
    /// The events that its shader reported.
    pub steps: std::ops::Range<usize>,
}

/// Of one target, before the fragment and after it.
pub(crate) struct Texel {
    pub location: u32,
    pub format: Format,
    pub is_blended: bool,
    pub words: [[u32; 4]; 2],
}

/// The one sample of a quad that is watched, and what has been seen of it since it was shaded.
#[derive(Clone, Copy)]
pub(super) struct Watched {
    pub quad: Quad,
    pub is_discarded: bool,
    pub late: Option<Verdict>,
}

impl Watched {
    pub fn sample_and_lane(self) -> (usize, usize) {
        let bit = self.quad.coverage.trailing_zeros() as usize;
        (bit / 4, bit % 4)
    }

    pub fn is_in(self, quad: Quad) -> bool {
        quad.place == self.quad.place && quad.coverage & self.quad.coverage != 0
    }
}

impl Painter<'_> {
    /// As [`Painter::fill`], but nothing else waits in the group. It does the culling too.
    pub(super) fn fill_watched(
        &mut self,
        band: &mut Band,
        edges: &[Edge; 3],
        area: Area,
        origin: &Origin,
        vertices: Vec<[u32; 2]>,
        ticket: Ticket,
    ) -> Result<(), Halt> {
        let (draw, pixel) = (self.plan.draw, area.within(Area::of(self.plan.draw.region)));
        let is_culled =
            !vertices.is_empty() && draw.pipeline.has_triangles() && draw.pipeline.cull.drops(origin.is_front);
        let draw_it = |this: &mut Self, band: &mut Band| match is_culled {
            true => Ok(()),
            false => this.fill(band, edges, area, origin, ticket).and_then(|()| this.shader.finish(band, ticket)),
        };
        let mut quads = [Quad::default(); BLOCK_QUADS];
        let is_touched = !pixel.is_empty() && raster::cover(edges, pixel, self.plan.samples, &mut quads) > 0;
        let coverage = if is_touched { quads[0].coverage & in_all_samples(pixels_inside(pixel, quads[0])) } else { 0 };
        if coverage == 0 {
            return draw_it(self, band);
        }
        let quad = Quad { coverage: 1 << coverage.trailing_zeros(), ..quads[0] };
        let watched = Watched { quad, is_discarded: false, late: None };
        let ((sample, lane), tested) = (watched.sample_and_lane(), origin.tested(quad));
        let early = self.plan.tests.as_ref().map(|(tests, _)| tests.verdict(&band.depth, watched, &tested));
        let texels_in = |band: &Band| -> Vec<[u32; 4]> {
            let surfaces = band.colours.iter().skip(sample).step_by(draw.shading.samples as usize);
            surfaces
                .map(|surface| std::array::from_fn(|word| surface.load(quad.place, word).to_array()[lane] as u32))
                .collect()
        };
        let (before, first_step) = (texels_in(band), lock(&draw.fragments.events).steps.len());

        self.shader.watched = Some(watched);
        let outcome = draw_it(self, band);
        let Watched { is_discarded, late, .. } = self.shader.watched.take().unwrap_or(watched);
        let each = draw.shading.attachments.iter().zip(before).zip(texels_in(band));
        let texels = each.map(|((it, before), after)| Texel {
            location: it.location,
            format: it.format,
            is_blended: it.blend.is_some(),
            words: [before, after],
        });
        let (verdict, mut events) = (late.or(early), lock(&draw.fragments.events));
        let (depth, steps) =
            (verdict.map_or(tested.depths.to_array()[lane], |it| it.depth), first_step..events.steps.len());
        let fragment = Witnessed {
            primitive: origin.primitive,
            vertices,
            is_culled,
            is_discarded,
            depth,
            verdict,
            texels: texels.collect(),
            steps,
        };
        events.add_fragment(fragment).and(outcome)
    }
}
