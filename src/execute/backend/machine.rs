//! What a back end offers the driver.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::execute::kernel::Vector;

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

    /// An index past the end reads the last word.
    pub fn load(self, index: u32) -> u32 {
        match self {
            Memory::Constant(words) => words[(index as usize).min(words.len() - 1)],
            Memory::Shared(words) => words[(index as usize).min(words.len() - 1)].load(Relaxed),
        }
    }

    /// Does nothing past the end, or in constant memory.
    pub fn store(self, index: u32, word: u32) {
        if let Memory::Shared(words) = self
            && let Some(cell) = words.get(index as usize)
        {
            cell.store(word, Relaxed);
        }
    }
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

/// Orders moves that are meant to happen at once. A cycle is broken by a copy to `spare`.
pub(crate) fn sequence_moves<T: Copy + Eq + std::hash::Hash>(moves: &[(T, T)], spare: T) -> Vec<(T, T)> {
    let moves = moves.iter().copied().filter(|(to, from)| to != from);
    let mut sources: indexmap::IndexMap<T, T, rustc_hash::FxBuildHasher> = moves.collect();
    let mut readers: rustc_hash::FxHashMap<T, u32> = Default::default();
    sources.values().for_each(|&from| *readers.entry(from).or_default() += 1);
    let mut ready: Vec<T> = sources.keys().copied().filter(|to| !readers.contains_key(to)).collect();
    let (mut ordered, mut saved) = (Vec::new(), None);
    while let Some(&waiting) = sources.keys().next() {
        let to = ready.pop().unwrap_or_else(|| {
            ordered.push((spare, waiting));
            saved = Some(waiting);
            waiting
        });
        let Some(from) = sources.swap_remove(&to) else { continue };
        ordered.push((to, if saved == Some(from) { spare } else { from }));
        let count = readers.entry(from).or_default();
        *count -= 1;
        if *count == 0 && sources.contains_key(&from) {
            ready.push(from);
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_in_cycles_and_chains_act_at_once() {
        let moves = [(0, 1), (1, 2), (2, 0), (3, 0), (4, 3), (5, 6), (6, 5), (7, 7)];
        let mut cells: Vec<usize> = (0..9).collect();
        sequence_moves(&moves, 8).into_iter().for_each(|(to, from)| cells[to] = cells[from]);
        assert!(moves.iter().all(|&(to, from)| cells[to] == from), "{cells:?}");
    }
}
