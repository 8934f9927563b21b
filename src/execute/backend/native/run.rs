//! Sets up a frame for compiled code, and calls that.

use std::marker::PhantomData;
use std::ops::Range;

use super::frame::{Frame, Header};
use super::location::Slot;
use super::mir::Pooled;
use super::pages::Pages;
use super::target::{Entries, FINISHED, MachineCode};
use super::x64::Entry;
use crate::execute::backend::machine::{Executable, Machine, Memory};
use crate::execute::kernel::{VECTOR_LANES, Vector};

/// A kernel as machine code.
pub(crate) struct Native {
    pages: Pages,
    entries: Entries,
    frame: Frame,
}

impl Native {
    /// The code must be for this frame and this CPU. Gives None if the system denies executable memory.
    pub(super) fn new(code: &MachineCode, frame: Frame) -> Option<Self> {
        Some(Self { pages: Pages::new(&code.bytes)?, entries: code.entries, frame })
    }
}

/// Gathers take their indices as signed, so longer memories are cut to this.
const MOST_WORDS: usize = 1 << 30;

struct Group<'a> {
    native: &'a Native,
    words: Vec<u32>,
    /// The index of the frame's origin, which is aligned to a slot.
    origin: usize,
    is_suspended: bool,
    /// The frame holds their addresses.
    memories: PhantomData<Memory<'a>>,
}

/// The last index at which so many words can be read.
fn last_index(length: u32, words: u32) -> u32 {
    length.checked_sub(words).expect("a memory is no shorter than one load from it")
}

impl Executable for Native {
    fn lanes(&self) -> usize {
        self.frame.dimensions.group_lanes()
    }

    fn machine<'a>(&'a self, job_values: &[Vector], memories: &[Memory<'a>]) -> Box<dyn Machine + 'a> {
        let (frame, lanes) = (&self.frame, self.frame.dimensions.lanes);
        let below_origin = frame.locals.unsigned_abs() as usize;
        // One slot more leaves room to align them.
        let words = vec![0u32; (below_origin + frame.spills + 1) * lanes];
        let padding = words.as_ptr().addr().wrapping_neg() / size_of::<u32>() % lanes;
        let origin = padding + below_origin * lanes;
        let mut group = Group { native: self, words, origin, is_suspended: false, memories: PhantomData };
        for (slot, _, pooled) in frame.pool_slots() {
            match pooled {
                Pooled::Job { value, first_lane } => {
                    let vector = &job_values[value.index()];
                    group.fill(slot, |lane| vector[(usize::from(first_lane) + lane) % VECTOR_LANES]);
                }
                Pooled::Word(word) => group.fill(slot, |_| word),
                Pooled::CountingFrom(first) => group.fill(slot, |lane| first + lane as u32),
                Pooled::LastIndex(memory) => {
                    let last = last_index(group.bind(memories, memory), 1);
                    group.fill(slot, |_| last);
                }
                Pooled::LastPairIndex(memory) => {
                    let last = last_index(group.bind(memories, memory), 2);
                    group.fill(slot, |_| last);
                }
                Pooled::WritableLength(memory) => {
                    let length = group.bind(memories, memory);
                    let is_writable = matches!(memories[usize::from(memory)], Memory::Shared(_));
                    group.fill(slot, |_| if is_writable { length } else { 0 });
                }
            }
        }
        Box::new(group)
    }
}

impl<'a> Group<'a> {
    /// Puts a memory's address in the frame, and returns its length.
    fn bind(&mut self, memories: &[Memory<'a>], memory: u16) -> u32 {
        let (address, length) = match memories[usize::from(memory)] {
            Memory::Constant(words) => (words.as_ptr().expose_provenance() as u64, words.len()),
            Memory::Shared(words) => (words.as_ptr().expose_provenance() as u64, words.len()),
        };
        let entry = self.slot(self.native.frame.memory(memory));
        entry[..2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
        length.min(MOST_WORDS) as u32
    }

    fn slots(&mut self, slots: Range<Slot>) -> &mut [u32] {
        let lanes = self.native.frame.dimensions.lanes as isize;
        let index = |slot: Slot| self.origin.wrapping_add_signed(slot as isize * lanes);
        let range = index(slots.start)..index(slots.end);
        &mut self.words[range]
    }

    fn slot(&mut self, slot: Slot) -> &mut [u32] {
        self.slots(slot..slot + 1)
    }

    fn fill(&mut self, slot: Slot, word_of: impl Fn(usize) -> u32) {
        for (lane, word) in self.slot(slot).iter_mut().enumerate() {
            *word = word_of(lane);
        }
    }

    fn call(&mut self, entry: usize) -> Option<u32> {
        // SAFETY:
        // - `entry` is one of the code's two entries, which follow the convention of `Entry`. `resume` checks that the
        //   frame holds an address to resume at, and `generate` checked the CPU's features.
        // - The frame has the size that the code was compiled for. `mir::verify` proves that each access stays in its
        //   part of the frame or is guarded by its memory's limit, and `allocate::check` that the guarded index is what
        //   reaches it and that no move writes outside the spills. Debug builds run both on every kernel.
        // - `bind` took the limits from the memories, which outlive `self`, and `rows` doesn't let the driver at them.
        // - Only memories of atomics have a writable length, and the code stores a whole word at a time.
        let outcome = unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(self.native.pages.address(entry));
            entry(self.words.as_mut_ptr().add(self.origin))
        };
        self.is_suspended = outcome != FINISHED;
        self.is_suspended.then_some(outcome as u32)
    }
}

impl Machine for Group<'_> {
    fn rows(&mut self) -> &mut [u32] {
        self.slots(self.native.frame.exchange..self.native.frame.memories)
    }

    fn fuel(&mut self) -> &mut i32 {
        bytemuck::cast_mut(&mut self.slot(self.native.frame.header(Header::Fuel))[0])
    }

    fn start(&mut self) -> Option<u32> {
        let locals = self.native.frame.locals..self.native.frame.exchange;
        if !locals.is_empty() {
            self.slots(locals).fill(0);
        }
        self.call(self.native.entries.start)
    }

    fn resume(&mut self) -> Option<u32> {
        if self.is_suspended { self.call(self.native.entries.resume) } else { None }
    }
}
