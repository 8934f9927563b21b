//! Encodes the loads and stores whose indices are known only at run time. Those are in range by now.

use super::assembler::{Address, RAX, RCX, RDX, Scalar, When};
use super::emit::Emitter;
use super::frame::{Slot, address};
use super::opcode::{MOVD, MOVD_STORE, MOVMSKPS, PBLENDD, PBROADCASTD, PBROADCASTQ, PCMPEQD, PGATHERDD, PXOR};
use super::program::{Array, Temp};
use super::registers::{Place, SCRATCH};

impl Emitter<'_> {
    /// Uses RCX.
    fn start_of(&mut self, array: Array) -> Address {
        match array {
            Array::Frame(start) => address(self.frame.fixed(start)),
            Array::Bound(memory) => {
                self.asm.scalar(Scalar::Load64, RCX, address(self.frame.memories + Slot::from(memory)));
                Address::new(RCX, 0)
            }
        }
    }

    /// The word that the first lane of `index` names. Uses RAX and RCX.
    fn first_word(&mut self, array: Array, index: Temp) -> Address {
        match self.registers.place(index) {
            Place::Register(register) => self.asm.vector(MOVD_STORE, register, 0, RAX),
            Place::Frame(slot) => self.asm.scalar(Scalar::Load, RAX, address(slot)),
        }
        self.start_of(array).word(RAX)
    }

    /// Where scalar code can read the lanes of a temporary.
    fn lanes_of(&mut self, temp: Temp) -> Address {
        address(self.registers.save(&mut self.asm, temp))
    }

    pub fn broadcast(&mut self, array: Array, index: Temp, result: Temp) {
        let word = self.first_word(array, index);
        let to = self.define(result, &[index]);
        self.asm.vector(PBROADCASTD, to, 0, word);
    }

    pub fn read_run(&mut self, array: Array, index: Temp, result: Temp) {
        let word = self.first_word(array, index);
        let to = self.define(result, &[index]);
        self.asm.load(to, word);
    }

    pub fn write_run(&mut self, array: Array, index: Temp, value: Temp) {
        let from = self.fetch(value);
        let word = self.first_word(array, index);
        self.asm.store(word, from);
    }

    pub fn gather(&mut self, array: Array, index: Temp, result: Temp) {
        // The result's register must differ from the indices', which stays locked.
        let (indices, start) = (self.fetch(index), self.start_of(array));
        let to = self.registers.make_room(&mut self.asm, result);
        self.registers.assign(result, to);
        // Else it would wait for the register's old value.
        self.asm.vector(PXOR, to, to, to);
        self.asm.vector(PCMPEQD, SCRATCH, SCRATCH, SCRATCH);
        self.asm.vector(PGATHERDD, to, SCRATCH, start.word(indices));
    }

    pub fn gather_pairs(&mut self, array: Array, first_lane: u8, index: Temp, result: Temp) {
        let (indices, start) = (self.lanes_of(index), self.start_of(array));
        let to = self.define(result, &[index]);
        for (pair, lane) in [0, 1, 4, 5].into_iter().enumerate() {
            self.asm.scalar(Scalar::Load, RAX, indices.plus(4 * i32::from(first_lane + lane)));
            self.asm.vector(PBROADCASTQ, if pair == 0 { to } else { SCRATCH }, 0, start.word(RAX));
            if pair > 0 {
                self.asm.vector(PBLENDD.with(0b11 << (2 * pair)), to, to, SCRATCH);
            }
        }
    }

    /// Loops over the lanes that are on, from the lowest.
    pub fn scatter(&mut self, array: Array, index: Temp, value: Temp, mask: Temp) {
        let (mask, indices, values) = (self.fetch(mask), self.lanes_of(index), self.lanes_of(value));
        self.asm.vector(MOVMSKPS, RAX, 0, mask);
        self.asm.scalar(Scalar::Test, RAX, RAX);
        let done = self.asm.jump(When::Zero);
        let start = self.start_of(array);
        let next_lane = self.asm.here();
        self.asm.scalar(Scalar::LowestSetBit, RDX, RAX);
        self.asm.vector(MOVD, SCRATCH, 0, values.word(RDX));
        self.asm.scalar(Scalar::Load, RDX, indices.word(RDX));
        self.asm.vector(MOVD_STORE, SCRATCH, 0, start.word(RDX));
        self.asm.scalar(Scalar::Lea, RDX, Address::new(RAX, -1));
        self.asm.scalar(Scalar::And, RAX, RDX);
        self.asm.jump_to(When::NotZero, next_lane);
        self.asm.point_here(done);
    }
}
