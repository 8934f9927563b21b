//! The ways into generated code and out of it.
//!
//! Both entries are `extern "sysv64" fn(origin of the frame) -> u64`, and return a request or [`FINISHED`].

use super::assembler::{Address, Assembler, Gpr, Link, RCX, Scalar, When};
use super::frame::{Frame, Header, ORIGIN_WINDOW, SLOT_BYTES, Slot, WINDOW_SLOTS, WINDOWS, address};
use super::registers::SCRATCH;

pub(super) const FINISHED: u64 = u64::MAX;
/// Holds the fuel while the code runs.
pub(super) const FUEL: Gpr = 15;
const CALLEE_SAVED: [Gpr; 6] = [3, 5, 12, 13, 14, 15];

/// Offsets in the code.
#[derive(Clone, Copy)]
pub(super) struct Entries {
    pub start: usize,
    /// Only for a frame whose last run returned a request.
    pub resume: usize,
    suspend: usize,
}

impl Entries {
    /// The program's first step must follow.
    pub fn emit(asm: &mut Assembler, frame: &Frame) -> Self {
        let saved = |register| address(frame.header(Header::Saved) + Slot::from(register));
        let resume_address = address(frame.header(Header::ResumeAddress));

        let suspend = asm.here();
        asm.scalar(Scalar::Store64, RCX, resume_address);
        (0..SCRATCH).for_each(|register| asm.store(saved(register), register));
        leave(asm, frame);

        let resume = asm.here();
        enter(asm, frame);
        (0..SCRATCH).for_each(|register| asm.load(register, saved(register)));
        asm.jump_through(resume_address);

        let start = asm.here();
        enter(asm, frame);
        Self { start, resume, suspend }
    }

    /// Returns a request to the caller and keeps every register. The link says where to go on.
    pub fn suspend(self, asm: &mut Assembler, request: u32) -> Link {
        asm.set_eax(request);
        let link = asm.code_address_to_rcx();
        asm.jump_to(When::Always, self.suspend);
        link
    }

    pub fn finish(self, asm: &mut Assembler, frame: &Frame) {
        asm.fill_rax();
        leave(asm, frame);
    }
}

fn enter(asm: &mut Assembler, frame: &Frame) {
    CALLEE_SAVED.into_iter().for_each(|register| asm.push(register));
    let origin = WINDOWS[ORIGIN_WINDOW];
    asm.scalar(Scalar::Lea64, origin, Address::new(origin, WINDOW_SLOTS / 2 * SLOT_BYTES));
    for (window, base) in (-(ORIGIN_WINDOW as i32)..).zip(WINDOWS).filter(|&(_, base)| base != origin) {
        asm.scalar(Scalar::Lea64, base, Address::new(origin, window * WINDOW_SLOTS * SLOT_BYTES));
    }
    asm.scalar(Scalar::Load, FUEL, address(frame.header(Header::Fuel)));
}

fn leave(asm: &mut Assembler, frame: &Frame) {
    asm.scalar(Scalar::Store, FUEL, address(frame.header(Header::Fuel)));
    CALLEE_SAVED.into_iter().rev().for_each(|register| asm.pop(register));
    asm.return_to_caller();
}
