//! What each register is for, and how the frame is addressed. RAX, RCX and RDX are free within an op.

use super::operand::{Address, Gpr, Operand, RBP, RBX, RDI, RSI, Ymm};
use crate::execute::backend::native::location::{Location, Register, RegisterFile, RegisterSet, Slot};

pub(super) const YMM_LANES: usize = 8;
const SLOT_BYTES: i32 = (YMM_LANES * size_of::<u32>()) as i32;

pub(super) const SCRATCH: Ymm = 15;
pub(super) const FILE: RegisterFile =
    RegisterFile { vectors: RegisterSet::range(0..SCRATCH), masks: RegisterSet::EMPTY, scratch: Register(SCRATCH) };

/// Holds the fuel while the code runs.
pub(super) const FUEL: Gpr = 15;

/// Each of these registers points into the middle of a window of slots, which it reaches with an offset of one byte.
/// Any other slot takes an offset of four. The registers with the shortest encodings are nearest the origin.
const WINDOWS: [Gpr; 11] = [12, 13, 14, 8, RBP, RBX, ORIGIN, RSI, 9, 10, 11];
const WINDOWS_BELOW_ORIGIN: i32 = 6;
const WINDOW_SLOTS: i32 = 8;
/// The register of the first argument, and then of the window that starts at the origin.
pub(super) const ORIGIN: Gpr = RDI;
pub(super) const HALF_WINDOW_BYTES: i32 = WINDOW_SLOTS / 2 * SLOT_BYTES;

/// The other windows' registers, and how many bytes from [`ORIGIN`] each points.
pub(super) fn other_windows() -> impl Iterator<Item = (Gpr, i32)> {
    let distances = (-WINDOWS_BELOW_ORIGIN..).map(|window| window * WINDOW_SLOTS * SLOT_BYTES);
    WINDOWS.into_iter().zip(distances).filter(|&(register, _)| register != ORIGIN)
}

pub(super) fn address(slot: Slot) -> Address {
    let window = slot.div_euclid(WINDOW_SLOTS);
    let register = usize::try_from(window + WINDOWS_BELOW_ORIGIN).ok().and_then(|index| WINDOWS.get(index));
    match register {
        Some(&base) => Address::new(base, slot.rem_euclid(WINDOW_SLOTS) * SLOT_BYTES - HALF_WINDOW_BYTES),
        None => Address::new(ORIGIN, slot * SLOT_BYTES - HALF_WINDOW_BYTES),
    }
}

pub(super) fn operand(location: Location) -> Operand {
    match location {
        Location::Register(Register(number)) => Operand::Register(number),
        Location::Frame(slot) => Operand::Memory(address(slot)),
    }
}

/// For an operand that the constraints keep in a register.
pub(super) fn ymm(location: Location) -> Ymm {
    location.register().expect("the operand is in a register").0
}
