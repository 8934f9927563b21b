//! The value of every slot at one point of the listing.

use std::ops::Range;
use std::rc::Rc;

use super::{Lift, slots};
use crate::execute::kernel::{Op as KernelOp, ValueId, Word};
use crate::listing::{Arg, Listing, MoveOp, Op, Slots, Space};

/// An indirect access that can reach more slots than this keeps them in memory. Up to here, selects are cheaper.
pub(super) const MOST_SELECTED_SLOTS: u32 = 32;

/// The cells that come before the listing's slots. The first three are the masks, by [`crate::listing::Mask`].
pub(super) mod cell {
    /// The lanes that have not been discarded.
    pub const ALIVE: usize = 3;
    pub const DEMOTED: usize = 4;
    /// While a jump into the middle of a loop passes its head: where it is going.
    pub const GOAL: usize = 5;
    /// How often each lane has been on at the head of a loop.
    pub const ROUNDS: usize = 6;
    pub const SRC: usize = 7;
    pub const DST: usize = 11;
    pub const COUNT: usize = 15;
}

/// Numbers the slots of all kinds as one run of cells.
pub(super) struct Layout {
    unnamed: usize,
    variables: usize,
    /// For each cell, its word in the lane's own memory if it is kept there.
    words: Vec<Option<u32>>,
}

impl Layout {
    pub fn new(listing: &Listing) -> Self {
        let mut ends = [0, 0, listing.variables.last().map_or(0, |last| last.start + last.shape.slots())];
        let mut indirect = Vec::new();
        for instruction in &listing.instructions {
            // A shuffle may read past the slots that it shows.
            let beyond = if instruction.op() == Op::Move(MoveOp::Swizzle) { 16 } else { 0 };
            for arg in instruction.args.iter().chain(instruction.options.iter().map(|(_, arg)| arg)) {
                let Arg::Slots(slots) = arg else { continue };
                let kind =
                    [Space::Stack, Space::Unnamed, Space::Variable].iter().position(|space| *space == slots.space);
                kind.into_iter().for_each(|kind| ends[kind] = ends[kind].max(slots.end() + beyond));
            }
            indirect.extend(match instruction.op() {
                Op::Move(MoveOp::FromIndirect) => Some(slots(instruction, 1)),
                Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect) => Some(slots(instruction, 0)),
                _ => None,
            });
        }
        let unnamed = cell::COUNT + ends[0] as usize;
        let variables = unnamed + ends[1] as usize;
        let mut layout = Self { unnamed, variables, words: vec![None; variables + ends[2] as usize] };
        let reached = indirect
            .into_iter()
            .filter(|base| base.space == Space::Variable)
            .map(|base| Slots { len: listing.reach(base) - base.start, ..base });
        let mut in_memory: Vec<Range<usize>> =
            reached.filter(|it| it.len > MOST_SELECTED_SLOTS).map(|it| layout.cells(it)).collect();
        in_memory.sort_by_key(|cells| cells.start);
        let (mut done, mut words) = (0, 0..);
        for cells in in_memory {
            (cells.start.max(done)..cells.end).for_each(|cell| layout.words[cell] = words.next());
            done = done.max(cells.end);
        }
        layout
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn local_words(&self) -> u32 {
        self.words.iter().flatten().count() as u32
    }

    pub fn cells(&self, slots: Slots) -> Range<usize> {
        let base = match slots.space {
            Space::Unnamed => self.unnamed,
            Space::Variable => self.variables,
            _ => cell::COUNT,
        };
        base + slots.start as usize..base + slots.end() as usize
    }

    pub fn word(&self, cell: usize) -> Option<u32> {
        self.words[cell]
    }
}

const PAGE: usize = 128;

/// Every branch keeps a copy, so pages are shared until they are written.
#[derive(Clone)]
pub(super) struct State(Rc<Vec<Rc<[ValueId; PAGE]>>>);

impl State {
    pub fn new(cells: usize, zero: ValueId) -> Self {
        Self(Rc::new(std::iter::repeat_n(Rc::new([zero; PAGE]), cells.div_ceil(PAGE)).collect()))
    }

    pub fn get(&self, cell: usize) -> ValueId {
        self.0[cell / PAGE][cell % PAGE]
    }

    pub fn set(&mut self, cell: usize, value: ValueId) {
        if self.get(cell) != value {
            Rc::make_mut(&mut Rc::make_mut(&mut self.0)[cell / PAGE])[cell % PAGE] = value;
        }
    }

    pub fn differences(&self, other: &Self) -> impl Iterator<Item = usize> {
        let pages = self.0.iter().zip(other.0.iter()).enumerate().filter(|(_, (a, b))| !Rc::ptr_eq(a, b));
        pages.flat_map(|(page, (a, b))| (0..PAGE).filter(|&at| a[at] != b[at]).map(move |at| page * PAGE + at))
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn get(&self, cell: usize) -> Word<'b> {
        match self.layout.word(cell) {
            Some(word) => self.b.emit(KernelOp::LoadLocal, &[self.b.word(word).value]),
            None => self.b.wrap(self.state.get(cell)),
        }
    }

    /// Writes the lanes of `mask`.
    pub(super) fn set_where(&mut self, mask: Word<'b>, cell: usize, value: Word<'b>) {
        match self.layout.word(cell) {
            Some(word) => _ = self.b.emit(KernelOp::StoreLocal, &[self.b.word(word).value, value.value, mask.value]),
            None => self.set(cell, mask.select(value, self.get(cell))),
        }
    }

    pub(super) fn set(&mut self, cell: usize, value: Word<'b>) {
        if self.layout.word(cell).is_some() {
            return self.set_where(self.b.word(u32::MAX), cell, value);
        }
        self.products.remove(&(cell as u32));
        self.state.set(cell, value.value);
    }

    pub(super) fn read(&self, slots: Slots) -> Vec<Word<'b>> {
        match slots.space {
            Space::Immutable => {
                self.listing.immutables.range(slots.start..slots.end()).map(|(_, bits)| self.b.word(*bits)).collect()
            }
            Space::Buffer(resource) => self.load(slots, self.setup.bound[resource as usize][0].memory, None).0,
            _ => self.layout.cells(slots).map(|cell| self.get(cell)).collect(),
        }
    }

    pub(super) fn write(&mut self, slots: Slots, values: impl IntoIterator<Item = Word<'b>>) {
        self.layout.cells(slots).zip(values).for_each(|(cell, value)| self.set(cell, value));
    }
}
