//! The formulas that floats and doubles share.

use std::ops::{Add, Div, Mul, Sub};

use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::float;
use crate::execute::kernel::{Builder, Float, Prim, Word};
use crate::listing::Math;

pub(super) trait Real<'b>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const SLOTS: usize;
    fn read(words: &[Word<'b>]) -> Self;
    fn words(self) -> Vec<Word<'b>>;
    fn constant(builder: &'b Builder, number: f32) -> Self;
    /// `self * factor + term` and `term - self * factor`, fused where the type can be.
    fn fused_plus(self, factor: Self, term: Self) -> Self;
    fn fused_from(self, factor: Self, term: Self) -> Self;
    /// One of the rounding ops, `Abs` or `Sqrt`.
    fn unary(self, op: Math) -> Self;
    /// `Min` or `Max`.
    fn extreme(self, op: Math, other: Self) -> Self;
    fn compare(self, op: Math, other: Self) -> Word<'b>;
    fn scaled(self, exponent: Word<'b>) -> Self;
    fn split(self) -> (Self, Word<'b>);

    fn all(words: &[Word<'b>]) -> Vec<Self> {
        words.chunks(Self::SLOTS).map(Self::read).collect()
    }

    fn like(self, number: f32) -> Self {
        Self::constant(self.words()[0].builder, number)
    }

    fn unless(self, mask: Word<'b>, other: Self) -> Self {
        Self::read(
            &other.words().into_iter().zip(self.words()).map(|(yes, no)| mask.select(yes, no)).collect::<Vec<_>>(),
        )
    }
}

/// The methods that read the same for both types.
macro_rules! shared_methods {
    () => {
        fn extreme(self, op: Math, other: Self) -> Self {
            if op == Math::Min { self.min(other) } else { self.max(other) }
        }

        fn compare(self, op: Math, other: Self) -> Word<'b> {
            match op {
                Math::Less => self.lt(other),
                Math::LessEqual => self.le(other),
                Math::Equal => self.eq(other),
                _ => self.ne(other),
            }
        }

        fn unary(self, op: Math) -> Self {
            match op {
                Math::Floor => self.floor(),
                Math::Ceil => self.ceil(),
                Math::Trunc => self.trunc(),
                Math::Round => self.round_even(),
                Math::Abs => self.abs(),
                _ => self.sqrt(),
            }
        }
    };
}

impl Float<'_> {
    fn ceil(self) -> Self {
        self.bits().unary(Prim::Ceil).float()
    }

    fn trunc(self) -> Self {
        self.bits().unary(Prim::Trunc).float()
    }
}

impl<'b> Real<'b> for Float<'b> {
    const SLOTS: usize = 1;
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

    fn scaled(self, exponent: Word<'b>) -> Self {
        float::ldexp(self, exponent)
    }

    fn split(self) -> (Self, Word<'b>) {
        float::frexp(self)
    }
}

impl<'b> Real<'b> for Double<'b> {
    const SLOTS: usize = 2;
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

    fn scaled(self, exponent: Word<'b>) -> Self {
        self.ldexp(exponent)
    }

    fn split(self) -> (Self, Word<'b>) {
        self.frexp()
    }
}

/// How the products inside a formula reach its sums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Products {
    Fused,
    Rounded,
}

impl Products {
    /// `term + a * b`
    fn add<'b, R: Real<'b>>(self, term: R, a: R, b: R) -> R {
        if self == Products::Fused { a.fused_plus(b, term) } else { a * b + term }
    }

    /// `term - a * b`
    fn subtract<'b, R: Real<'b>>(self, term: R, a: R, b: R) -> R {
        if self == Products::Fused { a.fused_from(b, term) } else { term - a * b }
    }

    fn dot<'b, R: Real<'b>>(self, mut pairs: impl Iterator<Item = (R, R)>) -> Option<R> {
        let (a, b) = pairs.next()?;
        Some(pairs.fold(a * b, |sum, (a, b)| self.add(sum, a, b)))
    }
}

/// One component of an op that both types have.
pub(super) fn component<'b, R: Real<'b>>(
    op: Math,
    products: Products,
    operands: &[&[Word<'b>]],
) -> Option<Vec<Word<'b>>> {
    let (a, b, c) = (R::read(operands[0]), || R::read(operands[1]), || R::read(operands[2]));
    let result = match op {
        Math::Add => a + b(),
        Math::Sub => a - b(),
        Math::Mul => a * b(),
        Math::Div => a / b(),
        Math::Mod => products.subtract(a, b(), (a / b()).unary(Math::Floor)),
        Math::Rem => products.subtract(a, b(), (a / b()).unary(Math::Trunc)),
        Math::Min | Math::Max => a.extreme(op, b()),
        Math::NMin | Math::NMax => a
            .extreme(if op == Math::NMin { Math::Min } else { Math::Max }, b())
            .unless(b().compare(Math::NotEqual, b()), a),
        Math::Less | Math::LessEqual | Math::Equal | Math::NotEqual => return Some(vec![a.compare(op, b())]),
        // This form is exact at both ends.
        Math::Mix => products.add(products.subtract(b(), a, b()), a, c()),
        Math::Smoothstep => {
            let t = ((c() - a) / (b() - a)).extreme(Math::Max, a.like(0.0)).extreme(Math::Min, a.like(1.0));
            t * t * products.add(a.like(3.0), t, a.like(-2.0))
        }
        Math::Floor | Math::Ceil | Math::Trunc | Math::Round | Math::Abs | Math::Sqrt => a.unary(op),
        Math::InverseSqrt if R::SLOTS == 2 => a.like(1.0) / a.unary(Math::Sqrt),
        Math::Ldexp => a.scaled(operands[1][0]),
        Math::Mantissa => a.split().0,
        Math::Exponent => return Some(vec![a.split().1]),
        _ => return None,
    };
    Some(result.words())
}

/// The ops on whole vectors and matrices. `size` is the op's width.
pub(super) fn whole<'b, R: Real<'b>>(
    op: Math,
    products: Products,
    size: usize,
    operands: &[Vec<Word<'b>>],
) -> Option<Vec<Word<'b>>> {
    let (a, b) = (R::all(&operands[0]), operands.get(1).map(|words| R::all(words)).unwrap_or_default());
    let pairs = || a.iter().copied().zip(b.iter().copied());
    let results = match op {
        Math::Dot => vec![products.dot(pairs())?],
        Math::MatrixMultiply => {
            let rows = a.len() / size;
            let entry = |column: &[R], row: usize| {
                products.dot(a[row..].iter().step_by(rows).copied().zip(column.iter().copied()))
            };
            b.chunks(size).flat_map(|column| (0..rows).map(move |row| entry(column, row))).collect::<Option<_>>()?
        }
        Math::Inverse => inverse(&a, size),
        _ => {
            let (cosine, ratio) = (products.dot(pairs())?, R::read(&operands[2]));
            let (zero, one) = (ratio.like(0.0), ratio.like(1.0));
            let k = products.subtract(one, ratio * ratio, products.subtract(one, cosine, cosine));
            let along = products.add(k.unary(Math::Sqrt), ratio, cosine);
            pairs()
                .map(|(incident, normal)| {
                    products.subtract(ratio * incident, along, normal).unless(k.compare(Math::Less, zero), zero)
                })
                .collect()
        }
    };
    Some(results.into_iter().flat_map(R::words).collect())
}

/// The adjugate over the determinant. The builder shares the minors that recur.
fn inverse<'b, R: Real<'b>>(matrix: &[R], size: usize) -> Vec<R> {
    let without = |all: &[usize], at: usize| [&all[..at], &all[at + 1..]].concat();
    fn minor<'b, R: Real<'b>>(entry: &impl Fn(usize, usize) -> R, columns: &[usize], rows: &[usize]) -> R {
        let cofactor = |at: usize| minor(entry, &columns[1..], &[&rows[..at], &rows[at + 1..]].concat());
        let first = entry(columns[0], rows[0]);
        (1..rows.len()).fold(if rows.len() == 1 { first } else { first * cofactor(0) }, |sum, at| {
            let term = entry(columns[0], rows[at]) * cofactor(at);
            if at % 2 == 0 { sum + term } else { sum - term }
        })
    }
    let (entry, all) = (|column: usize, row: usize| matrix[column * size + row], &[0, 1, 2, 3][..size]);
    let determinant = minor(&entry, all, all);
    let scales = [1.0, -1.0].map(|sign| determinant.like(sign) / determinant);
    let result = |column: usize, row: usize| {
        minor(&entry, &without(all, row), &without(all, column)) * scales[(column + row) % 2]
    };
    (0..size * size).map(|at| result(at / size, at % size)).collect()
}
