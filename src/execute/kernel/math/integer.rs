//! Division and bit counting for 32-bit integers.
//!
//! A divisor of zero acts as one with every bit set. `MIN / -1` is `MIN`, with a remainder of zero.

use super::SIGN;
use crate::execute::kernel::{Op, Prim, Word};

fn nonzero(divisor: Word<'_>) -> Word<'_> {
    divisor | divisor.eq(0)
}

fn primitive_quotient<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    dividend.builder.emit(Op::Prim(Prim::SDiv), &[dividend.value, divisor.value])
}

/// The unsigned quotient of a dividend below 2³¹. A divisor that is zero or has its top bit set gives zero.
fn small_quotient<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    primitive_quotient(dividend, divisor).smax(0)
}

/// The unsigned quotient, or one less.
fn even_quotient<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    small_quotient(dividend >> 1, divisor) << 1
}

/// The unsigned quotient of a dividend up to `at_most`, by Granlund and Montgomery's rounded-up reciprocal.
fn constant_quotient(dividend: Word<'_>, at_most: u32, divisor: u32) -> Word<'_> {
    if at_most < divisor {
        return dividend.builder.word(0);
    }
    if divisor.is_power_of_two() {
        return dividend >> divisor.ilog2();
    }
    if at_most / 2 < divisor {
        return dividend.umax(divisor).eq(dividend) & 1;
    }
    let (at_most, divisor) = (u128::from(at_most), u128::from(divisor));
    let reciprocal = |shift: u32| (1u128 << shift).div_ceil(divisor);
    // The quotient is right if the reciprocal's excess, times the dividend, stays below one place of the result.
    let shift =
        (0..64).find(|&shift| (reciprocal(shift) * divisor - (1 << shift)) * at_most < 1 << shift).unwrap_or(64);
    if reciprocal(shift) * at_most < 1 << 32 {
        return (dividend * reciprocal(shift) as u32) >> shift;
    }
    let shift = shift.max(32);
    let high = dividend.umul_high(reciprocal(shift) as u32);
    if reciprocal(shift) < 1 << 32 {
        return high >> (shift - 32);
    }
    // The reciprocal's 33rd bit adds the dividend once more, and taking the mean keeps that sum from overflowing.
    (((dividend - high) >> 1) + high) >> (shift - 33)
}

pub(crate) fn udiv<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    let divisor = nonzero(divisor);
    match divisor.constant() {
        Some(divisor) => constant_quotient(dividend, dividend.at_most(), divisor),
        None if dividend.at_most() < SIGN => small_quotient(dividend, divisor),
        None => {
            let quotient = even_quotient(dividend, divisor);
            let rest = dividend - quotient * divisor;
            quotient - rest.umax(divisor).eq(rest)
        }
    }
}

pub(crate) fn urem<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    let divisor = nonzero(divisor);
    match divisor.constant() {
        Some(divisor) if divisor.is_power_of_two() => dividend & (divisor - 1),
        None if dividend.at_most() >= SIGN => {
            let rest = dividend - even_quotient(dividend, divisor) * divisor;
            rest.umin(rest - divisor)
        }
        _ => dividend - udiv(dividend, divisor) * divisor,
    }
}

pub(crate) fn sdiv<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    let divisor = nonzero(divisor);
    let Some(constant) = divisor.constant().map(u32::cast_signed) else {
        return primitive_quotient(dividend, divisor);
    };
    let magnitude = constant.unsigned_abs();
    let quotient = if magnitude == 1 || dividend.at_most() < SIGN {
        constant_quotient(dividend, dividend.at_most(), magnitude)
    } else if magnitude.is_power_of_two() {
        (dividend + (dividend.sar(31) & (magnitude - 1))).sar(magnitude.ilog2())
    } else {
        let negative = dividend.sar(31);
        (constant_quotient(dividend.unary(Prim::IAbs), SIGN, magnitude) ^ negative) - negative
    };
    if constant < 0 { -quotient } else { quotient }
}

fn positive_constant(divisor: Word) -> Option<u32> {
    divisor.constant().filter(|divisor| (1..SIGN).contains(divisor))
}

/// The remainder with the sign of the dividend.
pub(crate) fn srem<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    if dividend.at_most() < SIGN && positive_constant(divisor).is_some() {
        return urem(dividend, divisor);
    }
    dividend - sdiv(dividend, divisor) * nonzero(divisor)
}

/// The remainder with the sign of the divisor.
pub(crate) fn smod<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Word<'b> {
    let constant = positive_constant(divisor);
    if constant.is_some_and(|divisor| divisor.is_power_of_two() || dividend.at_most() < SIGN) {
        return urem(dividend, divisor);
    }
    let rest = srem(dividend, divisor);
    if constant.is_some() {
        return rest.umin(rest + divisor);
    }
    rest + (divisor & (rest ^ divisor).sar(31)).and_not(rest.eq(0))
}

/// The high word of the signed product.
pub(crate) fn smul_high<'b>(a: Word<'b>, b: Word<'b>) -> Word<'b> {
    a.umul_high(b) - (a.sar(31) & b) - (b.sar(31) & a)
}

pub(crate) fn bit_count(x: Word<'_>) -> Word<'_> {
    let pairs = x - ((x >> 1) & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333);
    let bytes = (nibbles + (nibbles >> 4)) & 0x0F0F_0F0F;
    (bytes * 0x0101_0101) >> 24
}

pub(crate) fn bit_reverse(x: Word<'_>) -> Word<'_> {
    let swaps = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF)];
    let halves = swaps.into_iter().fold(x, |x, (width, lower)| ((x >> width) & lower) | ((x & lower) << width));
    (halves >> 16) | (halves << 16)
}

/// The place of the top bit, read from a float's exponent. The bit below it must be clear, or rounding could carry.
fn top_bit(x: Word<'_>) -> Word<'_> {
    // A set bit 31 makes a negative float, whose sign lands above the exponent.
    ((x.int_to_float().bits() >> 23) - 127).smax(u32::MAX).smin(31)
}

/// The place of the lowest set bit, or -1.
pub(crate) fn find_lsb(x: Word<'_>) -> Word<'_> {
    top_bit(x & -x)
}

/// The place of the highest set bit, or -1.
pub(crate) fn find_umsb(x: Word<'_>) -> Word<'_> {
    top_bit(x.and_not(x >> 1))
}

/// The place of the highest bit that differs from the sign, or -1.
pub(crate) fn find_smsb(x: Word<'_>) -> Word<'_> {
    find_umsb(x ^ x.sar(31))
}
