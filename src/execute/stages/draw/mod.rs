//! Draws primitives into targets, a batch at a time.
//!
//! For each batch, [`assembly`] numbers the vertices, [`vertices`] shades them, and [`bins`] sorts the primitives into
//! bands of rows. One thread then draws a [`band`] in order, so the bits don't depend on threads: [`shapes`] makes
//! triangles of each primitive, with the help of [`clip`]; [`raster`] finds the quads that they cover; [`depth`] tests
//! those; and [`shade`] runs the fragment kernel on quads of many triangles together, and writes to the [`surface`]s.

mod assembly;
mod band;
mod bins;
mod clip;
mod depth;
mod raster;
mod shade;
mod shapes;
mod surface;
mod vertices;
mod view;
mod witness;

use std::ops::Range;

use super::fragments::Region;
use super::launch::Launch;
use super::queue::Halt;
use crate::execute::abi::draw::Shading;
use crate::execute::backend::machine::Memory;
use crate::execute::pipeline::Pipeline;
use assembly::{Assembler, Batch};
pub(crate) use assembly::{Indices, Stream};
use bins::Bins;
pub(crate) use depth::depth_fill;
use shapes::Shaper;
pub(crate) use surface::{Canvas, Fill, Framebuffer};
pub(crate) use vertices::Record;
use vertices::Shaded;
use view::View;
pub(crate) use witness::Witnessed;

const BAND_ROWS: i32 = 16;
/// A batch has no more primitives than this, and fewer if their vertices would take more than so many words.
const BATCH_PRIMITIVES: usize = 1 << 16;
const BATCH_WORDS: usize = 1 << 23;

pub(crate) struct Draw<'a> {
    pub pipeline: &'a Pipeline,
    pub size: [u32; 2],
    pub region: Region,
    /// None to cover all pixels, as a fragment shader does by itself.
    pub geometry: Option<Geometry<'a>>,
    pub fragments: &'a Launch<'a>,
    pub shading: &'a Shading,
}

pub(crate) struct Geometry<'a> {
    pub vertices: &'a Launch<'a>,
    pub record: &'a Record,
    pub stream: Stream<'a>,
}

/// Why a draw ended early, by the stage that was running.
pub(crate) enum DrawHalt {
    Vertices(Halt),
    Fragments(Halt),
}

/// Room for a batch. It is kept from draw to draw, though nothing in it is.
#[derive(Default)]
pub(crate) struct Scratch {
    batch: Batch,
    shaded: Shaded,
    bins: Bins,
}

/// The pixels from the first up to the end, in x and in y.
#[derive(Clone, Copy)]
struct Area {
    first: [i32; 2],
    end: [i32; 2],
}

impl Area {
    fn of(Region { origin, size }: Region) -> Self {
        let within = |place: u32| place.min(i32::MAX as u32) as i32;
        Self { first: origin.map(within), end: [0, 1].map(|axis| within(origin[axis].saturating_add(size[axis]))) }
    }

    #[inline]
    fn within(self, other: Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis].max(other.first[axis])),
            end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    #[inline]
    fn is_empty(self) -> bool {
        (self.first[0] >= self.end[0]) | (self.first[1] >= self.end[1])
    }

    #[inline]
    fn bands(self) -> Range<usize> {
        (self.first[1] / BAND_ROWS) as usize..((self.end[1] + BAND_ROWS - 1) / BAND_ROWS) as usize
    }
}

impl Draw<'_> {
    pub fn run(&self, framebuffer: &mut Framebuffer, scratch: &mut Scratch) -> Result<(), DrawHalt> {
        let Some(geometry) = &self.geometry else {
            return self.draw_bands(framebuffer, true, None).map_err(DrawHalt::Fragments);
        };
        let (view, Scratch { batch, shaded, bins }) = (View::new(self.pipeline, self.size), scratch);
        let most_primitives = (BATCH_WORDS / 3 / geometry.record.words()).min(BATCH_PRIMITIVES);
        let mut assembler = Assembler::new(&geometry.stream, self.pipeline);
        let mut is_first = true;
        while assembler.fill(batch, most_primitives) || is_first {
            shaded.fill(geometry, &view, &batch.vertices).map_err(DrawHalt::Vertices)?;
            let shaper = Shaper::new(self, &view, geometry.record, shaded, framebuffer.depth_format());
            bins.fill(geometry.vertices, &shaper, &batch.primitives, self.area_to_run()).map_err(DrawHalt::Vertices)?;
            let binned = band::Binned { shaper: &shaper, batch, bins, varyings: shaded.varyings() };
            self.draw_bands(framebuffer, is_first, Some(&binned)).map_err(DrawHalt::Fragments)?;
            is_first = false;
        }
        Ok(())
    }

    /// Only points and lines reach out of the viewport.
    fn area_to_cover(&self) -> Area {
        let whole = Area::of(Region { origin: [0; 2], size: self.size });
        let given = |[x, y, width, height]: [u32; 4]| Area::of(Region { origin: [x, y], size: [width, height] });
        let scissor = self.pipeline.scissor.map_or(whole, |scissor| whole.within(given(scissor)));
        let is_in_viewport = self.geometry.is_some() && self.pipeline.fills_triangles();
        if is_in_viewport { scissor.within(View::new(self.pipeline, self.size).area()) } else { scissor }
    }

    /// The region, and as much around it as its invocations can see: their quads, or their subgroups' bands.
    fn area_to_run(&self) -> Area {
        let Area { first, end } = Area::of(self.region);
        let steps = if self.fragments.listing.sees_subgroups() { [self.size[0] as i32, BAND_ROWS] } else { [2; 2] };
        let outward = Area {
            first: [0, 1].map(|axis| first[axis] / steps[axis] * steps[axis]),
            end: [0, 1].map(|axis| (end[axis] + steps[axis] - 1) / steps[axis] * steps[axis]),
        };
        outward.within(Area::of(Region { origin: [0; 2], size: self.size }))
    }

    fn draw_bands(
        &self,
        framebuffer: &mut Framebuffer,
        clears: bool,
        binned: Option<&band::Binned>,
    ) -> Result<(), Halt> {
        let (launch, area) = (self.fragments, self.area_to_run());
        let plan = band::Plan::new(self, framebuffer);
        let has_work = |number: usize| clears || binned.is_some_and(|it| it.bins.has_any(number));
        let mut bands = framebuffer.bands(area.bands());
        bands.retain(|band| has_work(band.number));
        launch.spread(bands.into_iter(), |queue| {
            let crossing_words = launch.crossing_words();
            let mut memories = launch.memories_with(&crossing_words);
            if let Some(binned) = binned {
                memories[usize::from(self.shading.varyings.index)] = Memory::Constant(binned.varyings);
            }
            let mut painter = band::Painter::new(&plan, launch.group(memories));
            queue.drain(|mut band, ticket| {
                if clears {
                    band.clear(area);
                }
                painter.paint(&mut band, area, binned, ticket)
            });
        })
    }
}
