//! Draws the primitives of one band, in order.

use super::assembly::Batch;
use super::bins::Bins;
use super::depth::Tests;
use super::raster::{self, BLOCK_COLUMNS, BLOCK_QUADS, Edge, Planes, Quad, in_all_samples, pixels_inside, thinned_out};
use super::shade::{Origin, Shader};
use super::shapes::Shaper;
use super::surface::{Band, Framebuffer};
use super::{Area, Draw};
use crate::execute::abi::draw::sample_positions;
use crate::execute::stages::group::Group;
use crate::execute::stages::queue::{Halt, Ticket};
use crate::listing::BuiltIn;
use crate::resource::Compare;

/// A batch that is ready to be drawn.
pub(super) struct Binned<'a> {
    pub shaper: &'a Shaper<'a>,
    pub batch: &'a Batch,
    pub bins: &'a Bins,
    pub varyings: &'a [u32],
}

/// When depth and stencil are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    Early,
    Late,
    /// Late, but what is hidden already is not even shaded.
    Both,
}

/// What is the same for all bands of a draw.
pub(super) struct Plan<'a> {
    pub draw: &'a Draw<'a>,
    pub tests: Option<(Tests, Timing)>,
    pub drops_samples: bool,
    pub has_effects: bool,
    /// A subgroup then has only the quads of one triangle, so that it is the same in a group of any size.
    pub sees_subgroups: bool,
    /// False for a draw that leaves only depths, and needs no kernel for that.
    shades: bool,
    pub samples: &'static [[i32; 2]],
    /// The pixels that may be covered, if a side of that cuts through quads.
    ragged_area: Option<Area>,
}

impl<'a> Plan<'a> {
    pub fn new(draw: &'a Draw<'a>, framebuffer: &Framebuffer) -> Self {
        let (Draw { pipeline, shading, .. }, listing, needs) =
            (draw, draw.fragments.listing, draw.fragments.lifted.needs);
        let (drops_samples, has_effects) = (shading.drops_samples(listing), listing.has_effects());
        let sets_tested_values =
            listing.has_output(BuiltIn::FragDepth) || listing.has_output(BuiltIn::FragStencilRefEXT);
        // A test that has failed would fail again, whatever the fragments that are still being shaded leave.
        let only_gets_stricter =
            pipeline.depth != Some(Compare::NotEqual) && pipeline.depth_bounds.is_none() && !pipeline.tests_stencil();
        let would_see_tests = has_effects || sets_tested_values || shading.samples > 1 && listing.sees_coverage();
        let timing = if listing.modes.tests_early || !(drops_samples || would_see_tests) {
            Timing::Early
        } else if only_gets_stricter && !would_see_tests && !needs.sees_lanes {
            Timing::Both
        } else {
            Timing::Late
        };
        let tests = framebuffer.depth_format().and_then(|format| Tests::new(pipeline, format, shading.samples));
        let area = draw.area_to_cover();
        Self {
            draw,
            ragged_area: [area.first, area.end].as_flattened().iter().any(|side| side % 2 == 1).then_some(area),
            tests: tests.map(|tests| (tests, timing)),
            drops_samples,
            has_effects,
            sees_subgroups: listing.sees_subgroups(),
            shades: !shading.attachments.is_empty() || needs.sees_lanes || timing != Timing::Early,
            samples: sample_positions(shading.samples).unwrap_or_default(),
        }
    }
}

/// What one thread draws bands with.
pub(super) struct Painter<'a> {
    pub plan: &'a Plan<'a>,
    pub shader: Shader<'a>,
    quads: [Quad; BLOCK_QUADS],
}

impl<'a> Painter<'a> {
    pub fn new(plan: &'a Plan<'a>, group: Group<'a>) -> Self {
        Self { plan, shader: Shader::new(plan, group), quads: [Quad::default(); BLOCK_QUADS] }
    }

    pub fn paint(&mut self, band: &mut Band, area: Area, binned: Option<&Binned>, ticket: Ticket) -> Result<(), Halt> {
        let (rows, area) = (band.area(), area.within(band.area()));
        let is_watched = self.plan.draw.fragments.traced.is_some();
        let Some(Binned { shaper, batch, bins, .. }) = binned else {
            // The depth and the w that a fragment shader has by itself.
            let planes = Planes::level([0.5, 1.0, 0.0, 0.0, 0.0, 0.0]);
            let origin = Origin { planes, records: [0; 3], primitive: 0, is_front: true };
            let (edges, area) = ([Edge::default(); 3], area.within(self.plan.draw.area_to_cover()));
            if is_watched {
                return self.fill_watched(band, &edges, area, &origin, Vec::new(), ticket);
            }
            self.fill(band, &edges, area, &origin, ticket)?;
            return self.shader.finish(band, ticket);
        };
        for (primitives, places) in bins.of(band.number, &batch.primitives) {
            ticket.may_go_on()?;
            for &place in places {
                let (primitive, mut outcome) = (&primitives[usize::from(place)], Ok(()));
                shaper.for_each_triangle(primitive, |triangle| {
                    let origin = Origin {
                        planes: triangle.planes(triangle.bounds.within(rows).first),
                        records: primitive.corners.map(|number| number * shaper.record.words() as u32),
                        primitive: primitive.id,
                        is_front: triangle.is_front,
                    };
                    let (edges, area) = (triangle.edges(), triangle.bounds.within(area));
                    if outcome.is_ok() && is_watched {
                        let vertices = primitive.corners.map(|number| batch.vertices[number as usize]).into();
                        outcome = self.fill_watched(band, &edges, area, &origin, vertices, ticket);
                    } else if outcome.is_ok() {
                        outcome = self.fill(band, &edges, area, &origin, ticket);
                    }
                });
                outcome?;
            }
        }
        self.shader.finish(band, ticket)
    }

    pub fn fill(
        &mut self,
        band: &mut Band,
        edges: &[Edge; 3],
        area: Area,
        origin: &Origin,
        ticket: Ticket,
    ) -> Result<(), Halt> {
        let mut left = area.first[0];
        while left < area.end[0] && !area.is_empty() {
            let right = area.end[0].min((left & !1) + BLOCK_COLUMNS);
            let block = Area { first: [left, area.first[1]], end: [right, area.end[1]] };
            let count = match *self.plan.samples {
                // This lets the compiler drop the loop over samples.
                [only] => raster::cover(edges, block, &[only], &mut self.quads),
                _ => raster::cover(edges, block, self.plan.samples, &mut self.quads),
            };
            let mut quads = &mut self.quads[..count];
            if let Some(inside) = self.plan.ragged_area {
                quads = thinned_out(quads, |quad| quad.coverage & in_all_samples(pixels_inside(inside, quad)));
            }
            if let Some((tests, timing @ (Timing::Early | Timing::Both))) = &self.plan.tests {
                quads = tests.thin_out(&mut band.depth, quads, origin, *timing == Timing::Early);
            }
            if self.plan.shades && !quads.is_empty() {
                self.shader.add(band, quads, origin, ticket)?;
            }
            left = right;
        }
        if self.plan.sees_subgroups { self.shader.finish(band, ticket) } else { Ok(()) }
    }
}
