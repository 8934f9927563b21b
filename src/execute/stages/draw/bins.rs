//! Sorts the primitives of a batch into the bands that they touch, and keeps their order.

use super::Area;
use super::assembly::Primitive;
use super::shapes::Shaper;
use crate::execute::stages::launch::Launch;
use crate::execute::stages::queue::Halt;

const PRIMITIVES_PER_TASK: usize = 2048;

/// For each task and each band, the places of its primitives in the task.
#[derive(Default)]
pub(super) struct Bins(Vec<Vec<Vec<u16>>>);

impl Bins {
    pub fn fill(&mut self, launch: &Launch, shaper: &Shaper, primitives: &[Primitive], area: Area) -> Result<(), Halt> {
        let tasks = primitives.chunks(PRIMITIVES_PER_TASK);
        self.0.iter_mut().flatten().for_each(Vec::clear);
        self.0.resize_with(self.0.len().max(tasks.len()), Vec::new);
        self.0.iter_mut().for_each(|bands| bands.resize_with(area.bands().end, Vec::new));
        launch.spread(tasks.zip(&mut self.0), |queue| {
            queue.drain(|(primitives, bands), _| {
                for (place, primitive) in (0..).zip(primitives) {
                    shaper.for_each_triangle(primitive, |triangle| {
                        let touched = triangle.bounds.within(area);
                        for band in if touched.is_empty() { &mut [] } else { &mut bands[touched.bands()] } {
                            if band.last() != Some(&place) {
                                band.push(place);
                            }
                        }
                    });
                }
                Ok(())
            });
        })
    }

    pub fn has_any(&self, band: usize) -> bool {
        self.0.iter().any(|bands| !bands[band].is_empty())
    }

    /// Each task's primitives, and the places of those that are in the band.
    pub fn of<'a>(
        &'a self,
        band: usize,
        primitives: &'a [Primitive],
    ) -> impl Iterator<Item = (&'a [Primitive], &'a [u16])> {
        primitives.chunks(PRIMITIVES_PER_TASK).zip(self.0.iter().map(move |bands| &bands[band][..]))
    }
}
