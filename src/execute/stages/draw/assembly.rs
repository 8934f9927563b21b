//! Cuts the stream of indices into primitives, and gives each vertex of a batch a number.

use crate::execute::backend::machine::Memory;
use crate::execute::pipeline::{Pipeline, Topology};

/// How many vertices are remembered. One that has been forgotten is only shaded again.
const REMEMBERED: usize = 1 << 16;

/// The vertices of a draw, in order.
pub(crate) struct Stream<'a> {
    /// None to count from 0.
    pub indices: Option<Indices<'a>>,
    pub count: u32,
    /// It is added to each index.
    pub base_vertex: i32,
    pub base_instance: u32,
    pub instances: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Indices<'a> {
    pub memory: Memory<'a>,
    /// Of each: 8, 16 or 32.
    pub bits: u32,
    /// Those that are skipped.
    pub first: u32,
}

impl Indices<'_> {
    fn all_ones(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    #[inline(always)]
    fn at(self, position: u32) -> u32 {
        let bit = (u64::from(self.first) + u64::from(position)) * u64::from(self.bits);
        self.memory.read((bit / 32) as u32) >> (bit % 32) & self.all_ones()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Primitive {
    /// Numbers of the batch's vertices. A line repeats its second, and a point its only one.
    pub corners: [u32; 3],
    /// Within its instance.
    pub id: u32,
}

#[derive(Default)]
pub(super) struct Batch {
    /// The index and the instance of each.
    pub vertices: Vec<[u32; 2]>,
    pub primitives: Vec<Primitive>,
    /// By the low bits of an index: the number of the vertex that it may have.
    remembered: Vec<u32>,
}

impl Batch {
    #[inline(always)]
    fn number_of(&mut self, vertex @ [index, _]: [u32; 2]) -> u32 {
        let place = index as usize & (self.remembered.len() - 1);
        let number = &mut self.remembered[place];
        if self.vertices.get(*number as usize) != Some(&vertex) {
            *number = self.vertices.len() as u32;
            self.vertices.push(vertex);
        }
        *number
    }
}

pub(super) struct Assembler<'a> {
    stream: &'a Stream<'a>,
    topology: Topology,
    restart: Option<u32>,
    instance: u32,
    position: u32,
    next_id: u32,
    /// The vertices since the start or the last restart: how many, and the two that a primitive may still need.
    seen: u32,
    earlier: [u32; 2],
}

impl<'a> Assembler<'a> {
    pub fn new(stream: &'a Stream<'a>, pipeline: &Pipeline) -> Self {
        let restart = stream.indices.filter(|_| pipeline.primitive_restart).map(Indices::all_ones);
        Self {
            stream,
            topology: pipeline.topology,
            restart,
            instance: 0,
            position: 0,
            next_id: 0,
            seen: 0,
            earlier: [0; 2],
        }
    }

    /// Returns whether there was any primitive left.
    pub fn fill(&mut self, batch: &mut Batch, most_primitives: usize) -> bool {
        batch.vertices.clear();
        batch.primitives.clear();
        batch.remembered.clear();
        batch.remembered.resize((self.stream.count as usize).min(REMEMBERED).next_power_of_two(), 0);
        while self.instance < self.stream.instances && self.stream.count > 0 && batch.primitives.len() < most_primitives
        {
            let Some([first, second, third]) = self.next_in_instance() else {
                (self.instance, self.position, self.next_id, self.seen) = (self.instance + 1, 0, 0, 0);
                continue;
            };
            let instance = self.stream.base_instance.wrapping_add(self.instance);
            let mut number_of =
                |index: u32| batch.number_of([index.wrapping_add_signed(self.stream.base_vertex), instance]);
            let corners = [number_of(first), number_of(second), number_of(third)];
            batch.primitives.push(Primitive { corners, id: self.next_id });
            self.next_id += 1;
        }
        !batch.primitives.is_empty()
    }

    /// The provoking vertex comes first.
    #[inline(always)]
    fn next_in_instance(&mut self) -> Option<[u32; 3]> {
        while self.position < self.stream.count {
            let index = self.stream.indices.map_or(self.position, |indices| indices.at(self.position));
            self.position += 1;
            if Some(index) == self.restart {
                self.seen = 0;
                continue;
            }
            let (before, [older, last]) = (self.seen, self.earlier);
            let is_hub_kept = self.topology == Topology::TriangleFan && before >= 2;
            (self.seen, self.earlier) = (before + 1, [if is_hub_kept { older } else { last }, index]);
            match self.topology {
                Topology::PointList => return Some([index; 3]),
                Topology::LineList if before % 2 == 1 => return Some([last, index, index]),
                Topology::LineStrip if before >= 1 => return Some([last, index, index]),
                Topology::TriangleList if before % 3 == 2 => return Some([older, last, index]),
                Topology::TriangleStrip if before >= 2 && before % 2 == 0 => return Some([older, last, index]),
                Topology::TriangleStrip if before >= 2 => return Some([older, index, last]),
                Topology::TriangleFan if before >= 2 => return Some([last, index, older]),
                _ => {}
            }
        }
        None
    }
}
