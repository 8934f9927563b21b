//! The layout of the memory that generated code works in, and how it is addressed.
//!
//! From low addresses to high: locals, exchange rows, the memories' addresses, the header, the pool, and from the
//! origin up the spilled values. So the pool's busiest vectors and the first spills are all near the origin.

use super::assembler::{Address, Gpr};
use super::lifetimes::Lifetimes;
use super::program::{Fixed, Pooled, Program, Temp};
use crate::execute::kernel::{Kernel, Op};

/// A vector of the frame, counted from the origin.
pub(super) type Slot = i32;

pub(super) const SLOT_BYTES: i32 = 32;
/// On either side of the origin, so that offsets fit 32 bits.
pub(super) const MOST_SLOTS: usize = 1 << 25;

/// Each of these registers points into the middle of eight slots, which it reaches with an offset of one byte.
/// Any other slot takes an offset of four. The registers with the shortest encodings are nearest the origin.
pub(super) const WINDOWS: [Gpr; 11] = [12, 13, 14, 8, 5, 3, 7, 6, 9, 10, 11];
/// The window that starts at the origin. Its register is also that of the first argument.
pub(super) const ORIGIN_WINDOW: usize = 6;
pub(super) const WINDOW_SLOTS: i32 = 8;

/// The parts of the header, in slots from its start.
#[derive(Clone, Copy)]
pub(super) enum Header {
    Fuel = 0,
    ResumeAddress = 1,
    /// For breaking a cycle of moves.
    Spare = 2,
    /// The vector registers of a suspended kernel.
    Saved = 3,
}

const HEADER_SLOTS: usize = Header::Saved as usize + 16;

pub(super) struct Frame {
    pub vectors: usize,
    /// From the origin down.
    pub pool: Vec<(Temp, Pooled)>,
    header: Slot,
    /// A slot for each memory, which starts with its address.
    pub memories: Slot,
    pub exchange: Slot,
    pub locals: Slot,
    pub spills: usize,
}

impl Frame {
    /// Gives None if it would be too large to address.
    pub fn new(kernel: &Kernel, vectors: usize, program: &Program, lifetimes: &Lifetimes) -> Option<Self> {
        let mut pool: Vec<_> = program.pool.iter().copied().filter(|&(temp, _)| lifetimes.weight(temp) > 0).collect();
        pool.sort_by_key(|&(temp, _)| std::cmp::Reverse(lifetimes.weight(temp)));
        let memory_count = |&(_, pooled): &(Temp, Pooled)| match pooled {
            Pooled::LastIndex(memory) | Pooled::LastPairIndex(memory) | Pooled::WritableLength(memory) => {
                usize::from(memory) + 1
            }
            _ => 0,
        };
        let has_locals = kernel.code.insts.iter().any(|inst| matches!(inst.op, Op::LoadLocal | Op::StoreLocal));
        let header = pool.len() + HEADER_SLOTS;
        let memories = header + pool.iter().map(memory_count).max().unwrap_or(0);
        let exchange = memories + kernel.rows() * vectors;
        let locals = exchange + if has_locals { kernel.local_words.max(1) as usize * vectors } else { 0 };
        (locals < MOST_SLOTS).then(|| {
            let [header, memories, exchange, locals] = [header, memories, exchange, locals].map(|it| -(it as Slot));
            Self { vectors, pool, header, memories, exchange, locals, spills: 0 }
        })
    }

    pub fn pool_slots(&self) -> impl Iterator<Item = (Slot, Temp, Pooled)> {
        self.pool.iter().zip(1..).map(|(&(temp, pooled), depth): (_, Slot)| (-depth, temp, pooled))
    }

    pub fn header(&self, part: Header) -> Slot {
        self.header + part as Slot
    }

    pub fn fixed(&self, fixed: Fixed) -> Slot {
        match fixed {
            Fixed::Exchange(index) => self.exchange + index as Slot,
            Fixed::Local(index) => self.locals + index as Slot,
        }
    }
}

pub(super) fn address(slot: Slot) -> Address {
    let window = slot.div_euclid(WINDOW_SLOTS);
    let (base, first) = match WINDOWS.get((window + ORIGIN_WINDOW as i32) as usize) {
        Some(&base) => (base, window * WINDOW_SLOTS),
        None => (WINDOWS[ORIGIN_WINDOW], 0),
    };
    // Only a frame that will be refused for its size can wrap.
    Address::new(base, (slot - first - WINDOW_SLOTS / 2).wrapping_mul(SLOT_BYTES))
}
