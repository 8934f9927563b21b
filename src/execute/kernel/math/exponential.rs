//! Exponentials, logarithms, powers and the hyperbolic functions.
//!
//! As Vulkan allows, an exponential that would be denormal is zero, and a logarithm takes a positive denormal for zero.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{ROUNDER, confined, odd_series, polynomial, unit_series, with_sign};
use crate::execute::kernel::Float;

/// `2^x = 1 + x P(x)` on [0, 1], to a relative 8.3e-8.
const EXP2: [f32; 5] = [0.6931513, 0.2401646, 0.055799514, 0.009017481, 0.0018669525];
/// `log2((1 + s) / (1 - s)) = s P(s²)` up to 3 - √8, to an absolute 3.1e-8.
const LOG2: [f32; 3] = [2.8853912, 0.9614765, 0.5988381];
/// The same for the natural logarithm, with the first term fixed, to an absolute 3.5e-8.
const LOG: [f32; 3] = [2.0, 0.66653425, 0.41287595];
/// An odd series up to 1, to a relative 2.4e-8.
const SINH: [f32; 3] = [0.16666716, 0.008330271, 0.0002037334];
/// `tanh x = (x + x³ P(x²)) / (1 + x² Q(x²))` up to 9, to a relative 2.8e-8. It is above one at 10.
const TANH_NUMERATOR: [f32; 4] = [0.13383976, 0.0034989906, 2.0661171e-5, 1.3419695e-8];
const TANH_DENOMINATOR: [f32; 4] = [0.46717298, 0.025890183, 0.00032910303, 7.8046696e-7];
/// An odd series up to 1/4, to a relative 3.9e-9.
const ASINH: [f32; 3] = [-0.16666543, 0.07487871, -0.041217513];
/// An odd series up to 1/4, to a relative 1.8e-8.
const ATANH: [f32; 3] = [0.3333389, 0.1994676, 0.15720063];

/// Up to here, repeated squaring takes at most half the ops of a logarithm and an exponential.
const LARGEST_MULTIPLIED_POWER: f32 = 256.0;

pub(crate) fn exp2(x: Float<'_>) -> Float<'_> {
    // The two ends give the exponent fields of zero and infinity.
    let x = confined(x, -127.0, 128.0);
    let whole = x.floor();
    let scale = (whole + (ROUNDER + 127.0)).bits() << 23;
    unit_series(x - whole, &EXP2) * scale.float()
}

pub(crate) fn exp(x: Float<'_>) -> Float<'_> {
    exp2(x * LOG2_E)
}

/// A number as `2^exponent (1 + ratio) / (1 - ratio)`.
struct Logarithm<'b> {
    /// The logarithm itself, where that is infinite or a NaN.
    exponent: Float<'b>,
    /// Finite and small, whatever the number.
    ratio: Float<'b>,
}

impl<'b> Logarithm<'b> {
    fn of(x: Float<'b>) -> Self {
        // A mantissa between √½ and √2 leaves nothing to cancel near one.
        let offset = x.bits() - FRAC_1_SQRT_2.to_bits();
        let mantissa = ((offset & 0x007F_FFFF) + FRAC_1_SQRT_2.to_bits()).float();
        // This is below every exponent if x is finite, and x if not.
        let unbounded = x.mul_sub(f32::MIN_POSITIVE, 256.0);
        let exponent = offset.sar(23).int_to_float().max(unbounded);
        let exponent = x.lt(f32::MIN_POSITIVE).pick(f32::NEG_INFINITY, exponent);
        Self { exponent: (exponent.bits() | x.lt(0.0)).float(), ratio: (mantissa - 1.0) / (mantissa + 1.0) }
    }

    fn doubled(self) -> Self {
        Self { exponent: self.exponent + 1.0, ..self }
    }

    fn binary(self) -> Float<'b> {
        self.ratio.mul_add(polynomial(self.ratio * self.ratio, &LOG2), self.exponent)
    }

    fn natural(self) -> Float<'b> {
        self.ratio.mul_add(polynomial(self.ratio * self.ratio, &LOG), self.exponent * LN_2)
    }
}

pub(crate) fn log2(x: Float<'_>) -> Float<'_> {
    Logarithm::of(x).binary()
}

pub(crate) fn log(x: Float<'_>) -> Float<'_> {
    Logarithm::of(x).natural()
}

/// One if `y` is zero, whatever `x` is. Else a negative `x` gives a NaN, unless `y` is a small constant integer.
pub(crate) fn pow<'b>(x: Float<'b>, y: Float<'b>) -> Float<'b> {
    if let Some(power) = y.bits().constant().and_then(|bits| multiplied_power(x, f32::from_bits(bits))) {
        return power;
    }
    // Both guards against zero times infinity look at y alone, which is mostly the same for a whole job.
    let product = log2(x) * confined(y, f32::MIN, f32::MAX);
    exp2((product.bits() & y.ne(0.0)).float())
}

/// `x^y` by repeated squaring and a root, if `y` is a small multiple of one half.
fn multiplied_power(x: Float<'_>, y: f32) -> Option<Float<'_>> {
    if y.abs() > LARGEST_MULTIPLIED_POWER || (2.0 * y).fract() != 0.0 {
        return None;
    }
    let (one, whole) = (x.builder().float(1.0), y.abs() as u32);
    let mut power = one;
    for bit in (0..u32::BITS - whole.leading_zeros()).rev() {
        power = power * power;
        if whole >> bit & 1 == 1 {
            power = power * x;
        }
    }
    if y.fract() != 0.0 {
        power = power * x.sqrt();
    }
    Some(if y < 0.0 { one / power } else { power })
}

pub(crate) fn inverse_sqrt(x: Float<'_>) -> Float<'_> {
    x.builder().float(1.0) / x.sqrt()
}

/// Half of `e^|x|` and half of `e^-|x|`. Halving in the exponent puts off the overflow.
fn half_exponentials(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let growing = exp2(x.abs().mul_sub(LOG2_E, 1.0));
    (growing, x.builder().float(0.25) / growing)
}

/// An odd function: a series below `limit`, where its formula cancels, and else that formula's value at `|x|`.
fn odd_function<'b>(x: Float<'b>, limit: f32, series: &[f32], formula: Float<'b>) -> Float<'b> {
    let magnitude = x.abs();
    with_sign(magnitude.lt(limit).pick(odd_series(magnitude, x * x, series), formula), x.bits())
}

pub(crate) fn sinh(x: Float<'_>) -> Float<'_> {
    let (growing, decaying) = half_exponentials(x);
    odd_function(x, 1.0, &SINH, growing - decaying)
}

pub(crate) fn cosh(x: Float<'_>) -> Float<'_> {
    let (growing, decaying) = half_exponentials(x);
    growing + decaying
}

pub(crate) fn tanh(x: Float<'_>) -> Float<'_> {
    let x = confined(x, -10.0, 10.0);
    let square = x * x;
    confined(odd_series(x, square, &TANH_NUMERATOR) / unit_series(square, &TANH_DENOMINATOR), -1.0, 1.0)
}

/// `ln(a + b)`, even if the sum overflows.
fn log_of_sum<'b>(a: Float<'b>, b: Float<'b>) -> Float<'b> {
    Logarithm::of(b.mul_add(0.5, a * 0.5)).doubled().natural()
}

pub(crate) fn asinh(x: Float<'_>) -> Float<'_> {
    // The minimum stands in for the root where the square overflows.
    let root = (x.abs() + 1.0).min(x.mul_add(x, 1.0).sqrt());
    odd_function(x, 0.25, &ASINH, log_of_sum(x.abs(), root))
}

/// A NaN below one.
pub(crate) fn acosh(x: Float<'_>) -> Float<'_> {
    // The minimum stands in for the root where the square overflows.
    log_of_sum(x, x.min(x.mul_sub(x, 1.0).sqrt()))
}

/// Infinite at ±1, and a NaN beyond.
pub(crate) fn atanh(x: Float<'_>) -> Float<'_> {
    let ratio = (x.abs() + 1.0) / (x.builder().float(1.0) - x.abs());
    odd_function(x, 0.25, &ATANH, log(ratio) * 0.5)
}
