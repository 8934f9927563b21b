//! Encodes the loads and stores whose indices are known only at run time. Those are in range by now.

use super::assembler::{Assembler, Scalar, When};
use super::opcode::Mnemonic::{
    Vmovd, VmovdStore, Vmovmskps, Vpblendd, Vpbroadcastd, Vpbroadcastq, Vpcmpeqd, Vpgatherdd, Vpxor,
};
use super::operand::Width::{Dword, Qword};
use super::operand::{Address, RAX, RCX, RDX, Ymm};
use super::registers::{SCRATCH, address, ymm};
use crate::execute::backend::native::frame::Frame;
use crate::execute::backend::native::location::{Location, Register};
use crate::execute::backend::native::mir::{Access, Array};
use crate::execute::kernel::Half;

pub(super) fn encode(
    asm: &mut Assembler,
    frame: &Frame,
    access: Access,
    array: Array,
    result: Option<Register>,
    operands: &[Location],
) {
    match (access, result, operands) {
        (Access::Broadcast, Some(Register(to)), &[index]) => {
            let word = first_word(asm, frame, array, index);
            asm.vector(Vpbroadcastd, to, 0, word);
        }
        (Access::ReadRun, Some(Register(to)), &[index]) => {
            let word = first_word(asm, frame, array, index);
            asm.load(to, word);
        }
        (Access::WriteRun, None, &[index, value]) => {
            let word = first_word(asm, frame, array, index);
            asm.store(word, ymm(value));
        }
        (Access::Gather, Some(Register(to)), &[index]) => {
            let start = start_of(asm, frame, array);
            // Else it would wait for the register's old value.
            asm.vector(Vpxor, to, to, to);
            asm.vector(Vpcmpeqd, SCRATCH, SCRATCH, SCRATCH);
            asm.vector(Vpgatherdd, to, SCRATCH, start.word(ymm(index)));
        }
        (Access::GatherPairs(half), Some(Register(to)), &[Location::Frame(indices)]) => {
            let start = start_of(asm, frame, array);
            gather_pairs(asm, start, half, address(indices), to);
        }
        (Access::Scatter, None, &[Location::Frame(indices), Location::Frame(values), mask]) => {
            scatter(asm, frame, array, [indices, values].map(address), ymm(mask));
        }
        _ => unreachable!("{access:?} cannot take {operands:?}"),
    }
}

/// Uses RCX.
fn start_of(asm: &mut Assembler, frame: &Frame, array: Array) -> Address {
    match array {
        Array::Frame(start) => address(frame.fixed(start)),
        Array::Bound(memory) => {
            asm.scalar(Scalar::Load, Qword, RCX, address(frame.memory(memory)));
            Address::new(RCX, 0)
        }
    }
}

/// The word that the first lane of `index` names. Uses RAX and RCX.
fn first_word(asm: &mut Assembler, frame: &Frame, array: Array, index: Location) -> Address {
    match index {
        Location::Register(Register(register)) => asm.vector(VmovdStore, register, 0, RAX),
        Location::Frame(slot) => asm.scalar(Scalar::Load, Dword, RAX, address(slot)),
    }
    start_of(asm, frame, array).word(RAX)
}

fn gather_pairs(asm: &mut Assembler, start: Address, half: Half, indices: Address, to: Ymm) {
    let lanes = match half {
        Half::Low => [0, 1, 4, 5],
        Half::High => [2, 3, 6, 7],
    };
    for (pair, lane) in lanes.into_iter().enumerate() {
        asm.scalar(Scalar::Load, Dword, RAX, indices.plus(lane * size_of::<u32>() as i32));
        if pair == 0 {
            asm.vector(Vpbroadcastq, to, 0, start.word(RAX));
        } else {
            asm.vector(Vpbroadcastq, SCRATCH, 0, start.word(RAX));
            asm.vector(Vpblendd.with(0b11 << (2 * pair)), to, to, SCRATCH);
        }
    }
}

/// Loops over the lanes that are on, from the lowest. RAX has a bit for each that is left.
fn scatter(asm: &mut Assembler, frame: &Frame, array: Array, [indices, values]: [Address; 2], mask: Ymm) {
    let (next_lane, done) = (asm.new_label(), asm.new_label());
    asm.vector(Vmovmskps, RAX, 0, mask);
    asm.scalar(Scalar::Test, Dword, RAX, RAX);
    asm.jump(When::Zero, done);
    let start = start_of(asm, frame, array);
    asm.bind(next_lane);
    asm.scalar(Scalar::LowestSetBit, Dword, RDX, RAX);
    asm.vector(Vmovd, SCRATCH, 0, values.word(RDX));
    asm.scalar(Scalar::Load, Dword, RDX, indices.word(RDX));
    asm.vector(VmovdStore, SCRATCH, 0, start.word(RDX));
    asm.scalar(Scalar::Lea, Dword, RDX, Address::new(RAX, -1));
    asm.scalar(Scalar::And, Dword, RAX, RDX);
    asm.jump(When::NotZero, next_lane);
    asm.bind(done);
}
