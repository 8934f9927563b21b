//! Runs a test's kernel on seeded inputs, as a stage would.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::dice::Dice;
use crate::execute::backend::machine::{Executable, Machine, Memory, job_values};
use crate::execute::kernel::{Builder, Kernel, MemoryId, Op, Word};

pub(super) const TABLE: MemoryId = MemoryId { index: 0, constant: true };
/// Each lane has two words of it. The last lane's second one is past the end.
pub(super) const BUFFER: MemoryId = MemoryId { index: 1, constant: false };
/// The outputs follow them.
pub(super) const INPUT_ROWS: u32 = 7;
/// Each lane's number.
pub(super) const LANE_ROW: u32 = 1;
/// Its first word is the same for every group.
pub(super) const UNIFORM_ROW: u32 = 6;
pub(super) const OUT_OF_FUEL: u32 = 0;
/// Asks for the bits of [`LANE_ROW`] to be flipped.
pub(super) const INVERT_ROW: u32 = u32::MAX;
const MOST_REQUESTS: usize = 5_000;

pub(super) fn put_all(builder: &Builder, results: &[Word]) {
    for (row, result) in (INPUT_ROWS..).zip(results) {
        builder.emit(Op::Put(row), &[result.value]);
    }
}

/// Answers requests until the kernel ends. Fuel is short, so that ticks yield too.
fn drive(machine: &mut dyn Machine, lanes: Range<usize>) {
    *machine.fuel() = 1;
    let mut request = machine.start();
    for _ in 0..MOST_REQUESTS {
        let Some(wanted) = request else { break };
        if wanted == OUT_OF_FUEL {
            assert_eq!(std::mem::replace(machine.fuel(), 2), -1);
            assert!(machine.rows().iter().zip(lanes.clone()).all(|(&word, lane)| word as usize == lane));
        } else {
            machine.rows()[LANE_ROW as usize * lanes.len()..][..lanes.len()].iter_mut().for_each(|it| *it = !*it);
        }
        request = machine.resume();
    }
    assert_eq!((request, machine.resume()), (None, None), "the kernel ends");
}

/// The output rows of every lane, and then the buffer.
pub(super) fn results(kernel: &Kernel, executable: &dyn Executable, lanes: usize, seed: u64) -> Vec<u32> {
    let buffer_words = 2 * lanes - 1;
    let mut dice = Dice(!seed);
    let table: Vec<u32> = (0..11).map(|_| dice.word()).collect();
    // One word more than is bound, which a store past the end would change.
    let buffer: Vec<AtomicU32> = (0..=buffer_words).map(|_| dice.word().into()).collect();
    let memories = [Memory::Constant(&table), Memory::Shared(&buffer[..buffer_words])];
    let job_values = job_values(kernel, &memories);
    let (mut machine, width) = (executable.machine(&job_values, &memories), executable.lanes());
    let mut words = Vec::new();
    for first in (0..lanes).step_by(width) {
        for lane in 0..width {
            for row in 0..UNIFORM_ROW as usize {
                machine.rows()[row * width + lane] = dice.word();
            }
            machine.rows()[LANE_ROW as usize * width + lane] = (first + lane) as u32;
        }
        machine.rows()[UNIFORM_ROW as usize * width] = seed as u32;
        drive(&mut *machine, first..first + width);
        let outputs = &machine.rows()[INPUT_ROWS as usize * width..];
        words.extend((0..width).flat_map(|lane| outputs[lane..].iter().step_by(width)));
    }
    words.extend(buffer.iter().map(|word| word.load(Relaxed)));
    words
}
