//! Loops over the lanes of a step's chunks, in forms that the compiler vectorizes.

use super::code::{Chunk, PlanInst};

pub(super) fn is_on(mask: u32) -> bool {
    mask.cast_signed() < 0
}

/// `array::from_fn` is not always inlined, and is then not vectorized.
#[inline(always)]
pub(super) fn lanes<const LANES: usize>(lane: impl Fn(usize) -> u32) -> [u32; LANES] {
    let mut result = [0; LANES];
    for (index, word) in result.iter_mut().enumerate() {
        *word = lane(index);
    }
    result
}

#[inline(always)]
pub(super) fn operands<'f, const N: usize, const LANES: usize>(
    frame: &'f [Chunk<LANES>],
    step: &PlanInst,
    chunk: usize,
) -> [&'f [u32; LANES]; N] {
    let mut operands = [&[0; LANES]; N];
    for (operand, home) in operands.iter_mut().zip(&step.operands) {
        *operand = &frame[home.chunk(chunk)].0;
    }
    operands
}

/// Computes each chunk of the result from the same chunk of the first `N` operands.
#[inline(always)]
pub(super) fn each<const N: usize, const LANES: usize>(
    frame: &mut [Chunk<LANES>],
    step: &PlanInst,
    chunks: usize,
    compute: impl Fn([&[u32; LANES]; N]) -> [u32; LANES],
) {
    for chunk in 0..step.result.distinct_chunks(chunks) {
        frame[step.result.chunk(chunk)].0 = compute(operands(frame, step, chunk));
    }
}
