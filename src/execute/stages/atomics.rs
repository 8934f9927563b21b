//! Atomics and stores of less than a word, which kernels leave to their driver.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use crate::execute::abi::{Request, row};
use crate::execute::backend::machine::Memory;
use crate::listing::{Combine, Type};

/// Memory is accessed by words alone, so a 64-bit atomic is two of them under this lock.
static WIDE: Mutex<()> = Mutex::new(());

/// Serves each lane in turn, and leaves the old values in the first rows of values.
pub(super) fn serve(request: Request, memory: Memory, rows: &mut [u32], lanes: usize) {
    let Memory::Shared(words) = memory else { return };
    let (masks, values) = rows.split_at_mut(row::VALUES as usize * lanes);
    for lane in super::launch::requesters(masks, lanes) {
        let value = |row: usize| values.get(row * lanes + lane).copied().unwrap_or(0);
        let pair = |row: usize| u64::from(value(row)) | u64::from(value(row + 1)) << 32;
        let old = match request {
            Request::Atomic { combine, ty, compares, .. } => {
                let width = u64::MAX >> (64 - 32 * ty.slots());
                let change = |old| {
                    if compares && old != pair(3) & width { old } else { combined(combine, ty, old, pair(0) & width) }
                };
                words
                    .get(value(2) as usize..)
                    .and_then(|rest| rest.get(..ty.slots() as usize))
                    .map_or(0, |cells| update(cells, change))
            }
            _ => {
                let change = |old: u64| u64::from(old as u32 & !value(2) | value(0) & value(2));
                words.get(value(1) as usize).map_or(0, |cell| update(std::slice::from_ref(cell), change))
            }
        };
        (values[lane], values[lanes + lane]) = (old as u32, (old >> 32) as u32);
    }
}

fn update(cells: &[AtomicU32], change: impl Fn(u64) -> u64) -> u64 {
    if let [low, high] = cells {
        let _held = WIDE.lock().unwrap_or_else(PoisonError::into_inner);
        let old = u64::from(low.load(SeqCst)) | u64::from(high.load(SeqCst)) << 32;
        low.store(change(old) as u32, SeqCst);
        high.store((change(old) >> 32) as u32, SeqCst);
        return old;
    }
    cells[0].fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32)).unwrap_or_else(|old| old).into()
}

fn combined(combine: Combine, ty: Type, old: u64, operand: u64) -> u64 {
    // With its sign bit flipped, a signed number sorts as an unsigned one.
    let sign = u64::from(ty.is_signed()) << (32 * ty.slots() - 1);
    match combine {
        Combine::Add => old.wrapping_add(operand),
        Combine::Mul => old.wrapping_mul(operand),
        Combine::Min => (old ^ sign).min(operand ^ sign) ^ sign,
        Combine::Max => (old ^ sign).max(operand ^ sign) ^ sign,
        Combine::And => old & operand,
        Combine::Or => old | operand,
        Combine::Xor => old ^ operand,
        Combine::Exchange => operand,
    }
}
