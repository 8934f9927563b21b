//! Expands the ops that move words between lanes. A quad fills one register, and a subgroup two.

use super::Program;
use super::instruction::Opcode;
use super::mnemonic::Mnemonic::*;
use super::registers::LANES;
use crate::execute::backend::native::mir::{Class, MachineOp, Pooled, Temp};
use crate::execute::kernel::{Prim, VECTOR_LANES};

/// A table lookup picks bytes. These are the indices of lane 0's, and what each further lane adds to them.
const FIRST_BYTES: u32 = 0x0302_0100;
const LANE_STEP: u32 = 0x0404_0404;

/// Eight halves of words, each with its lane's bit.
const BALLOT_BITS: [u32; 4] = [0x0002_0001, 0x0008_0004, 0x0020_0010, 0x0080_0040];

pub(super) fn select(program: &mut Program, op: MachineOp<Opcode>, operands: &[Temp], lane: Option<u32>) -> Temp {
    match (op, operands, lane) {
        (MachineOp::Quad(from), &[value], _) => quad(program, value, from),
        (MachineOp::Shuffle, &[low, high, _], Some(lane)) => {
            let source = if lane as usize % VECTOR_LANES < LANES.into() { low } else { high };
            program.special(DupLane.with(lane % u32::from(LANES)), &[source])
        }
        (MachineOp::Shuffle, &[low, high, lanes], None) => shuffle(program, [low, high], lanes),
        (MachineOp::Ballot, &[low, high], _) => ballot(program, [low, high]),
        _ => unreachable!("{op} does not take {} operands", operands.len()),
    }
}

fn quad(program: &mut Program, value: Temp, from: u8) -> Temp {
    let sources = [0, 1, 2, 3].map(|lane| from >> (2 * lane) & 3);
    match sources {
        [first, ..] if sources == [first; 4] => program.special(DupLane.with(first), &[value]),
        [0, 0, 2, 2] => program.special(Trn1, &[value, value]),
        [1, 1, 3, 3] => program.special(Trn2, &[value, value]),
        [0, 1, 0, 1] => program.special(Zip1Pairs, &[value, value]),
        [2, 3, 2, 3] => program.special(Zip2Pairs, &[value, value]),
        [1, 0, 3, 2] => program.special(Rev64, &[value]),
        [2, 3, 0, 1] => program.special(ExtPair, &[value, value]),
        _ => {
            let bytes = program.pooled(Pooled::Quad(sources.map(|lane| FIRST_BYTES + u32::from(lane) * LANE_STEP)));
            program.special(Tbl, &[value, bytes])
        }
    }
}

/// One lookup in two registers would need them to be neighbours. `tbx` keeps the bytes whose index is past its table.
fn shuffle(program: &mut Program, [low, high]: [Temp; 2], lanes: Temp) -> Temp {
    let mut with_word = |prim, temp, word| {
        let word = program.word(word);
        program.prim(prim, &[temp, word])
    };
    let lanes = with_word(Prim::And, lanes, VECTOR_LANES as u32 - 1);
    let steps = with_word(Prim::IMul, lanes, LANE_STEP);
    let bytes_of_low = with_word(Prim::Or, steps, FIRST_BYTES);
    let bytes_of_high = with_word(Prim::Xor, bytes_of_low, u32::from(LANES) * LANE_STEP);
    let from_low = program.special(Tbl, &[low, bytes_of_low]);
    program.special(Tbx, &[from_low, high, bytes_of_high])
}

fn ballot(program: &mut Program, halves: [Temp; 2]) -> Temp {
    let masks = halves.map(|half| program.converted(half, Class::Mask));
    let narrowed = program.special(Uzp1Shorts, &masks);
    let all_bits = program.pooled(Pooled::Quad(BALLOT_BITS));
    let bits = program.prim(Prim::And, &[narrowed, all_bits]);
    let sum = program.special(AddvShorts, &[bits]);
    program.special(DupLane.with(0u8), &[sum])
}
