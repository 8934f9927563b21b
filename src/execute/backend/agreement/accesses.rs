//! Holds every form of read, store and atomic to a model that goes lane by lane, at and past the ends of a memory.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::dice::Dice;
use super::{FEW_LANES, native, portable};
use crate::execute::backend::machine::{Executable, Memory, job_values};
use crate::execute::kernel::{
    Atomic, Builder, Kernel, MemoryId, NOWHERE, Op, Part, Place, Spread, Update, VECTOR_LANES, Vector,
};

const MEMORY: MemoryId = MemoryId { index: 0, constant: false };
/// Words on both sides of the memory, which nothing may reach.
const MARGIN: usize = 2 * VECTOR_LANES;
const TRIALS: u64 = 60;

/// The index, the value, the mask and the expected word of one vector. They go in rows 0 to 3, and the result in row 4.
type Operands = [Vector; 4];

fn accesses() -> Vec<Op> {
    let quads = (0..4).flat_map(|lane| (2..=4).map(move |words| Spread::Quad { lane, words }));
    let with_offsets =
        quads.chain([Spread::Same, Spread::Run]).flat_map(|spread| [0, 3].map(|offset| Place { spread, offset }));
    let places = with_offsets.chain([Place::ANY, Place { spread: Spread::Near, offset: 0 }]);
    let atomics =
        Update::ALL.into_iter().flat_map(|update| [false, true].map(|is_locked| Atomic { update, is_locked }));
    (places.flat_map(|place| [Op::Read(MEMORY, place), Op::Store(MEMORY, place)]))
        .chain([Part::Byte, Part::Short].map(|part| Op::StorePart(MEMORY, part)))
        .chain(atomics.map(|atomic| Op::Atomic(MEMORY, atomic)))
        .collect()
}

fn kernel(access: Op, is_masked: bool, is_answered: bool) -> Kernel {
    let builder = Builder::unoptimized();
    let mut operands = [0, 1, 2, 3].map(|row| builder.emit(Op::Get(row), &[]).value);
    if !is_masked {
        operands[2] = builder.word(u32::MAX).value;
    }
    let found = builder.emit(access, &operands[..access.arity()]);
    builder.emit(Op::Put(4), &[if is_answered { found.value } else { builder.word(0).value }]);
    Kernel::build(builder, 0, None)
}

fn operands(dice: &mut Dice, access: Op, len: u32, is_masked: bool) -> Operands {
    let end = if let Op::StorePart(_, part) = access { len * part.in_a_word() } else { len };
    let start = |dice: &mut Dice| {
        dice.pick(&[0, 0, end, end, end / 2, NOWHERE]).wrapping_add(dice.bits() % 14).wrapping_sub(10)
    };
    let stride = match access {
        Op::Read(_, Place { spread: Spread::Same, .. }) | Op::Store(_, Place { spread: Spread::Same, .. }) => Some(0),
        Op::Read(_, Place { spread: Spread::Run, .. }) | Op::Store(_, Place { spread: Spread::Run, .. }) => Some(1),
        _ => dice.pick(&[Some(0), Some(1), Some(1), Some(4), None]),
    };
    let (first, scatter) = (start(dice), dice.pick(&[8, 9, 40]));
    let indices = std::array::from_fn(|lane| {
        first.wrapping_add(stride.map_or_else(|| dice.bits() % scatter, |it| it * lane as u32))
    });
    let on = if is_masked { dice.pick(&[0, NOWHERE, NOWHERE]) } else { NOWHERE };
    let is_mixed = is_masked && dice.below(2) == 0;
    let mask = std::array::from_fn(|_| if is_mixed { dice.bits() } else { on });
    let [values, expected] = [(); 2].map(|()| std::array::from_fn(|_| small_or_any(dice)));
    [indices, values, mask, expected]
}

/// Small words make comparisons succeed.
fn small_or_any(dice: &mut Dice) -> u32 {
    dice.bits() & dice.pick(&[1, u32::MAX])
}

fn model(access: Op, [indices, values, mask, expected]: &Operands, words: &mut [u32]) -> Vector {
    std::array::from_fn(|lane| {
        let (index, is_on) = (indices[lane] as usize, mask[lane] >= NOWHERE);
        match access {
            Op::Read(_, place) => return words.get(place.word(indices, lane) as usize).copied().unwrap_or(0),
            Op::Store(_, place) if place.is_on(mask, lane) => {
                words.get_mut(place.word(indices, lane) as usize).into_iter().for_each(|word| *word = values[lane]);
            }
            Op::StorePart(_, part) if is_on => {
                let size = part.bits() as usize / 8;
                if let Some(bytes) = bytemuck::cast_slice_mut::<_, u8>(words).chunks_mut(size).nth(index) {
                    bytes.copy_from_slice(&values[lane].to_le_bytes()[..size]);
                }
            }
            Op::Atomic(_, Atomic { update, .. }) if is_on && index < words.len() => {
                let new = update.apply(words[index], values[lane], expected[lane]);
                return std::mem::replace(&mut words[index], new);
            }
            _ => {}
        }
        0
    })
}

/// Gives the result of each vector, and the memory with its margins.
fn run(kernel: &Kernel, executable: &dyn Executable, vectors: &[Operands], words: &[u32]) -> (Vec<Vector>, Vec<u32>) {
    let cells: Vec<AtomicU32> = words.iter().map(|&word| word.into()).collect();
    let memories = [Memory::Shared(&cells[MARGIN..cells.len() - MARGIN])];
    let mut machine = executable.machine(&job_values(kernel, &memories), &memories);
    let mut results = Vec::new();
    for group in vectors.chunks(executable.lanes() / VECTOR_LANES) {
        let rows = machine.rows().as_chunks_mut().0;
        for (vector, operands) in group.iter().enumerate() {
            (0..4).for_each(|row| rows[row * group.len() + vector] = operands[row]);
        }
        assert_eq!(machine.start(), None);
        results.extend_from_slice(&machine.rows().as_chunks().0[4 * group.len()..]);
    }
    (results, cells.iter().map(|cell| cell.load(Relaxed)).collect())
}

#[test]
fn every_access_does_what_its_lanes_would_do_one_by_one() {
    let unanswered = accesses().into_iter().filter(|access| access.has_effect()).map(|access| (access, false));
    let answered = accesses().into_iter().filter(|access| access.has_result()).map(|access| (access, true));
    for ((access, is_answered), is_masked) in answered.chain(unanswered).flat_map(|it| [(it, true), (it, false)]) {
        let kernel = kernel(access, is_masked, is_answered);
        let executables: Vec<_> = portable(&kernel, FEW_LANES).into_iter().chain(native(&kernel)).collect();
        for seed in 0..TRIALS {
            let dice = &mut Dice(seed);
            let len = dice.pick(&[1, 3, 4, 7, 8, 9, 21, 64]);
            let before: Vec<u32> = (0..len as usize + 2 * MARGIN).map(|_| small_or_any(dice)).collect();
            let vectors: Vec<_> =
                (0..FEW_LANES / VECTOR_LANES).map(|_| operands(dice, access, len, is_masked)).collect();
            let mut after = before.clone();
            let results: Vec<_> =
                vectors.iter().map(|it| model(access, it, &mut after[MARGIN..][..len as usize])).collect();
            let expected = (if is_answered { results } else { vec![[0; VECTOR_LANES]; vectors.len()] }, after);
            for (name, executable) in &executables {
                let found = run(&kernel, &**executable, &vectors, &before);
                assert_eq!(found, expected, "{access:?} on {name}, with {len} words and {vectors:x?}");
            }
        }
    }
}
