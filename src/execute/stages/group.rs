//! A group of lanes: its machine, its memories, and the loop rounds that it has spent.

use super::atomics;
use super::budget::Meter;
use super::exchange::Exchange;
use crate::execute::abi::{WideAtomic, row};
use crate::execute::backend::machine::{Executable, Machine, Memory};
use crate::execute::kernel::Vector;

pub(super) struct Group<'a> {
    pub machine: Box<dyn Machine + 'a>,
    memories: Vec<Memory<'a>>,
    pub lanes: usize,
    pub meter: Meter,
}

impl<'a> Group<'a> {
    pub fn new(executable: &'a dyn Executable, job_values: &[Vector], memories: Vec<Memory<'a>>, budget: u64) -> Self {
        let machine = executable.machine(job_values, &memories);
        Self { machine, memories, lanes: executable.lanes(), meter: Meter::new(budget) }
    }

    #[inline]
    pub fn exchange(&mut self) -> Exchange<'_> {
        Exchange { words: self.machine.rows(), lanes: self.lanes }
    }

    /// Fills a row, unless the kernel has none that far.
    #[inline]
    pub fn fill(&mut self, row: u32, word_of_lane: impl Fn(usize) -> u32) {
        for (lane, word) in self.exchange().row(row).iter_mut().enumerate() {
            *word = word_of_lane(lane);
        }
    }

    /// Sets the first word of a row, likewise.
    #[inline]
    pub fn set_first(&mut self, row: u32, word: u32) {
        self.set_firsts([row], [word]);
    }

    #[inline]
    pub fn set_firsts<const N: usize>(&mut self, rows: [u32; N], words: [u32; N]) {
        let mut exchange = self.exchange();
        for (row, word) in rows.into_iter().zip(words) {
            exchange.fill(row, 0..1, word);
        }
    }

    /// Copies a lane's rows from [`row::VALUES`] on.
    pub fn copy_values(&mut self, lane: usize, to: &mut [u8]) {
        let lanes = self.lanes;
        let words = self.exchange().rows_from(row::VALUES).iter().skip(lane).step_by(lanes);
        for (bytes, word) in to.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = word.to_le_bytes();
        }
    }

    /// Gives the machine more fuel. Returns false if a lane has passed the budget.
    pub fn refuel(&mut self) -> bool {
        let rounds = Exchange { words: self.machine.rows(), lanes: self.lanes }.row(row::ROUNDS);
        let Some(fuel) = self.meter.read(rounds) else { return false };
        *self.machine.fuel() = fuel;
        true
    }

    pub fn serve_atomic(&mut self, atomic: WideAtomic) {
        if let Memory::Shared(words) = self.memories[usize::from(atomic.memory.index)] {
            atomics::serve(atomic, words, self.exchange());
        }
    }
}
