//! 64-bit integers as pairs of words. Division follows the conventions of [`super::integer`].

use std::ops;

use super::float::{power_of_two, two_to, uint_to_float};
use super::integer::find_umsb;
use super::{SIGN, with_sign};
use crate::execute::kernel::{Builder, Float, Word};

#[derive(Clone, Copy)]
pub(crate) struct Long<'b> {
    pub low: Word<'b>,
    pub high: Word<'b>,
}

impl ops::Add for Long<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let low = self.low + other.low;
        // A mask is minus one.
        Self { low, high: self.high + other.high - low.ult(other.low) }
    }
}

impl ops::Sub for Long<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { low: self.low - other.low, high: self.high - other.high + self.low.ult(other.low) }
    }
}

impl ops::Mul for Long<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let crossed = self.low * other.high + self.high * other.low;
        Self { low: self.low * other.low, high: self.low.umul_high(other.low) + crossed }
    }
}

impl<'b> Long<'b> {
    fn constant(builder: &'b Builder, bits: u64) -> Self {
        Self { low: builder.word(bits as u32), high: builder.word((bits >> 32) as u32) }
    }

    pub fn select(mask: Word<'b>, yes: Self, no: Self) -> Self {
        Self { low: mask.select(yes.low, no.low), high: mask.select(yes.high, no.high) }
    }

    pub fn eq(self, other: Self) -> Word<'b> {
        self.low.eq(other.low) & self.high.eq(other.high)
    }

    pub fn slt(self, other: Self) -> Word<'b> {
        self.high.eq(other.high).select(self.low.ult(other.low), self.high.slt(other.high))
    }

    pub fn ult(self, other: Self) -> Word<'b> {
        self.high.eq(other.high).select(self.low.ult(other.low), self.high.ult(other.high))
    }

    pub fn smin(self, other: Self) -> Self {
        Self::select(self.slt(other), self, other)
    }

    pub fn smax(self, other: Self) -> Self {
        Self::select(self.slt(other), other, self)
    }

    pub fn umin(self, other: Self) -> Self {
        Self::select(self.ult(other), self, other)
    }

    pub fn umax(self, other: Self) -> Self {
        Self::select(self.ult(other), other, self)
    }

    /// The negative in the lanes where `sign` has its top bit set.
    pub(super) fn negated_by(self, sign: Word<'b>) -> Self {
        if sign.at_most() < SIGN {
            return self;
        }
        Self::select(sign, Self { low: -self.low, high: !self.high - self.low.eq(0) }, self)
    }

    pub fn abs(self) -> Self {
        self.negated_by(self.high)
    }

    /// The three shifts read the low six bits of the count.
    pub fn shl(self, count: Word<'b>) -> Self {
        let count = count & 63;
        let (beyond, carried) = (count - 32, self.low >> (count.builder.word(32) - count));
        Self { low: self.low << count, high: beyond.select((self.high << count) | carried, self.low << beyond) }
    }

    pub fn shr(self, count: Word<'b>) -> Self {
        self.shifted_out(count & 63)
    }

    pub fn sar(self, count: Word<'b>) -> Self {
        self.shifted_right(count & 63, |word, count| word.sar(count))
    }

    /// A right shift that gives zero for a count that is negative or above 63.
    pub(super) fn shifted_out(self, count: Word<'b>) -> Self {
        self.shifted_right(count, |word, count| word >> count)
    }

    fn shifted_right(self, count: Word<'b>, shift: impl Fn(Word<'b>, Word<'b>) -> Word<'b>) -> Self {
        let (beyond, carried) = (count - 32, self.high << (count.builder.word(32) - count));
        let low = beyond.select((self.low >> count) | carried, shift(self.high, beyond));
        Self { low, high: shift(self.high, count) }
    }

    /// Correctly rounded.
    pub fn to_float(self, signed: bool) -> Float<'b> {
        if signed {
            return with_sign(self.abs().to_float(false), self.high);
        }
        // The top 32 bits round as the whole does, if the last of them says whether any that follow are set.
        let dropped = find_umsb(self.high) + 1;
        let kept = dropped.builder.word(32) - dropped;
        let top = (self.high << kept) | (self.low >> dropped) | (self.low << kept).umin(1);
        uint_to_float(top) * power_of_two(dropped)
    }

    /// Toward zero, and modulo 2⁶⁴. A NaN or a magnitude from 2⁶⁴ up gives zero.
    pub fn from_float(x: Float<'b>) -> Self {
        let builder = x.builder();
        let mantissa = Self { low: builder.word(0), high: (x.bits() << 8) | SIGN };
        mantissa.shifted_out(builder.word(127 + 63) - (x.abs().bits() >> 23)).negated_by(x.bits())
    }

    fn nonzero(self) -> Self {
        let zero = (self.low | self.high).eq(0);
        Self { low: self.low | zero, high: self.high | zero }
    }

    /// The unsigned value, to a relative 2⁻²³.
    fn estimate(self) -> Float<'b> {
        uint_to_float(self.high).mul_add(two_to(32), uint_to_float(self.low))
    }

    /// The unsigned quotient and remainder, for a divisor that is not zero.
    fn divide(self, divisor: Self) -> (Self, Self) {
        let builder = self.low.builder;
        if let Some((low, high)) = divisor.low.constant().zip(divisor.high.constant())
            && let bits = u64::from(high) << 32 | u64::from(low)
            && bits.is_power_of_two()
        {
            let below = Self::constant(builder, bits - 1);
            let rest = Self { low: self.low & below.low, high: self.high & below.high };
            return (self.shr(builder.word(bits.ilog2())), rest);
        }
        // The reciprocal is short by more than all six roundings, so no step takes too much. Each step finds 20 bits
        // of the quotient, and after four at most one unit is missing.
        let reciprocal = builder.float(1.0 - two_to(-21)) / divisor.estimate();
        let (mut quotient, mut rest) = (Self::constant(builder, 0), self);
        for step in 0..4 {
            let estimate = rest.estimate() * reciprocal;
            // After two steps, what is left of the quotient fits a word.
            let part = if step < 2 {
                Self::from_float(estimate.abs())
            } else {
                Self { low: estimate.to_int(), high: builder.word(0) }
            };
            quotient = if step == 0 { part } else { quotient + part };
            rest = rest - part * divisor;
        }
        let done = rest.ult(divisor);
        (quotient + Self { low: done + 1, high: builder.word(0) }, Self::select(done, rest, rest - divisor))
    }

    pub fn udiv(self, divisor: Self) -> Self {
        self.divide(divisor.nonzero()).0
    }

    pub fn urem(self, divisor: Self) -> Self {
        self.divide(divisor.nonzero()).1
    }

    pub fn sdiv(self, divisor: Self) -> Self {
        let divisor = divisor.nonzero();
        self.abs().divide(divisor.abs()).0.negated_by(self.high ^ divisor.high)
    }

    /// The remainder with the sign of the dividend.
    pub fn srem(self, divisor: Self) -> Self {
        self.abs().divide(divisor.nonzero().abs()).1.negated_by(self.high)
    }

    /// The remainder with the sign of the divisor.
    pub fn smod(self, divisor: Self) -> Self {
        let rest = self.srem(divisor);
        let opposed = (rest.high ^ divisor.high).and_not((rest.low | rest.high).eq(0));
        Self::select(opposed, rest + divisor, rest)
    }
}
