//! Sets up a frame for compiled code, and calls that.

use std::marker::PhantomData;
use std::ops::Range;

use super::entry::{Entries, FINISHED};
use super::frame::{Frame, Header, SLOT_BYTES, Slot};
use super::pages::Pages;
use super::program::Pooled;
use crate::execute::backend::machine::{Executable, Machine, Memory};
use crate::execute::kernel::{VECTOR_LANES, Vector};

/// A kernel as machine code.
pub(crate) struct Native {
    pub(super) pages: Pages,
    pub(super) entries: Entries,
    pub(super) frame: Frame,
}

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
        self.frame.vectors * VECTOR_LANES
    }

    fn machine<'a>(&'a self, job_values: &[Vector], memories: &[Memory<'a>]) -> Box<dyn Machine + 'a> {
        let frame = &self.frame;
        let below_origin = frame.locals.unsigned_abs() as usize;
        let words = vec![0u32; (below_origin + frame.spills + 1) * VECTOR_LANES];
        let padding = words.as_ptr().addr().wrapping_neg() % SLOT_BYTES as usize / size_of::<u32>();
        let origin = padding + below_origin * VECTOR_LANES;
        let mut group = Group { native: self, words, origin, is_suspended: false, memories: PhantomData };
        for (slot, _, pooled) in frame.pool_slots() {
            let vector = match pooled {
                Pooled::Job(value) => job_values[value.index()],
                Pooled::Word(word) => [word; VECTOR_LANES],
                Pooled::CountingFrom(first) => std::array::from_fn(|lane| first + lane as u32),
                Pooled::LastIndex(memory) => [last_index(group.bind(memories, memory), 1); VECTOR_LANES],
                Pooled::LastPairIndex(memory) => [last_index(group.bind(memories, memory), 2); VECTOR_LANES],
                Pooled::WritableLength(memory) => match (group.bind(memories, memory), memories[usize::from(memory)]) {
                    (length, Memory::Shared(_)) => [length; VECTOR_LANES],
                    (_, Memory::Constant(_)) => [0; VECTOR_LANES],
                },
            };
            group.slot(slot).copy_from_slice(&vector);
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
        let entry = self.slot(self.native.frame.memories + Slot::from(memory));
        entry[..2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
        length.min(1 << 30) as u32
    }

    fn slots(&mut self, slots: Range<Slot>) -> &mut [u32] {
        let index = |slot: Slot| self.origin.wrapping_add_signed(slot as isize * VECTOR_LANES as isize);
        let range = index(slots.start)..index(slots.end);
        &mut self.words[range]
    }

    fn slot(&mut self, slot: Slot) -> &mut [u32] {
        self.slots(slot..slot + 1)
    }

    fn call(&mut self, entry: usize) -> Option<u32> {
        type Entry = unsafe extern "sysv64" fn(*mut u32) -> u64;
        // SAFETY: `entry` is one of the code's two entries, which follow this convention, and it is the one for resuming
        // only if the frame holds an address to resume at. The CPU's features were checked before compiling. The code
        // stays within the frame, which has the size that it was compiled for, and within the memories, whose true
        // extents are in a part of the frame that neither it nor the driver writes, and which outlive `self`. It
        // stores only to memories of atomics, a whole word at a time.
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
