//! 64-bit floats as pairs of words, with what [`DoubleOp`] lacks built from what it has.

use std::ops;

use super::long::Long;
use super::{SIGN, exponent_steps};
use crate::execute::kernel::{Builder, COMPUTED_DOUBLE_NAN, DoubleOp, Float, Half, Op, Prim, Word};

/// The exponent field of the high word.
const EXPONENT: u32 = 0x7FF0_0000;
const EXPONENT_SHIFT: u32 = 20;
const BIAS: u32 = 1023;

#[derive(Clone, Copy)]
pub(crate) struct Double<'b> {
    pub low: Word<'b>,
    pub high: Word<'b>,
}

macro_rules! operators {
    ($($operator:ident $name:ident),*) => {$(
        impl ops::$operator for Double<'_> {
            type Output = Self;

            fn $name(self, other: Self) -> Self {
                Self::computed(DoubleOp::$operator, &[self.low, self.high, other.low, other.high])
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl ops::Neg for Double<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: self.high ^ SIGN, ..self }
    }
}

fn emit<'b>(op: DoubleOp, half: Half, operands: &[Word<'b>]) -> Word<'b> {
    let values: Vec<_> = operands.iter().map(|word| word.value).collect();
    operands[0].builder.emit(Op::Prim(Prim::Double(op, half)), &values)
}

/// The high word of two to this power.
const fn high_word(exponent: u32) -> u32 {
    (BIAS + exponent) << EXPONENT_SHIFT
}

impl<'b> Double<'b> {
    fn computed(op: DoubleOp, operands: &[Word<'b>]) -> Self {
        Self { low: emit(op, Half::Low, operands), high: emit(op, Half::High, operands) }
    }

    pub fn constant(builder: &'b Builder, number: f64) -> Self {
        Self { low: builder.word(number.to_bits() as u32), high: builder.word((number.to_bits() >> 32) as u32) }
    }

    fn power_of_two(exponent: Word<'b>) -> Self {
        Self { low: exponent.builder.word(0), high: (exponent + BIAS) << EXPONENT_SHIFT }
    }

    pub fn select(mask: Word<'b>, yes: Self, no: Self) -> Self {
        Self { low: mask.select(yes.low, no.low), high: mask.select(yes.high, no.high) }
    }

    pub fn eq(self, other: Self) -> Word<'b> {
        emit(DoubleOp::Eq, Half::Low, &[self.low, self.high, other.low, other.high])
    }

    pub fn ne(self, other: Self) -> Word<'b> {
        !self.eq(other)
    }

    pub fn lt(self, other: Self) -> Word<'b> {
        emit(DoubleOp::Lt, Half::Low, &[self.low, self.high, other.low, other.high])
    }

    pub fn le(self, other: Self) -> Word<'b> {
        self.lt(other) | self.eq(other)
    }

    /// `other` if either is a NaN.
    pub fn min(self, other: Self) -> Self {
        Self::select(self.lt(other), self, other)
    }

    /// `other` if either is a NaN.
    pub fn max(self, other: Self) -> Self {
        Self::select(other.lt(self), self, other)
    }

    /// See [`Float::canonical`].
    pub fn canonical(self) -> Self {
        Self::computed(DoubleOp::ReplaceNan, &[self.low, self.high, self.low.builder.word(COMPUTED_DOUBLE_NAN)])
    }

    /// See [`Float::with_any_nan`].
    pub fn with_any_nan(self) -> Self {
        let builder = self.low.builder;
        let (low, high) = (builder.inst(self.low.value), builder.inst(self.high.value));
        let halves = [Half::Low, Half::High].map(|half| Op::Prim(Prim::Double(DoubleOp::ReplaceNan, half)));
        if [low.op, high.op] == halves && low.args == high.args {
            let [computed_low, computed_high, ..] = low.args;
            return Self { low: self.low.simplified_to(computed_low), high: self.high.simplified_to(computed_high) };
        }
        self
    }

    pub fn abs(self) -> Self {
        Self { high: self.high & !SIGN, ..self }
    }

    /// Gives the sign of `source` to a number that has none.
    fn with_sign_of(self, source: Self) -> Self {
        Self { high: self.high | (source.high & SIGN), ..self }
    }

    pub fn sqrt(self) -> Self {
        Self::computed(DoubleOp::Sqrt, &[self.low, self.high])
    }

    pub fn floor(self) -> Self {
        Self::computed(DoubleOp::Floor, &[self.low, self.high])
    }

    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    pub fn trunc(self) -> Self {
        self.abs().floor().with_sign_of(self)
    }

    pub fn round_even(self) -> Self {
        // The last place of 2⁵² is one, so adding it rounds. From there up every number is whole, and gets zero added.
        let magnitude = self.abs();
        let rounder = Self { low: self.low.builder.word(0), high: magnitude.high.slt(high_word(52)) & high_word(52) };
        (magnitude + rounder - rounder).with_sign_of(self)
    }

    /// Correctly rounded for every exponent.
    pub fn ldexp(self, exponent: Word<'b>) -> Self {
        let steps = exponent_steps(exponent, BIAS - 1).into_iter().filter(|step| step.constant() != Some(0));
        steps.fold(self, |product, step| product * Self::power_of_two(step))
    }

    /// A fraction in ±[0.5, 1) and its exponent; `(self, 0)` for a zero, an infinity or a NaN.
    pub fn frexp(self) -> (Self, Word<'b>) {
        let field = self.high & EXPONENT;
        let boost = field.eq(0) & 54;
        let normal = self * Self::power_of_two(boost);
        let exponent = ((normal.high & EXPONENT) >> EXPONENT_SHIFT) - boost - (BIAS - 1);
        let fraction = Self { high: (normal.high & !EXPONENT) | (BIAS - 1) << EXPONENT_SHIFT, ..normal };
        let special = field.eq(EXPONENT) | (normal.high & EXPONENT).eq(0);
        (Self::select(special, self, fraction), exponent.and_not(special))
    }

    pub fn from_float(x: Float<'b>) -> Self {
        Self::computed(DoubleOp::FromFloat, &[x.bits()])
    }

    pub fn to_float(self) -> Float<'b> {
        emit(DoubleOp::ToFloat, Half::Low, &[self.low, self.high]).float()
    }

    /// Correctly rounded.
    pub fn from_long(x: Long<'b>, signed: bool) -> Self {
        // As the mantissas of 2⁸⁴ and 2⁵², the two words have their own weights. Only the last sum rounds.
        let builder = x.low.builder;
        let lift = if signed { SIGN } else { 0 };
        let upper = Self { low: x.high ^ lift, high: builder.word(high_word(84)) };
        let lower = Self { low: x.low, high: builder.word(high_word(52)) };
        let excess: u128 = (1 << 84) + (u128::from(lift) << 32) + (1 << 52);
        upper - Self::constant(builder, excess as f64) + lower
    }

    /// Toward zero, and modulo 2⁶⁴. A NaN or a magnitude from 2⁶⁴ up gives zero.
    pub fn to_long(self) -> Long<'b> {
        let mantissa = Long { low: self.low << 11, high: (self.high << 11) | (self.low >> 21) | SIGN };
        let count = self.low.builder.word(BIAS + 63) - (self.abs().high >> EXPONENT_SHIFT);
        mantissa.shifted_out(count).negated_by(self.high)
    }
}
