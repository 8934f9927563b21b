//! The math library: every function that is not a primitive, written once as code that builds primitives.
//!
//! All of it is straight-line. A NaN passes through the float functions, and neither its sign nor its payload, which
//! differ between machines, decides whether a result is a NaN.
//!
//! Each table of coefficients is a minimax fit by Lawson's reweighted least squares on 1,500 Chebyshev nodes. The
//! coefficients were rounded to floats one at a time, in the order of the table, and the rest fitted again after each.

pub(crate) mod double;
pub(crate) mod exponential;
pub(crate) mod float;
pub(crate) mod integer;
pub(crate) mod long;
pub(crate) mod trigonometric;

#[cfg(test)]
mod tests;

use super::facts::SIGN;
use super::{Float, Word};

/// Added to a float below 2²², this rounds it to an integer and leaves that in the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;

/// Horner's rule, with the constant term first in the table.
fn polynomial<'b>(x: Float<'b>, coefficients: &[f32]) -> Float<'b> {
    let terms = coefficients.iter().rev().map(|&coefficient| x.builder().float(coefficient));
    terms.reduce(|sum, term| x.mul_add(sum, term)).unwrap_or_else(|| x.builder().float(0.0))
}

/// `x + x³ P(x²)`, whose relative error stays small near zero.
fn odd_series<'b>(x: Float<'b>, square: Float<'b>, coefficients: &[f32]) -> Float<'b> {
    (x * square).mul_add(polynomial(square, coefficients), x)
}

/// `1 + x P(x)`, which is exactly one at zero.
fn unit_series<'b>(x: Float<'b>, coefficients: &[f32]) -> Float<'b> {
    x.mul_add(polynomial(x, coefficients), 1.0)
}

/// A minimum that keeps a NaN.
fn capped(x: Float<'_>, high: f32) -> Float<'_> {
    x.builder().float(high).min(x)
}

/// A clamp that keeps a NaN.
fn confined(x: Float<'_>, low: f32, high: f32) -> Float<'_> {
    capped(x.builder().float(low).max(x), high)
}

/// Gives the sign bit of `sign` to a number whose own is clear.
fn with_sign<'b>(magnitude: Float<'b>, sign: Word<'b>) -> Float<'b> {
    (magnitude.bits() | (sign & SIGN)).float()
}

/// Splits an exponent into three of at most `limit` each way, so that two to each is a normal number.
///
/// The largest comes last. A product that an earlier factor rounds then ends as zero, so none is rounded twice.
fn exponent_steps(exponent: Word<'_>, limit: u32) -> [Word<'_>; 3] {
    fn within(exponent: Word<'_>, limit: u32) -> Word<'_> {
        exponent.smax(limit.wrapping_neg()).smin(limit)
    }
    let (one, two, three) = (within(exponent, limit), within(exponent, 2 * limit), within(exponent, 3 * limit));
    [three - two, two - one, one]
}
