//! The value of every slot at one point of the listing.

use std::ops::Range;
use std::rc::Rc;

use super::Lift;
use super::operands::{operands, slots, target};
use crate::execute::kernel::{Op as KernelOp, ValueId, Word};
use crate::listing::{Arg, Instruction, Listing, MoveOp, Op, Slots, Space};

/// An indirect access that can reach more slots than this keeps them in memory. Up to here, selects are cheaper.
pub(super) const MOST_SELECTED_SLOTS: u32 = 32;

/// A shuffle may read this far past the slots that it shows.
const SHUFFLE_REACH: u32 = 16;

/// The cells that come before the listing's slots.
pub(super) mod cell {
    use std::ops::Range;

    use crate::listing::Mask;

    pub const CONDITION: usize = Mask::Condition as usize;
    pub const LOOP: usize = Mask::Loop as usize;
    pub const RETURN: usize = Mask::Return as usize;
    pub const MASKS: Range<usize> = 0..ALIVE;
    /// The lanes that have not been discarded.
    pub const ALIVE: usize = 3;
    pub const DEMOTED: usize = 4;
    /// While a jump into the middle of a loop passes its head: where it is going.
    pub const GOAL: usize = 5;
    /// How often each lane has been on at the head of a loop.
    pub const ROUNDS: usize = 6;
    /// In a diagnosis: the barriers that each lane has come to, and those with the barriers of its subgroup.
    pub const BARRIERS: Range<usize> = 7..9;
    /// Those of them that leave out workgroup memory.
    pub const STORAGE_BARRIERS: usize = 9;
    /// Skia's two colour registers.
    pub const SRC: Range<usize> = 10..14;
    pub const DST: Range<usize> = 14..18;
    pub const COUNT: usize = DST.end;
}

/// A diagnosis gives each slot shadows, which are copied wherever its value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Plane {
    Values,
    /// Of a NaN or an infinity. For any other value it means nothing.
    Origins,
    /// Zero, unless the value comes from what was never written.
    Unwritten,
}

/// Numbers the slots of all kinds as one run of cells. Their shadows follow, and then the counters of coverage.
pub(super) struct Layout {
    /// The one that slots are read and written in.
    pub plane: Plane,
    pub shadows: &'static [Plane],
    in_a_plane: usize,
    first_unnamed: usize,
    first_variable: usize,
    /// For each cell, its word in the lane's own memory if it is kept there.
    words: Vec<Option<u32>>,
}

impl Layout {
    pub fn new(listing: &Listing, shadows: &'static [Plane], counters: u32) -> Self {
        let (mut stack_end, mut unnamed_end) = (0, 0);
        let mut variables_end = listing.variables.last().map_or(0, |last| last.start + last.shape.slots());
        for instruction in &listing.instructions {
            let beyond = if instruction.op() == Op::Move(MoveOp::Swizzle) { SHUFFLE_REACH } else { 0 };
            for arg in instruction.args.iter().chain(instruction.options.iter().map(|(_, arg)| arg)) {
                let Arg::Slots(slots) = arg else { continue };
                let end = match slots.space {
                    Space::Stack => &mut stack_end,
                    Space::Unnamed => &mut unnamed_end,
                    Space::Variable => &mut variables_end,
                    Space::Immutable | Space::Buffer(_) => continue,
                };
                *end = (slots.end() + beyond).max(*end);
            }
        }
        let first_unnamed = cell::COUNT + stack_end as usize;
        let first_variable = first_unnamed + unnamed_end as usize;
        let in_a_plane = first_variable + variables_end as usize;
        let words = vec![None; (1 + shadows.len()) * in_a_plane + counters as usize];
        let mut layout = Self { plane: Plane::Values, shadows, in_a_plane, first_unnamed, first_variable, words };

        let indexed =
            listing.instructions.iter().filter_map(indirect_base).filter(|base| base.space == Space::Variable);
        let large = indexed.map(|base| reached(listing, base)).filter(|slots| slots.len > MOST_SELECTED_SLOTS);
        let in_memory = union(large.flat_map(|slots| layout.with_shadows(layout.cells(slots))).collect());
        for (word, cell) in (0..).zip(in_memory) {
            layout.words[cell] = Some(word);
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
        self.cells_in(self.plane, slots)
    }

    pub fn cells_in(&self, plane: Plane, slots: Slots) -> Range<usize> {
        let base = match slots.space {
            Space::Stack => cell::COUNT,
            Space::Unnamed => self.first_unnamed,
            Space::Variable => self.first_variable,
            Space::Immutable | Space::Buffer(_) => unreachable!("{slots:?} have no cells"),
        };
        self.shifted(plane, base + slots.start as usize..base + slots.end() as usize)
    }

    /// From the cells of values.
    pub fn shifted(&self, plane: Plane, cells: Range<usize>) -> Range<usize> {
        let shift = plane as usize * self.in_a_plane;
        cells.start + shift..cells.end + shift
    }

    pub fn with_shadows(&self, cells: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        [Plane::Values].iter().chain(self.shadows).map(move |&plane| self.shifted(plane, cells.clone()))
    }

    pub fn counters(&self) -> Range<usize> {
        (1 + self.shadows.len()) * self.in_a_plane..self.len()
    }

    pub fn word(&self, cell: usize) -> Option<u32> {
        self.words[cell]
    }
}

/// The slots from which an indirect access counts.
fn indirect_base(instruction: &Instruction) -> Option<Slots> {
    match instruction.op() {
        Op::Move(MoveOp::FromIndirect) => {
            let [_, base] = operands(instruction);
            Some(slots(base))
        }
        Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect) => Some(target(instruction)),
        _ => None,
    }
}

/// All the slots that an indirect access from `base` may touch.
pub(super) fn reached(listing: &Listing, base: Slots) -> Slots {
    Slots { len: listing.reach(base) - base.start, ..base }
}

/// Each cell of the ranges once, in order.
pub(super) fn union(mut ranges: Vec<Range<usize>>) -> Vec<usize> {
    ranges.sort_unstable_by_key(|range| range.start);
    let (mut cells, mut done) = (Vec::new(), 0);
    for range in ranges {
        cells.extend(range.start.max(done)..range.end);
        done = done.max(range.end);
    }
    cells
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

    pub fn get_all(&self, cells: &[usize]) -> Vec<ValueId> {
        cells.iter().map(|&cell| self.get(cell)).collect()
    }

    pub fn set_all(&mut self, cells: &[usize], values: Vec<ValueId>) {
        for (&cell, value) in cells.iter().zip(values) {
            self.set(cell, value);
        }
    }

    /// The cells in which the two differ.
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
        self.products.remove(&cell);
        self.state.set(cell, value.value);
    }

    pub(super) fn read(&self, slots: Slots) -> Vec<Word<'b>> {
        match slots.space {
            Space::Immutable | Space::Buffer(_) if self.layout.plane != Plane::Values => self.brought(slots.len),
            Space::Immutable => {
                self.listing.immutables.range(slots.start..slots.end()).map(|(_, bits)| self.b.word(*bits)).collect()
            }
            Space::Buffer(resource) => self.load(slots, self.only_memory(resource), None).values,
            Space::Stack | Space::Unnamed | Space::Variable => self.get_all(self.layout.cells(slots)),
        }
    }

    pub(super) fn write(&mut self, slots: Slots, values: impl IntoIterator<Item = Word<'b>>) {
        self.set_all(self.layout.cells(slots), values);
    }

    pub(super) fn get_all(&self, cells: Range<usize>) -> Vec<Word<'b>> {
        cells.map(|cell| self.get(cell)).collect()
    }

    pub(super) fn set_all(&mut self, cells: impl Iterator<Item = usize>, values: impl IntoIterator<Item = Word<'b>>) {
        for (cell, value) in cells.zip(values) {
            self.set(cell, value);
        }
    }
}
