//! Conversions between number types, and casts of their bits.

use spirv::Op;

use super::Translator;
use super::arithmetic::magnitude;
use super::operands::{Class, Typed, low_words, narrowed};
use crate::error::{Result, bail, ensure};
use crate::listing::{Math, Numbers, Scalar, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::Inst;

/// Integers of type `from` in another width.
pub(super) fn resized(value: Expr, from: Type, to: Scalar) -> Expr {
    match (from.slots(), to.slots()) {
        (1, 2) => value.unary(Math::ToLong, from),
        (2, 1) => narrowed(low_words(value), to),
        _ => narrowed(value, to),
    }
}

/// Cuts each word into fields of `bits`, the lowest first.
pub(super) fn split_words(words: Expr, bits: u32) -> Expr {
    let each = 32 / bits;
    let len = words.len() * 32 / bits;
    let shifts = Expr::Constant((0..len).map(|field| field % each * bits).collect());
    let fields = words.pick((0..len).map(|field| field / each).collect()).binary(Math::Shr, Type::Uint, shifts);
    narrowed(fields, Scalar::Uint(bits as u8))
}

impl Translator<'_, '_> {
    /// The reverse of [`split_words`]. The fields must have no higher bits set.
    pub(super) fn join_fields(&mut self, fields: Expr, bits: u32) -> Expr {
        let each = 32 / bits;
        let len = fields.len();
        let shifted =
            fields.binary(Math::Shl, Type::Int, Expr::Constant((0..len).map(|field| field % each * bits).collect()));
        let shifted = self.kept(shifted);
        Expr::concat(
            (0..len)
                .step_by(each as usize)
                .map(|first| Expr::reduce(Math::Or, shifted.clone().part(first, each.min(len - first)))),
        )
    }

    pub(super) fn conversion(&mut self, inst: Inst) -> Result<Option<Expr>> {
        let (from, to) = match inst.op {
            Op::ConvertFToS => (Class::Float, Class::Signed),
            Op::ConvertFToU => (Class::Float, Class::Unsigned),
            Op::ConvertSToF => (Class::Signed, Class::Float),
            Op::ConvertUToF => (Class::Unsigned, Class::Float),
            Op::SConvert => (Class::Signed, Class::Signed),
            Op::UConvert => (Class::Unsigned, Class::Unsigned),
            Op::FConvert | Op::QuantizeToF16 => (Class::Float, Class::Float),
            Op::Bitcast => return self.bitcast(inst).map(Some),
            _ => return Ok(None),
        };
        let Typed { expr, ty, numbers } = self.typed(inst.id(0)?, from)?;
        let result = self.result_numbers(inst, to)?;
        ensure!(numbers.count() == result.count(), "the result needs as many components as the operand has");
        let (to, toward_zero) = (to.ty(result.scalar), self.converts_toward_zero(inst)?);
        let converted = match (ty, to) {
            (Type::Float, Type::Float) if inst.op == Op::QuantizeToF16 => self.quantized(expr),
            (Type::Float, Type::Float) | (Type::Double, Type::Double) => expr,
            (_, Type::Float) if result.scalar == Scalar::BFloat => self.converted_to_odd(expr, ty),
            (Type::Double, Type::Float) if result.scalar.bits() == 16 && !toward_zero => self.rounded_to_odd(expr),
            (_, Type::Float) => expr.rounded(Math::ToFloat, ty, toward_zero),
            (Type::Int | Type::Uint, Type::Double) => expr.unary(Math::ToLong, ty).unary(Math::ToDouble, Type::Long),
            (_, Type::Double) => expr.rounded(Math::ToDouble, ty, toward_zero),
            (Type::Float, Type::Int) => expr.unary(Math::ToInt, ty),
            (Type::Float, Type::Uint) => expr.unary(Math::ToUint, ty),
            (Type::Float | Type::Double, _) => {
                return Ok(Some(resized(expr.unary(Math::ToLong, ty), Type::Long, result.scalar)));
            }
            _ => return Ok(Some(resized(expr, ty, result.scalar))),
        };
        Ok(Some(match result.scalar {
            Scalar::Float(16) => converted.rounded(Math::RoundToHalf, Type::Float, toward_zero),
            Scalar::BFloat => converted.rounded(Math::RoundToBFloat, Type::Float, toward_zero),
            other => narrowed(converted, other),
        }))
    }

    /// As [`Self::rounded_to_odd`], from any wider type and also among the denormal floats, which a bfloat reaches.
    fn converted_to_odd(&mut self, value: Expr, ty: Type) -> Expr {
        let truncated = self.kept(value.clone().rounded(Math::ToFloat, ty, true));
        let is_inexact = match ty {
            Type::Double => truncated.clone().unary(Math::ToDouble, Type::Float).binary(Math::NotEqual, ty, value),
            _ => {
                let whole = resized(value, ty, Scalar::Int(64));
                truncated.clone().unary(Math::ToLong, Type::Float).binary(Math::NotEqual, Type::Long, whole)
            }
        };
        truncated.binary(Math::Or, Type::Int, is_inexact.with_word(Math::And, Type::Int, 1))
    }

    /// What is too small for a normal half becomes a zero of its sign.
    fn quantized(&mut self, value: Expr) -> Expr {
        let rounded = self.kept(value.unary(Math::RoundToHalf, Type::Float));
        let least_normal = half::f16::MIN_POSITIVE.to_f32().to_bits();
        let is_tiny = magnitude(rounded.clone(), Type::Float).with_word(Math::Less, Type::Float, least_normal);
        is_tiny.select(rounded.clone().with_word(Math::And, Type::Int, 1 << 31), rounded)
    }

    /// Doubles as floats whose last bit says whether any bits were lost, so that rounding again is rounding once.
    pub(super) fn rounded_to_odd(&mut self, doubles: Expr) -> Expr {
        const LOST: u64 = (1 << 29) - 1;
        let constant = |bits: u64| Expr::integers(Type::Ulong, bits, doubles.len() / 2);
        let lost = doubles.clone().binary(Math::And, Type::Ulong, constant(LOST));
        let sticky = lost.binary(Math::Add, Type::Ulong, constant(LOST));
        sticky
            .binary(Math::Or, Type::Ulong, doubles.clone())
            .binary(Math::And, Type::Ulong, constant(!LOST))
            .unary(Math::ToFloat, Type::Double)
    }

    fn bitcast(&mut self, inst: Inst) -> Result<Expr> {
        let result = self.result_shape(inst)?;
        let operand = self.data(inst.id(0)?)?;
        let total_bits = |numbers: Numbers| numbers.count() * numbers.scalar.bits();
        let (from, to) = match (operand.shape.numbers(), result.numbers()) {
            (Some(from), Some(to))
                if total_bits(from) == total_bits(to) && from.scalar != Scalar::Bool && to.scalar != Scalar::Bool =>
            {
                (from.scalar, to.scalar)
            }
            _ => bail!("the bits of {} cannot be cast to {result}", operand.shape),
        };
        let mut bits = match from {
            Scalar::Float(16) => operand.expr.unary(Math::PackHalf, Type::Float),
            Scalar::BFloat => operand.expr.with_word(Math::Shr, Type::Uint, 16),
            _ => operand.expr,
        };
        if from.bits().min(32) != to.bits().min(32) {
            bits = if from.bits() < 32 { self.join_fields(bits, from.bits()) } else { bits };
            bits = if to.bits() < 32 { split_words(bits, to.bits()).part(0, result.slots()) } else { bits };
        }
        Ok(match to {
            Scalar::Float(16) => bits.unary(Math::UnpackHalf, Type::Int),
            Scalar::BFloat => bits.with_word(Math::Shl, Type::Int, 16),
            _ => bits,
        })
    }
}
