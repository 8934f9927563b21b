//! Shades the vertices of a batch, and projects them.

use std::ops::Range;

use super::Geometry;
use super::view::{Projected, View, planes};
use crate::execute::abi::{mask_word, row};
use crate::execute::stages::group::Group;
use crate::execute::stages::launch::Stop;
use crate::execute::stages::queue::Halt;

const VERTICES_PER_TASK: usize = 1024;

/// What is kept of a vertex's outputs: first the fragment shader's inputs, and then what the rasteriser needs.
#[derive(Debug, Default)]
pub(crate) struct Record {
    /// For each word, its place among the slots of all outputs. None for a zero.
    pub slots: Vec<Option<u32>>,
    /// The first of four words.
    pub position: usize,
    pub point_size: Option<usize>,
    pub clip_distances: Range<usize>,
    pub cull_distances: Range<usize>,
}

impl Record {
    pub fn words(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(super) fn position_in(&self, words: &[u32]) -> [f64; 4] {
        let words = &words[self.position..][..4];
        std::array::from_fn(|axis| f32::from_bits(words[axis]).into())
    }

    #[inline]
    fn corner(&self, view: &View, words: &[u32]) -> Corner {
        let position = self.position_in(words);
        let mut outside = if position.iter().sum::<f64>().is_finite() { 0 } else { planes::INVALID };
        for (plane, distance) in view.distances(position).into_iter().enumerate() {
            outside |= u32::from(distance < 0.0) << plane;
        }
        for (first_plane, range) in
            [(planes::FIRST_CLIP, &self.clip_distances), (planes::FIRST_CULL, &self.cull_distances)]
        {
            for (plane, word) in (first_plane..).zip(range.clone()) {
                let distance = f32::from_bits(words[word]);
                outside |= if distance.is_nan() { planes::INVALID } else { u32::from(distance < 0.0) << plane };
            }
        }
        Corner { projected: view.project(position), outside }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    /// It means nothing if the vertex must be clipped.
    pub projected: Projected,
    /// The [`planes`] that it is outside of.
    pub outside: u32,
}

/// By the numbers of the batch's vertices. Both lists only ever grow, which spares clearing them.
#[derive(Default)]
pub(super) struct Shaded {
    pub records: Vec<u32>,
    pub corners: Vec<Corner>,
}

impl Shaded {
    /// As a kernel's memory, which is never empty.
    pub fn varyings(&self) -> &[u32] {
        if self.records.is_empty() { &[0] } else { &self.records }
    }

    pub fn fill(&mut self, geometry: &Geometry, view: &View, vertices: &[[u32; 2]]) -> Result<(), Halt> {
        let Geometry { vertices: launch, record, stream } = geometry;
        let (words, lanes) = (record.words(), launch.executable.lanes());
        self.records.resize(self.records.len().max(vertices.len() * words), 0);
        self.corners.resize(self.corners.len().max(vertices.len()), Corner::default());
        let records = self.records.chunks_mut(VERTICES_PER_TASK * words);
        let tasks = vertices.chunks(VERTICES_PER_TASK).zip(records).zip(self.corners.chunks_mut(VERTICES_PER_TASK));
        launch.spread(tasks, |queue| {
            let crossing_words = launch.crossing_words();
            let mut group = launch.numbered_group(&crossing_words);
            queue.drain(|((vertices, records), corners), ticket| {
                for (vertices, records) in vertices.chunks(lanes).zip(records.chunks_mut(lanes * words)) {
                    let vertex = |lane: usize| vertices[lane.min(vertices.len() - 1)];
                    group.fill(row::X, |lane| vertex(lane)[0]);
                    group.fill(row::Y, |lane| vertex(lane)[1]);
                    group.fill(row::IN_USE, |lane| mask_word(lane < vertices.len()));
                    let invocation = |lane| {
                        let [index, instance] = vertex(lane);
                        u64::from(instance.wrapping_sub(stream.base_instance)) << 32 | u64::from(index)
                    };
                    let mut stop = launch.start(&mut group, ticket, &invocation)?;
                    while stop == Stop::Barrier {
                        stop = launch.resume(&mut group, ticket, &invocation)?;
                    }
                    copy_records(&mut group, record, records);
                }
                for (corner, words) in corners.iter_mut().zip(records.chunks_exact(words)).take(vertices.len()) {
                    *corner = record.corner(view, words);
                }
                Ok(())
            });
        })
    }
}

fn copy_records(group: &mut Group, record: &Record, records: &mut [u32]) {
    let (lanes, outputs) = (group.lanes, group.exchange().rows_from(row::output::SLOTS));
    for (word, slot) in record.slots.iter().enumerate() {
        let places = records.chunks_exact_mut(record.words()).map(|record| &mut record[word]);
        match slot.and_then(|slot| outputs.get(slot as usize * lanes..)) {
            Some(row) => places.zip(row).for_each(|(place, value)| *place = *value),
            None => places.for_each(|place| *place = 0),
        }
    }
}
