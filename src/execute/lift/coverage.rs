//! Finds the workgroup variables that need not be cleared, since all of one is written before any of it is read.
//!
//! It knows the usual way: before a barrier, every invocation stores to the word of its own index, plus a constant.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Lift;
use crate::execute::kernel::{Inst, MemoryId, Op, Prim, Word};

enum Progress {
    /// The words that were stored to, of so many.
    Writing {
        written: Vec<Range<u32>>,
        words: u32,
    },
    Covered,
    ReadTooEarly,
}

/// Reading a slot takes no more than a shared borrow of the lift.
#[derive(Default)]
pub(super) struct Coverage(RefCell<FxHashMap<MemoryId, Progress>>);

impl Coverage {
    pub fn note_read(&self, memory: MemoryId) {
        if !memory.constant {
            let mut variables = self.0.borrow_mut();
            if !matches!(variables.get(&memory), Some(Progress::Covered)) {
                variables.insert(memory, Progress::ReadTooEarly);
            }
        }
    }

    fn note_written(&self, memory: MemoryId, words: u32, range: Range<u32>) {
        let mut variables = self.0.borrow_mut();
        let progress = variables.entry(memory).or_insert(Progress::Writing { written: Vec::new(), words });
        if let Progress::Writing { written, .. } = progress {
            written.push(range);
        }
    }

    fn note_barrier(&self) {
        for progress in self.0.borrow_mut().values_mut() {
            let Progress::Writing { written, words } = progress else { continue };
            written.sort_unstable_by_key(|range| range.start);
            let reached =
                written.iter().fold(0, |end, range| if range.start <= end { end.max(range.end) } else { end });
            if reached >= *words {
                *progress = Progress::Covered;
            }
        }
    }

    pub fn covered(self) -> Vec<MemoryId> {
        let variables = self.0.into_inner().into_iter();
        variables.filter(|(_, progress)| matches!(progress, Progress::Covered)).map(|(memory, _)| memory).collect()
    }
}

impl<'b> Lift<'_, 'b> {
    /// Whether every invocation comes here, once, and has `lanes` on.
    fn is_for_everyone(&self, lanes: Word<'b>) -> bool {
        self.pending.is_empty() && self.flow.rolled.is_empty() && lanes.is_same_as(self.in_use)
    }

    /// The variable has so many words.
    pub(super) fn note_store(&self, memory: MemoryId, words: u32, word: Word<'b>, lanes: Word<'b>) {
        let (Some(seat), Some(seating)) = (self.seat, self.setup.seating) else { return };
        let Inst { op, args: [first, second, ..] } = self.b.inst(word.value);
        let (index, offset) = match self.b.wrap(second).constant() {
            Some(offset) if op == Op::Prim(Prim::IAdd) => (self.b.wrap(first), offset),
            _ => (word, 0),
        };
        if self.is_for_everyone(lanes) && (index.is_same_as(seat.index) || index.is_same_as(seat.index_by_rows)) {
            self.coverage.note_written(memory, words, offset..offset.saturating_add(seating.invocations()));
        }
    }

    pub(super) fn note_barrier(&self) {
        if self.is_for_everyone(self.on()) {
            self.coverage.note_barrier();
        }
    }
}
