//! The circular functions and their inverses.
//!
//! An angle is reduced with π in two floats. That keeps full accuracy up to 1e5 and loses it by 1e7, where floats are
//! a radian apart. Past there the results mean nothing, but they stay in range.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use super::{ROUNDER, capped, confined, odd_series, polynomial, unit_series, with_sign};
use crate::execute::kernel::{Float, Word};

/// π less [`PI`].
const PI_REST: f32 = -8.742278e-8;

/// An odd series up to π/2, to a relative 6.4e-9.
const SIN: [f32; 4] = [-0.1666666, 0.008333068, -0.00019809665, 2.605777e-6];
/// `cos x = 1 + x² P(x²)` up to π/2, to an absolute 5.4e-8. It is above -1 everywhere.
const COS: [f32; 4] = [-0.4999993, 0.041663967, -0.0013855753, 2.3190281e-5];
/// `tan x = (x + x³ P(x²)) / (1 + x² Q(x²))` up to π/4, to a relative 1.8e-8.
const TAN_NUMERATOR: [f32; 1] = [-0.09578291];
const TAN_DENOMINATOR: [f32; 2] = [-0.42911676, 0.009710063];
/// An odd series up to 1/2, to a relative 9e-8.
const ASIN: [f32; 4] = [0.1666558, 0.07540545, 0.040034104, 0.049954865];
/// `acos x = √(1 - x) P(x)` on [0, 1], with the first term fixed, to a relative 1.2e-7.
const ACOS: [f32; 7] = [FRAC_PI_2, -0.2145912, 0.08880409, -0.04896954, 0.027178418, -0.01136862, 0.0023642208];
/// An odd series up to 1, to a relative 7.4e-7.
const ATAN: [f32; 6] = [-0.3332849, 0.19897868, -0.13544554, 0.08484062, -0.037796356, 0.008106249];

/// Takes the nearest multiple of `π / parts` from `x`. Gives the rest, and a sign bit if the multiple is odd.
fn reduce(x: Float<'_>, parts: f32) -> (Float<'_>, Word<'_>) {
    let rounded = x.mul_add(FRAC_1_PI * parts, ROUNDER);
    let multiple = rounded - ROUNDER;
    let rest = multiple.neg_mul_add(PI_REST / parts, multiple.neg_mul_add(PI / parts, x));
    (rest, rounded.bits() << 31)
}

pub(crate) fn sin(x: Float<'_>) -> Float<'_> {
    let (rest, odd) = reduce(x, 1.0);
    confined(odd_series((rest.bits() ^ odd).float(), rest * rest, &SIN), -1.0, 1.0)
}

/// Shares its reduction with the [`sin`] of the same angle.
pub(crate) fn cos(x: Float<'_>) -> Float<'_> {
    let (rest, odd) = reduce(x, 1.0);
    (capped(unit_series(rest * rest, &COS), 1.0).bits() ^ odd).float()
}

pub(crate) fn tan(x: Float<'_>) -> Float<'_> {
    let (rest, odd) = reduce(x, 2.0);
    // Only a huge angle leaves a rest outside these limits, whose powers would overflow.
    let rest = confined(rest, -1.5, 1.5);
    let square = rest * rest;
    let (numerator, denominator) = (odd_series(rest, square, &TAN_NUMERATOR), unit_series(square, &TAN_DENOMINATOR));
    odd.pick(-denominator, numerator) / odd.pick(numerator, denominator)
}

/// A NaN outside [-1, 1].
pub(crate) fn asin(x: Float<'_>) -> Float<'_> {
    // Above one half, asin x = π/2 - 2 asin √((1 - x) / 2), and that root is the smaller argument.
    let magnitude = x.abs();
    let reflected = magnitude.neg_mul_add(0.5, 0.5);
    let angle = odd_series(magnitude.min(reflected.sqrt()), (x * x).min(reflected), &ASIN);
    with_sign(magnitude.gt(0.5).pick(angle.neg_mul_add(2.0, FRAC_PI_2), angle), x.bits())
}

/// A NaN outside [-1, 1].
pub(crate) fn acos(x: Float<'_>) -> Float<'_> {
    let builder = x.builder();
    let angle = (builder.float(1.0) - x.abs()).sqrt() * polynomial(x.abs(), &ACOS);
    x.bits().pick(builder.float(PI) - angle, angle)
}

/// The angle in the first quadrant, from the shorter side over the longer and a mask of where `y` is the longer.
fn quadrant_angle<'b>(ratio: Float<'b>, steep: Word<'b>) -> Float<'b> {
    let angle = odd_series(ratio, ratio * ratio, &ATAN);
    steep.pick(ratio.builder().float(FRAC_PI_2) - angle, angle)
}

pub(crate) fn atan(x: Float<'_>) -> Float<'_> {
    let magnitude = x.abs();
    with_sign(quadrant_angle(capped(magnitude, 1.0) / magnitude.max(1.0), magnitude.gt(1.0)), x.bits())
}

/// Treats zeros and infinities as C does: at the origin it is ±0 if `x` is +0, and ±π if `x` is -0.
pub(crate) fn atan2<'b>(y: Float<'b>, x: Float<'b>) -> Float<'b> {
    let builder = x.builder();
    let (rise, run) = (y.abs(), x.abs());
    // With the operands in opposite orders, a NaN in either reaches one of the two.
    let (shorter, longer) = (run.min(rise), rise.max(run));
    // The least denormal keeps 0 / 0 away, and the test for equality ∞ / ∞.
    let longer = builder.word(1).float().max(longer);
    let angle = quadrant_angle(shorter.eq(longer).pick(1.0, shorter / longer), rise.gt(run));
    with_sign(x.bits().pick(builder.float(PI) - angle, angle), y.bits())
}
