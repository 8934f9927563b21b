//! The driver's view of a group's exchange area.

use std::ops::Range;

use crate::execute::abi::{is_set, row};

/// A row after another, each with a word for each lane. [`row`] names them.
pub(super) struct Exchange<'m> {
    pub words: &'m mut [u32],
    pub lanes: usize,
}

impl<'m> Exchange<'m> {
    #[inline]
    fn index(&self, row: u32, lane: usize) -> usize {
        row as usize * self.lanes + lane
    }

    #[inline]
    pub fn get(&self, row: u32, lane: usize) -> u32 {
        self.words[self.index(row, lane)]
    }

    #[inline]
    pub fn set(&mut self, row: u32, lane: usize, word: u32) {
        self.words[self.index(row, lane)] = word;
    }

    /// Does nothing if the kernel has no row that far.
    #[inline]
    pub fn fill(&mut self, row: u32, lanes: Range<usize>, word: u32) {
        let words = self.index(row, lanes.start)..self.index(row, lanes.end);
        self.words.get_mut(words).unwrap_or_default().fill(word);
    }

    /// Whether the request that is being served is for this lane.
    #[inline]
    pub fn asks_for(&self, lane: usize) -> bool {
        is_set(self.get(row::MASK, lane))
    }

    /// It is empty if the kernel has no row that far.
    #[inline]
    pub fn row(self, row: u32) -> &'m mut [u32] {
        let words = self.index(row, 0)..self.index(row + 1, 0);
        self.words.get_mut(words).unwrap_or_default()
    }

    /// This row and all after it.
    #[inline]
    pub fn rows_from(self, row: u32) -> &'m [u32] {
        let start = self.index(row, 0);
        self.words.get(start..).unwrap_or_default()
    }
}
