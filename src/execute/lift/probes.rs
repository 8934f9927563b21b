//! What a probe does, by what is watched for: it reports a statement, counts, or notes something for a diagnosis.

use std::ops::Range;

use super::Lift;
use super::state::cell;
use crate::execute::abi::{Request, Watch, row};
use crate::execute::kernel::Word;
use crate::listing::probe::Probe;
use crate::listing::{Instruction, Key, Op};

impl<'b> Lift<'_, 'b> {
    pub(super) fn probe(&mut self, instruction: &Instruction) {
        let Some(probe) = self.listing.probe_of(instruction) else { return };
        let values = self.option(instruction, Key::Values).unwrap_or_default();
        match probe {
            Probe::Atomically => self.is_atomic_next = true,
            Probe::SubgroupBarrier | Probe::StorageBarrier => {
                self.cells_that_count(instruction).for_each(|cell| self.count_in(cell, self.on()))
            }
            _ if self.setup.watch == Watch::Statements => {
                self.tell(Request::Probe { instruction: self.at }, self.on(), (row::VALUES..).zip(values));
            }
            Probe::Branch { .. } => {
                for (cell, is_taken) in self.cells_that_count(instruction).zip(values) {
                    self.count_in(cell, self.acting() & is_taken);
                }
            }
            _ => self.cells_that_count(instruction).for_each(|cell| self.count_in(cell, self.acting())),
        }
    }

    /// Adds one in these lanes.
    pub(super) fn count_in(&mut self, cell: usize, lanes: Word<'b>) {
        self.set(cell, self.get(cell) - lanes);
    }

    /// For a probe or a barrier.
    pub(super) fn cells_that_count(&self, instruction: &Instruction) -> Range<usize> {
        let (watch, first) = (self.setup.watch, self.layout.counters().start);
        let counters = |counter: u32, count: usize| first + counter as usize..first + counter as usize + count;
        match self.listing.probe_of(instruction) {
            None if watch.finds_faults() && instruction.op() != Op::Probe => cell::BARRIERS,
            Some(Probe::SubgroupBarrier) if watch.finds_faults() => cell::BARRIERS.start + 1..cell::BARRIERS.end,
            Some(Probe::StorageBarrier) if watch.finds_faults() => cell::STORAGE_BARRIERS..cell::STORAGE_BARRIERS + 1,
            Some(Probe::Line(Some(counter)) | Probe::Enter { counter, .. }) if watch.counts() => counters(*counter, 1),
            Some(Probe::Branch { ways, first_counter, .. }) if watch.counts() => counters(*first_counter, ways.len()),
            _ => 0..0,
        }
    }

    pub(super) fn report_counts(&mut self) {
        let counters = self.layout.counters();
        if !counters.is_empty() {
            let request = Request::Counts(counters.len() as u32);
            self.tell(request, self.b.word(u32::MAX), (row::VALUES..).zip(self.get_all(counters)));
        }
    }
}
