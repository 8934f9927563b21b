//! The steps that reach a run's memories, lane by lane.

use super::chunks::{each, is_on, lanes, operands};
use super::code::{Chunk, PlanInst};
use crate::execute::backend::machine::Memory;
use crate::execute::kernel::{Atomic, Part, Place, Spread, Update, VECTOR_LANES, Vector};

pub(super) fn load<const LANES: usize>(memory: Memory, frame: &mut [Chunk<LANES>], step: &PlanInst, chunks: usize) {
    match memory {
        _ if step.result.is_shared() => each(frame, step, chunks, |[at]| [memory.load(at[0]); LANES]),
        // Knowing that there is a last word takes the bounds check out of the loop.
        Memory::Constant(words @ [.., _]) => {
            each(frame, step, chunks, |[at]| lanes(|lane| words[(at[lane] as usize).min(words.len() - 1)]));
        }
        Memory::Constant(_) | Memory::Shared(_) => {
            each(frame, step, chunks, |[at]| lanes(|lane| memory.load(at[lane])))
        }
    }
}

pub(super) fn read<const LANES: usize>(
    memory: Memory,
    place: Place,
    frame: &mut [Chunk<LANES>],
    step: &PlanInst,
    chunks: usize,
) {
    each(frame, step, chunks, |[indices]| {
        let mut words = [0; LANES];
        for (words, indices) in words.as_chunks_mut().0.iter_mut().zip(indices.as_chunks().0) {
            *words = read_vector(memory, place, indices);
        }
        words
    });
}

#[inline]
pub(super) fn read_vector(memory: Memory, place: Place, indices: &Vector) -> Vector {
    let first = place.word(indices, 0);
    match (place.spread, memory) {
        (Spread::Same, _) => [memory.read(first); VECTOR_LANES],
        (Spread::Run, Memory::Constant(words)) => match words.get(first as usize..).and_then(<[u32]>::first_chunk) {
            Some(run) => *run,
            None => lanes(|lane| memory.read(place.word(indices, lane))),
        },
        _ => lanes(|lane| memory.read(place.word(indices, lane))),
    }
}

pub(super) fn store<const LANES: usize>(
    memory: Memory,
    place: Place,
    frame: &[Chunk<LANES>],
    step: &PlanInst,
    chunks: usize,
) {
    for chunk in 0..chunks {
        let [indices, values, mask] = operands(frame, step, chunk).map(|words| words.as_chunks().0);
        for vector in 0..LANES / VECTOR_LANES {
            store_vector(memory, place, &indices[vector], &values[vector], &mask[vector]);
        }
    }
}

#[inline]
pub(super) fn store_vector(memory: Memory, place: Place, indices: &Vector, values: &Vector, mask: &Vector) {
    for lane in (0..VECTOR_LANES).filter(|&lane| place.is_on(mask, lane)) {
        memory.store(place.word(indices, lane), values[lane]);
    }
}

/// Neighbouring lanes that reach one word change it together, which takes no lock if they fill it.
pub(super) fn store_part<const LANES: usize>(
    memory: Memory,
    part: Part,
    frame: &[Chunk<LANES>],
    step: &PlanInst,
    chunks: usize,
) {
    let (mut word, mut bits, mut changed) = (u32::MAX, 0, 0);
    let (ones, parts_log) = (u32::MAX >> (32 - part.bits()), part.in_a_word().ilog2());
    for chunk in 0..chunks {
        let [indices, values, mask] = operands(frame, step, chunk);
        for lane in (0..LANES).filter(|&lane| is_on(mask[lane])) {
            if indices[lane] >> parts_log != word {
                memory.store_bits(word, bits, changed);
                (word, changed) = (indices[lane] >> parts_log, 0);
            }
            let shift = indices[lane].wrapping_mul(part.bits()) % 32;
            bits = bits & !(ones << shift) | (values[lane] & ones) << shift;
            changed |= ones << shift;
        }
    }
    memory.store_bits(word, bits, changed);
}

pub(super) fn update<const LANES: usize>(
    memory: Memory,
    atomic: Atomic,
    frame: &mut [Chunk<LANES>],
    step: &PlanInst,
    chunks: usize,
) {
    match atomic {
        Atomic::UNLOCKED_ADD => each(frame, step, chunks, |[index, operand, mask]| {
            updated(memory, Atomic::UNLOCKED_ADD, [index, operand, mask, mask])
        }),
        Atomic { update: Update::CompareExchange, .. } => each(frame, step, chunks, |all| updated(memory, atomic, all)),
        _ => each(frame, step, chunks, |[index, operand, mask]| updated(memory, atomic, [index, operand, mask, mask])),
    }
}

#[inline(always)]
fn updated<const LANES: usize>(
    memory: Memory,
    atomic: Atomic,
    [index, operand, mask, expected]: [&[u32; LANES]; 4],
) -> [u32; LANES] {
    lanes(|lane| if is_on(mask[lane]) { memory.update(index[lane], atomic, operand[lane], expected[lane]) } else { 0 })
}
