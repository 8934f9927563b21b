//! The formulas that floats and doubles share.

use std::ops::{Add, Div, Mul, Sub};

use super::rounding;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::{exponential, float};
use crate::execute::kernel::{Builder, Float, Word};
use crate::listing::{Math, Rounding};

pub(super) trait Real<'b>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const SLOTS: usize;
    /// Of the mantissa, with its leading one.
    const DIGITS: u32;
    /// The exponent of the least denormal.
    const LEAST_EXPONENT: i32;
    fn read(words: &[Word<'b>]) -> Self;
    fn words(self) -> Vec<Word<'b>>;
    fn constant(builder: &'b Builder, number: f32) -> Self;
    /// `self * factor + term` and `term - self * factor`, fused where the type can be.
    fn fused_plus(self, factor: Self, term: Self) -> Self;
    fn fused_from(self, factor: Self, term: Self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round_even(self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn lt(self, other: Self) -> Word<'b>;
    fn le(self, other: Self) -> Word<'b>;
    fn eq(self, other: Self) -> Word<'b>;
    fn ne(self, other: Self) -> Word<'b>;
    fn inverse_sqrt(self) -> Self;
    fn scaled(self, exponent: Word<'b>) -> Self;
    /// The mantissa and the exponent.
    fn split(self) -> (Self, Word<'b>);

    fn all(words: &[Word<'b>]) -> Vec<Self> {
        words.chunks(Self::SLOTS).map(Self::read).collect()
    }

    /// A constant of the same type.
    fn like(self, number: f32) -> Self {
        Self::constant(self.words()[0].builder, number)
    }

    /// `other` where the mask is set.
    fn unless(self, mask: Word<'b>, other: Self) -> Self {
        let pairs = other.words().into_iter().zip(self.words());
        Self::read(&pairs.map(|(yes, no)| mask.select(yes, no)).collect::<Vec<_>>())
    }
}

/// Hands on the methods that both types have under the same name.
macro_rules! shared_methods {
    () => {
        shared_methods!(floor() -> Self, ceil() -> Self, trunc() -> Self, round_even() -> Self);
        shared_methods!(abs() -> Self, sqrt() -> Self, min(other) -> Self, max(other) -> Self);
        shared_methods!(lt(other) -> Word<'b>, le(other) -> Word<'b>, eq(other) -> Word<'b>, ne(other) -> Word<'b>);
    };
    ($($name:ident($($other:ident)?) -> $result:ty),+) => {$(
        fn $name(self $(, $other: Self)?) -> $result {
            self.$name($($other)?)
        }
    )+};
}

impl<'b> Real<'b> for Float<'b> {
    const SLOTS: usize = 1;
    const DIGITS: u32 = f32::MANTISSA_DIGITS;
    const LEAST_EXPONENT: i32 = -149;
    shared_methods!();

    fn read(words: &[Word<'b>]) -> Self {
        words[0].float()
    }

    fn words(self) -> Vec<Word<'b>> {
        vec![self.bits()]
    }

    fn constant(builder: &'b Builder, number: f32) -> Self {
        builder.float(number)
    }

    fn fused_plus(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    fn fused_from(self, factor: Self, term: Self) -> Self {
        self.neg_mul_add(factor, term)
    }

    fn inverse_sqrt(self) -> Self {
        exponential::inverse_sqrt(self)
    }

    fn scaled(self, exponent: Word<'b>) -> Self {
        float::ldexp(self, exponent)
    }

    fn split(self) -> (Self, Word<'b>) {
        float::frexp(self)
    }
}

impl<'b> Real<'b> for Double<'b> {
    const SLOTS: usize = 2;
    const DIGITS: u32 = f64::MANTISSA_DIGITS;
    const LEAST_EXPONENT: i32 = -1074;
    shared_methods!();

    fn read(words: &[Word<'b>]) -> Self {
        Double { low: words[0], high: words[1] }
    }

    fn words(self) -> Vec<Word<'b>> {
        vec![self.low, self.high]
    }

    fn constant(builder: &'b Builder, number: f32) -> Self {
        Double::constant(builder, number.into())
    }

    fn fused_plus(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    fn fused_from(self, factor: Self, term: Self) -> Self {
        term - self * factor
    }

    fn inverse_sqrt(self) -> Self {
        self.like(1.0) / self.sqrt()
    }

    fn scaled(self, exponent: Word<'b>) -> Self {
        self.ldexp(exponent)
    }

    fn split(self) -> (Self, Word<'b>) {
        self.frexp()
    }
}

impl Rounding {
    fn sum<'b, R: Real<'b>>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { rounding::truncated_sum(a, b) } else { a + b }
    }

    fn difference<'b, R: Real<'b>>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { rounding::truncated_sum(a, b * b.like(-1.0)) } else { a - b }
    }

    fn product<'b, R: Real<'b>>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { rounding::truncated_product(a, b) } else { a * b }
    }

    /// `term + a * b`
    fn add<'b, R: Real<'b>>(self, term: R, a: R, b: R) -> R {
        if self == Rounding::Fused { a.fused_plus(b, term) } else { self.sum(self.product(a, b), term) }
    }

    /// `term - a * b`
    fn subtract<'b, R: Real<'b>>(self, term: R, a: R, b: R) -> R {
        if self == Rounding::Fused { a.fused_from(b, term) } else { self.difference(term, self.product(a, b)) }
    }

    /// Both have at least one number.
    pub(super) fn dot<'b, R: Real<'b>>(self, left: &[R], right: &[R]) -> R {
        let later = left.iter().zip(right).skip(1);
        later.fold(self.product(left[0], right[0]), |sum, (&a, &b)| self.add(sum, a, b))
    }

    /// Matrices are column after column. `inner` is the columns of the left one, and the rows of the right.
    pub(super) fn matrix_product<'b, R: Real<'b>>(self, left: &[R], right: &[R], inner: usize) -> Vec<R> {
        let height = left.len() / inner;
        let rows: Vec<Vec<R>> = (0..height).map(|row| left[row..].iter().step_by(height).copied().collect()).collect();
        right.chunks(inner).flat_map(|column| rows.iter().map(move |row| self.dot(row, column))).collect()
    }

    pub(super) fn refract<'b, R: Real<'b>>(self, incident: &[R], normal: &[R], ratio: R) -> Vec<R> {
        let cosine = self.dot(incident, normal);
        let (zero, one) = (ratio.like(0.0), ratio.like(1.0));
        let discriminant = self.subtract(one, ratio * ratio, self.subtract(one, cosine, cosine));
        let along_normal = self.add(discriminant.sqrt(), ratio, cosine);
        let refracted = |(&incident, &normal): (&R, &R)| {
            self.subtract(ratio * incident, along_normal, normal).unless(discriminant.lt(zero), zero)
        };
        incident.iter().zip(normal).map(refracted).collect()
    }
}

/// One component of an op, or None unless it is one that both types have.
pub(super) fn component<'b, R: Real<'b>>(
    op: Math,
    rounding: Rounding,
    operands: &[&[Word<'b>]],
) -> Option<Vec<Word<'b>>> {
    let (a, b, c) = (R::read(operands[0]), || R::read(operands[1]), || R::read(operands[2]));
    let result = match op {
        Math::Add => rounding.sum(a, b()),
        Math::Sub => rounding.difference(a, b()),
        Math::Mul => rounding.product(a, b()),
        Math::Fma if R::SLOTS == 1 && rounding != Rounding::TowardZero => a.fused_plus(b(), c()),
        Math::Fma => rounding::fused_multiply_add([a, b(), c()], rounding),
        Math::Flush => rounding::flushed(a, R::LEAST_EXPONENT + R::DIGITS as i32 - 1),
        Math::Ldexp if rounding == Rounding::TowardZero => rounding::truncated_scaling(a, operands[1][0]),
        Math::Div => a / b(),
        Math::Mod => rounding.subtract(a, b(), (a / b()).floor()),
        Math::Rem => rounding.subtract(a, b(), (a / b()).trunc()),
        Math::Min => a.min(b()),
        Math::Max => a.max(b()),
        Math::NMin => a.min(b()).unless(b().ne(b()), a),
        Math::NMax => a.max(b()).unless(b().ne(b()), a),
        Math::Less => return Some(vec![a.lt(b())]),
        Math::LessEqual => return Some(vec![a.le(b())]),
        Math::Equal => return Some(vec![a.eq(b())]),
        Math::NotEqual => return Some(vec![a.ne(b())]),
        Math::Mix => {
            let (weight, from, to) = (a, b(), c());
            // This form is exact at both ends.
            rounding.add(rounding.subtract(from, weight, from), weight, to)
        }
        Math::Smoothstep => {
            let (low, high, x) = (a, b(), c());
            let t = ((x - low) / (high - low)).max(x.like(0.0)).min(x.like(1.0));
            t * t * rounding.add(x.like(3.0), t, x.like(-2.0))
        }
        Math::Floor => a.floor(),
        Math::Ceil => a.ceil(),
        Math::Trunc => a.trunc(),
        Math::Round => a.round_even(),
        Math::Abs => a.abs(),
        Math::Sqrt => a.sqrt(),
        Math::InverseSqrt => a.inverse_sqrt(),
        Math::Ldexp => a.scaled(operands[1][0]),
        Math::Mantissa => a.split().0,
        Math::Exponent => return Some(vec![a.split().1]),
        _ => return None,
    };
    Some(result.words())
}

/// The adjugate over the determinant. The builder shares the minors that recur.
pub(super) fn inverse<'b, R: Real<'b>>(matrix: &[R], size: usize) -> Vec<R> {
    let entry = |column: usize, row: usize| matrix[column * size + row];
    let all: Vec<usize> = (0..size).collect();
    let determinant = minor(&entry, &all, &all);
    let signed_scales = [1.0, -1.0].map(|sign| determinant.like(sign) / determinant);
    let result = |column: usize, row: usize| {
        minor(&entry, &without(&all, row), &without(&all, column)) * signed_scales[(column + row) % 2]
    };
    (0..size * size).map(|index| result(index / size, index % size)).collect()
}

fn without(all: &[usize], index: usize) -> Vec<usize> {
    [&all[..index], &all[index + 1..]].concat()
}

/// The determinant of these columns and rows, expanded along the first column.
fn minor<'b, R: Real<'b>>(entry: &impl Fn(usize, usize) -> R, columns: &[usize], rows: &[usize]) -> R {
    if let ([column], [row]) = (columns, rows) {
        return entry(*column, *row);
    }
    let term = |index: usize| entry(columns[0], rows[index]) * minor(entry, &columns[1..], &without(rows, index));
    (1..rows.len()).fold(term(0), |sum, index| if index % 2 == 0 { sum + term(index) } else { sum - term(index) })
}
