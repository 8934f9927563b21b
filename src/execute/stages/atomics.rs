//! The atomics that kernels leave to their driver.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use half::f16;

use super::exchange::Exchange;
use super::threads::lock;
use crate::execute::abi::{WideAtomic, row};
use crate::execute::kernel::{COMPUTED_DOUBLE_NAN, COMPUTED_NAN};
use crate::listing::{Combine, Scalar};

/// Memory is accessed by words alone, so a 64-bit atomic is two of them under this lock.
static WIDE: Mutex<()> = Mutex::new(());

/// Serves each lane in turn. One whose place is outside the memory changes nothing, and is answered with zero.
pub(super) fn serve(atomic: WideAtomic, memory: &[AtomicU32], mut exchange: Exchange) {
    let WideAtomic { combine, scalar, compares, .. } = atomic;
    let words = scalar.slots() as usize;
    for lane in 0..exchange.lanes {
        if !exchange.asks_for(lane) {
            continue;
        }
        let number = |[low, high]: [u32; 2]| {
            join(exchange.get(low, lane), if words == 2 { exchange.get(high, lane) } else { 0 })
        };
        let (operand, expected) = (number(row::atomic::OPERAND), compares.then(|| number(row::atomic::EXPECTED)));
        let change =
            |old| if expected.is_none_or(|it| it == old) { combined(combine, scalar, old, operand) } else { old };
        let index = exchange.get(row::atomic::INDEX, lane) as usize;
        let is_half = scalar.bits() == 16;
        let old = match memory.get(index >> u32::from(is_half)..).and_then(|rest| rest.get(..words)) {
            Some([cell]) if is_half => update_half(cell, index % 2, change),
            Some([cell]) => update(cell, |old| change(old.into()) as u32).into(),
            Some([low, high]) => update_wide(low, high, change),
            _ => 0,
        };
        for (row, word) in row::atomic::OLD.into_iter().zip(split(old)) {
            exchange.set(row, lane, word);
        }
    }
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn split(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

/// Returns the old value.
fn update(cell: &AtomicU32, change: impl Fn(u32) -> u32) -> u32 {
    cell.fetch_update(SeqCst, SeqCst, |old| Some(change(old))).unwrap_or_else(|old| old)
}

/// `which` is 0 for the low half of the word.
fn update_half(cell: &AtomicU32, which: usize, change: impl Fn(u64) -> u64) -> u64 {
    let shift = 16 * which;
    let half = |word: u32| u64::from(word >> shift & 0xFFFF);
    half(update(cell, |old| old & !(0xFFFF << shift) | (change(half(old)) as u32) << shift))
}

fn update_wide(low: &AtomicU32, high: &AtomicU32, change: impl Fn(u64) -> u64) -> u64 {
    let _held = lock(&WIDE);
    let old = join(low.load(SeqCst), high.load(SeqCst));
    let [new_low, new_high] = split(change(old));
    low.store(new_low, SeqCst);
    high.store(new_high, SeqCst);
    old
}

fn combined(combine: Combine, scalar: Scalar, old: u64, operand: u64) -> u64 {
    if scalar.is_float() && combine != Combine::Exchange {
        return combined_floats(combine, scalar, old, operand);
    }
    // With its sign bit flipped, a signed number sorts as an unsigned one.
    let sign = u64::from(matches!(scalar, Scalar::Int(_))) << (scalar.bits() - 1);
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

/// `min` and `max` pass over a NaN, and take -0 to be less than 0.
fn combined_floats(combine: Combine, scalar: Scalar, old: u64, operand: u64) -> u64 {
    let real = |bits: u64| match scalar.bits() {
        16 => f16::from_bits(bits as u16).to_f64_const(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let (was, given) = (real(old), real(operand));
    match combine {
        Combine::Add => sum_bits(was + given, scalar),
        _ if given.is_nan() => old,
        _ if was.is_nan() || given.total_cmp(&was).is_lt() == (combine == Combine::Min) => operand,
        _ => old,
    }
}

/// A double has bits enough that rounding a sum of narrower floats again does no harm.
fn sum_bits(sum: f64, scalar: Scalar) -> u64 {
    const COMPUTED_HALF_NAN: u64 = 0xFE00;
    match (scalar.bits(), sum.is_nan()) {
        (16, true) => COMPUTED_HALF_NAN,
        (16, false) => f16::from_f32_const(sum as f32).to_bits().into(),
        (32, true) => COMPUTED_NAN.into(),
        (32, false) => (sum as f32).to_bits().into(),
        (_, true) => u64::from(COMPUTED_DOUBLE_NAN) << 32,
        (_, false) => sum.to_bits(),
    }
}
