//! Takes floats apart, and converts them to and from unsigned integers and halves.

use super::{SIGN, exponent_steps, with_sign};
use crate::execute::kernel::{Float, Word};

const EXPONENT: u32 = 0x7F80_0000;
const HALF_INFINITY: u32 = 0x7C00;
/// How many more mantissa bits a float has than a half.
const EXTRA_BITS: u32 = 13;
/// A float's exponent bias less a half's, in a float's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL_HALF: f32 = two_to(-14);

pub(super) const fn two_to(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// The exponent must be that of a normal float.
pub(super) fn power_of_two(exponent: Word<'_>) -> Float<'_> {
    ((exponent + 127) << 23).float()
}

/// Correctly rounded for every exponent.
pub(crate) fn ldexp<'b>(x: Float<'b>, exponent: Word<'b>) -> Float<'b> {
    exponent_steps(exponent, 126).into_iter().fold(x, |product, step| product * power_of_two(step))
}

/// A fraction in ±[0.5, 1) and its exponent; `(x, 0)` for a zero, an infinity or a NaN.
pub(crate) fn frexp(x: Float<'_>) -> (Float<'_>, Word<'_>) {
    let denormal = x.abs().lt(f32::MIN_POSITIVE);
    let normal = denormal.pick(x * two_to(24), x).bits();
    let exponent = ((normal & EXPONENT) >> 23) - denormal.select(126 + 24, 126);
    let fraction = (normal & !EXPONENT) | 0.5f32.to_bits();
    let ordinary = x.ne(0.0) & x.abs().lt(f32::INFINITY);
    (ordinary.pick(fraction.float(), x), exponent & ordinary)
}

/// Correctly rounded.
pub(crate) fn uint_to_float(x: Word<'_>) -> Float<'_> {
    if x.at_most() < SIGN {
        return x.int_to_float();
    }
    (x >> 16).int_to_float().mul_add(two_to(16), (x & 0xFFFF).int_to_float())
}

/// Toward zero. A negative number wraps, and a NaN or a number outside [-2³¹, 2³²) gives 2³¹.
pub(crate) fn float_to_uint(x: Float<'_>) -> Word<'_> {
    // From 2³¹ up the signed conversion gives just the top bit. Below zero the second conversion gives no more.
    let signed = x.to_int();
    signed | ((x - two_to(31)).to_int() & signed.sar(31))
}

/// Reads the low 16 bits. Exact, and keeps a NaN's payload.
pub(crate) fn half_to_float(half: Word<'_>) -> Float<'_> {
    let magnitude = half & 0x7FFF;
    let rebias = magnitude.slt(HALF_INFINITY).select(REBIAS, 2 * REBIAS);
    let normal = ((magnitude << EXTRA_BITS) + rebias).float();
    // This takes away the leading one that a denormal lacks, and is the smaller of the two for denormals alone.
    let denormal = normal.mul_sub(2.0, LEAST_NORMAL_HALF);
    with_sign(denormal.min(normal), half << 16)
}

/// Rounds to nearest even, and overflows to infinity. A NaN keeps its sign and the top of its payload.
pub(crate) fn float_to_half(x: Float<'_>) -> Word<'_> {
    let magnitude = x.abs().bits();
    let finite = magnitude.umin(two_to(16).to_bits());
    let binade = (finite & EXPONENT).umax(LEAST_NORMAL_HALF.to_bits());
    // The last place of this float is the half's, so the sum rounds and counts in its low bits. These start at what
    // turns the binade's exponent, less the leading one that is counted too, into a half's.
    let rounder = binade + (EXTRA_BITS << 23 | (LEAST_NORMAL_HALF.to_bits() >> EXTRA_BITS).wrapping_neg() & 0x7FFF);
    let rounded = (finite.float() + rounder.float()).bits() + (binade >> EXTRA_BITS);
    let nan = (magnitude >> EXTRA_BITS).umax(EXPONENT >> EXTRA_BITS | 1);
    (x.ne(x).select(nan, rounded) & 0x7FFF) | ((x.bits() >> 16) & 0x8000)
}

/// The nearest half, as a float.
pub(crate) fn round_to_half(x: Float<'_>) -> Float<'_> {
    // With 1.5 · 2¹³ binades added, the last place of a number of either sign is a half's.
    const BINADES: f32 = 1.5 * two_to(EXTRA_BITS as i32);
    let binade = (x.bits() & EXPONENT).float().clamp(LEAST_NORMAL_HALF, two_to(15));
    let rounded = binade.neg_mul_add(BINADES, binade.mul_add(BINADES, x));
    // The first product overflows where a half does. A zero has lost its sign, and every other number has it already.
    with_sign(rounded * two_to(112) * two_to(-112), x.bits())
}

/// The nearest bfloat, as a float. A NaN stays as it is.
pub(crate) fn round_to_bfloat(x: Float<'_>) -> Float<'_> {
    let tie_to_even = ((x.bits() >> 16) & 1) + 0x7FFF;
    x.ne(x).pick(x, ((x.bits() + tie_to_even) & 0xFFFF_0000).float())
}
