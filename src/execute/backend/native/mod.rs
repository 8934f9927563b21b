//! The native back end: a kernel becomes x86-64 code with AVX2 and FMA.
//!
//! [`widen`] and [`select`] make a [`program`] of vector instructions over temporaries, [`lifetimes`] finds where each
//! is needed, and [`emit`] gives out [`registers`] and encodes in one forward pass. [`run`] calls the result.
//!
//! The code is memory-safe for any kernel. It touches its [`frame`] at offsets that are fixed when it is compiled, and
//! anything else through an index that [`widen`] has just clamped or checked.

mod access;
mod assembler;
mod control;
mod emit;
mod entry;
mod frame;
mod lifetimes;
mod opcode;
mod pages;
mod program;
mod registers;
mod run;
mod select;
mod widen;

pub(crate) use run::Native;

use crate::execute::kernel::{Kernel, Op, VECTOR_LANES};

/// The most vectors in a group of lanes.
const MOST_VECTORS: usize = 4;

/// `wanted_lanes` is the most that the job can use in one group.
///
/// Gives None if the CPU lacks AVX2 or FMA, or if the system denies executable memory.
pub(crate) fn compile(kernel: &Kernel, wanted_lanes: usize) -> Option<Native> {
    let useful = wanted_lanes.div_ceil(VECTOR_LANES).next_power_of_two();
    compile_for_vectors(kernel, best_vectors(kernel).min(useful))
}

/// More vectors hide more latency. But they make the code longer, and it is rarer that all their lanes skip a region.
fn best_vectors(kernel: &Kernel) -> usize {
    /// Four copies of this many instructions fill a CPU's cache of decoded ones.
    const SHORT: usize = 1_000;
    const LONG: usize = 8_000;
    /// With fewer instructions than this for each region that may be skipped, a kernel is mostly branches.
    const PER_REGION: usize = 100;
    let count = |is_wanted: fn(Op) -> bool| kernel.body().filter(|&value| is_wanted(kernel.code[value].op)).count();
    // One label follows each loop.
    let regions = count(|op| matches!(op, Op::Label(_))).saturating_sub(count(|op| op == Op::EndLoop));
    match count(|_| true) {
        LONG.. => 1,
        len if len > SHORT || len < regions * PER_REGION => 2,
        _ => MOST_VECTORS,
    }
}

/// `vectors` is 1, 2 or 4.
pub(super) fn compile_for_vectors(kernel: &Kernel, vectors: usize) -> Option<Native> {
    if !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("fma") {
        return None;
    }
    let program = widen::widen(kernel, vectors);
    let lifetimes = lifetimes::Lifetimes::new(&program);
    let mut frame = frame::Frame::new(kernel, vectors, &program, &lifetimes)?;
    let (code, entries) = emit::emit(&program, lifetimes, &mut frame)?;
    Some(Native { pages: pages::Pages::new(&code)?, entries, frame })
}
