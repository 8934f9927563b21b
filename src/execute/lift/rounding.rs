//! What the CPU's one rounding mode lacks: results that are truncated, flushed, or fused where it has no instruction.
//!
//! Each formula rounds to nearest, finds the sign of what that lost, and steps to the neighbour if it went too far.

use super::real::Real;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::float;
use crate::execute::kernel::math::long::Long;
use crate::execute::kernel::{Float, Word};
use crate::listing::{Math, Rounding, Type};

/// Scaling by more than this takes any number out of range.
const FARTHEST_EXPONENT: u32 = 4_000;

/// The neighbour toward zero where the mask is set. That of an infinity is the largest number.
fn stepped<'b, R: Real<'b>>(x: R, mask: Word<'b>) -> R {
    match x.words()[..] {
        [low, high] => R::read(&[low + mask, high + (mask & low.eq(0))]),
        ref single => R::read(&[single[0] + mask]),
    }
}

fn have_opposite_signs<'b, R: Real<'b>>(a: R, b: R) -> Word<'b> {
    let zero = a.like(0.0);
    (a.lt(zero) & zero.lt(b)) | (zero.lt(a) & b.lt(zero))
}

/// `nearest + error`, rounded toward zero.
fn truncated<'b, R: Real<'b>>((nearest, error): (R, R)) -> R {
    stepped(nearest, have_opposite_signs(nearest, error))
}

/// The nearest sum and exactly what it lacks. After an overflow that is the other infinity.
fn sum_and_error<'b, R: Real<'b>>(a: R, b: R) -> (R, R) {
    let swaps = a.abs().lt(b.abs());
    let (large, small, sum) = (a.unless(swaps, b), b.unless(swaps, a), a + b);
    (sum, small - (sum - large))
}

/// Likewise for a product of numbers near one, by Dekker's method: products of their halves are exact.
fn product_and_error<'b, R: Real<'b>>(a: R, b: R) -> (R, R) {
    let splitter = a.like((1 << R::DIGITS.div_ceil(2)) as f32) + a.like(1.0);
    let halves = |x: R| {
        let scaled = x * splitter;
        let upper = scaled - (scaled - x);
        (upper, x - upper)
    };
    let ((a_upper, a_lower), (b_upper, b_lower), product) = (halves(a), halves(b), a * b);
    (product, a_upper * b_upper - product + a_upper * b_lower + a_lower * b_upper + a_lower * b_lower)
}

fn power_of_two<'b, R: Real<'b>>(like: R, exponent: Word<'b>) -> R {
    like.like(1.0).scaled(exponent)
}

pub(super) fn truncated_sum<'b, R: Real<'b>>(a: R, b: R) -> R {
    truncated(sum_and_error(a, b))
}

pub(super) fn truncated_product<'b, R: Real<'b>>(a: R, b: R) -> R {
    let ((a, a_exponent), (b, b_exponent)) = (a.split(), b.split());
    truncated_scaling(truncated(product_and_error(a, b)), a_exponent + b_exponent)
}

pub(super) fn truncated_scaling<'b, R: Real<'b>>(x: R, exponent: Word<'b>) -> R {
    let exponent = exponent.smin(FARTHEST_EXPONENT).smax(FARTHEST_EXPONENT.wrapping_neg());
    let nearest = x.scaled(exponent);
    stepped(nearest, x.abs().lt(nearest.scaled(-exponent).abs()))
}

/// `a * b + c`, rounded once. It is worked out near one, where nothing overflows or is denormal, and then scaled.
pub(super) fn fused_multiply_add<'b, R: Real<'b>>([a, b, c]: [R; 3], rounding: Rounding) -> R {
    let (zero, infinity) = (a.like(0.0), a.like(f32::INFINITY));
    let ((a_part, a_exponent), (b_part, b_exponent), (c_part, c_exponent)) = (a.split(), b.split(), c.split());
    // A term that is further below the other than this only decides which way a result is rounded.
    let farthest = 2 * R::DIGITS + 4;
    let distance = (c_exponent - (a_exponent + b_exponent)) & c.ne(zero);
    let exponent = a_exponent + b_exponent + (distance - farthest).smax(0);
    let term = c_part.scaled(distance.smin(farthest).smax(farthest.wrapping_neg()));

    // Boldo and Melquiond's sum of three. Rounding the two small parts to odd keeps a trace of all that they lose.
    let (product, product_error) = product_and_error(a_part, b_part);
    let (lesser, lesser_error) = sum_and_error(term, product_error);
    let (greater, greater_error) = sum_and_error(product, lesser);
    let sum = sum_and_error(greater, rounded_to_odd(sum_and_error(lesser_error, greater_error)));
    let result = match rounding {
        Rounding::TowardZero => truncated_scaling(truncated(sum), exponent),
        Rounding::Fused | Rounding::Precise => nearest_scaling(sum, exponent),
    };

    let is_ordinary = |x: R| zero.lt(x.abs()) & x.abs().lt(infinity);
    (a * b + c).unless(is_ordinary(a) & is_ordinary(b), c.unless(c.abs().lt(infinity), result))
}

fn rounded_to_odd<'b, R: Real<'b>>((nearest, error): (R, R)) -> R {
    let mut words = truncated((nearest, error)).words();
    words[0] = words[0] | (error.ne(error.like(0.0)) & 1);
    R::read(&words)
}

/// `(x + error) * 2^exponent`. A denormal is rounded a second time, and there the error breaks a tie.
fn nearest_scaling<'b, R: Real<'b>>((x, error): (R, R), exponent: Word<'b>) -> R {
    let scaled = x.scaled(exponent);
    let lost = x - scaled.scaled(-exponent);
    let half_step = power_of_two(x, -exponent + (R::LEAST_EXPONENT - 1) as u32);
    let was_past_the_tie = lost.abs().eq(half_step) & have_opposite_signs(lost, error * x.like(-1.0));
    scaled.unless(was_past_the_tie, (x + lost).scaled(exponent))
}

/// A number below two to that power becomes the zero of its sign.
pub(super) fn flushed<'b, R: Real<'b>>(x: R, least_normal_exponent: i32) -> R {
    let least_normal = power_of_two(x, x.words()[0].builder.word(least_normal_exponent as u32));
    x.unless(x.abs().lt(least_normal), x * x.like(0.0))
}

/// One component of a conversion to a kind of float that rounds toward zero. None for any other op.
pub(super) fn truncated_conversion<'b>(op: Math, ty: Type, words: &[Word<'b>]) -> Option<Vec<Word<'b>>> {
    let (first, last) = (words[0], words[words.len() - 1]);
    let as_double = || match ty {
        Type::Double => Double::read(words),
        Type::Int => Double::from_long(Long { low: first, high: first.sar(31) }, true),
        Type::Uint => Double::from_long(Long { low: first, high: first.builder.word(0) }, false),
        _ => truncated_double(Long { low: first, high: last }, ty.is_signed()),
    };
    let x = first.float();
    Some(match op {
        Math::ToDouble => as_double().words(),
        Math::ToFloat => truncated_float(as_double()).words(),
        Math::RoundToHalf => {
            let is_too_far = x.abs().lt(float::round_to_half(x).abs());
            float::half_to_float(float::float_to_half(x) + is_too_far).words()
        }
        Math::RoundToBFloat => vec![x.ne(x).select(first, first & 0xFFFF_0000)],
        _ => return None,
    })
}

fn truncated_float(x: Double<'_>) -> Float<'_> {
    let nearest = x.to_float();
    stepped(nearest, x.abs().lt(Double::from_float(nearest).abs()))
}

fn truncated_double(x: Long<'_>, signed: bool) -> Double<'_> {
    let (nearest, magnitude) = (Double::from_long(x, signed), if signed { x.abs() } else { x });
    let is_past_longs = nearest.eq(Double::constant(x.low.builder, u64::MAX as f64));
    stepped(nearest, magnitude.ult(nearest.abs().to_long()) | is_past_longs)
}
