//! What a back end offers the driver.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::execute::kernel::{Atomic, Kernel, Vector};

/// The words behind a [`crate::execute::kernel::MemoryId`]. There is at least one, and fewer than 2^30.
#[derive(Clone, Copy)]
pub(crate) enum Memory<'a> {
    Constant(&'a [u32]),
    /// Threads may store to it at once, so every access is of a whole word and atomic.
    Shared(&'a [AtomicU32]),
}

impl<'a> Memory<'a> {
    #[allow(unsafe_code)]
    pub fn shared(words: &'a mut [u32]) -> Self {
        const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
        // SAFETY: the two types have the same size and alignment, and the borrow is exclusive for as long as this lives.
        Memory::Shared(unsafe { &*(std::ptr::from_mut(words) as *const [AtomicU32]) })
    }

    pub fn part(self, words: std::ops::Range<usize>) -> Self {
        match self {
            Memory::Constant(all) => Memory::Constant(&all[words]),
            Memory::Shared(all) => Memory::Shared(&all[words]),
        }
    }

    /// An index past the end reads the last word.
    pub fn load(self, index: u32) -> u32 {
        match self {
            Memory::Constant(words) => words[(index as usize).min(words.len() - 1)],
            Memory::Shared(words) => words[(index as usize).min(words.len() - 1)].load(Relaxed),
        }
    }

    /// Past the end it reads zero.
    #[inline]
    pub fn read(self, index: u32) -> u32 {
        match self {
            Memory::Constant(words) => words.get(index as usize).map_or(0, |word| *word),
            Memory::Shared(words) => words.get(index as usize).map_or(0, |cell| cell.load(Relaxed)),
        }
    }

    /// The words that may be changed. What follows does nothing outside them.
    #[inline]
    pub fn writable(self) -> &'a [AtomicU32] {
        match self {
            Memory::Constant(_) => &[],
            Memory::Shared(words) => words,
        }
    }

    #[inline]
    pub fn store(self, index: u32, word: u32) {
        if let Some(cell) = self.writable().get(index as usize) {
            cell.store(word, Relaxed);
        }
    }

    /// Another thread may own the rest of the word.
    #[inline]
    pub fn store_bits(self, index: u32, bits: u32, changed: u32) {
        match self.writable().get(index as usize) {
            Some(cell) if changed == u32::MAX => cell.store(bits, Relaxed),
            Some(cell) => _ = cell.fetch_update(Relaxed, Relaxed, |old| Some(old & !changed | bits & changed)),
            None => {}
        }
    }

    /// Returns the old word, or zero.
    #[inline(always)]
    pub fn update(self, index: u32, Atomic { update, is_locked }: Atomic, operand: u32, expected: u32) -> u32 {
        let Some(cell) = self.writable().get(index as usize) else { return 0 };
        if is_locked {
            let change = |old| Some(update.apply(old, operand, expected)).filter(|&new| new != old);
            return cell.fetch_update(SeqCst, SeqCst, change).unwrap_or_else(|old| old);
        }
        let old = cell.load(Relaxed);
        cell.store(update.apply(old, operand, expected), Relaxed);
        old
    }

    pub fn clear(self) {
        self.writable().iter().for_each(|cell| cell.store(0, Relaxed));
    }
}

/// The values of a kernel that are the same for the whole job.
pub(crate) fn job_values(kernel: &Kernel, memories: &[Memory]) -> Vec<Vector> {
    kernel.job_values(|memory| match memories[usize::from(memory.index)] {
        Memory::Constant(words) => words,
        Memory::Shared(_) => unreachable!("nothing stores to a constant memory"),
    })
}

/// A kernel, compiled for one back end.
pub(crate) trait Executable: Send + Sync {
    /// The lanes of one group: 8 times a power of two.
    fn lanes(&self) -> usize;

    /// `job_values` are the kernel's, and `memories` has an entry for each id that it uses.
    fn machine<'a>(&'a self, job_values: &[Vector], memories: &[Memory<'a>]) -> Box<dyn Machine + 'a>;
}

/// The state of one group of lanes.
pub(crate) trait Machine {
    /// The exchange area, a row after another, each with a word for each lane. Only puts and ticks change it.
    fn rows(&mut self) -> &mut [u32];

    /// A `Tick` takes one from this, and yields if that leaves it below zero.
    fn fuel(&mut self) -> &mut i32;

    /// Zeroes the lanes' own memory, and runs from the start. Returns the request that it yields, or None at the end.
    fn start(&mut self) -> Option<u32>;

    /// Goes on after a request. Without one it does nothing.
    fn resume(&mut self) -> Option<u32>;
}
