//! Moves values between the lanes of a subgroup, whatever its size.
//!
//! A subgroup is half a vector, a vector, or several of a group's vectors. Those run in step, so one can read from
//! memory what another has just stored.

use super::Lift;
use crate::execute::kernel::{Builder, MemoryId, VECTOR_LANES, Word};

const VECTOR: u32 = VECTOR_LANES as u32;

#[derive(Clone, Copy)]
pub(super) struct Subgroup<'b> {
    pub size: u32,
    /// Each lane's place in it.
    pub lane: Word<'b>,
    crossing: Option<Crossing<'b>>,
}

/// The memory between a subgroup's vectors, and where in it each lane and its subgroup are.
#[derive(Clone, Copy)]
struct Crossing<'b> {
    memory: MemoryId,
    own: Word<'b>,
    first: Word<'b>,
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn subgroup(&self) -> Subgroup<'b> {
        let (b, size) = (self.b, self.setup.subgroups.size);
        let Some(memory) = self.setup.subgroups.crossing else { return Subgroup::in_a_vector(b, size) };
        let vector = self.seat().first_in_group;
        let crossing = Crossing { memory, own: vector + b.lane(), first: vector & !(size - 1) };
        Subgroup { size, lane: (vector & (size - VECTOR)) + b.lane(), crossing: Some(crossing) }
    }
}

impl<'b> Subgroup<'b> {
    pub fn in_a_vector(b: &'b Builder, size: u32) -> Self {
        Self { size, lane: b.pattern(std::array::from_fn(|lane| lane as u32 % size)), crossing: None }
    }

    /// The value of lane `from`, modulo the size.
    pub fn shuffle(self, value: Word<'b>, from: Word<'b>) -> Word<'b> {
        match self.crossing {
            Some(crossing) => crossing.share(value)(from & (self.size - 1)),
            None if self.size == VECTOR => value.shuffle(from),
            None => value.shuffle((value.builder.lane() - self.lane) + (from & (self.size - 1))),
        }
    }

    /// The same, where `from` differs from the lane's own place only in the bits below `reach`.
    pub fn shuffle_within(self, reach: u32, value: Word<'b>, from: Word<'b>) -> Word<'b> {
        if self.crossing.is_some() && reach <= VECTOR { value.shuffle(from) } else { self.shuffle(value, from) }
    }

    /// The value of each of its lanes in turn.
    pub fn each_lane(self, value: Word<'b>) -> Vec<Word<'b>> {
        let lanes = (0..self.size).map(|lane| value.builder.word(lane));
        match self.crossing {
            Some(crossing) => lanes.map(crossing.share(value)).collect(),
            None => lanes.map(|lane| self.shuffle(value, lane)).collect(),
        }
    }

    /// A bit for each lane in which the mask is set, as a low and a high word.
    pub fn ballot(self, mask: Word<'b>) -> [Word<'b>; 2] {
        let (b, of_vector) = (mask.builder, mask.ballot());
        let mut words = [b.word(0); 2];
        match self.crossing {
            Some(crossing) => {
                let read = crossing.share(of_vector);
                for first in (0..self.size).step_by(VECTOR_LANES) {
                    let word = &mut words[first as usize / 32];
                    *word = *word | (read(b.word(first)) << (first % 32));
                }
            }
            None if self.size == VECTOR => words[0] = of_vector,
            None => words[0] = (of_vector >> (b.lane() - self.lane)) & ((1 << self.size) - 1),
        }
        words
    }

    /// The ballot of the lanes below `end`.
    pub fn below(self, end: Word<'b>) -> [Word<'b>; 2] {
        let b = end.builder;
        // A shift by 32 or more leaves nothing.
        let bits = |count: Word<'b>| (b.word(1) << count) - 1;
        [bits(end), if self.size > 32 { bits((end - 32).smax(0)) } else { b.word(0) }]
    }
}

impl<'b> Crossing<'b> {
    /// Gives what reads the value of any lane of the subgroup, until the next one is shared.
    fn share(self, value: Word<'b>) -> impl Fn(Word<'b>) -> Word<'b> {
        self.own.store_to(self.memory, value, value.builder.word(u32::MAX));
        move |lane| (self.first + lane).read_from(self.memory)
    }
}
