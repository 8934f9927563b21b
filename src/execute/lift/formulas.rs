//! Picks the formula for one component of a math op, by its type.

use super::real::{self, Real};
use super::rounding;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::long::Long;
use crate::execute::kernel::math::{exponential, float, integer, trigonometric};
use crate::execute::kernel::{Float, Prim, Word};
use crate::listing::{Math, Rounding, Type};

/// What an op makes of floats or doubles.
#[derive(Clone, Copy)]
pub(super) enum RealResult {
    /// A number of this type, which may be a new NaN.
    Computed(Type),
    /// One of the operands, perhaps with another sign.
    Picked,
    /// An integer or a mask.
    Other,
}

impl RealResult {
    pub fn of(op: Math, ty: Type) -> Self {
        use Math::*;
        match op {
            _ if !ty.is_float() => Self::Other,
            Min | Max | NMin | NMax | Abs | Flush | FlushHalf => Self::Picked,
            ToFloat => Self::Computed(Type::Float),
            ToDouble => Self::Computed(Type::Double),
            Add | Sub | Mul | Div | Mod | Rem | Mix | Smoothstep | Floor | Ceil | Trunc | Round | Sqrt
            | InverseSqrt | Ldexp | Mantissa | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh
            | Asinh | Acosh | Atanh | Exp | Exp2 | Log | Log2 | Pow | RoundToHalf | RoundToBFloat | Fma | Dot
            | Refract | Inverse | MatrixMultiply => Self::Computed(ty),
            Less | LessEqual | Equal | NotEqual | ToInt | ToUint | ToLong | PackHalf | Exponent => Self::Other,
            And | Or | Xor | Not | Shl | Shr | MulHigh | BitCount | BitReverse | FindLsb | FindMsb | UnpackHalf
            | ClampIndex | CheckIndex => Self::Other,
        }
    }
}

/// How many of an op's operands are of its type. The exponent of `ldexp` is the one that is not.
pub(super) fn real_operands(op: Math, count: usize) -> usize {
    if op == Math::Ldexp { 1 } else { count }
}

/// The results of an op, with the one NaN that shaders see in place of any that it computed.
pub(super) fn with_canonical_nans(op: Math, ty: Type, results: Vec<Word<'_>>) -> Vec<Word<'_>> {
    match RealResult::of(op, ty) {
        RealResult::Computed(Type::Double) => {
            Double::all(&results).into_iter().flat_map(|it| it.canonical().words()).collect()
        }
        RealResult::Computed(_) => results.into_iter().map(|word| word.float().canonical().bits()).collect(),
        RealResult::Picked | RealResult::Other => results,
    }
}

/// One component of an op, from the slots of one component of each operand.
pub(super) fn component<'b>(op: Math, ty: Type, operands: &[&[Word<'b>]]) -> Vec<Word<'b>> {
    with_canonical_nans(op, ty, component_with_any_nan(op, ty, Rounding::Fused, operands))
}

pub(super) fn component_with_any_nan<'b>(
    op: Math,
    ty: Type,
    rounding: Rounding,
    operands: &[&[Word<'b>]],
) -> Vec<Word<'b>> {
    // An op of one operand ignores the second.
    let (first, second) = (operands[0], *operands.get(1).unwrap_or(&operands[0]));
    if rounding == Rounding::TowardZero
        && let Some(words) = rounding::truncated_conversion(op, ty, first)
    {
        return words;
    }
    match ty {
        Type::Float => real::component::<Float>(op, rounding, operands)
            .unwrap_or_else(|| on_floats(op, Float::read(first), Float::read(second))),
        Type::Double => {
            real::component::<Double>(op, rounding, operands).unwrap_or_else(|| on_doubles(op, Double::read(first)))
        }
        Type::Int | Type::Uint => match (op, operands) {
            (Math::ToLong, [[low]]) => vec![*low, if ty.is_signed() { low.sar(31) } else { low.builder.word(0) }],
            (Math::Mix, [[mask], [no], [yes]]) => vec![mask.select(*yes, *no)],
            _ => vec![on_words(op, ty.is_signed(), first[0], second[0])],
        },
        Type::Long | Type::Ulong => {
            // The count of a shift is one word, and only its low one is read.
            let long = |words: &[Word<'b>]| Long { low: words[0], high: words[words.len() - 1] };
            on_longs(op, ty.is_signed(), long(first), long(second))
        }
    }
}

fn on_doubles(op: Math, x: Double<'_>) -> Vec<Word<'_>> {
    match op {
        Math::ToLong => long_words(x.to_long()),
        Math::ToFloat => x.to_float().words(),
        _ => unreachable!("the table has no {op:?} of doubles"),
    }
}

fn long_words(long: Long<'_>) -> Vec<Word<'_>> {
    vec![long.low, long.high]
}

fn on_floats<'b>(op: Math, x: Float<'b>, y: Float<'b>) -> Vec<Word<'b>> {
    let function = match op {
        Math::Sin => trigonometric::sin,
        Math::Cos => trigonometric::cos,
        Math::Tan => trigonometric::tan,
        Math::Asin => trigonometric::asin,
        Math::Acos => trigonometric::acos,
        Math::Atan => trigonometric::atan,
        Math::Sinh => exponential::sinh,
        Math::Cosh => exponential::cosh,
        Math::Tanh => exponential::tanh,
        Math::Asinh => exponential::asinh,
        Math::Acosh => exponential::acosh,
        Math::Atanh => exponential::atanh,
        Math::Exp => exponential::exp,
        Math::Exp2 => exponential::exp2,
        Math::Log => exponential::log,
        Math::Log2 => exponential::log2,
        Math::RoundToHalf => float::round_to_half,
        Math::RoundToBFloat => float::round_to_bfloat,
        Math::FlushHalf => return rounding::flushed(x, half::f16::MIN_EXP - 1).words(),
        Math::Atan2 => return trigonometric::atan2(x, y).words(),
        Math::Pow => return exponential::pow(x, y).words(),
        Math::ToInt => return vec![x.to_int()],
        Math::ToUint => return vec![float::float_to_uint(x)],
        Math::ToLong => return long_words(Long::from_float(x)),
        Math::ToDouble => return Double::from_float(x).words(),
        Math::PackHalf => return vec![float::float_to_half(x)],
        _ => unreachable!("the table has no {op:?} of floats"),
    };
    function(x).words()
}

fn on_words<'b>(op: Math, signed: bool, a: Word<'b>, b: Word<'b>) -> Word<'b> {
    let less = |a: Word<'b>, b| if signed { a.slt(b) } else { a.ult(b) };
    match (op, signed) {
        (Math::Add, _) => a + b,
        (Math::Sub, _) => a - b,
        (Math::Mul, _) => a * b,
        (Math::Div, true) => integer::sdiv(a, b),
        (Math::Div, false) => integer::udiv(a, b),
        (Math::Mod, true) => integer::smod(a, b),
        (Math::Mod, false) => integer::urem(a, b),
        (Math::Rem, _) => integer::srem(a, b),
        (Math::Min, true) => a.smin(b),
        (Math::Min, false) => a.umin(b),
        (Math::Max, true) => a.smax(b),
        (Math::Max, false) => a.umax(b),
        (Math::And, _) => a & b,
        (Math::Or, _) => a | b,
        (Math::Xor, _) => a ^ b,
        (Math::Not, _) => !a,
        (Math::Shl, _) => a << (b & 31),
        (Math::Shr, true) => a.sar(b & 31),
        (Math::Shr, false) => a >> (b & 31),
        (Math::MulHigh, true) => integer::smul_high(a, b),
        (Math::MulHigh, false) => a.umul_high(b),
        (Math::BitCount, _) => integer::bit_count(a),
        (Math::BitReverse, _) => integer::bit_reverse(a),
        (Math::FindLsb, _) => integer::find_lsb(a),
        (Math::FindMsb, true) => integer::find_smsb(a),
        (Math::FindMsb, false) => integer::find_umsb(a),
        (Math::Less, _) => less(a, b),
        (Math::LessEqual, _) => !less(b, a),
        (Math::Equal, _) => a.eq(b),
        (Math::NotEqual, _) => a.ne(b),
        (Math::Abs, _) => a.unary(Prim::IAbs),
        (Math::ToFloat, true) => a.int_to_float().bits(),
        (Math::ToFloat, false) => float::uint_to_float(a).bits(),
        (Math::UnpackHalf, _) => float::half_to_float(a).bits(),
        _ => unreachable!("the table has no {op:?} of ints"),
    }
}

fn on_longs<'b>(op: Math, signed: bool, a: Long<'b>, b: Long<'b>) -> Vec<Word<'b>> {
    let less = |a: Long<'b>, b| if signed { a.slt(b) } else { a.ult(b) };
    let result = match (op, signed) {
        (Math::Add, _) => a + b,
        (Math::Sub, _) => a - b,
        (Math::Mul, _) => a * b,
        (Math::Div, true) => a.sdiv(b),
        (Math::Div, false) => a.udiv(b),
        (Math::Mod, true) => a.smod(b),
        (Math::Mod, false) => a.urem(b),
        (Math::Rem, _) => a.srem(b),
        (Math::Min, true) => a.smin(b),
        (Math::Min, false) => a.umin(b),
        (Math::Max, true) => a.smax(b),
        (Math::Max, false) => a.umax(b),
        (Math::Shl, _) => a.shl(b.low),
        (Math::Shr, true) => a.sar(b.low),
        (Math::Shr, false) => a.shr(b.low),
        (Math::Abs, _) => a.abs(),
        (Math::And | Math::Or | Math::Xor, _) => {
            Long { low: on_words(op, signed, a.low, b.low), high: on_words(op, signed, a.high, b.high) }
        }
        (Math::Less, _) => return vec![less(a, b)],
        (Math::LessEqual, _) => return vec![!less(b, a)],
        (Math::Equal, _) => return vec![a.eq(b)],
        (Math::NotEqual, _) => return vec![!a.eq(b)],
        (Math::ToFloat, _) => return a.to_float(signed).words(),
        (Math::ToDouble, _) => return Double::from_long(a, signed).words(),
        _ => unreachable!("the table has no {op:?} of longs"),
    };
    long_words(result)
}
